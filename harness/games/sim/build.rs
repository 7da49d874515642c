//! Lists `suite/*.toml`, so that a file put there is bundled with no other edit.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=suite");
    let mut names = Vec::new();
    for entry in fs::read_dir("suite")? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        names
            .extend(file.strip_suffix(".toml").filter(|it| !it.starts_with('.')).map(String::from));
    }
    names.sort();
    let entries = names.iter().map(|name| {
        let path = format!("/suite/{name}.toml");
        format!("({name:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),\n")
    });
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("suite.rs"), format!("&[\n{}]\n", entries.collect::<String>()))
}
