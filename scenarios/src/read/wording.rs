//! A step in a few words, for the progress line and the report.

use std::collections::BTreeSet;

use humantime::format_duration;
use serde_json::Value;

use super::args;
use super::node::{Node, Table};
use crate::problem::shorten;
use crate::secrets::{self, MASK};
use crate::{Refusal, StepKind, StopBy};

/// The most characters in a description.
const LENGTH: usize = 200;

/// Describes a step. Its peers and arguments are given as they were `written`.
pub(super) fn step(kind: &StepKind, written: &Table, passwords: &BTreeSet<String>) -> String {
    let who = who(written);
    let hide = |text: &str| hide(text, passwords);
    let text = match kind {
        StepKind::Do { action, args, refused, .. } => {
            let given = written.entries.iter().filter(|node| args.contains_key(node.key));
            let given = given.map(|node| {
                let value = args::any(*node).unwrap_or_default();
                format!(" {}={}", node.key, shown(node.key, &value, &hide))
            });
            format!("{who}: {action}{}{}", given.collect::<String>(), expecting(refused.as_ref()))
        }
        StepKind::Expect { condition, .. } => format!("expect {}", condition.text()),
        StepKind::Hold { condition, duration } => {
            format!("hold {} for {}", condition.text(), format_duration(*duration))
        }
        StepKind::Let { name, value } => format!("let {name} be {}", value.text()),
        StepKind::Wait(duration) => format!("wait {}", format_duration(*duration)),
        StepKind::Converge { .. } => "converge".into(),
        StepKind::Together(_) => "together".into(),
        StepKind::Repeat { times, .. } => format!("repeat {times}"),
        StepKind::Measure { label, .. } => format!("measure {label}"),
        StepKind::Start { refused, .. } => format!("start {who}{}", expecting(refused.as_ref())),
        StepKind::Stop { by, .. } => match by {
            StopBy::Probe => format!("stop {who}"),
            StopBy::Sigterm => format!("stop {who} by SIGTERM"),
            StopBy::Console(line) => format!("stop {who} by typing `{}`", hide(line)),
            StopBy::File(path) => format!("stop {who} by making {path}"),
        },
        StepKind::Kill { .. } => format!("kill {who}"),
        StepKind::Pause { duration, .. } => {
            format!("pause {who} for {}", format_duration(*duration))
        }
        StepKind::Link { spec, .. } => format!("{who}: link {spec}"),
        StepKind::Console { line, .. } => format!("{who}: type `{}`", hide(line)),
    };
    shorten(&text.split_whitespace().collect::<Vec<_>>().join(" "), LENGTH)
}

fn who(step: &Table) -> String {
    let keys = ["peer", "start", "stop", "kill", "pause", "link", "console"];
    let Some(node) = keys.into_iter().find_map(|key| step.get(key)) else { return String::new() };
    let names = node.each(Node::text).or_else(|_| node.text().map(|name| vec![name]));
    names.unwrap_or_default().join(", ")
}

fn expecting(refusal: Option<&Refusal>) -> String {
    match refusal {
        None => String::new(),
        Some(Refusal::Any) => ", to be refused".into(),
        Some(Refusal::Reason(reason)) => format!(", to be refused as {reason}"),
    }
}

/// `text` without the scenario's passwords, or what it announces as one.
fn hide(text: &str, passwords: &BTreeSet<String>) -> String {
    let known = passwords.iter().filter(|password| text.contains(*password));
    let mut known: Vec<_> = known.collect();
    known.sort_by_key(|password| std::cmp::Reverse(password.len()));
    let text = known.into_iter().fold(text.to_owned(), |text, it| text.replace(it, MASK));
    secrets::mask(&text, 0..text.len(), &secrets::find(&text, false))
}

fn shown(key: &str, value: &Value, hide: &dyn Fn(&str) -> String) -> Value {
    match value {
        _ if secrets::announces(key) => MASK.into(),
        Value::String(text) => hide(text).into(),
        Value::Array(items) => items.iter().map(|item| shown(key, item, hide)).collect(),
        Value::Object(keys) => keys.iter().map(|(key, it)| (key, shown(key, it, hide))).collect(),
        _ => value.clone(),
    }
}
