//! Where a value came from, so that a message can name the file, line and key.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use super::locate::{PathSegment, locate};
use crate::error::{Refusal, refusal};
use crate::files::Input;

/// A scenario as the user gave it.
#[derive(Clone, Default)]
pub(super) struct ScenarioText {
    pub name: String,
    pub text: String,
    pub overrides: Vec<Override>,
    /// Tables that stand in for the files of their names.
    pub tables: Vec<Arc<Input>>,
}

/// One `--set`, and the paths that it wrote to.
#[derive(Clone)]
pub(super) struct Override {
    pub assignment: String,
    pub paths: Vec<Vec<PathSegment>>,
}

#[derive(Clone)]
pub struct Place {
    scenario: Arc<ScenarioText>,
    path: Vec<PathSegment>,
}

impl Place {
    pub(super) fn top(scenario: Arc<ScenarioText>) -> Self {
        Self { scenario, path: Vec::new() }
    }

    /// The place of a key, or of several divided by dots. They need not be in the file.
    pub fn key(&self, keys: &str) -> Self {
        let mut place = self.clone();
        place.path.extend(keys.split('.').map(|key| PathSegment::Key(key.to_owned())));
        place
    }

    pub(super) fn index(&self, index: usize) -> Self {
        let mut place = self.clone();
        place.path.push(PathSegment::Index(index));
        place
    }

    pub fn refusal(&self, message: impl Display) -> anyhow::Error {
        let origin = self.origin();
        let path = self.dotted_path();
        if path.is_empty() {
            refusal(format_args!("{origin}: {message:#}"))
        } else {
            refusal(format_args!("{origin}:{path}: {message:#}"))
        }
    }

    /// The `--set` that gave the value, or else the file and line.
    fn origin(&self) -> String {
        if let Some(set) = self.last_override() {
            return format!("--set {}", set.assignment);
        }
        let ScenarioText { name, text, .. } = &*self.scenario;
        if text.is_empty() {
            return name.clone();
        }
        // A key that is not in the file takes the line of the nearest one around it.
        for depth in (1..=self.path.len()).rev() {
            if let Some(location) = locate(text, &self.path[..depth]) {
                return format!("{name}:{}", location.line);
            }
        }
        name.clone()
    }

    /// Such as ` learner[1].alpha`, with its space.
    fn dotted_path(&self) -> String {
        let mut path = String::new();
        for segment in &self.path {
            path += &match segment {
                PathSegment::Key(name) if path.is_empty() => format!(" {name}"),
                PathSegment::Key(name) => format!(".{name}"),
                PathSegment::Index(index) => format!("[{index}]"),
            };
        }
        path
    }

    /// Gives a refusal this place. A failure is not the scenario's fault, and stays as it is.
    pub fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        if error.is::<Refusal>() { self.refusal(error) } else { error }
    }

    /// The scalar here as it was typed, if it comes from the file.
    pub(super) fn spelling(&self) -> Option<String> {
        if self.is_assigned() {
            return None;
        }
        locate(&self.scenario.text, &self.path)?.spelling
    }

    /// Whether the value came from a `--set`.
    pub(super) fn is_assigned(&self) -> bool {
        self.last_override().is_some()
    }

    /// Whether the value came from a `--set` that went to every entry of a list.
    pub(super) fn is_broadcast(&self) -> bool {
        self.last_override().is_some_and(|set| set.paths.len() > 1)
    }

    pub(super) fn table(&self, name: &str) -> Option<Arc<Input>> {
        self.scenario.tables.iter().find(|table| table.name == name).cloned()
    }

    pub(super) fn folder(&self) -> &Path {
        Path::new(&self.scenario.name).parent().unwrap_or(Path::new(""))
    }

    fn last_override(&self) -> Option<&Override> {
        let covers = |set: &&Override| set.paths.iter().any(|path| self.path.starts_with(path));
        self.scenario.overrides.iter().rfind(covers)
    }
}
