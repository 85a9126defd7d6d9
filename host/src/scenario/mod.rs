//! What the user asked for: a YAML file, checked against the plugins' declarations.

mod arithmetic;
mod axis;
mod cursor;
mod declared;
mod document;
mod entry;
mod locate;
mod place;
mod problems;
mod range;
mod read;
pub mod schema;
mod select;
mod sweep;
mod value;
mod yaml;

pub use axis::{Axis, Form};
pub use declared::{Declared, FeatureKind};
pub use document::Document;
pub use entry::{Entry, count_features, features_to_json};
pub use place::Place;
pub use problems::{Policy, PolicyFile, ProblemEntry};
pub use read::{SHARE_OF_RUN, is_share_of_run, read_entry, read_features};
use strum::{Display, EnumString, VariantArray};
use tdlab_plugin_api::SearchGrid;
pub use value::allowed;

use crate::plugins::Plugin;

/// A default that depends on the problem is still `None` here: the plan fills it in.
pub struct Scenario {
    pub name: String,
    pub seed: u64,
    pub runs: Option<u64>,
    pub length: Option<Length>,
    pub problems: Vec<ProblemEntry>,
    pub learners: Vec<Entry<&'static Plugin>>,
    pub metrics: Vec<Name>,
    pub every: Option<u64>,
    pub horizon: Option<u64>,
    /// The key `rank`.
    pub rank_metric: Option<Name>,
    pub rank_last: Option<f64>,
    pub select: Option<Select>,
    pub strategies: Vec<Entry<&'static Plugin>>,
    pub outputs: Vec<Output>,
    /// The top of the file, for messages.
    pub place: Place,
}

impl Scenario {
    /// Whether it lists its problems, so that results need a column to name them.
    pub fn lists_problems(&self) -> bool {
        self.problems.len() > 1 || self.problems[0].label.is_some()
    }

    /// Not counting features.
    pub fn problem_count(&self) -> f64 {
        self.problems.iter().map(ProblemEntry::size).sum()
    }

    /// Whether a strategy chooses this parameter of the learners.
    pub fn selects(&self, parameter: &str) -> bool {
        self.select.iter().flat_map(|select| &select.grid.axes).any(|axis| axis.name == parameter)
    }
}

/// A name that only the plan can look up, such as a metric's.
pub struct Name {
    pub text: String,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Length {
    pub unit: Unit,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Unit {
    Steps,
    Episodes,
}

pub struct Select {
    pub grid: SearchGrid,
    pub mode: ModeName,
    pub budget: Option<u64>,
    pub segment: Option<u64>,
    pub objective: Option<Name>,
    pub reference_runs: Option<u64>,
}

/// The value of `select.mode`.
#[derive(Clone, Copy, PartialEq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum ModeName {
    Trials,
    Online,
}

/// An output beside those that every run writes: a value of `sinks`.
#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Output {
    Weights,
    Jsonl,
    CurvesCsv,
}
