//! `return-error`: the mean squared difference between predictions and the returns that followed.
//!
//! Experience is cut into blocks: episodes, or fixed stretches of a continuing problem. Predictions
//! are taken before a block is learned from, so they cannot have seen its rewards.

use std::sync::{Arc, Once};

use anyhow::{Result, bail};
use tdlab_plugin_api::abi::{self, Transition};

use super::definition::{Conditions, Definition, Meter, Pooling, Reading, Scratch};
use crate::error::refuse;
use crate::experience::{Experience, RunBank, active};
use crate::limits;
use crate::problem::{FeatureSet, Task};
use crate::scenario::Unit;

const UNSEEN: u32 = u32::MAX;
/// In a continuing problem, fresh predictions are taken after this many steps.
const BLOCK: usize = 100;
/// Under average reward, returns are up to this much longer than the horizon.
const JITTER: u64 = 60;
/// The rewards in a truncated return under average reward.
const AVERAGE_REWARD_HORIZON: u64 = 200;
/// A discounted return is good enough once the discount has fallen to this.
const FADED: f64 = 1e-3;

pub(super) struct ReturnError;

impl Definition for ReturnError {
    fn name(&self) -> &'static str {
        "return-error"
    }

    fn pooling(&self) -> Pooling {
        Pooling::Steps
    }

    fn check_problem(&self, conditions: Conditions<'_>) -> Result<()> {
        let problem = &conditions.task.problem;
        if problem.off_policy {
            refuse!(
                "return-error is on-policy only: the returns seen here are not the target policy's"
            );
        }
        if problem.is_episodic() {
            let horizon = horizon(conditions);
            if !problem.terminates && problem.max_episode_steps.is_some_and(|limit| limit < horizon)
            {
                refuse!(
                    "return-error needs {horizon} rewards after a step, and every episode is cut \
                     sooner; raise max_episode_steps, or lower `measure.horizon`"
                );
            }
            return Ok(());
        }
        let needed = lookahead(conditions);
        let recorded = problem.description().recorded_steps;
        if (1..needed).contains(&recorded) {
            refuse!(
                "return-error needs {needed} steps, and the recording has {recorded}; lower \
                 `measure.horizon`"
            );
        }
        limits::HELD_STEPS.check(needed as f64)
    }

    fn check_segment(&self, task: &Task, unit: Unit, segment: u64) -> Result<()> {
        if unit == Unit::Steps && task.problem.is_episodic() {
            refuse!(
                "return-error needs whole episodes in each segment; give the run's length in \
                 `episodes`, or use `objective: td-error` or an error against the model"
            );
        }
        if unit == Unit::Steps && !segment.is_multiple_of(BLOCK as u64) {
            refuse!(
                "return-error needs a multiple of {BLOCK} steps in each segment; a shorter one \
                 needs `objective: td-error` or an error against the model"
            );
        }
        Ok(())
    }

    fn is_delayed(&self) -> bool {
        true
    }

    fn why_empty(&self) -> &'static str {
        "no episode terminated, and none ran for `measure.horizon` steps"
    }

    fn meter<'a>(
        &self,
        conditions: Conditions<'a>,
        _features: &Arc<FeatureSet>,
    ) -> Result<Box<dyn Meter + 'a>> {
        Ok(Box::new(ReturnMeter::new(conditions)))
    }
}

/// The fewest rewards that make an unfinished return good enough to score against.
fn horizon(conditions: Conditions<'_>) -> u64 {
    // With gamma 1 that is never.
    let until_faded = |gamma: f64| (FADED.ln() / gamma.ln()).abs().ceil().max(1.0) as u64;
    let default = conditions.task.problem.gamma.map_or(AVERAGE_REWARD_HORIZON, until_faded);
    conditions.horizon.unwrap_or(default)
}

/// The steps that must follow one for it to be scored, unless the episode ends.
fn lookahead(conditions: Conditions<'_>) -> u64 {
    match conditions.task.problem.gamma {
        Some(_) => horizon(conditions),
        // A return, a gap and another return.
        None => horizon(conditions).saturating_add(JITTER).saturating_mul(3),
    }
}

/// What one step's prediction is held against.
#[derive(Clone, Copy)]
enum Target {
    /// Too few rewards followed it.
    None,
    Return(f64),
    /// Differential values are known only up to a constant, and their returns only with the reward
    /// rate. Both cancel in the difference from another step, far enough ahead to be independent.
    Difference {
        other: u32,
        returns: f64,
    },
}

