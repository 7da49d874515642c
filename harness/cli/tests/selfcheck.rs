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
fn a_stale_view_is_caught_in_every_seed_on_every_bad_link() {
    for link in ["wifi", "3g", "awful"] {
        let defects = ["late-join-stale", "client-writes-state"];
        let (code, text) =
            selfcheck(&[&defects[..], &["--link", link, "--seeds", "1..3"]].concat());
        assert!(code == Some(0) && text.contains("6 of 6 plantings caught"), "{text}");
    }
}

#[test]
fn a_link_that_lets_nobody_in_catches_nothing() {
    let (code, text) = selfcheck(&["late-join-stale", "--link", "cut"]);
    assert!(code == Some(1) && text.contains("MISSED by converges"), "{text}");
}

#[test]
fn an_unknown_defect_is_bad_usage() {
    let (code, text) = selfcheck(&["torn-sav"]);
    assert_eq!(code, Some(2), "{text}");
    assert!(text.contains("torn-sav"), "{text}");
}

#[test]
fn seeds_in_which_the_link_is_very_unlucky_blame_no_healthy_game() {
    let out = tempfile::tempdir().unwrap();
    // The first handshake times out; a datagram is lost just after a pause.
    for (link, seed) in [("awful", "109"), ("wifi", "27")] {
        let mut run = cargo_bin_cmd!("botnight");
        run.args(["run", "stalled-client", "--clock", "virtual", "--link", link, "--seed", seed]);
        run.arg("--out").arg(out.path()).assert().success();
    }
}
