//! What a script's functions do, as far as the names in them tell.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::project::Project;

/// How many calls deep a function is followed.
const DEEPEST: usize = 5;

pub(super) struct Script {
    /// Without its lines of comment.
    pub(super) text: String,
    pub(super) functions: BTreeMap<String, Function>,
}

#[derive(Default)]
pub(super) struct Function {
    /// The names of those that have no default.
    pub(super) parameters: Vec<String>,
    pub(super) body: String,
}

impl Script {
    pub(super) fn read(source: &str) -> Self {
        static HEADING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^(?:@.*\s)?(?:static )?func (\w+)\s*\(([^)]*)(.*)").expect("it is valid")
        });
        let lines = Vec::from_iter(source.lines().filter(|it| !it.trim_start().starts_with('#')));
        let (mut functions, mut current) = (BTreeMap::<String, Function>::new(), None);
        for line in &lines {
            if let Some(heading) = HEADING.captures(line) {
                let required = heading[2].split(',').filter(|it| !it.contains('='));
                let names = required.filter_map(|it| it.split(':').next()).map(str::trim);
                let parameters = names.filter(|it| !it.is_empty()).map(String::from).collect();
                functions
                    .insert(heading[1].into(), Function { parameters, body: heading[3].into() });
                current = Some(heading[1].to_owned());
            } else if line.starts_with(|it: char| it.is_alphabetic() || it == '@') {
                current = None;
            } else if let Some(function) = current.as_ref().and_then(|it| functions.get_mut(it)) {
                function.body.extend(["\n", line]);
            }
        }
        Self { text: lines.join("\n"), functions }
    }

    /// The rest of the line that declares a variable or a constant.
    pub(super) fn declaration(&self, name: &str) -> Option<&str> {
        self.text.lines().filter(|line| !line.starts_with(char::is_whitespace)).find_map(|line| {
            let (_, rest) = line.split_once("var ").or(line.split_once("const "))?;
            rest.strip_prefix(name).filter(|it| it.is_empty() || it.starts_with([' ', ':', '=']))
        })
    }
}

/// Each name in some code, with what comes before it and after it.
pub(super) fn names(code: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+").expect("it is valid"));
    NAME.find_iter(code).map(|it| (&code[..it.start()], it.as_str(), &code[it.end()..]))
}

impl Project {
    /// Some code of a script, with that of all that it calls or signals, and the declarations of
    /// what it names.
    pub(super) fn reachable_code(&self, script: &str, code: &str) -> String {
        let (mut reached, mut seen) = (String::new(), BTreeSet::new());
        let mut round = vec![(script, code)];
        for _ in 0..DEEPEST {
            for (script, code) in std::mem::take(&mut round) {
                // A handler that is only connected has not been called.
                for line in code.lines().filter(|line| !line.contains(".connect(")) {
                    reached.extend([line, "\n"]);
                    for (before, name, after) in names(line) {
                        let own = self.scripts.get(script);
                        reached.extend(
                            own.and_then(|it| it.declaration(name))
                                .into_iter()
                                .flat_map(|it| [it, "\n"]),
                        );
                        let called = self.callees(script, before, name, after);
                        round.extend(called.into_iter().filter(|it| seen.insert(*it)));
                    }
                }
            }
        }
        reached
    }

    pub(super) fn body<'a>(
        &'a self,
        script: &'a str,
        function: &str,
    ) -> Option<(&'a str, &'a str)> {
        Some((script, &self.scripts.get(script)?.functions.get(function)?.body))
    }

    fn callees<'a>(
        &'a self,
        script: &'a str,
        before: &str,
        name: &str,
        after: &str,
    ) -> Vec<(&'a str, &'a str)> {
        if after.starts_with(".emit(") || before.ends_with("emit_signal(\"") {
            return self.listeners(name);
        }
        let Some(receiver) = before.strip_suffix('.').filter(|it| !it.ends_with("self")) else {
            return Vec::from_iter(self.body(script, name));
        };
        match self.autoloads.iter().find(|(autoload, _)| receiver.ends_with(autoload)) {
            Some((_, path)) if self.scripts.contains_key(path) => {
                Vec::from_iter(self.body(path, name))
            }
            _ => self.scripts.keys().filter_map(|it| self.body(it, name)).collect(),
        }
    }

    /// The code that is connected to any signal of this name, in a script or in a scene.
    fn listeners(&self, signal: &str) -> Vec<(&str, &str)> {
        let call = format!("{signal}.connect(");
        let in_scripts = self.scripts.iter().flat_map(|(path, script)| {
            script.text.lines().filter_map(|line| Some((path.as_str(), line.split_once(&call)?.1)))
        });
        let in_scenes = self.scenes.values().flat_map(|scene| {
            let connections = scene.connections.iter().filter(|it| it.signal == signal);
            connections.filter_map(|it| self.body(scene.node(&it.to)?.script.as_ref()?, &it.method))
        });
        in_scripts.chain(in_scenes).collect()
    }
}