/// The returns from one state within a piece.
#[derive(Clone, Copy, Default)]
struct StateReturns {
    count: f64,
    sum: f64,
    squares: f64,
}

struct ReturnMeter {
    /// `None` under average reward.
    gamma: Option<f64>,
    episodic: bool,
    horizon: usize,
    lookahead: usize,
    max_episode_steps: Option<usize>,
    /// The states whose predictions the block needs.
    states: Vec<u32>,
    position_of: Vec<u32>,
    /// Each step's position in `states`, and its target. Last step first.
    block: Vec<(u32, Target)>,
    moments: Vec<StateReturns>,
    /// Under average reward, the sum of the rewards before each step ahead.
    totals: Vec<f64>,
    paired_steps: u64,
    /// By slot.
    errors: Vec<BankErrors>,
}

impl ReturnMeter {
    fn new(conditions: Conditions<'_>) -> Self {
        let task = conditions.task;
        let problem = &task.problem;
        Self {
            gamma: problem.gamma,
            episodic: problem.is_episodic(),
            horizon: horizon(conditions) as usize,
            lookahead: lookahead(conditions) as usize,
            max_episode_steps: problem.max_episode_steps.map(|steps| steps as usize),
            states: Vec::new(),
            position_of: vec![UNSEEN; task.shape.states as usize],
            block: Vec::new(),
            moments: Vec::new(),
            totals: Vec::new(),
            paired_steps: 0,
            errors: Vec::new(),
        }
    }

    fn position(&mut self, state: u32) -> u32 {
        let position = &mut self.position_of[state as usize];
        if *position == UNSEEN {
            *position = self.states.len() as u32;
            self.states.push(state);
        }
        *position
    }

    /// Makes a block of the first `length` steps of `ahead`, with their discounted returns.
    fn discount(&mut self, ahead: &[Transition], length: usize, gamma: f64) -> Result<()> {
        let (scored, mut value) = (self.scored_steps(ahead)?, 0.0);
        for (at, step) in ahead.iter().enumerate().rev() {
            value = step.reward + gamma * value;
            if at < length {
                let position = self.position(step.state);
                self.block.push((
                    position,
                    if at < scored { Target::Return(value) } else { Target::None },
                ));
            }
        }
        Ok(())
    }

    /// How many of the first steps of `ahead` are scored. That must not depend on how an episode
    /// turns out, or the returns that count are not a fair sample.
    fn scored_steps(&self, ahead: &[Transition]) -> Result<usize> {
        let with_horizon = |length: usize| (length + 1).saturating_sub(self.horizon);
        let ending = ahead.last().map_or(abi::CONTINUING, |step| step.ending);
        Ok(match (self.max_episode_steps, ending) {
            (Some(limit), _) if limit >= self.horizon => with_horizon(limit),
            (_, abi::TERMINATED) => ahead.len(),
            (Some(limit), _) => bail!(
                "return-error would be biased, as an episode was cut at {limit} steps; raise \
                 max_episode_steps, or set `measure.horizon` below it to accept shorter returns"
            ),
            (None, abi::TRUNCATED) => {
                static WARNING: Once = Once::new();
                WARNING.call_once(|| {
                    tracing::warn!(
                        "return-error leaves out the last steps of truncated episodes, and so \
                         favours what is true of short ones"
                    );
                });
                with_horizon(ahead.len())
            }
            (None, _) => with_horizon(ahead.len()),
        })
    }

    /// Makes a block of the first steps of `ahead`, each with a later step to be set against.
    fn pair(&mut self, ahead: &[Transition]) {
        self.totals.clear();
        self.totals.push(0.0);
        self.totals.extend(ahead.iter().scan(0.0, |total, step| {
            *total += step.reward;
            Some(*total)
        }));
        for (at, step) in ahead.iter().enumerate().take(BLOCK).rev() {
            // Lengths and distances vary, so that a periodic chain is seen in every phase. These
            // multipliers are the fractions of the golden ratio and of √2, which spread evenly.
            self.paired_steps += 1;
            let [length, gap] =
                [0x9e37_79b9_7f4a_7c15_u64, 0x6a09_e667_f3bc_c909].map(|multiplier| {
                    self.horizon
                        + (((self.paired_steps.wrapping_mul(multiplier) >> 32) * JITTER) >> 32)
                            as usize
                });
            let (position, later) =
                (self.position(step.state), at + self.horizon + JITTER as usize + gap);
            let target = if later + length <= ahead.len() {
                let sum = |from: usize| self.totals[from + length] - self.totals[from];
                Target::Difference {
                    returns: sum(at) - sum(later),
                    other: self.position(ahead[later].state),
                }
            } else {
                Target::None
            };
            self.block.push((position, target));
        }
    }
}

