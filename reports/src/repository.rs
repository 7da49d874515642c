//! Where a file is in its repository, which is how a CI's annotations name it.

use std::env;
use std::path::{Path, PathBuf};

/// The path of `file` from the root of its checkout, or as given if nothing tells where that is.
/// None if it is outside the job's workspace.
pub(crate) fn path_of(file: &str) -> Option<String> {
    let workspace = env::var_os("GITHUB_WORKSPACE").map(PathBuf::from);
    let workspace = workspace.and_then(|it| it.canonicalize().ok());
    let Ok(real) = Path::new(file).canonicalize() else { return Some(file.into()) };
    match root_of(&real, workspace.as_deref()) {
        Some(root) => Some(real.strip_prefix(root).ok()?.to_string_lossy().into()),
        None => Some(file.into()),
    }
}

/// In a workspace, the outermost checkout counts, as any within it is a submodule.
fn root_of<'a>(file: &'a Path, workspace: Option<&'a Path>) -> Option<&'a Path> {
    let mut checkouts = file.ancestors().filter(|folder| folder.join(".git").exists());
    match workspace {
        Some(top) => checkouts.filter(|folder| folder.starts_with(top)).last().or(workspace),
        None => checkouts.next(),
    }
}
