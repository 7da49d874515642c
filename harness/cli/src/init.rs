//! `botnight init`: writes a first scenario, for the sim or for a Godot project.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use botnight_godot::FirstScenario;

use crate::exit::Failure;

const EXAMPLES: &str = "\
Examples:
  botnight init                 a scenario for the bundled game
  botnight init --godot         one for the Godot project in this folder
  botnight init --godot game    one for the project in game/";

/// What `run` plays when it is given nothing.
const FOLDER: &str = "botnight";

/// Write a first scenario in botnight/
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// Guess it from a Godot 4 project's scenes and scripts
    #[arg(long, value_name = "PROJECT", num_args = 0..=1, default_missing_value = ".")]
    godot: Option<PathBuf>,
}

pub(crate) fn execute(args: &Args) -> Result<ExitCode, Failure> {
    let (name, text, gaps) = match &args.godot {
        None => ("first.toml", include_str!("init.toml").into(), Vec::new()),
        Some(given) => {
            let project = project(given)?;
            let from_scenario = PathBuf::from_iter(Path::new("..").join(&project).components());
            let first = FirstScenario::guess(&project, &from_scenario.to_string_lossy());
            let first = first.map_err(Failure::usage)?;
            ("godot.toml", first.text, first.gaps)
        }
    };
    let path = Path::new(FOLDER).join(name);
    write_new(&path, &text)?;
    let gaps = String::from_iter(gaps.iter().map(|gap| format!("{gap}\n")));
    _ = writeln!(io::stdout(), "Wrote {}\n{gaps}Play it: botnight run", path.display());
    Ok(ExitCode::SUCCESS)
}

/// The folder that was given, or the only project directly within it.
fn project(given: &Path) -> Result<PathBuf, Failure> {
    let is_project = |folder: &PathBuf| folder.join("project.godot").is_file();
    let folder =
        if given.ends_with("project.godot") { given.with_file_name(".") } else { given.into() };
    let within = fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path());
    match Vec::from_iter(within.filter(is_project)).as_slice() {
        _ if is_project(&folder) => Ok(folder),
        [only] => Ok(only.clone()),
        _ => Err(Failure::usage(format!(
            "there is no project.godot in {}: name the project's folder, as in `botnight init --godot game`",
            folder.display()
        ))),
    }
}

fn write_new(path: &Path, text: &str) -> Result<(), Failure> {
    let failed = |error| Failure::unable(format!("cannot write {}: {error}", path.display()));
    fs::create_dir_all(FOLDER).map_err(failed)?;
    let mut file = File::create_new(path).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => Failure::usage(format!(
            "{} is there already, and was left as it is: move it away to have a new one",
            path.display()
        )),
        _ => failed(error),
    })?;
    file.write_all(text.as_bytes()).inspect_err(|_| _ = fs::remove_file(path)).map_err(failed)
}