impl Meter for ReturnMeter {
    fn join(&mut self, bank: &mut RunBank) -> Result<()> {
        if self.errors.len() <= bank.slot {
            self.errors.resize_with(bank.slot + 1, BankErrors::default);
        }
        let errors = &mut self.errors[bank.slot];
        *errors = BankErrors { squares: vec![0.0; bank.bank.lanes()], ..BankErrors::default() };
        bank.bank.predict(&self.states, &mut errors.predictions)
    }

    fn before_learning(
        &mut self,
        experience: &mut dyn Experience,
        banks: &mut [RunBank],
    ) -> Result<usize> {
        if self.block.is_empty() {
            let length = if self.episodic { usize::MAX } else { BLOCK };
            let ahead = experience.peek(length.saturating_add(self.lookahead))?;
            for state in self.states.drain(..) {
                self.position_of[state as usize] = UNSEEN;
            }
            match self.gamma {
                Some(gamma) => self.discount(ahead, length, gamma)?,
                None => self.pair(ahead),
            }
            self.moments.resize(self.states.len(), StateReturns::default());
            for bank in active(banks) {
                bank.bank.predict(&self.states, &mut self.errors[bank.slot].predictions)?;
            }
        }
        Ok(self.block.len())
    }

    fn after_learning(&mut self, steps: usize, banks: &mut [RunBank]) {
        let mut touched = Vec::with_capacity(steps.min(self.states.len()));
        let piece = &self.block[self.block.len() - steps..];
        for &(position, target) in piece {
            let (Target::Return(value), moments) = (target, &mut self.moments[position as usize])
            else {
                continue;
            };
            if moments.count == 0.0 {
                touched.push(position as usize);
            }
            (moments.count, moments.sum) = (moments.count + 1.0, moments.sum + value);
            moments.squares += value * value;
        }
        for bank in active(banks) {
            let errors = &mut self.errors[bank.slot];
            for &position in &touched {
                errors.score_returns(position, self.moments[position]);
            }
            if self.gamma.is_none() {
                errors.score_differences(piece);
            }
        }
        touched.into_iter().for_each(|position| self.moments[position] = StateReturns::default());
        self.block.truncate(self.block.len() - steps);
    }

    fn read(&mut self, bank: &mut RunBank, _: &mut Scratch, reading: &mut Reading) -> Result<()> {
        let errors = &mut self.errors[bank.slot];
        reading.sums.copy_from_slice(&errors.squares);
        reading.counts.fill(errors.count);
        errors.squares.fill(0.0);
        errors.count = 0.0;
        Ok(())
    }
}

/// One bank's predictions from before the block, and its errors since the last reading.
#[derive(Default)]
struct BankErrors {
    predictions: Vec<f64>,
    squares: Vec<f64>,
    count: f64,
}

impl BankErrors {
    fn score_returns(
        &mut self,
        position: usize,
        StateReturns { count, sum, squares }: StateReturns,
    ) {
        let (mean, spread) = (sum / count, (squares - sum * sum / count).max(0.0));
        let row = &self.predictions[position * self.squares.len()..];
        for (total, prediction) in self.squares.iter_mut().zip(row) {
            *total += count * (prediction - mean).powi(2) + spread;
        }
        self.count += count;
    }

    fn score_differences(&mut self, steps: &[(u32, Target)]) {
        let lanes = self.squares.len();
        for &(position, target) in steps {
            let Target::Difference { other, returns } = target else { continue };
            let [ours, theirs] =
                [position, other].map(|it| &self.predictions[it as usize * lanes..]);
            for ((total, ours), theirs) in self.squares.iter_mut().zip(ours).zip(theirs) {
                // Half, because a difference holds the errors of two states.
                *total += 0.5 * (ours - theirs - returns).powi(2);
            }
            self.count += 1.0;
        }
    }
}
