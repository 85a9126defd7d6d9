//! The key `select`: which parameters a strategy is to choose, among what, and how.

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::{GridAxis, SearchGrid, abi};

use super::cursor::Cursor;
use super::range::RANGE_KEYS;
use super::read::{MAX_LENGTH, numbers, positive, read_name};
use super::yaml::{Node, usual_key};
use super::{Entry, ModeName, Place, Select};
use crate::plugins::Plugin;
use crate::{limits, text, warnings};

const KEYS: [&str; 7] =
    ["parameter", "among", "mode", "budget", "segment", "objective", "reference_runs"];
const MOST_BUDGET: u64 = 1_000_000_000;

/// A parameter to choose, as the scenario gives it.
struct Chosen<'a> {
    name: String,
    named_at: Place,
    among: Cursor<'a>,
}

pub(super) fn parameters(select: &Cursor<'_>) -> Result<Vec<String>> {
    Ok(chosen(select)?.into_iter().map(|chosen| chosen.name).collect())
}

fn chosen<'a>(select: &Cursor<'a>) -> Result<Vec<Chosen<'a>>> {
    let [parameter, among, ..] = select.fields(KEYS)?;
    let among = among.ok_or_else(|| select.place.refusal("list the candidates in `among`"))?;
    let pairs = if matches!(among.node, Node::Map(_)) { among.pairs()? } else { Vec::new() };
    let names_parameters = pairs.iter().any(|(key, _)| !RANGE_KEYS.contains(key));
    let is_range = pairs.iter().any(|(key, _)| ["from", "to"].contains(key));
    match parameter {
        Some(parameter)
            if !matches!(parameter.node, Node::List(_)) && (is_range || !names_parameters) =>
        {
            Ok(vec![Chosen {
                name: usual_key(&parameter.text()?),
                named_at: parameter.place,
                among,
            }])
        }
        None if names_parameters && !is_range => {
            let chosen = |(name, among): (&str, Cursor<'a>)| Chosen {
                name: name.to_owned(),
                named_at: among.place.clone(),
                among,
            };
            Ok(pairs.into_iter().map(chosen).collect())
        }
        _ => Err(select.place.refusal(
            "say which `parameter` to choose or, for several, leave that out and name each in \
             `among`, as in `among: {n: [1, 2, 4], alpha: [0.1, 0.2]}`",
        )),
    }
}

pub(super) fn read(select: &Cursor<'_>, learners: &[Entry<&'static Plugin>]) -> Result<Select> {
    let [_, _, mode, budget, segment, objective, reference_runs] = select.fields(KEYS)?;
    let axes = chosen(select)?.into_iter().map(|chosen| read_axis(chosen, learners));
    let grid = SearchGrid { axes: axes.try_collect()? };
    let too_many = |error| select.place.key("among").refusal(error);
    limits::CANDIDATES.check(grid.count() as f64).map_err(too_many)?;
    Ok(Select {
        grid,
        mode: mode.map_or(Ok(ModeName::Trials), |mode| mode.choice())?,
        budget: positive(budget, MOST_BUDGET)?,
        segment: positive(segment, MAX_LENGTH)?,
        objective: objective.as_ref().map(read_name).transpose()?,
        reference_runs: reference_runs
            .map(|runs| runs.whole_number(0, limits::RUNS.most))
            .transpose()?,
    })
}

fn read_axis(
    Chosen { name, named_at, among }: Chosen<'_>,
    learners: &[Entry<&'static Plugin>],
) -> Result<GridAxis> {
    let mut values = Vec::new();
    for learner in learners {
        let adjustable = learner.axes.iter().filter(|axis| axis.parameter.has(abi::ADJUSTABLE));
        let Some(axis) = adjustable.clone().find(|axis| axis.name() == name) else {
            let hint = text::suggestion(&name, adjustable.map(|axis| axis.name()));
            let learner = learner.name();
            return Err(named_at
                .refusal(format_args!("{learner} has no adjustable parameter `{name}`; {hint}")));
        };
        let overruled =
            || learner.place.key(&name).refusal("the strategy chooses this, so leave it out");
        if axis.swept || axis.is_ratio() {
            return Err(overruled());
        } else if axis.given {
            warnings::warn(overruled());
        }
        values = numbers(&among, axis.parameter)?;
    }
    values.sort_by(f64::total_cmp);
    Ok(GridAxis { name, values })
}
