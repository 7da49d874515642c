//! Finding the commands in the manual.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// Commands that are shown together, to be typed in this order.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Example(pub(crate) Vec<String>);

pub(crate) fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The README and each page of the manual, with its file's name.
pub(crate) fn pages() -> Vec<(String, String)> {
    let docs =
        WalkDir::new(root().join("docs")).into_iter().map(|entry| entry.unwrap().into_path());
    let paths = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let read = |path: PathBuf| {
        (path.file_name().unwrap().display().to_string(), fs::read_to_string(path).unwrap())
    };
    paths.chain([root().join("README.md")]).map(read).collect()
}

/// Each fenced block that uses `program`, and each use of it in the text between them.
pub(crate) fn examples(page: &str, program: &str) -> Vec<Example> {
    let is_command = |text: &&str| text.strip_prefix(program).is_some_and(|it| it.starts_with(' '));
    let mut examples = Vec::new();
    for (index, part) in page.split("```").enumerate() {
        if index % 2 == 0 {
            let spans = part.split('`').skip(1).step_by(2).filter(is_command);
            examples.extend(spans.map(|span| Example(vec![mentioned(span)])));
        } else {
            let block = part.replace("\\\n", "");
            let lines = block.lines().map(|line| line.trim_start_matches([' ', '$']));
            let commands = lines.filter(is_command).map(|line| line.split(" #").next().unwrap());
            examples.push(Example(commands.map(evenly_spaced).collect()));
        }
    }
    examples.retain(|Example(commands)| !commands.is_empty());
    examples
}

/// Two words in a sentence only name a command, which then has to exist.
fn mentioned(span: &str) -> String {
    evenly_spaced(span) + if span.split_whitespace().count() == 2 { " --help" } else { "" }
}

fn evenly_spaced(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn commands_are_found_in_blocks_and_in_sentences() {
    let page = "See `x run`, `xy z` or `x list all`.\n```sh\n$ x a # why\nls\n  x b \\\n  c\n```";
    let found = examples(page, "x").into_iter().map(|Example(commands)| commands.join("; "));
    assert_eq!(Vec::from_iter(found), ["x run --help", "x list all", "x a; x b c"]);
}
