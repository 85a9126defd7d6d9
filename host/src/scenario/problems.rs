//! The problems of a scenario: each environment with its discount, policies and features.

use std::fmt;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::Mapping;
use tdlab_plugin_api::abi::{self, Parameter};
use tdlab_plugin_api::table::normalise;

use super::cursor::Cursor;
use super::entry::Context;
use super::read::{Field, MAX_LENGTH, numbers, positive, section};
use super::yaml::Node;
use super::{Entry, FeatureKind, Place};
use crate::files::Input;
use crate::limits;
use crate::plugins::{Kind, Plugin, Registry};
use crate::text::{exact, printable};

/// Those of an item of `problems`. The top level has all but the first.
pub(super) const KEYS: [&str; 6] =
    ["label", "environment", "gamma", "max_episode_steps", "features", "policy"];

/// One environment, and all that is swept on it. An empty list stands for the environment's own.
#[derive(Clone)]
pub struct ProblemEntry {
    pub label: Option<String>,
    pub environment: Entry<&'static Plugin>,
    pub gamma: Vec<f64>,
    pub max_episode_steps: Option<u64>,
    pub features: Vec<Entry<FeatureKind>>,
    pub targets: Vec<Policy>,
    pub behaviours: Vec<Policy>,
    pub places: ProblemPlaces,
}

/// Where its keys are, or would be, for messages.
#[derive(Clone)]
pub struct ProblemPlaces {
    pub gamma: Place,
    pub max_episode_steps: Place,
    pub policy: Place,
}

#[derive(Clone)]
pub enum Policy {
    /// The same action probabilities in every state.
    Everywhere(Vec<f64>),
    File(PolicyFile),
}

#[derive(Clone)]
pub struct PolicyFile {
    pub file: Arc<Input>,
    /// The file's own names for columns.
    pub columns: Mapping,
}

impl ProblemEntry {
    /// The number of problems that it sweeps, not counting features.
    pub fn size(&self) -> f64 {
        let sweeps = [self.gamma.len(), self.targets.len(), self.behaviours.len()];
        sweeps.iter().fold(self.environment.size(), |size, &count| size * count.max(1) as f64)
    }
}

/// As one word, such as `[0.4,0.6]`.
impl fmt::Display for Policy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Everywhere(row) => {
                write!(formatter, "[{}]", row.iter().map(|&chance| exact(chance)).format(","))
            }
            Self::File(PolicyFile { file, .. }) => formatter.write_str(&file.name),
        }
    }
}

/// The values of [`KEYS`], and where they stand.
pub(super) struct ProblemFields<'a> {
    pub fields: [Field<'a>; KEYS.len()],
    pub place: Place,
}

/// Each item of `list`, with `top` for its defaults, or else `top` alone.
pub(super) fn read(
    list: Field<'_>,
    top: ProblemFields<'_>,
    registry: &Registry,
    context: Context<'_>,
) -> Result<Vec<ProblemEntry>> {
    let Some(list) = list else { return read_one(top, "a scenario", registry, context) };
    let mut problems = Vec::new();
    for item in list.items() {
        let mut fields = item.fields(KEYS)?;
        for (field, default) in fields.iter_mut().zip(&top.fields) {
            *field = field.take().or_else(|| default.clone());
        }
        let own = ProblemFields { fields, place: item.place };
        problems.extend(read_one(own, "a problem", registry, context)?);
        limits::PROBLEMS.check(problems.len() as f64).map_err(|error| list.place.blame(error))?;
    }
    if problems.is_empty() {
        return Err(list.invalid("a list of problems"));
    }
    Ok(problems)
}

/// An entry for each environment that it lists.
fn read_one(
    ProblemFields { fields, place }: ProblemFields<'_>,
    subject: &str,
    registry: &Registry,
    context: Context<'_>,
) -> Result<Vec<ProblemEntry>> {
    let [label, environment, gamma, max_episode_steps, features, policy] = fields;
    let Some(environment) = environment else {
        return Err(place.refusal(format_args!("{subject} needs an `environment`")));
    };
    let place_of = |field: &Field<'_>, key: &str| match field {
        Some(value) => value.place.clone(),
        None => place.key(key),
    };
    let places = ProblemPlaces {
        gamma: place_of(&gamma, "gamma"),
        max_episode_steps: place_of(&max_episode_steps, "max_episode_steps"),
        policy: place_of(&policy, "policy"),
    };
    let [target, behaviour] = section(policy, ["target", "behaviour"])?;
    let label = label.map(|label| label.text()).transpose()?;
    let gamma = gamma.map_or(Ok(Vec::new()), |gamma| discounts(&gamma))?;
    let max_episode_steps = positive(max_episode_steps, MAX_LENGTH)?;
    let environments = Entry::read_plugins(&environment, Kind::Environment, registry, context)?;
    let features = features.map_or(Ok(Vec::new()), |list| Entry::read_features(&list, context))?;
    let targets = target.map_or(Ok(Vec::new()), |target| policies(&target))?;
    let behaviours = behaviour.map_or(Ok(Vec::new()), |behaviour| policies(&behaviour))?;
    let entry = |environment| ProblemEntry {
        label: label.as_deref().map(printable),
        environment,
        gamma: gamma.clone(),
        max_episode_steps,
        features: features.clone(),
        targets: targets.clone(),
        behaviours: behaviours.clone(),
        places: places.clone(),
    };
    Ok(environments.into_iter().map(entry).collect())
}

fn discounts(value: &Cursor<'_>) -> Result<Vec<f64>> {
    numbers(value, &Parameter::new("gamma", "", abi::REAL).between(0, 1))
}

/// A list of numbers is one policy, and a list of anything else is a sweep.
fn policies(value: &Cursor<'_>) -> Result<Vec<Policy>> {
    let items = value.items();
    if items.is_empty() || items.iter().any(|item| item.number().is_some()) {
        return Ok(vec![read_policy(value)?]);
    }
    let policies: Vec<Policy> = items.iter().map(read_policy).try_collect()?;
    Ok(policies.into_iter().unique_by(Policy::to_string).collect())
}

fn read_policy(value: &Cursor<'_>) -> Result<Policy> {
    if !matches!(value.node, Node::List(_)) {
        return read_policy_file(value).map(Policy::File);
    }
    let probability = |item: &Cursor<'_>| {
        let number = item.number().filter(|number| (0.0..=1.0).contains(number));
        number.ok_or_else(|| item.invalid("a number from 0 to 1"))
    };
    let mut row: Vec<f64> = value.items().iter().map(probability).try_collect()?;
    normalise(&mut row)
        .map_err(|sum| value.place.refusal(format_args!("these sum to {sum}, not 1")))?;
    Ok(Policy::Everywhere(row))
}

fn read_policy_file(value: &Cursor<'_>) -> Result<PolicyFile> {
    if !matches!(value.node, Node::Map(_)) {
        return Ok(PolicyFile { file: value.file()?, columns: Mapping::default() });
    }
    let [Some(file), columns] = value.fields(["file", "columns"])? else {
        return Err(value.place.refusal("say which `file` holds the policy"));
    };
    let columns = columns.map(|columns| columns.mapping()).transpose()?;
    Ok(PolicyFile { file: file.file()?, columns: columns.unwrap_or_default() })
}
