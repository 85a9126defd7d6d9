//! The checks of an environment, under its own policies.

use std::collections::HashMap;
use std::fmt::{self, Display};
use std::hash::Hash;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use tdlab_plugin_api::abi::{self, Transition};

use super::copies;
use super::definition::{Check, Finding, nanoseconds_per_unit};
use super::subject::{Subject, unless_refused};
use crate::plugins::loader::Environment;
use crate::plugins::{Registry, Setting};
use crate::problem::{Goal, Problem, ProblemSetup, Stream, StreamId};
use crate::scenario::{Document, Scenario};
use crate::text::rounded;

const STEPS: usize = 5000;
/// Enough to count outcomes by.
const MODEL_STEPS: usize = 200_000;
/// A count this many deviations from its mean does not happen by chance.
const DEVIATIONS: f64 = 6.0;
/// The counts of rare outcomes are far from normal, so this is added to each deviation.
const RARE_SLACK: f64 = 2.0;
/// The `max_episode_steps` that truncation is checked with.
const SHORT_EPISODE: usize = 3;

pub(super) const CHECKS: &[Check] = &[
    Check::parameters(parameters),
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
    copies::COPIES,
    copies::RANGES,
    Check::speed(speed),
];

fn problem(subject: &Subject) -> Result<Problem> {
    problem_at(subject, &subject.settings, None)
}

fn problem_at(
    subject: &Subject,
    settings: &[Setting],
    max_episode_steps: Option<u64>,
) -> Result<Problem> {
    let plugin = subject.plugin;
    let mut entry = serde_json::Map::new();
    for (parameter, setting) in plugin.parameters.iter().zip(settings) {
        if *setting != Setting::Unset {
            entry.insert(parameter.name.get().to_owned(), setting.to_json());
        }
    }
    entry.insert("use".to_owned(), plugin.name.into());
    let json = serde_json::json!({"environment": entry, "max_episode_steps": max_episode_steps});
    let document = Document::from_json(plugin.name.to_owned(), &json)?;
    let scenario = Scenario::read(&document, &Registry::of(vec![plugin]))?;
    let setup = ProblemSetup {
        entry: &scenario.problems[0],
        goal: Goal::Prediction,
        gamma: None,
        target: None,
        behaviour: None,
        length: None,
    };
    Problem::new(Arc::new(Environment::new(plugin, settings)?), &setup)
}

fn take(stream: &mut Stream<'_>, steps: usize, episodes: u64) -> Result<Vec<Transition>> {
    let mut transitions = vec![Transition::default(); steps];
    let written = stream.fill(&mut transitions, episodes)?;
    transitions.truncate(written);
    Ok(transitions)
}

fn sample(problem: &Problem, seed: u64, steps: usize) -> Result<Vec<Transition>> {
    take(&mut problem.open(StreamId::seeded(seed))?, steps, u64::MAX)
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

fn ends_episode(step: &Transition) -> bool {
    step.ending != abi::CONTINUING
}

fn parameters(subject: &Subject) -> Result<Finding> {
    subject.try_extremes(|settings| {
        let problem = problem_at(subject, settings, None)?;
        sample(&problem, 0, 100).map(drop)
    })?;
    Ok(Finding::Passed)
}

fn repeatability(subject: &Subject) -> Result<Finding> {
    let first = problem(subject)?;
    let first_steps = sample(&first, 1, STEPS)?;
    let second = problem(subject)?;
    agree(&first_steps, &sample(&second, 1, STEPS)?, "with the same seed again")
}

fn instances(subject: &Subject) -> Result<Finding> {
    let problem = problem(subject)?;
    let sample_beside = |other_steps: usize| -> Result<Vec<Transition>> {
        let mut ours = problem.open(StreamId::seeded(1))?;
        let mut other = problem.open(StreamId::seeded(2))?;
        let mut steps = Vec::new();
        for _ in 0..50 {
            take(&mut other, other_steps, u64::MAX)?;
            steps.extend(take(&mut ours, 23, u64::MAX)?);
        }
        Ok(steps)
    };
    agree(&sample_beside(17)?, &sample_beside(0)?, "beside another stream")
}

fn chunks(subject: &Subject) -> Result<Finding> {
    let problem = problem(subject)?;
    let mut stream = problem.open(StreamId::seeded(1))?;
    let mut steps = Vec::new();
    for length in (1..100).cycle().take(STEPS) {
        let chunk = take(&mut stream, length.min(STEPS - steps.len()), 1)?;
        let mut before_last = chunk.iter().rev().skip(1);
        ensure!(!before_last.any(ends_episode), "it went on past the episodes asked for");
        steps.extend(chunk);
    }
    agree(&steps, &sample(&problem, 1, STEPS)?, "in small chunks")
}

fn endings(subject: &Subject) -> Result<Finding> {
    let problem = problem(subject)?;
    let steps = sample(&problem, 1, MODEL_STEPS)?;
    for (index, (last, step)) in (1..).zip(steps.iter().tuple_windows()) {
        if !ends_episode(last) && last.next != step.state {
            bail!("step {index} does not start where the last one ended");
        }
    }
    ensure!(
        problem.is_episodic() || !steps.iter().any(ends_episode),
        "it is continuing, but an episode ended"
    );

    let limited = problem_at(subject, &subject.settings, Some(SHORT_EPISODE as u64));
    let Some(limited) = unless_refused(limited)? else { return Ok(Finding::Passed) };
    let limited_steps = sample(&limited, 1, STEPS)?;
    let mut episodes = limited_steps.split_inclusive(ends_episode);
    ensure!(
        episodes.all(|episode| episode.len() <= SHORT_EPISODE),
        "an episode ran past max_episode_steps"
    );
    let first_episode_is_long = !steps.iter().take(SHORT_EPISODE).any(ends_episode);
    if first_episode_is_long {
        let last_step = limited_steps.get(SHORT_EPISODE - 1);
        ensure!(
            last_step.is_some_and(|step| step.ending == abi::TRUNCATED),
            "an episode that met max_episode_steps was not marked as truncated"
        );
    }
    Ok(Finding::Passed)
}

/// An action and what came of it, in a form that can be counted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Move {
    action: u32,
    reward_bits: u64,
    /// `None` if the episode terminates.
    next: Option<u32>,
}

