//! The keys of a scenario.

use anyhow::Result;
use itertools::Itertools;
use strum::VariantArray;
use tdlab_plugin_api::abi::Parameter;

use super::cursor::Cursor;
use super::document::Document;
use super::entry::Context;
use super::problems::{self, ProblemFields};
use super::{Entry, FeatureKind, Length, Name, Scenario, Unit, select, sweep};
use crate::limits;
use crate::plugins::{Kind, Plugin, Registry, Setting};

/// The longest run: counts up to here are exact as floats.
pub(super) const MAX_LENGTH: u64 = 1_000_000_000_000_000;

/// What the last part of a run may be, in words.
pub const SHARE_OF_RUN: &str =
    "a share of the run above 0, up to 1, such as 0.1 for the last tenth";

#[rustfmt::skip]
pub(super) const KEYS: [&str; 17] = [
    "name", "seed", "runs", "steps", "episodes", "gamma", "max_episode_steps", "environment",
    "features", "policy", "problems", "learner", "measure", "rank", "select", "strategy", "sinks",
];

pub(super) type Field<'a> = Option<Cursor<'a>>;

impl Scenario {
    pub fn read(document: &Document, registry: &Registry) -> Result<Self> {
        let root = document.root();
        #[rustfmt::skip]
        let [
            name, seed, runs, steps, episodes, gamma, max_episode_steps, environment,
            features, policy, problems, learner, measure, rank, select, strategy, sinks,
        ] = root.fields(KEYS)?;
        let [metrics, every, horizon] = section(measure, ["metrics", "every", "horizon"])?;
        let [rank_metric, rank_last] = section(rank, ["metric", "last"])?;
        let seed = seed.map_or(Ok(0), |seed| seed.whole_number(0, u64::MAX))?;
        let context = Context { seed, selected: &[] };
        let top = ProblemFields {
            fields: [None, environment, gamma, max_episode_steps, features, policy],
            place: root.place.clone(),
        };
        let plugins = |list: Field<'_>, kind: Kind, context: Context<'_>| {
            list.map_or(Ok(Vec::new()), |list| Entry::read_plugins(&list, kind, registry, context))
        };
        let selected = select.as_ref().map(select::parameters).transpose()?.unwrap_or_default();
        let learners = plugins(learner, Kind::Learner, Context { seed, selected: &selected })?;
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
            seed: context.seed,
            runs: positive(runs, limits::RUNS.most)?,
            length: length(steps, episodes)?,
            problems: problems::read(problems, top, registry, context)?,
            metrics: names(metrics)?,
            every: positive(every, MAX_LENGTH)?,
            horizon: positive(horizon, limits::HELD_STEPS.most / 2)?,
            rank_metric: rank_metric.as_ref().map(read_name).transpose()?,
            rank_last: rank_last.as_ref().map(share_of_run).transpose()?,
            select: select.map(|select| select::read(&select, &learners)).transpose()?,
            strategies: plugins(strategy, Kind::Strategy, context)?,
            learners,
            outputs: choices(sinks)?,
            place: root.place,
        })
    }
}

/// Reads an environment's own choice of features.
pub fn read_features(environment: &str, yaml: &str) -> Result<Entry<FeatureKind>> {
    let document = Document::parse(format!("the features of {environment}"), yaml.to_owned(), &[])?;
    only(&document.root(), Entry::read_features(&document.root(), Context::default())?)
}

/// Reads one plugin's parameters from `KEY=VALUE` assignments.
pub fn read_entry(
    plugin: &'static Plugin,
    assignments: &[String],
) -> Result<Entry<&'static Plugin>> {
    let document =
        Document::parse(plugin.name.to_owned(), format!("use: {}", plugin.name), assignments)?;
    only(&document.root(), Entry::read_all(&document.root(), Context::default(), |_| Ok(plugin))?)
}

fn only<T>(list: &Cursor<'_>, entries: Vec<T>) -> Result<T> {
    let message = "expected only one";
    entries.into_iter().exactly_one().map_err(|_| list.place.refusal(message))
}

pub(super) fn section<'a, const N: usize>(
    value: Field<'a>,
    keys: [&str; N],
) -> Result<[Field<'a>; N]> {
    value.map_or(Ok([const { None }; N]), |value| value.fields(keys))
}

pub(super) fn positive(value: Field<'_>, most: u64) -> Result<Option<u64>> {
    value.map(|value| value.whole_number(1, most)).transpose()
}

pub(super) fn read_name(value: &Cursor<'_>) -> Result<Name> {
    Ok(Name { text: value.text()?, place: value.place.clone() })
}

fn names(list: Field<'_>) -> Result<Vec<Name>> {
    list.iter().flat_map(Cursor::items).map(|item| read_name(&item)).collect()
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

pub fn is_share_of_run(share: f64) -> bool {
    share > 0.0 && share <= 1.0
}

fn share_of_run(value: &Cursor<'_>) -> Result<f64> {
    let share = value.number().filter(|&share| is_share_of_run(share));
    share.ok_or_else(|| value.invalid(SHARE_OF_RUN))
}
