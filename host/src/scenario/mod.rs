//! What the user asked for: a YAML file, checked against the plugins' declarations.

mod cursor;
mod document;
mod entry;
mod locate;
mod place;
mod read;
pub mod schema;
mod select;
mod sweep;
mod yaml;

use std::sync::Arc;

pub use document::Document;
pub use entry::{Axis, Declared, Entry, FeatureKind};
pub use place::Place;
pub use read::{read_entry, read_features};
use strum::{Display, EnumString, VariantArray};
pub use sweep::allowed;
use tdlab_plugin_api::{Mapping, SearchGrid};

use crate::files::Input;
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
    pub metrics: Vec<Name>,
    pub every: Option<u64>,
    pub horizon: Option<u64>,
    pub select: Option<Select>,
    pub strategies: Vec<Entry<&'static Plugin>>,
    pub outputs: Vec<Output>,
    /// The top of the file, for messages.
    pub place: Place,
}

impl Scenario {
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

pub enum Policy {
    /// The same action probabilities in every state.
    Everywhere(Vec<f64>),
    File(PolicyFile),
}

pub struct PolicyFile {
    pub file: Arc<Input>,
    /// The file's own names for columns.
    pub columns: Mapping,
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
