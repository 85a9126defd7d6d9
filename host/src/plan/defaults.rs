//! The protocol of a scenario, with the defaults that depend on the problem filled in.

use anyhow::Result;
use itertools::Itertools;

use super::outline::{Outline, Recorded};
use super::situation::Situation;
use crate::format::Column;
use crate::metrics::Metric;
use crate::problem::Goal;
use crate::protocol::{Mode, Protocol, Selection};
use crate::ranking::Ranking;
use crate::scenario::{Length, ModeName, Name, Scenario, Select, Unit};
use crate::{limits, text, warnings};

const RUNS: u64 = 50;
const POINTS: u64 = 100;
const MOST_REFERENCE_RUNS: u64 = 1000;
const SEGMENT_STEPS: u64 = 100;

pub(super) fn protocol(
    scenario: &Scenario,
    goal: Goal,
    situations: &[Situation],
) -> Result<Protocol> {
    let is_recorded = situations.iter().all(|situation| situation.outline.recorded.is_some());
    let mut metrics = Vec::new();
    for name in &scenario.metrics {
        let metric = find_metric_or_curve(scenario, name)?;
        if !metrics.contains(&metric) {
            metrics.push(metric);
        }
    }
    // The first ranks the results by default, which a learner's own curve cannot do.
    match metrics.iter().position(|metric| !metric.is_own_curve()) {
        Some(first) => metrics[..=first].rotate_right(1),
        None => metrics.insert(0, common_metric(goal, situations)),
    }
    let ranking = Ranking {
        metric: scenario.rank_metric.as_ref().map_or(Ok(metrics[0]), find_metric)?,
        last: scenario.rank_last.unwrap_or(1.0),
    };
    if !metrics.contains(&ranking.metric) {
        metrics.push(ranking.metric);
    }
    let length = common_length(scenario, situations)?;
    let mut protocol = Protocol {
        seed: scenario.seed,
        runs: scenario.runs.unwrap_or(if is_recorded { 1 } else { RUNS }),
        length,
        every: interval(scenario, length)?,
        metrics,
        ranking,
        horizon: scenario.horizon,
        outputs: scenario.outputs.clone(),
        selection: None,
    };
    if let Some(select) = &scenario.select {
        protocol.selection = Some(selection(scenario, select, &protocol, goal, situations)?);
    }
    Ok(protocol)
}

fn find_metric(name: &Name) -> Result<Metric> {
    Metric::named(&name.text).ok_or_else(|| {
        let hint = text::suggestion(&name.text, Metric::names());
        name.place.refusal(format_args!("`{}` is unknown; {hint}", name.text))
    })
}

fn find_metric_or_curve(scenario: &Scenario, name: &Name) -> Result<Metric> {
    let curves = || scenario.learners.iter().flat_map(|entry| entry.declared.curves());
    let curve = curves().find(|&curve| curve == text::hyphenated(&name.text));
    if let Some(curve) = curve.filter(|curve| Column::RESERVED.contains(&&*curve.replace('-', "_")))
    {
        let message = format!("results use the name `{curve}` already; rename the learner's curve");
        return Err(name.place.refusal(message));
    }
    Metric::named(&name.text).or(curve.map(Metric::own_curve)).ok_or_else(|| {
        let hint =
            text::suggestion(&name.text, Metric::names().into_iter().chain(curves()).unique());
        name.place.refusal(format_args!("`{}` is unknown; {hint}", name.text))
    })
}

/// The default of every problem or, if they differ, the metric that any of them can have.
fn common_metric(goal: Goal, situations: &[Situation]) -> Metric {
    let mut defaults = situations.iter().map(|situation| default_metric(goal, &situation.outline));
    defaults.all_equal_value().unwrap_or(match goal {
        Goal::Control => Metric::REWARD,
        Goal::Prediction => Metric::HELD_OUT_ERROR,
    })
}

fn default_metric(goal: Goal, outline: &Outline) -> Metric {
    if goal == Goal::Control {
        return if outline.is_episodic { Metric::RETURN } else { Metric::REWARD };
    }
    match (outline.has_truth, outline.gamma) {
        (true, Some(_)) => Metric::RMSVE,
        (true, None) => Metric::RMSVE_TVR,
        (false, _) => Metric::HELD_OUT_ERROR,
    }
}

fn interval(scenario: &Scenario, length: Length) -> Result<u64> {
    let Length { unit, count } = length;
    let place = scenario.place.key("measure.every");
    let every = scenario.every.unwrap_or(count.div_ceil(POINTS));
    limits::MEASUREMENTS.check(count.div_ceil(every) as f64).map_err(|error| place.blame(error))?;
    if every > count {
        return Err(place.refusal(format_args!("it is more than the run's {count} {unit}")));
    }
    Ok(every)
}

