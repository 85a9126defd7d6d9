//! The checks of an environment, under its own policies.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use tdlab_plugin_api::abi::{self, Outcome, Transition};

use super::{Check, Finding, Subject, nanoseconds, unless_refused};
use crate::plugins::loader::Environment;
use crate::plugins::{Registry, Setting};
use crate::problem::{Problem, Stream};
use crate::scenario::{Document, Scenario};

const STEPS: usize = 5000;
const MODEL_STEPS: usize = 200_000;
/// A count this many deviations from its mean does not happen by chance.
const DEVIATIONS: f64 = 6.0;

pub(super) const CHECKS: &[Check] = &[
    Check::parameters(|it| {
        it.try_extremes(|settings| sample(&problem_at(it, settings, None)?, 0, 100).map(drop))
    }),
    Check::repeatability(repeatability),
    Check::instances(instances),
    Check::chunks(chunks),
    Check {
        name: "endings",
        rule: "a step starts where the last one ended, and episodes end as the environment says they do",
        likely_cause: "a time limit reported as termination, or a wrong word on whether it is episodic",
        run: endings,
    },
    Check {
        name: "model",
        rule: "its samples follow the model that it declares",
        likely_cause: "the simulator and the model were changed apart",
        run: model,
    },
    Check::speed(|it| {
        let problem = problem(it)?;
        let time = nanoseconds(|| sample(&problem, 0, STEPS).map(|steps| steps.len()))?;
        Ok(Finding::Timed(format!("{} ns a step", crate::text::rounded(time, 2))))
    }),
];

fn problem(subject: &Subject) -> Result<Problem> {
    problem_at(subject, &subject.settings, None)
}

fn problem_at(
    subject: &Subject,
    settings: &[Setting],
    max_episode_steps: Option<u64>,
) -> Result<Problem> {
    let (plugin, names) =
        (subject.plugin, subject.plugin.parameters.iter().map(|it| it.name.get()));
    let given = names
        .zip(settings)
        .filter(|it| *it.1 != Setting::Unset)
        .map(|(name, setting)| (name, setting.to_json()));
    let entry: serde_json::Value = given.chain([("use", plugin.name.into())]).collect();
    let json = serde_json::json!({"environment": entry, "max_episode_steps": max_episode_steps});
    let scenario = Scenario::read(
        &Document::from_json(plugin.name.to_owned(), &json)?,
        &Registry::of(vec![plugin]),
    )?;
    Problem::new(Arc::new(Environment::new(plugin, settings)?), None, &scenario)
}

fn take(source: &mut Stream<'_>, steps: usize, episodes: u64) -> Result<Vec<Transition>> {
    let mut transitions = vec![Transition::default(); steps];
    let written = source.fill(&mut transitions, episodes)?;
    transitions.truncate(written);
    Ok(transitions)
}

fn sample(problem: &Problem, seed: u64, steps: usize) -> Result<Vec<Transition>> {
    take(&mut problem.open(seed)?, steps, u64::MAX)
}

fn agree(found: &[Transition], expected: &[Transition], when: &str) -> Result<Finding> {
    let first = found.iter().zip(expected).position(|(found, expected)| found != expected);
    ensure!(
        first.is_none() && found.len() == expected.len(),
        "{when}, the stream differs from step {}",
        first.unwrap_or(found.len())
    );
    Ok(Finding::Passed)
}

fn repeatability(subject: &Subject) -> Result<Finding> {
    agree(
        &sample(&problem(subject)?, 1, STEPS)?,
        &sample(&problem(subject)?, 1, STEPS)?,
        "with the same seed again",
    )
}

fn instances(subject: &Subject) -> Result<Finding> {
    let problem = problem(subject)?;
    let beside = |other_steps: usize| -> Result<Vec<Transition>> {
        let (mut ours, mut other) = (problem.open(1)?, problem.open(2)?);
        (0..50)
            .map(|_| {
                take(&mut other, other_steps, u64::MAX).and_then(|_| take(&mut ours, 23, u64::MAX))
            })
            .flatten_ok()
            .collect()
    };
    agree(&beside(17)?, &beside(0)?, "beside another stream")
}

