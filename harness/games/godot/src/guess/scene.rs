//! A scene's nodes and connections, with the scenes that it instances filled in.

use std::collections::BTreeMap;

use crate::sections::Section;

/// How deep scenes within scenes are followed, and how many nodes are kept.
const DEEPEST: usize = 6;
const MOST_NODES: usize = 20_000;

/// Every path in it begins with the name of its root.
#[derive(Default)]
pub(super) struct Scene {
    pub(super) nodes: Vec<Node>,
    pub(super) connections: Vec<Connection>,
}

#[derive(Default)]
pub(super) struct Node {
    pub(super) path: String,
    pub(super) class: String,
    pub(super) script: Option<String>,
    /// As written, but for a resource, which is given by its path in quotes.
    properties: BTreeMap<String, String>,
}

pub(super) struct Connection {
    pub(super) signal: String,
    pub(super) from: String,
    pub(super) to: String,
    pub(super) method: String,
}

impl Scene {
    /// `texts` holds every scene of the project, by path.
    pub(super) fn read(path: &str, texts: &BTreeMap<String, String>) -> Self {
        let mut scene = Self::default();
        scene.add(path, None, texts, DEEPEST);
        scene
    }

    pub(super) fn node(&self, path: &str) -> Option<&Node> {
        self.nodes.iter().find(|node| node.path == path)
    }

    /// Adds a file's nodes. `root` is the path of its root, if it is an instance.
    fn add(
        &mut self,
        file: &str,
        root: Option<&str>,
        texts: &BTreeMap<String, String>,
        depth: usize,
    ) {
        let Some(text) = texts.get(file).filter(|_| depth > 0) else { return };
        let (mut root, mut resources) = (root.map(String::from), BTreeMap::new());
        for section in Section::all(text) {
            let attribute = |key| section.attribute(key).unwrap_or_default();
            match section.tag {
                "ext_resource" => drop(resources.insert(attribute("id"), attribute("path"))),
                "node" if self.nodes.len() < MOST_NODES => {
                    let root = root.get_or_insert_with(|| attribute("name").into());
                    let path = match section.attribute("parent") {
                        Some(parent) => join(&join(root, parent), attribute("name")),
                        None => root.clone(),
                    };
                    if let Some(inner) = resources.get(attribute("instance")) {
                        self.add(inner, Some(&path), texts, depth - 1);
                    }
                    self.put(path, &section, &resources);
                }
                "connection" => {
                    let path = |key| join(root.as_deref().unwrap_or_default(), attribute(key));
                    let [signal, method] = ["signal", "method"].map(|key| attribute(key).into());
                    let (from, to) = (path("from"), path("to"));
                    self.connections.push(Connection { signal, from, to, method });
                }
                _ => {}
            }
        }
    }

    /// A node with no type is one of an instance, whose properties it overrides.
    fn put(&mut self, path: String, section: &Section, resources: &BTreeMap<&str, &str>) {
        let class = section.attribute("type");
        let known = class.is_none().then(|| self.nodes.iter().rposition(|it| it.path == path));
        let at = known.flatten().unwrap_or_else(|| {
            self.nodes.push(Node {
                path,
                class: class.unwrap_or_default().into(),
                ..Node::default()
            });
            self.nodes.len() - 1
        });
        let node = &mut self.nodes[at];
        for &(key, value) in &section.entries {
            let is_resource = value.starts_with("ExtResource");
            match is_resource.then(|| resources.get(section.text(key)?)).flatten() {
                Some(&path) if key == "script" => node.script = Some(path.into()),
                Some(path) => drop(node.properties.insert(key.into(), format!("\"{path}\""))),
                None => drop(node.properties.insert(key.into(), value.into())),
            }
        }
    }
}

impl Node {
    pub(super) fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub(super) fn property(&self, key: &str) -> &str {
        self.properties.get(key).map_or("", String::as_str)
    }

    pub(super) fn is_button(&self) -> bool {
        self.class.ends_with("Button") || self.class == "CheckBox"
    }

    /// Whether its name, or what it shows, has one of these words in it.
    pub(super) fn says(&self, words: &[&str]) -> bool {
        let shown = self.property(if self.is_button() { "text" } else { "placeholder_text" });
        [self.name(), shown].into_iter().any(|text| has_word(text, words))
    }
}

/// Whether a name in any style, or a phrase, has one of these lower-case words in it.
pub(super) fn has_word(text: &str, words: &[&str]) -> bool {
    let letters = Vec::from_iter(text.chars());
    let mut spaced = String::new();
    for (at, letter) in letters.iter().enumerate() {
        let follows_lower = at > 0 && letters[at - 1].is_lowercase();
        let leads_lower = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
        if letter.is_uppercase() && (follows_lower || leads_lower) {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase());
    }
    spaced.split(|it: char| !it.is_alphabetic()).any(|word| words.contains(&word))
}

/// Follows a node path from another node's.
pub(super) fn join(base: &str, relative: &str) -> String {
    let mut names = Vec::from_iter(base.split('/'));
    for name in relative.split('/') {
        match name {
            "." | "" => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    names.join("/")
}
