//! Lists the add-on's scripts, so that one put in `addon` is embedded with no other edit.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=addon");
    let mut scripts = Vec::new();
    list(Path::new("addon"), &mut scripts)?;
    scripts.sort();
    let entries = scripts.iter().map(|path| {
        format!(
            "({path:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),\n"
        )
    });
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("addon.rs"), format!("&[\n{}]\n", entries.collect::<String>()))
}

fn list(folder: &Path, scripts: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            list(&path, scripts)?;
        } else if path.extension().is_some_and(|it| it == "gd") {
            scripts.push(path);
        }
    }
    Ok(())
}
