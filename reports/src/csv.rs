//! `samples.csv`: every sample of a run, written as it comes.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use botnight_events::{Event, What};

use crate::out::names;
use crate::record::to_seconds;
use crate::reporter::Folder;
use crate::{Error, words};

#[derive(Debug)]
pub(crate) struct Csv {
    file: BufWriter<File>,
    written: io::Result<()>,
}

impl Csv {
    pub(crate) fn create(folder: &mut Folder) -> Result<Self, Error> {
        let mut file = BufWriter::new(folder.create(names::SAMPLES)?);
        let written = writeln!(file, "peer,metric,from_s,to_s,value");
        Ok(Self { file, written })
    }

    pub(crate) fn add(&mut self, event: &Event) {
        if let (What::Samples { peer, metric, samples }, Ok(())) = (&event.what, &self.written) {
            let peer = field(peer);
            self.written = samples.iter().try_for_each(|it| {
                let (from_s, to_s) = (to_seconds(it.from_us), to_seconds(it.to_us));
                writeln!(self.file, "{peer},{metric},{from_s},{to_s},{}", it.value)
            });
        }
    }

    pub(crate) fn finish(mut self, folder: &Folder) -> Result<(), Error> {
        let written = self.written.and_then(|()| self.file.flush());
        written.map_err(|cause| folder.error(names::SAMPLES, cause))
    }
}

/// Text that a spreadsheet takes as one cell, and never as a formula.
fn field(text: &str) -> String {
    let mut text = words::harmless(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        text.insert(0, '\'');
    }
    if text.contains([',', ';', '"']) { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_one_cell_and_no_formula() {
        let fields = ["ana", "=1+1", " @a", "a,\"b\"\n", "-1;=2"].map(field);
        assert_eq!(fields, ["ana", "'=1+1", "' @a", r#""a,""b""\n""#, "\"'-1;=2\""]);
    }
}
