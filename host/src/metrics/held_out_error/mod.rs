//! `held-out-error`: `rmsve` without a model. The values to aim at are counted from experience
//! that the learner has not learned from, so fitting its own experience's noise gains it nothing.
//!
//! A simulator gives each run a second stream for this. A recording has what the run has not yet
//! reached.

mod reader;
mod recorded;
mod sample;

use std::sync::Arc;

use anyhow::Result;
use recorded::{CountedRecording, PARTS};
use sample::{Sample, Target};

use super::definition::{Conditions, Definition, Meter, Reach, Reading, RunStart, Scratch};
use super::returns::evenly_spread;
use super::value_error::ValueDistance;
use crate::experience::RunBank;
use crate::problem::{Problem, StreamId};
use crate::scenario::Length;

/// A recording must have this many independent parts, and this many steps, to rank by.
const FEWEST_PARTS: usize = 4;
const FEWEST_STEPS: u64 = 50;
/// At most this share of the returns may rest on states that the experience says nothing of.
const MOST_GUESSED: f64 = 0.1;
/// At most this share of the target policy's actions may be missing from the experience.
const MOST_UNCOVERED: f64 = 0.2;
/// A simulator could run for ever, so those two shares are judged on at most this many steps.
const CHECKED_STEPS: u64 = 1 << 20;
/// Continuous observations are each a state of their own, so only so many steps of them are
/// counted, and predictions are judged at only so many of those.
const OBSERVED_STEPS: u64 = 1 << 14;
const JUDGED_OBSERVATIONS: usize = 512;

pub(super) struct HeldOutError;

impl Definition for HeldOutError {
    fn name(&self) -> &'static str {
        "held-out-error"
    }

    fn check_problem(&self, _conditions: Conditions<'_>) -> Result<()> {
        Ok(())
    }

    fn reach(&self, _conditions: Conditions<'_>) -> Reach {
        Reach { held_out_steps: OBSERVED_STEPS, ..Reach::default() }
    }

    fn why_no_ranking(&self, conditions: Conditions<'_>) -> Result<Option<String>> {
        let problem = &conditions.task.problem;
        if let Some(recording) = &problem.recording {
            let counted = CountedRecording::of(problem, recording)?;
            if counted.sample.part_count() < FEWEST_PARTS || recording.steps < FEWEST_STEPS {
                return Ok(Some("the log is too short to hold any of it out".to_owned()));
            }
            let first_measurement = Length { count: conditions.every, ..conditions.length };
            if counted.learned_parts(0..recording.steps_in(first_measurement)).is_none() {
                let reason = "too little of the log is left after the first measurement to judge \
                              it by; lower `measure.every`";
                return Ok(Some(reason.to_owned()));
            }
        }
        why_counts_mislead(conditions)
    }

    fn meter<'a>(&self, conditions: Conditions<'a>, run: &RunStart) -> Result<Box<dyn Meter + 'a>> {
        let problem = &conditions.task.problem;
        let is_centred = problem.gamma.is_none();
        let Some(recording) = &problem.recording else {
            let sample = simulate(problem, run.held_out.clone(), conditions.length, u64::MAX)?;
            let mut meter = SecondStream {
                target: sample.whole_target(),
                steps: sample.steps,
                states: sample.seen.states,
                is_centred,
            };
            if problem.environment.is_continuous() {
                meter.keep_only(JUDGED_OBSERVATIONS);
            }
            return Ok(Box::new(meter));
        };
        Ok(Box::new(RestOfRecording {
            counted: CountedRecording::of(problem, recording)?,
            learned_steps: run.stream.first_step..run.stream.first_step,
            // All runs share the recording's noise, so one is enough to measure it.
            with_replicates: run.is_first,
            has_judged: false,
            is_centred,
            replicate: Reading::default(),
        }))
    }
}

