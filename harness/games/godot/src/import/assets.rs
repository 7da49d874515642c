//! What the `.import` files of a project say of its assets.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::files::{self, CACHE, extension};
use crate::sections::{Section, quoted};

/// Some of the kinds of file that every build of the editor imports.
const ASSETS: [&str; 10] =
    ["png", "jpg", "svg", "wav", "ogg", "ttf", "obj", "glb", "gltf", "blend"];
const FAILED: &str = "\nvalid=false";

/// The assets that the importer has neither imported nor given up on. Its exit code does not tell.
pub(super) fn pending(project: &Path, has_blender: bool) -> Vec<PathBuf> {
    let is_pending = |path: &&Path| {
        let Ok(sidecar) = files::text(&project.join(path).with_added_extension("import")) else {
            return ASSETS.contains(&&*extension(path));
        };
        let sections = Section::all(&sidecar);
        let made = sections.iter().flat_map(|it| &it.entries).filter(|it| it.0 == "dest_files");
        let mut made = made.flat_map(|it| quoted(it.1)).filter_map(|it| it.strip_prefix("res://"));
        !sidecar.contains(FAILED) && made.any(|it| !project.join(it).exists())
    };
    let listing = files::list(project);
    let wanted = files::scanned(&listing).filter(|it| has_blender || extension(it) != "blend");
    wanted.filter(is_pending).map(PathBuf::from).collect()
}

/// Has the importer try again what it failed to import. It would pass over those in silence.
pub(super) fn forget_failures(project: &Path) -> io::Result<()> {
    for path in files::scanned(&files::list(project)).filter(|it| extension(it) == "import") {
        let sidecar = files::text(&project.join(path)).unwrap_or_default();
        if !sidecar.contains(FAILED) {
            continue;
        }
        fs::write(project.join(path), sidecar.replace(FAILED, ""))?;
        let name = format!("{}-", path.file_stem().unwrap_or_default().display());
        for cached in fs::read_dir(project.join(CACHE).join("imported")).into_iter().flatten() {
            let cached = cached?;
            if cached.file_name().to_string_lossy().starts_with(&name)
                && extension(&cached.path()) == "md5"
            {
                fs::remove_file(cached.path())?;
            }
        }
    }
    Ok(())
}
