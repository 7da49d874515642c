//! `botnight list`.

use std::process::Command;

use assert_cmd::cargo::{cargo_bin, cargo_bin_cmd};

/// The lines of a listing, with single spaces between their columns.
fn list(what: &str) -> Vec<String> {
    let done = cargo_bin_cmd!().args(["list", what]).assert().success().stderr("");
    let out = str::from_utf8(&done.get_output().stdout).unwrap();
    out.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn each_line_is_a_name_and_then_what_it_means() {
    for (what, start) in [
        ("scenarios", "portal-lag smoke,portal A mover opens"),
        ("links", "cut a pulled cable"),
        ("defects", "build-at-once "),
        ("actions", "trade with [items] [gold] "),
    ] {
        let lines = list(what);
        assert!(lines.iter().any(|line| line.starts_with(start)), "{lines:#?}");
        assert!(lines.iter().all(|line| line.contains(' ')), "{lines:#?}");
    }
}

#[test]
fn every_link_preset_is_listed() {
    let lines = list("links");
    let names: Vec<_> = lines.iter().filter_map(|line| line.split(' ').next()).collect();
    assert_eq!(names.join(" "), "none lan fiber cable wifi 4g 3g satellite awful cut");
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let done = Command::new(cargo_bin!()).args(["list", "links"]).stdout(writer).output().unwrap();
    assert_eq!((done.status.code(), done.stderr.as_slice()), (Some(0), &b""[..]));
}

#[test]
fn an_unknown_subject_is_bad_usage() {
    let done = cargo_bin_cmd!().args(["list", "link"]).assert().code(2);
    assert!(String::from_utf8_lossy(&done.get_output().stderr).contains("links"));
}
