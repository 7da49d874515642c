//! The files of a project, as the engine sees them.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// How deep folders are followed, which also ends a loop of links.
const DEEPEST: usize = 24;

/// The text of `project.godot`, if it is of Godot 4.
pub(crate) fn settings(project: &Path) -> Result<String, String> {
    let path = project.join("project.godot");
    let settings =
        text(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let version = settings.lines().find_map(|line| line.strip_prefix("config_version="));
    if version.and_then(|it| it.trim().parse().ok()).is_some_and(|version: u32| version < 5) {
        let path = path.display();
        return Err(format!("{path} is a project of Godot 3: convert it in the editor of Godot 4"));
    }
    Ok(settings)
}

pub(crate) fn text(path: &Path) -> io::Result<String> {
    botnight_text::decode(&fs::read(path)?).map_err(io::Error::other)
}

/// Every file that the engine scans, in order of path.
pub(crate) fn all(project: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    walk(project, DEEPEST, &mut files);
    files
}

pub(crate) fn extension(path: &Path) -> &str {
    path.extension().and_then(|it| it.to_str()).unwrap_or_default()
}

fn walk(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let shown = entries.filter(|it| !it.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths = Vec::from_iter(shown.map(|it| it.path()));
    paths.sort();
    for path in paths {
        if !path.is_dir() {
            files.push(path);
        } else if depth > 0
            && ![".gdignore", "project.godot"].iter().any(|it| path.join(it).exists())
        {
            walk(&path, depth - 1, files);
        }
    }
}
