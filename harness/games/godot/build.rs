//! Lists the add-on's scripts, so that one put in `addon` is embedded with no other edit.

use std::path::PathBuf;
use std::{env, fs, io};

use walkdir::WalkDir;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=addon");
    let mut entries = String::new();
    for found in WalkDir::new("addon").sort_by_file_name() {
        let path = found?.into_path();
        if path.extension().is_some_and(|it| it == "gd") {
            let whole = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?})");
            entries += &format!("({path:?}, include_str!({whole})),\n");
        }
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("addon.rs"), format!("&[\n{entries}]\n"))
}
