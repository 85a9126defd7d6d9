//! The observed returns that `return-error` holds predictions against.
//!
//! Experience is cut into blocks: episodes, or fixed stretches of a continuing problem. Predictions
//! are taken before a block is learned from, so they cannot have seen its rewards.

use std::collections::VecDeque;
use std::sync::Once;

use anyhow::{Result, bail};
use tdlab_plugin_api::abi::{self, Transition};

use super::feed::Feed;
use super::lesson::Pupil;
use crate::plan::Protocol;
use crate::problem::Task;

const BLOCK: usize = Protocol::RETURN_BLOCK as usize;
const UNSEEN: u32 = u32::MAX;
/// Under average reward, predictions are centred over at most this many states.
const CENTRING_STATES: usize = 256;

/// The returns from one state within a piece.
#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    sum: f64,
    squares: f64,
}

pub(super) struct Returns {
    /// `None` under average reward.
    gamma: Option<f64>,
    episodic: bool,
    horizon: usize,
    max_episode_steps: Option<usize>,
    /// The states whose predictions are needed: those kept for centring, then the block's others.
    states: Vec<u32>,
    position_of: Vec<u32>,
    /// Under average reward, the visits so far to the first of `states`.
    visits: Vec<f64>,
    /// Each step's position in `states` and return, if enough rewards followed it. Last step first.
    block: Vec<(u32, Option<f64>)>,
    moments: Vec<Moments>,
    rate: Rate,
}

/// The mean reward, from steps that are a horizon away from a block. Nearer rewards depend on its
/// states, and would make the returns from them look smaller than they are.
#[derive(Default)]
struct Rate {
    /// The rewards of each block that is still too near.
    near: VecDeque<f64>,
    far_rewards: f64,
    far_steps: usize,
}

impl Rate {
    /// Early in a run there is little past, and later steps make up for it.
    fn steps_wanted(&self, horizon: usize) -> usize {
        (4 * horizon).saturating_sub(self.far_steps)
    }

    /// None if there are too few steps to go by.
    fn with(&self, later: &[Transition], horizon: usize) -> Option<f64> {
        let steps = self.far_steps + later.len();
        (steps >= horizon).then(|| (self.far_rewards + total_reward(later)) / steps as f64)
    }

    fn pass(&mut self, block: &[Transition], horizon: usize) {
        self.near.push_back(total_reward(block));
        if (self.near.len() - 1) * BLOCK >= horizon {
            self.far_rewards += self.near.pop_front().unwrap_or_default();
            self.far_steps += BLOCK;
        }
    }
}

fn total_reward(steps: &[Transition]) -> f64 {
    steps.iter().map(|step| step.reward).sum()
}

impl Returns {
    pub fn new(task: &Task, protocol: &Protocol) -> Self {
        let problem = &task.problem;
        Self {
            gamma: problem.gamma,
            episodic: problem.episodic,
            horizon: protocol.horizon(problem.gamma) as usize,
            states: Vec::new(),
            position_of: vec![UNSEEN; task.shape.states as usize],
            visits: Vec::new(),
            block: Vec::new(),
            moments: Vec::new(),
            max_episode_steps: problem.max_episode_steps.map(|steps| steps as usize),
            rate: Rate::default(),
        }
    }

    /// The steps left in the block, after starting a new one if there are none.
    pub fn prepare(&mut self, feed: &mut Feed<'_>, pupils: &mut [Pupil]) -> Result<usize> {
        if self.block.is_empty() {
            let length = if self.episodic { usize::MAX } else { BLOCK };
            let reach = length.saturating_add(self.horizon);
            let beyond =
                if self.gamma.is_none() { self.rate.steps_wanted(self.horizon) } else { 0 };
            let seen = feed.peek(reach + beyond)?;
            let (ahead, later) = seen.split_at(reach.min(seen.len()));
            self.begin_block(ahead, length.min(ahead.len()), later)?;
            pupils
                .iter_mut()
                .filter(|pupil| !pupil.is_spent)
                .try_for_each(|pupil| self.ask(pupil))?;
        }
        Ok(self.block.len())
    }

