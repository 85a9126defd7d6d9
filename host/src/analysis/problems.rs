//! What is ranked apart: each environment, discount and set of features, and under a strategy each
//! setting of the learner.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde_json::Value as Json;

use super::pairing::check_pairable;
use crate::format::{Manifest, Role};
use crate::results::Results;

/// Orders lists of parameters' values: numbers by size, and the rest by their text.
pub(super) fn compare_values(ours: &[Json], theirs: &[Json]) -> Ordering {
    let compare = |(a, b): (&Json, &Json)| match (a.as_f64(), b.as_f64()) {
        (Some(a), Some(b)) => a.total_cmp(&b),
        (None, None) => a.to_string().cmp(&b.to_string()),
        (a, b) => a.is_some().cmp(&b.is_some()),
    };
    let first_difference = ours.iter().zip(theirs).map(compare).find(|order| order.is_ne());
    first_difference.unwrap_or(ours.len().cmp(&theirs.len()))
}

/// The problem that a configuration is on.
#[derive(Clone, Default)]
pub struct ProblemName {
    /// Equal for the configurations that are ranked together, in whichever folder.
    pub key: String,
    /// Such as `random-walk states=5 alpha=0.2`.
    pub text: String,
    /// The values in `text`, to sort by.
    pub values: Vec<Json>,
}

/// Tells problems apart, in one folder or across several.
pub(super) struct ProblemNamer {
    /// Whether each folder has one set of features, and the metric can rank them together.
    pools_features: bool,
    folders_differ_in_features: bool,
    /// Different folders may give one problem different labels, so then those do not count.
    is_one_folder: bool,
    /// The learner's parameters that any folder sweeps under a strategy.
    conditions: HashSet<String>,
}

impl ProblemNamer {
    /// Refuses folders whose runs cannot be paired.
    pub fn new(folders: &[&Results]) -> Result<Self> {
        let mut conditions = HashSet::new();
        let mut sweeps_features = false;
        for results in folders {
            check_pairable(folders[0], results)?;
            for column in results.manifest.problem_columns() {
                let column = &results.manifest.columns[column];
                sweeps_features |= column.role == Role::Features || column.names_problems();
                if column.role == Role::Learner {
                    conditions.insert(column.parameter.clone());
                }
            }
        }
        let metric = folders[0].manifest.protocol.ranking.metric;
        let mut features = folders.iter().map(|results| &results.manifest.scenario["features"]);
        Ok(Self {
            pools_features: !sweeps_features && !metric.depends_on_features(),
            folders_differ_in_features: !features.all_equal(),
            is_one_folder: folders.len() == 1,
            conditions,
        })
    }

    pub fn name(&self, manifest: &Manifest, configuration: usize) -> ProblemName {
        let stored = &manifest.configurations[configuration];
        let problem = &manifest.problems[stored.problem];
        let mut key = vec![problem.key.clone()];
        let mut name = problem.environment.clone();
        let mut settings = Vec::new();
        let mut values = Vec::new();
        if !self.pools_features {
            let kind = manifest.scenario["features"]["use"].as_str().unwrap_or("default");
            key.push(kind.to_owned());
            if self.folders_differ_in_features {
                settings.push(format!("features={kind}"));
            }
        }
        for (position, column) in manifest.columns.iter().enumerate() {
            let value = &stored.values[position];
            if value.is_null() {
                continue;
            }
            if column.names_problems() {
                name = stored.show(position);
                if self.is_one_folder {
                    key.push(value.to_string());
                }
                values.push(value.clone());
                continue;
            }
            let is_feature = column.role == Role::Features && !self.pools_features;
            let is_condition = column.role == Role::Learner
                && stored.strategy.is_some()
                && self.conditions.contains(&column.parameter);
            let is_shown = match column.role {
                Role::Scenario | Role::Environment => column.swept,
                Role::Features => is_feature && (column.swept || self.folders_differ_in_features),
                Role::Learner | Role::Strategy => is_condition,
            };
            if is_feature || is_condition {
                key.push(format!("{}={}", column.parameter, identity(manifest, value)));
            }
            let assignment = manifest.assignment(configuration, position);
            let is_in_name = name.split(' ').contains(&assignment.as_str());
            if is_shown && !column.is_ratio && !is_in_name {
                settings.push(assignment);
                values.push(value.clone());
            }
        }
        key.sort();
        let text = std::iter::once(name).chain(settings).join(" ");
        ProblemName { key: key.join(" "), text, values }
    }
}

/// A value as text, with the hash of the input file that it names, if it names one.
fn identity(manifest: &Manifest, value: &Json) -> String {
    let Some(name) = value.as_str() else { return value.to_string() };
    let file = Path::new(name).file_name();
    let inputs = manifest.inputs.iter();
    let named = inputs.filter(|input| Path::new(&input.path).file_name() == file);
    format!("{name} {}", named.map(|input| &input.hash).join(" "))
}
