//! A link, written as on the command line or as a table.

use botnight_link::LinkSpec;
use toml::de::DeValue;

use super::Reader;
use super::node::Node;
use crate::problem::Problem;

/// One of a table's values, under its dotted key.
struct Setting<'a> {
    key: String,
    value: String,
    node: Node<'a>,
}

impl Reader<'_> {
    pub(super) fn link(&mut self, node: Node) -> Result<LinkSpec, Problem> {
        let mut settings = Vec::new();
        match node.value() {
            DeValue::String(_) => flatten(String::new(), node, &mut settings)?,
            DeValue::Table(table) if !table.is_empty() => {
                for entry in node.table()?.entries {
                    flatten(entry.key.into(), entry, &mut settings)?;
                }
            }
            _ => {
                let message = format!("`{}` takes a preset or a table of settings", node.key);
                let help = "write \"wifi\" or { delay = \"40ms\", loss = \"2%\" }";
                return Err(node.problem(message).help(help));
            }
        }
        let written: Vec<_> =
            settings.iter().map(|it| (it.key.clone(), it.value.clone())).collect();
        if let Some(known) = self.links.get(&written) {
            return Ok(known.clone());
        }
        let mut trace = |path: &str| self.source.traces.read(path, &mut self.traces);
        let pairs = written.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let spec = match node.value() {
            DeValue::String(text) => LinkSpec::parse(text, &mut trace),
            _ => LinkSpec::from_pairs(pairs, &mut trace),
        };
        let spec = spec.map_err(|error| {
            let at_fault = settings.iter().find(|setting| setting.key == error.key);
            at_fault.map_or(node, |setting| setting.node).problem(error.message)
        })?;
        self.links.insert(written, spec.clone());
        Ok(spec)
    }
}

/// A bare number is handed on as text, so that the link model can say which unit it lacks.
fn flatten<'a>(key: String, node: Node<'a>, into: &mut Vec<Setting<'a>>) -> Result<(), Problem> {
    let value = match node.value() {
        DeValue::String(text) => text.to_string(),
        DeValue::Boolean(truth) => truth.to_string(),
        DeValue::Integer(_) | DeValue::Float(_) => node.number()?.to_string(),
        DeValue::Table(table) if !table.is_empty() => {
            let mut entries = node.table()?.entries.into_iter();
            return entries.try_for_each(|it| flatten(format!("{key}.{}", it.key), it, into));
        }
        _ => return Err(node.expected("a setting in quotes, such as \"40ms\"")),
    };
    into.push(Setting { key, value, node });
    Ok(())
}
