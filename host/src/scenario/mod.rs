//! What the user asked for: a YAML file, checked against the plugins' declarations.

mod document;
mod entry;
mod locate;
mod place;
mod read;
pub mod schema;
mod sweep;
mod yaml;

use std::sync::Arc;

pub use document::Document;
pub use entry::{Axis, Declared, Entry, FeatureKind};
pub use place::Place;
pub use read::{read_entry, read_features};
use serde::{Deserialize, Serialize};
pub use sweep::allowed;

use crate::files::Input;
use crate::metric::Metric;
use crate::plugins::Plugin;

/// A default that depends on the problem is still `None` here: the plan fills it in.
pub struct Scenario {
    pub name: String,
    pub seed: u64,
    pub runs: Option<u64>,
    pub length: Option<Length>,
    /// Empty for the environment's own.
    pub gamma: Vec<f64>,
    pub max_episode_steps: Option<u64>,
    pub environment: Entry<&'static Plugin>,
    pub features: Option<Entry<FeatureKind>>,
    pub target: Option<Policy>,
    pub behaviour: Option<Policy>,
    pub learners: Vec<Entry<&'static Plugin>>,
    pub metrics: Vec<Metric>,
    pub every: Option<u64>,
    pub horizon: Option<u64>,
    pub select: Option<Select>,
    pub strategies: Vec<Entry<&'static Plugin>>,
    pub sinks: Vec<Output>,
    /// The top of the file, for messages.
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Length {
    pub unit: Unit,
    pub count: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Steps,
    Episodes,
}

impl Unit {
    pub fn plural(self) -> &'static str {
        match self {
            Self::Steps => "steps",
            Self::Episodes => "episodes",
        }
    }
}

pub enum Policy {
    /// The same action probabilities in every state.
    Everywhere(Vec<f64>),
    File(Arc<Input>),
}

pub struct Select {
    pub parameter: String,
    /// Increasing.
    pub candidates: Vec<f64>,
    pub online: bool,
    pub budget: Option<u64>,
    pub segment: Option<u64>,
    pub objective: Option<Metric>,
    pub reference_runs: Option<u64>,
}

/// An output beside those that every run writes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Output {
    Weights,
    Jsonl,
    CurvesCsv,
}

impl Output {
    pub const ALL: [(&str, Self); 3] =
        [("weights", Self::Weights), ("jsonl", Self::Jsonl), ("curves-csv", Self::CurvesCsv)];
}
