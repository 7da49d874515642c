//! Plain columns on standard output, for people and for `cut`, `awk` and `head`.

use std::io::{self, Write};
use std::process::ExitCode;

use crate::exit::Failure;

/// Prints one line for each row. A reader that has seen enough is not an error.
pub(crate) fn print<const N: usize>(rows: Vec<[String; N]>) -> Result<ExitCode, Failure> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let mut out = io::stdout().lock();
    let printed = rows.iter().try_for_each(|row| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        writeln!(
            out,
            "{}",
            cells.collect::<String>().trim_end().replace(char::is_control, "\u{fffd}")
        )
    });
    finish(printed)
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
