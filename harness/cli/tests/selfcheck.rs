//! `botnight selfcheck`, end to end. CI runs it over every defect.

use assert_cmd::cargo::cargo_bin_cmd;

fn selfcheck(defects: &[&str]) -> (Option<i32>, String) {
    let output = cargo_bin_cmd!("botnight").arg("selfcheck").args(defects).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn each_of_the_sims_checks_catches_a_defect() {
    let wanted = [
        ["nan-position", "valid-state"],
        ["trade-logout-dupe", "ledger"],
        ["unowned-request", "legal-action"],
        ["torn-save", "durable"],
        ["private-state-leak", "wire"],
    ];
    let (code, text) = selfcheck(&wanted.map(|[defect, _]| defect));
    assert_eq!(code, Some(0), "{text}");
    let rows = text.lines().skip(1).map(|row| Vec::from_iter(row.split_whitespace().take(2)));
    assert_eq!(Vec::from_iter(rows.take(wanted.len())), wanted, "{text}");
}

#[test]
fn an_unknown_defect_is_bad_usage() {
    let (code, text) = selfcheck(&["torn-sav"]);
    assert_eq!(code, Some(2), "{text}");
    assert!(text.contains("torn-sav"), "{text}");
}
