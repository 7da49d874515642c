//! Keeping reports out of a Godot project, whose editor would import their plots as the game's art.

use std::path::Path;

/// An empty file of this name hides its folder from the engine.
pub(super) const IGNORE: &str = ".gdignore";

/// Whether the engine would look in a folder.
pub(super) fn scans(folder: &Path) -> bool {
    let folder = folder.canonicalize().unwrap_or_default();
    let mut shown = folder.ancestors().take_while(|it| !it.join(IGNORE).exists());
    shown.any(|it| it.join("project.godot").exists())
}
