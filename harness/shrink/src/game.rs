//! Keeping a user's own game within reach of a repro, which lies in another folder.

use std::path::{Component, Path, PathBuf};

use botnight_scenarios::Program;
use toml::Table;

use crate::ShrinkError;

const FOLDER: &str = "folder";

/// The game's table, with its folder in full.
pub(crate) fn anchored(program: &Program) -> Result<Table, ShrinkError> {
    let folder = program.folder.canonicalize();
    let folder =
        folder.map_err(|error| ShrinkError::Unusable(format!("its game's folder: {error}")))?;
    let mut table = program.table.clone();
    table.insert(FOLDER.into(), folder.to_string_lossy().as_ref().into());
    Ok(table)
}

/// Makes the game's folder relative to `home`, so that a repro moves with its checkout.
pub(crate) fn settle(top: &mut Table, home: &Path) -> Option<()> {
    let folder = top.get_mut("game")?.get_mut(FOLDER)?;
    let way = way(&home.canonicalize().ok()?, folder.as_str()?.as_ref())?;
    *folder = way.to_string_lossy().as_ref().into();
    Some(())
}

/// None if they have only the root in common.
fn way(from: &Path, to: &Path) -> Option<PathBuf> {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let way = PathBuf::from_iter(up.chain(to.components().skip(shared)));
    (shared > 1).then(|| if way.as_os_str().is_empty() { ".".into() } else { way })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_way_is_relative_only_within_one_tree() {
        let way = |from: &str, to: &str| way(from.as_ref(), to.as_ref());
        assert_eq!(way("/game/out/x", "/game/net"), Some("../../net".into()));
        assert_eq!(way("/game", "/game"), Some(".".into()));
        assert_eq!(way("/tmp/out", "/game"), None);
    }
}