fn chunks(subject: &Subject) -> Result<Finding> {
    let problem = problem(subject)?;
    let (mut source, mut pieces) = (problem.open(1)?, Vec::new());
    for length in (1..100).cycle().take(STEPS) {
        let piece = take(&mut source, length.min(STEPS - pieces.len()), 1)?;
        ensure!(
            piece.iter().rev().skip(1).all(|it| it.ending == abi::CONTINUING),
            "it went on past the episodes asked for"
        );
        pieces.extend(piece);
    }
    agree(&pieces, &sample(&problem, 1, STEPS)?, "in small chunks")
}

fn endings(subject: &Subject) -> Result<Finding> {
    let problem = problem(subject)?;
    let steps = sample(&problem, 1, MODEL_STEPS)?;
    let jump = steps
        .iter()
        .tuple_windows()
        .position(|(a, b)| a.ending == abi::CONTINUING && a.next != b.state);
    ensure!(
        jump.is_none(),
        "step {} does not start where the last one ended",
        jump.unwrap_or(0) + 1
    );
    ensure!(
        problem.is_episodic() || steps.iter().all(|it| it.ending == abi::CONTINUING),
        "it is continuing, but an episode ended"
    );
    if let Some(limited) = unless_refused(problem_at(subject, &subject.settings, Some(3)))? {
        let (cut, whole) = (
            sample(&limited, 1, STEPS)?,
            steps.iter().take(3).all(|it| it.ending == abi::CONTINUING),
        );
        let mut episodes = cut.split_inclusive(|it| it.ending != abi::CONTINUING);
        ensure!(
            episodes.all(|episode| episode.len() <= 3),
            "an episode ran past max_episode_steps"
        );
        ensure!(
            !whole || cut.get(2).is_some_and(|it| it.ending == abi::TRUNCATED),
            "an episode that met max_episode_steps was not marked as truncated"
        );
    }
    Ok(Finding::Passed)
}

fn model(subject: &Subject) -> Result<Finding> {
    let problem = problem(subject)?;
    let description = problem.description();
    if !description.has_model() {
        return Ok(Finding::Skipped("it has no model".to_owned()));
    }
    let steps = sample(&problem, 1, MODEL_STEPS)?;
    let key = |action: u32, it: Outcome| {
        (action, it.reward.to_bits(), (it.ending != abi::TERMINATED).then_some(it.next))
    };
    for (state, visits) in
        steps.iter().into_group_map_by(|step| step.state).into_iter().sorted_by_key(|it| it.0)
    {
        let seen = visits.iter().map(|it| {
            key(
                it.action,
                Outcome { probability: 1.0, reward: it.reward, next: it.next, ending: it.ending },
            )
        });
        let declared = description
            .moves(state, &problem.behaviour)
            .map(|(action, it)| (key(action, it), it.probability));
        let show = |(action, reward, next): (u32, u64, Option<u32>)| {
            format!(
                "action {action} paying {} and leading to {}",
                f64::from_bits(reward),
                next.map_or("the end".to_owned(), |it| it.to_string())
            )
        };
        compare(seen.counts(), declared.into_grouping_map().sum(), show)
            .with_context(|| format!("in state {state}"))?;
    }
    let starts =
        steps.split_inclusive(|it| it.ending != abi::CONTINUING).map(|episode| episode[0].state);
    compare(
        starts.counts(),
        (0..).zip(description.model.start.get().iter().copied()).collect(),
        |state| format!("a start in state {state}"),
    )?;
    Ok(Finding::Passed)
}

fn compare<K: Copy + Ord + std::hash::Hash>(
    seen: HashMap<K, usize>,
    declared: HashMap<K, f64>,
    show: impl Fn(K) -> String,
) -> Result<()> {
    let total = seen.values().sum::<usize>() as f64;
    for &key in seen.keys().chain(declared.keys()).sorted() {
        let (count, chance) = (
            seen.get(&key).map_or(0.0, |&it| it as f64),
            declared.get(&key).copied().unwrap_or(0.0),
        );
        // The added term covers rare outcomes, whose counts are far from normal.
        let allowed = if chance > 0.0 {
            DEVIATIONS * ((total * chance * (1.0 - chance)).max(0.0).sqrt() + 2.0)
        } else {
            0.0
        };
        ensure!(
            (count - total * chance).abs() <= allowed,
            "{} came {count} times in {total}, but the model gives it a chance of {chance}",
            show(key)
        );
    }
    Ok(())
}
