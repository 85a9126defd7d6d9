//! Where a value came from, so that a message can name the file, line and key.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use super::locate::{Step, locate};
use crate::error::{Refusal, refusal};

pub(super) struct Source {
    pub name: String,
    pub text: String,
    pub overrides: Vec<Override>,
}

/// One `--set`, and the paths that it wrote to.
pub(super) struct Override {
    pub assignment: String,
    pub paths: Vec<Vec<Step>>,
}

#[derive(Clone)]
pub struct Place {
    source: Arc<Source>,
    path: Vec<Step>,
}

impl Place {
    pub(super) fn top(source: Arc<Source>) -> Self {
        Self { source, path: Vec::new() }
    }

    /// The place of a key, or of several divided by dots. They need not be in the file.
    pub fn key(&self, keys: &str) -> Self {
        let mut place = self.clone();
        place.path.extend(keys.split('.').map(|key| Step::Key(key.to_owned())));
        place
    }

    pub(super) fn index(&self, index: usize) -> Self {
        let mut place = self.clone();
        place.path.push(Step::Index(index));
        place
    }

    pub fn refusal(&self, message: impl Display) -> anyhow::Error {
        let origin = match self.assignment() {
            Some(set) => format!("--set {}", set.assignment),
            None => {
                let mut outwards = (1..=self.path.len()).rev();
                let found =
                    outwards.find_map(|depth| locate(&self.source.text, &self.path[..depth]));
                let line = found.map(|found| format!(":{}", found.line)).unwrap_or_default();
                format!("{}{line}", self.source.name)
            }
        };
        let mut key = String::new();
        for step in &self.path {
            key += &match step {
                Step::Key(name) if key.is_empty() => format!(" {name}"),
                Step::Key(name) => format!(".{name}"),
                Step::Index(index) => format!("[{index}]"),
            };
        }
        refusal(format_args!("{origin}:{key}{} {message:#}", if key.is_empty() { "" } else { ":" }))
    }

    /// Gives a refusal this place. A failure is not the scenario's fault, and stays as it is.
    pub fn blame(&self, error: anyhow::Error) -> anyhow::Error {
        if error.is::<Refusal>() { self.refusal(error) } else { error }
    }

    pub(super) fn spelling(&self) -> Option<String> {
        self.assignment().is_none().then(|| locate(&self.source.text, &self.path)?.spelling)?
    }

    /// Whether the value came from a `--set`.
    pub(super) fn is_assigned(&self) -> bool {
        self.assignment().is_some()
    }

    /// Whether the value came from a `--set` that went to every entry of a list.
    pub(super) fn is_broadcast(&self) -> bool {
        self.assignment().is_some_and(|set| set.paths.len() > 1)
    }

    pub(super) fn folder(&self) -> &Path {
        Path::new(&self.source.name).parent().unwrap_or(Path::new(""))
    }

    fn assignment(&self) -> Option<&Override> {
        let covers = |set: &&Override| set.paths.iter().any(|path| self.path.starts_with(path));
        self.source.overrides.iter().rfind(covers)
    }
}