/// Why the values that are counted from a run's worth of experience cannot be relied on.
pub(super) fn why_counts_mislead(conditions: Conditions<'_>) -> Result<Option<String>> {
    let problem = &conditions.task.problem;
    let counted;
    let simulated;
    let sample = if let Some(recording) = &problem.recording {
        if !recording.has_reward {
            return Ok(Some("every reward in the log is 0".to_owned()));
        }
        counted = CountedRecording::of(problem, recording)?;
        &counted.sample
    } else {
        simulated = simulate(problem, StreamId::seeded(0), conditions.length, CHECKED_STEPS)?;
        &simulated
    };
    Ok(match &sample.whole {
        None => Some("too few episodes terminate to tell any state's value".to_owned()),
        Some(whole) if whole.uncovered_share > MOST_UNCOVERED => Some(format!(
            "the experience lacks {:.0}% of what the target policy would do",
            100.0 * whole.uncovered_share
        )),
        Some(whole) if whole.guessed_share > MOST_GUESSED => Some(format!(
            "{:.0}% of the returns are cut off in states that the experience says nothing of",
            100.0 * whole.guessed_share
        )),
        Some(_) => None,
    })
}

fn simulate(problem: &Problem, id: StreamId, length: Length, most_steps: u64) -> Result<Sample> {
    let most_steps = if problem.environment.is_continuous() { OBSERVED_STEPS } else { most_steps };
    let count = PARTS.min(length.count);
    let end_of = |part: u64| length.count * part / count;
    let part = |part| Length { unit: length.unit, count: end_of(part + 1) - end_of(part) };
    let parts: Vec<Length> = (0..count).map(part).collect();
    Sample::count(problem, id, &parts, most_steps)
}

fn distance<'a>(states: &'a [u32], target: &'a Target, is_centred: bool) -> ValueDistance<'a> {
    let Target { values, weights } = target;
    ValueDistance { states, values, weights, is_centred }
}

struct SecondStream {
    states: Vec<u32>,
    target: Target,
    steps: u64,
    is_centred: bool,
}

impl SecondStream {
    /// Keeps so many states, evenly spread over the visits.
    fn keep_only(&mut self, count: usize) {
        if self.states.len() <= count {
            return;
        }
        let kept = evenly_spread(&self.target.weights, count);
        self.states = kept.iter().map(|&position| self.states[position]).collect();
        self.target = Target {
            values: kept.iter().map(|&position| self.target.values[position]).collect(),
            weights: vec![1.0 / kept.len() as f64; kept.len()],
        };
    }
}

impl Meter for SecondStream {
    fn read(
        &mut self,
        bank: &mut RunBank,
        scratch: &mut Scratch,
        reading: &mut Reading,
    ) -> Result<()> {
        distance(&self.states, &self.target, self.is_centred).read(bank, scratch, reading)
    }

    fn own_steps(&self) -> u64 {
        self.steps
    }
}

struct RestOfRecording {
    counted: Arc<CountedRecording>,
    learned_steps: std::ops::Range<u64>,
    with_replicates: bool,
    /// Whether some earlier time had enough held out to be judged.
    has_judged: bool,
    is_centred: bool,
    replicate: Reading,
}

impl Meter for RestOfRecording {
    fn after_learning(&mut self, steps: usize, _banks: &mut [RunBank]) {
        self.learned_steps.end += steps as u64;
    }

    fn read(
        &mut self,
        bank: &mut RunBank,
        scratch: &mut Scratch,
        reading: &mut Reading,
    ) -> Result<()> {
        let learned = self.counted.learned_parts(self.learned_steps.clone());
        self.has_judged |= learned.is_some();
        let targets = match learned {
            Some(learned) => self.counted.targets(learned, self.with_replicates),
            None if self.has_judged => {
                reading.sums.fill(0.0);
                reading.counts.fill(0.0);
                return Ok(());
            }
            // The run still gets a score, though nothing is ranked by it.
            None => self.counted.targets(0..0, false),
        };
        let states = &self.counted.judged_states;
        distance(states, &targets[0], self.is_centred).read(bank, scratch, reading)?;
        for target in &targets[1..] {
            self.replicate.prepare(bank.learners.lanes());
            distance(states, target, self.is_centred).read(bank, scratch, &mut self.replicate)?;
            reading.replicates.extend(&self.replicate.sums);
        }
        Ok(())
    }
}
