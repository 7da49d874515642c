//! Plain columns on standard output, for people and for `cut`, `awk` and `head`.

use std::io::{self, Write};
use std::process::ExitCode;

use comfy_table::{CellAlignment, Table, presets};

use crate::exit::Failure;

/// Prints one line for each row. A reader that has seen enough is not an error.
pub(crate) fn print<const N: usize>(rows: Vec<[String; N]>) -> Result<ExitCode, Failure> {
    let printable = |cell: String| cell.replace(char::is_control, "\u{fffd}");
    let lines = align(rows.into_iter().map(|row| row.map(printable)), N);
    let mut out = io::stdout().lock();
    finish(lines.iter().try_for_each(|line| writeln!(out, "{line}")))
}

/// A line for each row. The first `words` columns are set to the left, and the rest to the right.
pub(crate) fn align<const N: usize>(
    rows: impl IntoIterator<Item = [String; N]>,
    words: usize,
) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows);
    for (at, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if at < words {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.lines().map(|line| line.trim_end().into()).collect()
}

/// Prints a whole document, likewise.
pub(crate) fn print_whole(document: &[u8]) -> Result<ExitCode, Failure> {
    finish(io::stdout().write_all(document))
}

fn finish(printed: io::Result<()>) -> Result<ExitCode, Failure> {
    match printed {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::unable(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}
