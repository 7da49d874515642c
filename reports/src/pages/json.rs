//! `report.json`, written a run at a time, one to a line.

use std::io::{self, Write};

use crate::results::Results;
use crate::stored::{FORMAT, Shard};
use crate::view::Overview;

pub(crate) fn json(
    all: &Overview,
    shard: Option<&Shard>,
    results: &Results,
    to: &mut dyn Write,
) -> io::Result<()> {
    let Overview { verdict, planned, partial, .. } = all;
    let (version, partial) = (env!("CARGO_PKG_VERSION"), partial.is_some());
    write!(to, r#"{{"format":{FORMAT},"botnight":"{version}","verdict":"{verdict}","#)?;
    let shard = serde_json::to_string(&shard)?;
    write!(to, r#""partial":{partial},"planned":{planned},"shard":{shard},"runs":["#)?;
    for (at, &index) in results.outcomes.keys().enumerate() {
        to.write_all(if at == 0 { b"\n" } else { b",\n" })?;
        to.write_all(&results.json(index)?)?;
    }
    to.write_all(b"\n],\"coverage\":")?;
    serde_json::to_writer(&mut *to, &results.coverage)?;
    to.write_all(b"}\n")
}
