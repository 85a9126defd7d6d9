//! `manifest.json`: all that is needed to make sense of the stored runs.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::OnceLock;

use anyhow::Result;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::column::{Column, Role};
use crate::error::{refusal, refuse};
use crate::problem::Grid;
use crate::protocol::Protocol;
use crate::scenario::is_share_of_run;
use crate::{files, limits, text};

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format: u64,
    /// A count of the scenarios that the folder has shown, and this one's identity. A process that
    /// finds another here has lost the folder. It comes early, so that it is quick to read.
    #[serde(default)]
    pub claim: Option<String>,
    /// The host's version.
    pub tdlab: String,
    /// The revision of its sampling and measuring; 0 in format 1.
    #[serde(default)]
    pub revision: u32,
    pub name: String,
    /// The scenario with every default written out. It can be run as it is.
    pub scenario: Json,
    pub plugins: Vec<StoredPlugin>,
    pub inputs: Vec<StoredInput>,
    #[serde(with = "super::protocol")]
    pub protocol: Protocol,
    /// Whether some entry has several configurations, so that its winner needs fresh runs.
    pub has_contest: bool,
    pub problems: Vec<StoredProblem>,
    pub columns: Vec<Column>,
    /// How many of the configurations are the study's own. The rest are the reference sweep.
    pub studied: usize,
    pub configurations: Vec<StoredConfiguration>,
    /// What was warned of while the scenario and its files were read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// By key, once one is looked up.
    #[serde(skip)]
    pub(crate) positions: OnceLock<HashMap<u64, usize>>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct StoredPlugin {
    pub name: String,
    pub version: String,
    /// The hash of its library, or `revision N` if it is bundled.
    pub hash: String,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct StoredInput {
    pub path: String,
    /// The same from the results folder, which still holds when the two are moved together.
    #[serde(default)]
    pub relative_path: Option<String>,
    pub hash: String,
}

#[derive(Serialize, Deserialize)]
pub struct StoredProblem {
    /// Equal keys mean equal streams and measurements, so that runs can be paired.
    pub key: String,
    pub environment: String,
    /// Whether it is a recording, which has no fresh runs to give.
    pub recorded: bool,
    /// Of a recording, how many runs fit side by side in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disjoint_runs: Option<f64>,
    /// The metrics that cannot rank its learners, each with the reason.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub cannot_rank: BTreeMap<String, String>,
    pub average_reward: bool,
    /// A sample of states and their true values, if a metric needed them.
    pub states: Vec<u32>,
    pub values: Vec<f64>,
    /// The names of those states, if they have any, and the number of all, if that is greater.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sampled_names: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sampled_from: Option<usize>,
    /// Under control, the number of actions, each of which has its own weights.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub actions: Option<u32>,
    /// For the sink `weights`: the names of states, if each has its own weights, and of actions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub state_names: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub action_names: Vec<String>,
    /// Under control, how to draw a policy, if the model is a grid.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub grid: Option<Grid>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredConfiguration {
    #[serde(with = "super::key")]
    pub key: u64,
    pub label: String,
    pub learner: String,
    pub strategy: Option<String>,
    pub problem: usize,
    /// One for each column; null where the parameter does not apply.
    pub values: Vec<Json>,
    /// With a strategy, the first of the configurations that hold each candidate fixed.
    pub reference: Option<usize>,
}

impl Manifest {
    pub const FORMAT: u64 = 2;
    pub const FILE: &str = "manifest.json";

    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let Some(bytes) = files::read(path)? else { return Ok(None) };
        let damaged = format!("{} is damaged, or is not tdlab's", path.display());
        let format =
            Self::format_of(&bytes).map_err(|error| refusal(format_args!("{damaged}: {error}")))?;
        if !(1..=Self::FORMAT).contains(&format) {
            refuse!(
                "{} has format {format}, and this tdlab reads only up to {}; upgrade it",
                path.display(),
                Self::FORMAT
            );
        }
        let manifest = serde_json::from_slice(&bytes).ok().filter(Self::is_consistent);
        manifest.map(Some).ok_or(refusal(damaged))
    }

    pub fn format_of(bytes: &[u8]) -> Result<u64> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }
        Ok(serde_json::from_slice::<Version>(bytes)?.format)
    }

    /// What the code that reads it relies on.
    fn is_consistent(&self) -> bool {
        let protocol = &self.protocol;
        let count = self.configurations.len();
        let candidates = protocol.selection.as_ref().map_or(0, |selection| selection.grid.count());
        let is_reference =
            |first: usize| candidates > 0 && first < count && candidates <= count - first;
        let is_sound = |configuration: &StoredConfiguration| {
            configuration.problem < self.problems.len()
                && configuration.values.len() == self.columns.len()
                && configuration.reference.is_none_or(is_reference)
        };
        let runs = (0..count).map(|index| self.runs(index) as f64).sum();
        protocol.every > 0
            && protocol.metrics.contains(&protocol.ranking.metric)
            && is_share_of_run(protocol.ranking.last)
            && limits::RUNS.check(runs).is_ok()
            && (1..=count).contains(&self.studied)
            && self.configurations.iter().all(is_sound)
    }

    /// Indented for reading, but with a line for each configuration.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let Json::Object(fields) = serde_json::to_value(self)? else { unreachable!("a structure") };
        let mut fields = fields.iter().map(|(key, value)| match value {
            Json::Array(items) => {
                format!("  {key:?}: [\n    {}\n  ]", items.iter().join(",\n    "))
            }
            _ => format!("  {key:?}: {value:#}").replace('\n', "\n  "),
        });
        Ok(format!("{{\n{}\n}}\n", fields.join(",\n")).into_bytes())
    }

    /// A hash of all that decides which runs the folder shows, and under which headings.
    pub fn identity(&self) -> Result<String> {
        let protocol = super::protocol::serialize(&self.protocol, serde_json::value::Serializer)?;
        Ok(files::hash(&serde_json::to_vec(&(protocol, &self.columns, &self.configurations))?))
    }

    pub fn keys(&self) -> impl Iterator<Item = u64> {
        self.configurations.iter().map(|configuration| configuration.key)
    }

    /// The position of the configuration that has this key.
    pub fn position(&self, key: u64) -> Option<usize> {
        self.positions.get_or_init(|| self.keys().zip(0..).collect()).get(&key).copied()
    }

    /// How many runs a configuration gets.
    pub fn runs(&self, configuration: usize) -> u64 {
        if configuration < self.studied {
            self.protocol.runs
        } else {
            self.protocol.reference_runs()
        }
    }

    pub fn problem_of(&self, configuration: usize) -> &StoredProblem {
        &self.problems[self.configurations[configuration].problem]
    }

    /// Why a configuration's problem cannot support the ranking, if it cannot.
    pub fn why_no_ranking(&self, configuration: usize) -> Option<&String> {
        self.problem_of(configuration).cannot_rank.get(self.protocol.ranking.metric.name())
    }

    /// A candidate's value or, if several parameters are chosen, a mapping from them to theirs.
    pub fn candidate(&self, candidate: usize) -> Json {
        let values =
            self.protocol.selection.iter().flat_map(|selection| selection.grid.values(candidate));
        match values.exactly_one() {
            Ok((_, value)) => value.into(),
            Err(values) => values.collect(),
        }
    }

    /// The swept columns that make different problems.
    pub fn problem_columns(&self) -> Vec<usize> {
        let roles = Role::of_problem(self.protocol.selection.is_some());
        self.swept().filter(|&column| roles.contains(&self.columns[column].role)).collect()
    }

    /// The study's configurations that one winner is picked from: an entry's on one problem.
    pub fn contests(&self) -> HashMap<(usize, &str, Vec<&Json>), Vec<usize>> {
        let columns = self.problem_columns();
        (0..self.studied).into_group_map_by(|&configuration| {
            let stored = &self.configurations[configuration];
            let values = columns.iter().map(|&column| &stored.values[column]).collect_vec();
            (stored.problem, stored.label.as_str(), values)
        })
    }

    pub fn has_several_problems(&self) -> bool {
        let differs = |column: usize| {
            !self.configurations[..self.studied]
                .iter()
                .map(|stored| &stored.values[column])
                .all_equal()
        };
        self.problem_columns().into_iter().any(differs)
    }

    pub fn has_recording(&self) -> bool {
        self.problems.iter().any(|problem| problem.recorded)
    }

    /// The positions of the swept columns.
    pub fn swept(&self) -> impl Iterator<Item = usize> + Clone {
        self.columns.iter().positions(|column| column.swept)
    }

    /// The swept columns that a configuration sets freely: not those that follow from a ratio.
    pub fn free_columns(&self, configuration: usize) -> impl Iterator<Item = usize> {
        let values = &self.configurations[configuration].values;
        self.swept().filter(move |&position| {
            let column = &self.columns[position];
            let is_its_ratio = |(other, value): (&Column, &Json)| {
                let is_same = other.role == column.role && other.parameter == column.parameter;
                other.is_ratio && is_same && !value.is_null()
            };
            column.is_ratio || !self.columns.iter().zip(values).any(is_its_ratio)
        })
    }

    /// A configuration's value in a column, such as `alpha=0.1`.
    pub fn assignment(&self, configuration: usize, column: usize) -> String {
        format!("{}={}", self.columns[column].name, self.configurations[configuration].show(column))
    }

    /// A configuration's swept parameters of these roles, such as `alpha=0.1 lambda=0.9`.
    pub fn describe(&self, configuration: usize, roles: &[Role]) -> String {
        let values = &self.configurations[configuration].values;
        let is_shown = |&column: &usize| {
            let Column { role, is_ratio, .. } = self.columns[column];
            roles.contains(&role) && !is_ratio && !values[column].is_null()
        };
        self.swept().filter(is_shown).map(|column| self.assignment(configuration, column)).join(" ")
    }

    /// A configuration's label and all its swept parameters.
    pub fn title(&self, configuration: usize) -> String {
        let label = &self.configurations[configuration].label;
        let settings = self.describe(configuration, &Role::ALL);
        text::printable(&text::with_settings(label, &settings))
    }
}

impl StoredConfiguration {
    /// One of its values as text; empty if it does not apply.
    pub fn show(&self, column: usize) -> String {
        match &self.values[column] {
            Json::Null => String::new(),
            Json::String(text) => text.clone(),
            other => other.as_f64().map_or_else(|| other.to_string(), text::exact),
        }
    }
}
