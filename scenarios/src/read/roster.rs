//! The names that a scenario's peers go by.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use botnight_probe::Role;
use toml::de::DeValue;

use super::node::Node;
use crate::expr::{self, Root, Shape};
use crate::limits;
use crate::problem::{Problem, shorten};

/// A peer or a group.
#[derive(Clone)]
pub(super) struct Entry {
    pub root: Root,
    /// None if the scenario gets it wrong.
    pub role: Option<Role>,
    /// Of one peer's state.
    pub state: Shape,
}

#[derive(Default)]
pub(super) struct Roster {
    entries: BTreeMap<String, Entry>,
    /// Each name in lower case, with the key under `peers` that made it.
    made_by: BTreeMap<String, String>,
    /// What other players know each player by.
    pub players: Vec<String>,
}

impl Roster {
    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn get(&self, name: &str) -> Option<&Entry> {
        self.entries.get(name)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    /// Adds the peer or group that `node` declares, and gives the names of its peers.
    ///
    /// Names that differ only in letter case collide too: they name files.
    pub(super) fn declare(
        &mut self,
        node: Node,
        count: Option<u64>,
        role: Option<Role>,
        state: Shape,
    ) -> Result<Vec<String>, Problem> {
        let numbered = (1..=count.unwrap_or(0)).map(|number| format!("{}{number}", node.key));
        let members: Arc<[String]> = numbered.collect();
        let root = if count.is_some() { Root::Group(members.clone()) } else { Root::Peer };
        let singles = members.iter().map(|member| (member.as_str(), Root::Peer));
        let mut collision = None;
        for (name, root) in [(node.key, root)].into_iter().chain(singles) {
            self.entries.insert(name.into(), Entry { root, role, state: state.clone() });
            if let Some(other) = self.made_by.insert(name.to_lowercase(), node.key.into()) {
                let message = format!("`{}` and `{other}` both make the name `{name}`", node.key);
                collision.get_or_insert(Problem::new(node.key_span(), message).help(
                    "`count` makes NAME1, NAME2 and so on, and letter case does not tell names apart",
                ));
            }
        }
        check_name(node.key, "a peer", node.key_span())?;
        collision.map_or(Ok(()), Err)?;
        Ok(if count.is_some() { members.to_vec() } else { vec![node.key.into()] })
    }

    /// The peers that `node` names: one, a group or a list. `unfit` says why a role will not do.
    pub(super) fn peers(
        &self,
        node: Node,
        unfit: fn(Role) -> Option<&'static str>,
    ) -> Result<Vec<String>, Problem> {
        let items = match node.value() {
            DeValue::String(_) => vec![node],
            DeValue::Array(items) if !items.is_empty() => node.list()?,
            _ => return Err(node.problem(format!("`{}` takes a peer or a list of them", node.key))),
        };
        let mut peers = Vec::new();
        let mut seen = BTreeSet::new();
        for item in &items {
            let name = item.text()?;
            let unknown = || Problem::unknown(item.span(), "peer", name, self.names());
            let (name, entry) = self.entries.get_key_value(name).ok_or_else(unknown)?;
            if let Some(why) = entry.role.and_then(unfit) {
                return Err(item.problem(format!("`{name}` {why}")));
            }
            let members = match &entry.root {
                Root::Group(members) => members,
                _ => std::slice::from_ref(name),
            };
            if items.len() > 1
                && let Some(twice) = members.iter().find(|member| !seen.insert(*member))
            {
                return Err(item.problem(format!("`{twice}` is named twice")));
            }
            peers.extend_from_slice(members);
        }
        Ok(peers)
    }
}

/// Refuses a name for `what` that an expression could not use.
pub fn check_name(name: &str, what: &str, span: Range<usize>) -> Result<(), Problem> {
    let refuse = |why: &str| {
        Problem::new(span.clone(), format!("`{}` cannot name {what}: {why}", shorten(name, 80)))
    };
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if name.len() > limits::NAME_BYTES {
        Err(refuse(&format!("it is over {} characters", limits::NAME_BYTES)))
    } else if !name.starts_with(|c: char| c.is_ascii_alphabetic()) || !name.chars().all(plain) {
        Err(refuse("expressions could not use it")
            .help("begin with a letter, and use only ASCII letters, digits and underscores"))
    } else if !expr::is_variable(name) {
        Err(refuse("it is a keyword in expressions").help(format!("try `{name}_1`")))
    } else {
        Ok(())
    }
}

/// Why a peer of `role` cannot have a link.
pub(super) fn has_no_link(role: Role) -> Option<&'static str> {
    (role != Role::Client).then_some("is not a client, and only a client has a link")
}
