//! A number that changes when a project has to be imported again.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use crate::files::{self, Listing, extension};
use crate::sections::Section;

/// Kinds of file that the engine does not import, unless a plugin has given one an `.import` file.
/// All that botnight writes outside a run's folder is of these kinds.
const NOT_IMPORTED: [&str; 9] = ["", "toml", "md", "html", "json", "xml", "log", "mcap", "pcap"];
/// The sections of `project.godot` that bear on an import.
const SETTINGS: [&str; 4] = ["editor_plugins", "filesystem", "importer_defaults", "rendering"];

/// Editing a script or a scene changes it only if that changes the name that others know it by.
pub(super) fn of(copy: &Path, sources: &Listing, tools: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    tools.hash(&mut hasher);
    for path in files::scanned(sources) {
        let text = || files::text(&copy.join(path)).unwrap_or_default();
        let has_sidecar = || sources.contains_key(&path.with_added_extension("import"));
        match &*extension(path) {
            kind if NOT_IMPORTED.contains(&kind) && !has_sidecar() => continue,
            "gd" => {
                let is_heading =
                    |line: &&str| line.contains("class_name ") || line.starts_with("extends ");
                text().lines().filter(is_heading).for_each(|line| line.hash(&mut hasher));
            }
            "tscn" | "tres" => text().lines().next().hash(&mut hasher),
            "godot" => {
                for section in Section::all(&text()).iter().filter(|it| SETTINGS.contains(&it.tag))
                {
                    section.entries.hash(&mut hasher);
                }
            }
            _ => sources.get(path).hash(&mut hasher),
        }
        path.hash(&mut hasher);
    }
    hasher.finish()
}
