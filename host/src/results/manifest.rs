//! `manifest.json`: all that is needed to make sense of the stored runs.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::columns::{self, Column};
use crate::engine::sampled_positions;
use crate::error::{refusal, refuse};
use crate::plan::{Plan, Protocol, Role};
use crate::text;

pub const FORMAT: u64 = 1;
pub(super) const FILE: &str = "manifest.json";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format: u64,
    /// The host's version.
    pub tdlab: String,
    pub name: String,
    /// The scenario with every default written out. It can be run as it is.
    pub scenario: Json,
    pub plugins: Vec<PluginNote>,
    pub inputs: Vec<InputNote>,
    pub protocol: Protocol,
    /// Whether some entry has several configurations, so that its winner needs fresh runs.
    pub has_contest: bool,
    pub problems: Vec<ProblemNote>,
    pub columns: Vec<Column>,
    /// How many of the configurations are the study's own. The rest are the reference sweep.
    pub studied: usize,
    pub configurations: Vec<Row>,
    #[serde(skip)]
    positions: HashMap<u64, usize>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct PluginNote {
    pub name: String,
    pub version: String,
    pub hash: String,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct InputNote {
    pub path: String,
    pub hash: String,
}

#[derive(Serialize, Deserialize)]
pub struct ProblemNote {
    /// Equal keys mean equal streams and measurements, so that runs can be paired.
    pub key: String,
    pub environment: String,
    /// Whether it is a recording, which has no fresh runs to give.
    pub recorded: bool,
    pub average_reward: bool,
    /// A sample of states and their true values, if a metric needed them.
    pub states: Vec<u32>,
    pub values: Vec<f64>,
}

/// One configuration.
#[derive(Serialize, Deserialize)]
pub struct Row {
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
    pub fn of(plan: &Plan) -> Result<Self> {
        let problems =
            plan.situations.iter().unique_by(|situation| situation.problem).map(|situation| {
                let problem = &situation.task.problem;
                let (mut states, mut values) = (Vec::new(), Vec::new());
                if let Some(truth) = problem.truth.as_ref().filter(|truth| truth.is_solved()) {
                    let all = truth.values()?;
                    (states, values) =
                        sampled_positions(truth).map(|at| (truth.states[at], all[at])).unzip();
                }
                let (key, environment) =
                    (plan.problem_key(situation), problem.environment.plugin.name.to_owned());
                Ok(ProblemNote {
                    key,
                    environment,
                    recorded: problem.is_recorded(),
                    average_reward: problem.gamma.is_none(),
                    states,
                    values,
                })
            });
        let columns = columns::of(plan);
        let configurations = plan.configurations.iter().map(|it| Row {
            key: it.key,
            label: it.label.to_string(),
            learner: it.learner.plugin.name.to_owned(),
            strategy: it.strategy.as_ref().map(|strategy| strategy.plugin.name.to_owned()),
            problem: plan.situations[it.situation].problem,
            values: columns.iter().map(|column| column.value(plan, it)).collect(),
            reference: it.reference,
        });
        let plugins = plan.plugins().into_iter();
        let inputs = plan.inputs().into_iter();
        Ok(Self {
            format: FORMAT,
            tdlab: env!("CARGO_PKG_VERSION").to_owned(),
            name: plan.scenario.name.clone(),
            scenario: plan.resolved(),
            plugins: plugins
                .map(|it| PluginNote {
                    name: it.name.into(),
                    version: it.version.into(),
                    hash: it.hash.clone(),
                })
                .collect(),
            inputs: inputs
                .map(|it| InputNote { path: it.path.display().to_string(), hash: it.hash.clone() })
                .collect(),
            protocol: plan.protocol.clone(),
            has_contest: plan.has_contest(),
            problems: problems.collect::<Result<_>>()?,
            studied: plan.studied,
            configurations: configurations.collect(),
            columns,
            positions: HashMap::new(),
        }
        .indexed())
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = super::claim::latest(folder).unwrap_or(folder.join(FILE));
        if !path.exists() {
            refuse!(
                "{} is not a results folder, such as results/NAME: it has no {FILE}",
                folder.display()
            );
        }
        Self::read_file(&path)
    }

    pub(super) fn read_file(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }
        let (bytes, damaged) =
            (fs_err::read(path)?, || format!("{} is damaged, or is not tdlab's", path.display()));
        let Version { format } =
            serde_json::from_slice(&bytes).with_context(damaged).map_err(refusal)?;
        if format != FORMAT {
            refuse!(
                "{} has format {format}, and this tdlab reads only {FORMAT}; upgrade it",
                path.display()
            );
        }
        let manifest = serde_json::from_slice(&bytes).ok().filter(Self::is_consistent);
        manifest.map(Self::indexed).with_context(damaged).map_err(refusal)
    }

    /// What the code that reads it relies on.
    fn is_consistent(&self) -> bool {
        let (protocol, count) = (&self.protocol, self.configurations.len());
        let candidates = protocol.selection.as_ref().map_or(0, |it| it.candidates.len());
        let is_sound = |row: &Row| {
            (row.problem < self.problems.len() && row.values.len() == self.columns.len())
                && row.reference.is_none_or(|first| {
                    candidates > 0 && first < count && first + candidates <= count
                })
        };
        let runs = (0..count).map(|index| self.runs(index) as f64).sum();
        let sized = protocol.every > 0
            && !protocol.metrics.is_empty()
            && crate::limits::RUNS.check(runs).is_ok();
        sized && (1..=count).contains(&self.studied) && self.configurations.iter().all(is_sound)
    }

    fn indexed(self) -> Self {
        Self { positions: self.configurations.iter().map(|row| row.key).zip(0..).collect(), ..self }
    }

    /// Indented for reading, but with a line for each configuration.
    pub(super) fn to_bytes(&self) -> Result<Vec<u8>> {
        let Json::Object(fields) = serde_json::to_value(self)? else { unreachable!("a structure") };
        let mut fields = fields.iter().map(|(key, value)| match value {
            Json::Array(items) => {
                format!("  {key:?}: [\n    {}\n  ]", items.iter().join(",\n    "))
            }
            _ => format!("  {key:?}: {value:#}").replace('\n', "\n  "),
        });
        Ok(format!("{{\n{}\n}}\n", fields.join(",\n")).into_bytes())
    }

    pub fn position(&self, key: u64) -> Option<usize> {
        self.positions.get(&key).copied()
    }

    pub fn runs(&self, configuration: usize) -> u64 {
        self.protocol.runs_of(configuration >= self.studied)
    }

    /// The positions of the swept columns.
    pub fn swept(&self) -> impl Iterator<Item = usize> + Clone {
        self.columns.iter().positions(|column| column.swept)
    }

    /// A configuration's swept parameters of these roles, such as `alpha=0.1 lambda=0.9`.
    pub fn describe(&self, configuration: usize, roles: &[Role]) -> String {
        let values = &self.configurations[configuration].values;
        let shown = self
            .swept()
            .filter(|&at| roles.contains(&self.columns[at].role) && !values[at].is_null());
        shown
            .map(|at| format!("{}={}", self.columns[at].name, columns::show(&values[at])))
            .join(" ")
    }

    /// A configuration's label and all its swept parameters.
    pub fn title(&self, configuration: usize) -> String {
        let title = format!(
            "{} {}",
            self.configurations[configuration].label,
            self.describe(configuration, &Role::ALL)
        );
        text::printable(title.trim_end())
    }
}

impl Row {
    /// One of its values as text; empty if it does not apply.
    pub fn show(&self, column: usize) -> String {
        columns::show(&self.values[column])
    }
}
