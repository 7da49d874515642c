//! A project's settings, scenes and scripts, read as text.

use std::collections::BTreeMap;
use std::path::Path;

use super::scene::Scene;
use super::script::Script;
use crate::files::{self, extension};
use crate::sections::{Section, quoted};

/// Scenes and scripts are known by their `res://` paths.
#[derive(Default)]
pub(super) struct Project {
    pub(super) main_scene: String,
    /// Each one's name, and its script or scene.
    pub(super) autoloads: Vec<(String, String)>,
    pub(super) inputs: Vec<String>,
    pub(super) scenes: BTreeMap<String, Scene>,
    pub(super) scripts: BTreeMap<String, Script>,
    uids: BTreeMap<String, String>,
}

impl Project {
    pub(super) fn read(folder: &Path) -> Result<Self, String> {
        let (settings, mut project) = (files::settings(folder)?, Self::default());
        let mut scenes = BTreeMap::new();
        for file in files::scanned(&files::list(folder)) {
            let path = format!("res://{}", file.display());
            let text = || files::text(&folder.join(file)).unwrap_or_default();
            match &*extension(file) {
                "gd" => drop(project.scripts.insert(path, Script::read(&text()))),
                "tscn" => drop(scenes.insert(path, text())),
                "uid" => drop(project.uids.insert(text().trim().into(), path.replace(".uid", ""))),
                _ => {}
            }
        }
        for (path, text) in &scenes {
            let uid = quoted(text.lines().next().unwrap_or_default()).next();
            project.uids.extend(uid.map(|uid| (uid.into(), path.clone())));
        }
        project.scenes = scenes.keys().map(|it| (it.clone(), Scene::read(it, &scenes))).collect();
        for section in Section::all(&settings) {
            project.take(&section);
        }
        Ok(project)
    }

    fn take(&mut self, section: &Section) {
        let keys = section.entries.iter().map(|(key, _)| key.to_string());
        let path = |key: &str| self.path(section.text(key).unwrap_or_default()).to_owned();
        match section.tag {
            "application" => self.main_scene = path("run/main_scene"),
            "autoload" => self.autoloads = keys.map(|key| (key.clone(), path(&key))).collect(),
            "input" => self.inputs = keys.collect(),
            _ => {}
        }
    }

    /// The path that a setting or a script means, which it may give as a uid.
    pub(super) fn path<'a>(&'a self, reference: &'a str) -> &'a str {
        let reference = reference.trim_start_matches('*');
        self.uids.get(reference).map_or(reference, String::as_str)
    }

    /// Each node that is there at launch and has a script, by its path below the root.
    pub(super) fn first_scripts(&self) -> Vec<(String, &str)> {
        let autoloads = self.autoloads.iter().filter_map(|(name, path)| {
            let of_scene = self.scenes.get(path).and_then(|it| it.nodes.first()?.script.as_deref());
            Some((name.clone(), of_scene.or(self.scripts.contains_key(path).then_some(path))?))
        });
        let nodes = self.scenes.get(&self.main_scene).into_iter().flat_map(|it| &it.nodes);
        autoloads
            .chain(nodes.filter_map(|it| Some((it.path.clone(), it.script.as_deref()?))))
            .collect()
    }
}
