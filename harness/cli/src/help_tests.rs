//! What every command's `--help` promises.

use clap::{CommandFactory, Parser};

use crate::Cli;

/// The words of an example, without its redirections, its variables and the remark beside it.
fn words(example: &str) -> Vec<&str> {
    let command = example.split("  ").next().unwrap_or_default();
    let command = command.split(" > ").flat_map(|it| it.split(" | ")).next().unwrap_or_default();
    let is_quoted = |(index, _): &(usize, &str)| index % 2 == 1;
    let parts = command.split('\'').enumerate();
    let words = parts.flat_map(|part| {
        if is_quoted(&part) { vec![part.1] } else { part.1.split_whitespace().collect() }
    });
    words.skip_while(|word| *word != "botnight").collect()
}

#[test]
fn every_command_has_examples_and_takes_them() {
    let top = Cli::command();
    for command in [&top].into_iter().chain(top.get_subcommands()) {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let lines = help.lines().skip_while(|line| *line != "Examples:");
        let examples = lines.take_while(|line| !line.is_empty()).map(|line| words(line.trim()));
        let examples = Vec::from_iter(examples.filter(|words| !words.is_empty()));
        assert!(!examples.is_empty(), "`{command}` has no examples");
        for words in examples {
            let error = Cli::try_parse_from(&words).err().filter(clap::Error::use_stderr);
            assert!(error.is_none(), "{words:?}: {}", error.unwrap());
        }
    }
}
