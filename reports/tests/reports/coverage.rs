//! Coverage, in `report.json` and `report.html`.

use serde_json::json;

use crate::Desk;
use crate::outing::{meadow, outing};

#[test]
fn coverage_is_summed_over_runs_and_names_what_none_reached() {
    let desk = Desk::reporting(&[outing(1, "flat"), outing(2, "steep"), outing(3, "flat")]);
    let coverage = &desk.json()["coverage"];
    assert_eq!(coverage["reached"], json!({ "ground": { "flat": 4, "steep": 2, "<b>": 0 } }));
    assert_eq!(coverage["never_reached"], json!({ "ground": ["<b>"] }));
    // Only the player counts: 2 s in each cell of 2 m, in each of three runs.
    let cells = Vec::from_iter((0..10).map(|column| json!([column, 0, 6.0])));
    let meadow = json!({ "player_s": 60.0, "cell_m": 2, "cells": cells, "terrain": meadow() });
    assert_eq!(coverage["maps"], json!({ "meadow": meadow }));

    let page = desk.read("out/report.html");
    assert!(page.contains("2 of 3") && page.contains("<code>&lt;b&gt;</code>"));
    assert_eq!(page.matches("<image href=\"data:image/png").count(), 2);
}
