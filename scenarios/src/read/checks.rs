//! `checks` and `expect_fail`.

use regex::Regex;
use toml::de::DeValue;

use super::node::{Node, Table};
use crate::problem::{Problem, Problems};
use crate::{Checks, Health};

const NAMES: &[&str] = &["health"];

pub(super) fn checks(top: &Table, problems: &mut Problems) -> Checks {
    let mut checks = Checks::default();
    let Some(table) = top.read("checks", problems, Node::table) else { return checks };
    table.allow("check", NAMES, problems);
    if let Some(node) = table.get("health") {
        checks.health = health(node, problems);
    }
    checks
}

fn health(node: Node, problems: &mut Problems) -> Option<Health> {
    if let DeValue::Boolean(on) = node.value() {
        return on.then(Health::default);
    }
    let table = problems.keep(node.table().map_err(|_| node.expected("false or a table")));
    let allow = table.and_then(|table| {
        table.allow("key", &["allow"], problems);
        table.read("allow", problems, |allow| allow.each(pattern))
    });
    Some(Health { allow: allow.unwrap_or_default() })
}

fn pattern(node: Node) -> Result<Regex, Problem> {
    Regex::new(node.line()?).map_err(|error| {
        // The lines before the last only quote the pattern.
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        node.problem(format!("not a regular expression: {cause}"))
    })
}

pub(super) fn expect_fail(node: Node, checks: &Checks) -> Result<String, Problem> {
    let names: Vec<_> = NAMES.iter().map(|name| (*name, *name)).collect();
    let name = node.choice("check", &names)?;
    if checks.health.is_none() {
        return Err(node.problem(format!("`{name}` is turned off, so it cannot fail")));
    }
    Ok(name.into())
}
