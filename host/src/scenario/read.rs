//! The keys of a scenario.

use anyhow::Result;
use itertools::Itertools;
use strum::VariantArray;
use tdlab_plugin_api::Mapping;
use tdlab_plugin_api::abi::{self, Parameter};
use tdlab_plugin_api::table::normalise;

use super::cursor::Cursor;
use super::document::Document;
use super::yaml::Node;
use super::{Entry, FeatureKind, Length, Name, Policy, PolicyFile, Scenario, Unit, select, sweep};
use crate::limits;
use crate::plugins::{Kind, Plugin, Registry, Setting};

/// The longest run: counts up to here are exact as floats.
pub(super) const MAX_LENGTH: u64 = 1_000_000_000_000_000;

#[rustfmt::skip]
pub(super) const KEYS: [&str; 15] = [
    "name", "seed", "runs", "steps", "episodes", "gamma", "max_episode_steps", "environment",
    "features", "policy", "learner", "measure", "select", "strategy", "sinks",
];

type Field<'a> = Option<Cursor<'a>>;

impl Scenario {
    pub fn read(document: &Document, registry: &Registry) -> Result<Self> {
        let root = document.root();
        #[rustfmt::skip]
        let [
            name, seed, runs, steps, episodes, gamma, max_episode_steps, environment,
            features, policy, learner, measure, select, strategy, sinks,
        ] = root.fields(KEYS)?;
        let [target, behaviour] = section(policy, ["target", "behaviour"])?;
        let [metrics, every, horizon] = section(measure, ["metrics", "every", "horizon"])?;
        let plugins = |list: &Cursor<'_>, kind: Kind, selected: &[String]| {
            Entry::read_all(list, selected, |name| {
                registry.find(Some(kind), &name.text()?).map_err(|error| name.place.refusal(error))
            })
        };
        let environment =
            environment.ok_or_else(|| root.place.refusal("a scenario needs an `environment`"))?;
        let selected = select.as_ref().map(select::parameters).transpose()?.unwrap_or_default();
        let learners =
            learner.map_or(Ok(Vec::new()), |it| plugins(&it, Kind::Learner, &selected))?;
        match (&select, &strategy) {
            (Some(select), None) => {
                return Err(select.place.refusal("it needs a `strategy` to do the selecting"));
            }
            (None, Some(strategy)) => {
                return Err(strategy.place.refusal("it needs `select`, to say what to choose"));
            }
            _ => {}
        }
        Ok(Self {
            name: name.map_or(Ok(document.stem()), |name| name.text())?,
            seed: seed.map_or(Ok(0), |seed| seed.whole_number(0, u64::MAX))?,
            runs: positive(runs, limits::RUNS.most)?,
            length: length(steps, episodes)?,
            gamma: gamma.map_or(Ok(Vec::new()), |gamma| discounts(&gamma))?,
            max_episode_steps: positive(max_episode_steps, MAX_LENGTH)?,
            environment: only(&environment, plugins(&environment, Kind::Environment, &[])?)?,
            features: features.as_ref().map(features_at).transpose()?,
            target: target.as_ref().map(read_policy).transpose()?,
            behaviour: behaviour.as_ref().map(read_policy).transpose()?,
            metrics: metrics
                .iter()
                .flat_map(Cursor::items)
                .map(|item| read_name(&item))
                .try_collect()?,
            every: positive(every, MAX_LENGTH)?,
            horizon: positive(horizon, limits::HELD_STEPS.most / 2)?,
            select: select.map(|select| select::read(&select, &learners)).transpose()?,
            strategies: strategy.map_or(Ok(Vec::new()), |it| plugins(&it, Kind::Strategy, &[]))?,
            learners,
            outputs: choices(sinks)?,
            place: root.place,
        })
    }
}

/// Reads an environment's own choice of features.
pub fn read_features(environment: &str, yaml: &str) -> Result<Entry<FeatureKind>> {
    let document = Document::parse(format!("the features of {environment}"), yaml.to_owned(), &[])?;
    features_at(&document.root())
}

/// Reads one plugin's parameters from `KEY=VALUE` assignments.
pub fn read_entry(
    plugin: &'static Plugin,
    assignments: &[String],
) -> Result<Entry<&'static Plugin>> {
    let document =
        Document::parse(plugin.name.to_owned(), format!("use: {}", plugin.name), assignments)?;
    only(&document.root(), Entry::read_all(&document.root(), &[], |_| Ok(plugin))?)
}

fn features_at(value: &Cursor<'_>) -> Result<Entry<FeatureKind>> {
    only(value, Entry::read_all(value, &[], |name| name.choice())?)
}

fn only<T>(list: &Cursor<'_>, entries: Vec<T>) -> Result<T> {
    let message = "a scenario has only one; its parameters can be swept";
    entries.into_iter().exactly_one().map_err(|_| list.place.refusal(message))
}

fn section<'a, const N: usize>(value: Field<'a>, keys: [&str; N]) -> Result<[Field<'a>; N]> {
    value.map_or(Ok([const { None }; N]), |value| value.fields(keys))
}

pub(super) fn positive(value: Field<'_>, most: u64) -> Result<Option<u64>> {
    value.map(|value| value.whole_number(1, most)).transpose()
}

pub(super) fn read_name(value: &Cursor<'_>) -> Result<Name> {
    Ok(Name { text: value.text()?, place: value.place.clone() })
}

fn choices<T: Copy + PartialEq + ToString + VariantArray>(list: Field<'_>) -> Result<Vec<T>> {
    let mut chosen = Vec::new();
    for item in list.iter().flat_map(Cursor::items) {
        let choice = item.choice()?;
        if !chosen.contains(&choice) {
            chosen.push(choice);
        }
    }
    Ok(chosen)
}

fn length(steps: Field<'_>, episodes: Field<'_>) -> Result<Option<Length>> {
    let (unit, count) = match (steps, episodes) {
        (Some(_), Some(episodes)) => {
            return Err(episodes.place.refusal("give `steps` or `episodes`, not both"));
        }
        (Some(steps), None) => (Unit::Steps, Some(steps)),
        (None, episodes) => (Unit::Episodes, episodes),
    };
    Ok(positive(count, MAX_LENGTH)?.map(|count| Length { unit, count }))
}

pub(super) fn numbers(value: &Cursor<'_>, parameter: &Parameter) -> Result<Vec<f64>> {
    Ok(sweep::values(value, parameter)?.iter().filter_map(Setting::number).collect())
}

fn discounts(value: &Cursor<'_>) -> Result<Vec<f64>> {
    numbers(value, &Parameter::new("gamma", "", abi::REAL).between(0, 1))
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