fn common_length(scenario: &Scenario, situations: &[Situation]) -> Result<Length> {
    let lengths = situations.iter().map(|situation| length(scenario, &situation.outline));
    let lengths: Vec<Length> = lengths.try_collect()?;
    lengths.into_iter().all_equal_value().map_err(|_| {
        let message = "the recordings differ in length, so give `steps` or `episodes`";
        scenario.place.key("steps").refusal(message)
    })
}

fn length(scenario: &Scenario, outline: &Outline) -> Result<Length> {
    let Some(length) = scenario.length else { return recorded_length(scenario, outline) };
    let unit = length.unit;
    let place = scenario.place.key(&unit.to_string());
    let recorded = outline.recorded.map_or(u64::MAX, |recorded| recorded.length_in(unit));
    if unit == Unit::Episodes && !outline.is_episodic {
        Err(place.refusal("this problem is continuing: no episode ever ends, so give `steps`"))
    } else if length.count > recorded {
        Err(place.refusal(format_args!("the recording has only {recorded} {unit}")))
    } else {
        Ok(length)
    }
}

/// The whole of a recording.
fn recorded_length(scenario: &Scenario, outline: &Outline) -> Result<Length> {
    let Some(recorded) = outline.recorded else {
        return Err(scenario.place.refusal("say how long a run is, with `steps` or `episodes`"));
    };
    let mut needs_episodes = false;
    if let Some(select) = &scenario.select
        && select.mode == ModeName::Online
    {
        // A delayed objective is credited an episode at a time.
        let objective =
            select.objective.as_ref().map_or(Ok(Metric::SMOOTHED_RETURN_ERROR), find_metric)?;
        needs_episodes = objective.is_delayed();
    }
    let unit = if needs_episodes && outline.is_episodic { Unit::Episodes } else { Unit::Steps };
    Ok(Length { unit, count: recorded.length_in(unit) })
}

fn selection(
    scenario: &Scenario,
    select: &Select,
    protocol: &Protocol,
    goal: Goal,
    situations: &[Situation],
) -> Result<Selection> {
    let outlines = || situations.iter().map(|situation| &situation.outline);
    let place = |key: &str| scenario.place.key("select").key(key);
    let first = protocol.metrics[0];
    let objective = match (&select.objective, select.mode) {
        (Some(name), _) => find_metric(name)?,
        (None, ModeName::Online) if goal == Goal::Control => common_metric(goal, situations),
        // Online there is one stream, and its future is not yet known.
        (None, ModeName::Online) => Metric::SMOOTHED_RETURN_ERROR,
        (None, ModeName::Trials)
            if outlines().any(|it| !it.has_truth) && first.caveat().is_some() =>
        {
            Metric::HELD_OUT_ERROR
        }
        (None, ModeName::Trials) => first,
    };
    let Length { unit, count } = protocol.length;
    let (mode, budget) = match select.mode {
        ModeName::Trials => {
            let Some(budget) = select.budget else {
                return Err(place("budget").refusal("say how many trials each strategy gets"));
            };
            if select.segment.is_some() {
                return Err(place("segment").refusal("it applies only with `mode: online`"));
            }
            (Mode::Trials, budget)
        }
        ModeName::Online => {
            if select.budget.is_some() {
                warnings::warn(
                    "select.budget has no effect online, where the run's length is the budget",
                );
            }
            let usual = if unit == Unit::Steps { SEGMENT_STEPS } else { 1 };
            let segment = select.segment.unwrap_or(usual);
            (Mode::Online { segment }, count.div_ceil(segment))
        }
    };
    let is_whole = |recorded: Recorded| recorded.length_in(unit) == count;
    let has_one_stream = outlines().all(|outline| outline.recorded.is_some_and(is_whole));
    let reference_runs = if mode == Mode::Trials && !has_one_stream {
        // The sweep is to cost no more than one strategy's searches.
        let affordable = protocol.runs.saturating_mul(budget) / select.grid.count() as u64;
        affordable.max(protocol.runs).min(MOST_REFERENCE_RUNS)
    } else {
        // The fixed candidates run on the very streams that the strategies do.
        protocol.runs
    };
    Ok(Selection {
        grid: select.grid.clone(),
        objective,
        mode,
        budget,
        reference_runs: select.reference_runs.unwrap_or(reference_runs),
    })
}