    /// Takes a pupil's predictions for the block.
    pub fn ask(&self, pupil: &mut Pupil) -> Result<()> {
        pupil.bank.predict(&self.states, &mut pupil.predictions)?;
        self.centre(&mut pupil.predictions, pupil.bank.lanes());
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
                WARNING.call_once(|| tracing::warn!("return-error leaves out the last steps of truncated episodes, and so favours what is true of short ones"));
                with_horizon(ahead.len())
            }
            (None, _) => with_horizon(ahead.len()),
        })
    }

    /// The block is the first `length` steps of `ahead`. `later` comes after all of those.
    fn begin_block(
        &mut self,
        ahead: &[Transition],
        length: usize,
        later: &[Transition],
    ) -> Result<()> {
        for state in self.states.drain(self.visits.len()..) {
            self.position_of[state as usize] = UNSEEN;
        }
        let rate =
            if self.gamma.is_none() { self.rate.with(later, self.horizon) } else { Some(0.0) };
        let scored = if rate.is_some() { self.scored_steps(ahead)? } else { 0 };
        let (gamma, rate, mut value) = (self.gamma.unwrap_or(1.0), rate.unwrap_or(0.0), 0.0);
        for (at, step) in ahead.iter().enumerate().rev() {
            value = step.reward - rate + gamma * value;
            if at < length {
                let position = &mut self.position_of[step.state as usize];
                if *position == UNSEEN {
                    *position = self.states.len() as u32;
                    self.states.push(step.state);
                }
                self.block.push((*position, (at < scored).then_some(value)));
            }
        }
        self.moments.resize(self.states.len(), Moments::default());
        if self.gamma.is_none() {
            self.rate.pass(&ahead[..length], self.horizon);
            self.visits.resize(self.states.len().min(CENTRING_STATES), 0.0);
        }
        Ok(())
    }

    /// Differential values are known only up to a constant, so their mean over past visits goes.
    fn centre(&self, predictions: &mut [f64], lanes: usize) {
        // One imagined visit to each state gives the first block a mean too.
        let total: f64 = self.visits.iter().map(|visits| visits + 1.0).sum();
        for lane in (0..lanes).filter(|_| total > 0.0) {
            let column = predictions[lane..].iter().step_by(lanes).zip(&self.visits);
            let mean = column.map(|(value, visits)| value * (visits + 1.0)).sum::<f64>() / total;
            predictions[lane..].iter_mut().step_by(lanes).for_each(|value| *value -= mean);
        }
    }

    /// Adds the squared errors of the block's next `steps` steps to each pupil's.
    pub fn score(&mut self, steps: usize, pupils: &mut [Pupil]) {
        let mut touched = Vec::with_capacity(steps.min(self.states.len()));
        for (position, value) in self.block.drain(self.block.len() - steps..) {
            self.visits.get_mut(position as usize).into_iter().for_each(|visits| *visits += 1.0);
            let (Some(value), moments) = (value, &mut self.moments[position as usize]) else {
                continue;
            };
            if moments.count == 0.0 {
                touched.push(position as usize);
            }
            (moments.count, moments.sum) = (moments.count + 1.0, moments.sum + value);
            moments.squares += value * value;
        }
        for position in touched {
            let Moments { count, sum, squares } = std::mem::take(&mut self.moments[position]);
            let (mean, spread) = (sum / count, (squares - sum * sum / count).max(0.0));
            for pupil in pupils.iter_mut().filter(|pupil| !pupil.is_spent) {
                let row = &pupil.predictions[position * pupil.return_squares.len()..];
                for (total, prediction) in pupil.return_squares.iter_mut().zip(row) {
                    *total += count * (prediction - mean).powi(2) + spread;
                }
                pupil.return_count += count;
            }
        }
    }
}
