//! The child process, which loads a library and runs one check.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tdlab_plugin_api::abi::{self, Parameter};

use super::catalogue::checks;
use super::definition::Finding;
use super::subject::Subject;
use crate::plugins::{Kind, Plugin, Registry};
use crate::scenario::read_entry;

/// The check of a whole library, which also lists its plugins.
pub(super) const LOADING: &str = "loading";

/// What a child process finds. It goes to a file, so that nothing a plugin prints can pass for it.
#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    Loaded(Vec<PluginSummary>),
    Checked(Finding),
    Failed(String),
}

impl Answer {
    pub fn failed(error: anyhow::Error) -> Self {
        Self::Failed(format!("{error:#}"))
    }
}

/// What the parent, which does not load the library, needs to know of a plugin.
#[derive(Serialize, Deserialize)]
pub(super) struct PluginSummary {
    pub kind: Kind,
    pub acts: bool,
    pub name: String,
    pub parameters: Vec<String>,
}

/// The child's part: one check of one plugin, or `LOADING` for the whole library.
pub fn one(
    answer_file: &Path,
    library: &Path,
    check: &str,
    name: &str,
    assignments: &[String],
) -> Result<()> {
    let answer = load_and_check(library, check, name, assignments).unwrap_or_else(Answer::failed);
    Ok(fs_err::write(answer_file, serde_json::to_vec(&answer)?)?)
}

fn load_and_check(
    library: &Path,
    check: &str,
    name: &str,
    assignments: &[String],
) -> Result<Answer> {
    let registry = Registry::of_file(library)?;
    if check == LOADING {
        return summarise(&registry).map(Answer::Loaded);
    }
    run(registry.find(None, name)?, check, assignments).map(Answer::Checked)
}

fn summarise(registry: &Registry) -> Result<Vec<PluginSummary>> {
    let plugins = registry.all();
    ensure!(
        plugins.iter().map(|plugin| plugin.name).all_unique(),
        "two of its plugins have one name"
    );
    let summary = |plugin: &&Plugin| {
        let parameters = plugin.parameters.iter().map(|parameter| parameter.name.get().to_owned());
        PluginSummary {
            kind: plugin.kind,
            acts: plugin.acts(),
            name: plugin.name.to_owned(),
            parameters: parameters.collect(),
        }
    };
    Ok(plugins.iter().map(summary).collect())
}

fn run(plugin: &'static Plugin, check_name: &str, given: &[String]) -> Result<Finding> {
    let mut assignments = Vec::new();
    for parameter in plugin.parameters {
        let prefix = format!("{}=", parameter.name.get());
        let is_numeric = matches!(parameter.kind, abi::REAL | abi::INTEGER);
        if let Some(assignment) = given.iter().rfind(|assignment| assignment.starts_with(&prefix)) {
            assignments.push(assignment.clone());
        } else if is_numeric && parameter.has(abi::REQUIRED | abi::GROUPED) {
            // Traces and windows do nothing at their defaults.
            assignments.extend(example(parameter).map(|number| format!("{prefix}{number}")));
        } else if parameter.has(abi::REQUIRED) {
            return Ok(Finding::Skipped(format!("it needs --set {prefix}...")));
        }
    }
    let settings = read_entry(plugin, &assignments)?.points().next().unwrap_or_default();
    let check = checks(plugin.kind, plugin.acts()).iter().find(|check| check.name == check_name);
    let check = check.context("no such check")?;
    (check.run)(&Subject { plugin, settings })
}

/// An ordinary λ or n, or else any number that the parameter allows.
fn example(parameter: &Parameter) -> Option<f64> {
    let preferred = [0.5, 3.0, parameter.maximum, parameter.minimum + 1.0];
    preferred.into_iter().find(|&number| parameter.allows(number))
}
