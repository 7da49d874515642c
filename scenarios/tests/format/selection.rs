//! Files, folders and tags. What rests on the bundled game or the current folder is tested with
//! the `check` command.

use std::fs;

use botnight_scenarios::{LoadError, Scenario, Selection};
use tempfile::TempDir;

use crate::toy::{PEERS, Toy, assert_says};

/// A folder of scenarios, each with one tag.
fn project(files: &[(&str, &str)]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (file, tag) in files {
        let path = root.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("tags = ['{tag}']{PEERS}steps = [{{ wait = '1s' }}]")).unwrap();
    }
    root
}

fn select(root: &TempDir, paths: &[&str], tags: &[&str]) -> Result<Vec<Scenario>, LoadError> {
    let paths = paths.iter().map(|path| root.path().join(path)).collect();
    Selection::new(paths, tags.iter().map(|it| it.to_string()).collect(), false)
        .load(&Toy::Described)
}

fn names(root: &TempDir, paths: &[&str], tags: &[&str]) -> Vec<String> {
    select(root, paths, tags).unwrap().into_iter().map(|it| it.name).collect()
}

#[test]
fn a_folder_gives_its_scenario_files_in_order_and_each_once() {
    let files = ["s/b.toml", "s/a.TOML", "s/.#a.toml", "s/notes.txt", "s/old/c.toml"];
    let root = project(&files.map(|file| (file, "x")));
    assert_eq!(names(&root, &["s"], &[]), ["a", "b"]);
    assert_eq!(names(&root, &["s/b.toml", "s", "s/old/../b.toml"], &[]), ["b", "a"]);
}

#[test]
fn files_with_one_stem_get_different_names_and_keep_their_paths() {
    let files = ["a/x.toml", "b/X.toml", "c/a/x.toml", "b-x.toml"];
    let root = project(&files.map(|file| (file, "x")));
    assert_eq!(names(&root, &files, &[]), ["a-x", "b-X-2", "a-x-2", "b-x"]);
    for (scenario, file) in select(&root, &files, &[]).unwrap().iter().zip(files) {
        assert_eq!(scenario.argument, root.path().join(file).to_str().unwrap());
        assert_eq!(scenario.source.expose(), fs::read_to_string(&scenario.argument).unwrap());
    }
}

#[test]
fn tags_keep_the_scenarios_that_have_any_of_them() {
    let root = project(&[("a.toml", "quick"), ("b.toml", "slow"), ("c.toml", "links")]);
    assert_eq!(names(&root, &["."], &["links", "Quick"]), ["a", "c"]);
    assert_says(select(&root, &["."], &["slow", "qiuck"]), "did you mean `quick`?");
}

#[test]
fn nothing_to_run_is_an_error_and_every_bad_argument_is_told_of() {
    let root = project(&[("docs/notes.txt", "x"), ("duel.toml", "x")]);
    fs::write(root.path().join("latin.toml"), b"\ndescription = 'caf\xe9'").unwrap();
    for words in ["holds no .toml file", "duel.toml`?", "latin.toml: line 2 is not UTF-8"] {
        assert_says(select(&root, &["docs", "duel.toml", "deul", "latin.toml"], &[]), words);
    }
}
