//! Keeping Godot's import cache up to date, without which a project's assets and classes are unknown.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::engine::{self, Engine};
use crate::files::{self, extension};

const PATIENCE: Duration = Duration::from_secs(15 * 60);
/// Within the cache, the fingerprint of the project as it was last imported. It is also the lock.
const STAMP: &str = ".godot/botnight-imported";
const CLASSES: &str = ".godot/global_script_class_cache.cfg";

/// Imports a project, unless nothing that matters has changed since the last time.
pub(crate) fn refresh(engine: &Engine, project: &Path) -> Result<(), String> {
    let failed = |error| {
        format!("cannot import {}: {error}. Open it in Godot's editor once", project.display())
    };
    let files = scanned(project);
    if files.iter().any(|it| extension(it) == "csproj") && !engine.version.contains("mono") {
        return Err("the project has C# in it: set GODOT to the .NET edition of Godot".into());
    }
    let stamp = project.join(STAMP);
    let _lock = match lock(&stamp) {
        Ok(lock) => lock,
        // It is read-only, and somebody else has imported it.
        Err(_) if project.join(CLASSES).exists() => return Ok(()),
        Err(error) => return Err(failed(error)),
    };
    if fs::read_to_string(&stamp).is_ok_and(|it| it == fingerprint(engine, project)) {
        return Ok(());
    }
    eprintln!("Godot is importing {}", project.display());
    import(engine, project)
        .and_then(|()| fs::write(&stamp, fingerprint(engine, project)))
        .map_err(failed)
}

fn lock(path: &Path) -> io::Result<File> {
    fs::create_dir_all(path.parent().expect("it is within the project"))?;
    let file = File::options().create(true).append(true).open(path)?;
    file.lock()?;
    Ok(file)
}

/// Runs the editor's importer, and undoes what it writes of its own accord beside its cache.
fn import(engine: &Engine, project: &Path) -> io::Result<()> {
    let (settings, home) = (project.join("project.godot"), tempfile::tempdir()?);
    let (before, written) = (files::all(project), fs::read(&settings)?);
    let mut command = engine.command(project)?;
    let homes = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"].map(|it| (it, home.path()));
    let outcome = engine::run(command.arg("--import").envs(homes), PATIENCE);
    for file in files::all(project) {
        if extension(&file) == "uid" && before.binary_search(&file).is_err() {
            fs::remove_file(file)?;
        }
    }
    if fs::read(&settings)? != written {
        fs::write(&settings, written)?;
    }
    let (status, said) = outcome?;
    let first_error = said.lines().find(|it| it.contains("ERROR")).unwrap_or("no error was given");
    if status.success() {
        Ok(())
    } else {
        Err(io::Error::other(format!("{status}, {first_error}")))
    }
}

/// The project's files. A report among them is first hidden from the engine, which would take its
/// plots for the game's art.
fn scanned(project: &Path) -> Vec<PathBuf> {
    let files = files::all(project);
    let recordings = files.iter().filter(|it| it.ends_with("session.mcap"));
    for out in recordings.filter_map(|it| it.parent()?.parent()) {
        if out != project && (out.ends_with("botnight-out") || out.join("junit.xml").exists()) {
            _ = File::options().create(true).append(true).open(out.join(".gdignore"));
        }
    }
    files
}

/// Editing a script or a scene changes it only if that changes the name that others know it by.
fn fingerprint(engine: &Engine, project: &Path) -> String {
    let mut hasher = DefaultHasher::new();
    engine.version.hash(&mut hasher);
    for file in files::all(project) {
        let text = || files::text(&file).unwrap_or_default();
        match extension(&file) {
            "toml" | "md" | "html" | "log" | "mcap" => continue,
            "gd" => {
                let is_heading =
                    |line: &&str| line.contains("class_name ") || line.starts_with("extends ");
                text().lines().filter(is_heading).for_each(|line| line.hash(&mut hasher));
            }
            "tscn" | "tres" => text().lines().next().hash(&mut hasher),
            "godot" => {}
            _ => file.metadata().map(|it| (it.len(), it.modified().ok())).ok().hash(&mut hasher),
        }
        file.strip_prefix(project).ok().hash(&mut hasher);
    }
    format!("{:016x}\n", hasher.finish())
}
