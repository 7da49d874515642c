//! What a project uses outside its folder, such as `res://../rust/target/debug/libgame.so`.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::LazyLock;
use std::{fs, io};

use regex::Regex;

use crate::files::{self, Listing, extension};

/// How many folders above the project are looked in. A mirror has as many above its copy.
const LEVELS: usize = 3;

/// Links, in the folders above `copy`, each neighbour of `project` that its files name after `../`.
pub(super) fn link(project: &Path, sources: &Listing, copy: &Path) -> io::Result<()> {
    static UPWARD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?:\.\./)+([^/"'\n]+)"#).expect("it is valid"));
    let mut names = BTreeSet::new();
    for path in files::scanned(sources) {
        if matches!(
            &*extension(path),
            "gdextension" | "gd" | "cs" | "godot" | "cfg" | "tscn" | "tres"
        ) {
            let text = files::text(&copy.join(path)).unwrap_or_default();
            names.extend(UPWARD.captures_iter(&text).map(|it| it[1].to_owned()));
        }
    }
    for (real, mirrored) in project.ancestors().zip(copy.ancestors()).skip(1).take(LEVELS) {
        for name in names.iter().filter(|name| real.join(name).exists()) {
            let link = mirrored.join(name);
            if link.is_symlink() {
                fs::remove_file(&link)?;
            }
            if !link.exists() {
                symlink(real.join(name), link)?;
            }
        }
    }
    Ok(())
}