impl Move {
    fn new(action: u32, reward: f64, next: u32, ending: abi::Ending) -> Self {
        let next = (ending != abi::TERMINATED).then_some(next);
        Self { action, reward_bits: reward.to_bits(), next }
    }
}

impl Display for Move {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reward = f64::from_bits(self.reward_bits);
        let next = self.next.map_or("the end".to_owned(), |state| state.to_string());
        write!(formatter, "action {} paying {reward} and leading to {next}", self.action)
    }
}

fn model(subject: &Subject) -> Result<Finding> {
    let problem = problem(subject)?;
    let description = problem.description();
    if !description.has_model() {
        return Ok(Finding::Skipped("it has no model".to_owned()));
    }
    let steps = sample(&problem, 1, MODEL_STEPS)?;
    let steps_from = steps.iter().into_group_map_by(|step| step.state);
    for &state in steps_from.keys().sorted() {
        let seen = steps_from[&state]
            .iter()
            .counts_by(|step| Move::new(step.action, step.reward, step.next, step.ending));
        let mut declared = HashMap::new();
        for (action, outcome) in description.moves(state, &problem.behaviour) {
            let possible = Move::new(action, outcome.reward, outcome.next, outcome.ending);
            *declared.entry(possible).or_default() += outcome.probability;
        }
        compare_counts(&seen, &declared, Move::to_string)
            .with_context(|| format!("in state {state}"))?;
    }
    let seen_starts = steps.split_inclusive(ends_episode).counts_by(|episode| episode[0].state);
    let declared_starts = (0..).zip(description.model.start.get().iter().copied()).collect();
    compare_counts(&seen_starts, &declared_starts, |state| format!("a start in state {state}"))?;
    Ok(Finding::Passed)
}

/// Fails if an event's count is too far from what its declared chance would give.
fn compare_counts<Event: Ord + Hash>(
    seen: &HashMap<Event, usize>,
    declared: &HashMap<Event, f64>,
    show: impl Fn(&Event) -> String,
) -> Result<()> {
    let total = seen.values().sum::<usize>() as f64;
    for event in seen.keys().chain(declared.keys()).sorted() {
        let count = seen.get(event).copied().unwrap_or(0) as f64;
        let chance = declared.get(event).copied().unwrap_or(0.0);
        let deviation = (total * chance * (1.0 - chance)).max(0.0).sqrt();
        let allowed = if chance > 0.0 { DEVIATIONS * (deviation + RARE_SLACK) } else { 0.0 };
        ensure!(
            (count - total * chance).abs() <= allowed,
            "{} came {count} times in {total}, but the model gives it a chance of {chance}",
            show(event)
        );
    }
    Ok(())
}

fn speed(subject: &Subject) -> Result<Finding> {
    let problem = problem(subject)?;
    let time = nanoseconds_per_unit(|| Ok(sample(&problem, 0, STEPS)?.len()))?;
    Ok(Finding::Timed(format!("{} ns a step", rounded(time, 2))))
}
