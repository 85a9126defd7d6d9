//! The observed returns that `return-error` holds predictions against.
//!
//! Experience is cut into blocks: episodes, or fixed stretches of a continuing problem. Predictions
//! are taken before a block is learned from, so they cannot have seen its rewards.

use anyhow::Result;
use tdlab_plugin_api::abi::{self, Transition};

use super::feed::Feed;
use super::lesson::Pupil;
use crate::plan::Protocol;
use crate::problem::Task;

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
    /// The states whose predictions are needed: those kept for centring, then the block's others.
    states: Vec<u32>,
    position_of: Vec<u32>,
    /// Under average reward, the visits so far to the first of `states`.
    visits: Vec<f64>,
    /// Each step's position in `states` and return, if enough rewards followed it. Last step first.
    block: Vec<(u32, Option<f64>)>,
    moments: Vec<Moments>,
    past_rewards: f64,
    past_steps: f64,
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
            past_rewards: 0.0,
            past_steps: 0.0,
        }
    }

    /// The steps left in the block, after starting a new one if there are none.
    pub fn prepare(&mut self, feed: &mut Feed<'_>, pupils: &mut [Pupil]) -> Result<usize> {
        if self.block.is_empty() {
            let length = if self.episodic { usize::MAX } else { Protocol::RETURN_BLOCK as usize };
            let ahead = feed.peek(length.saturating_add(self.horizon))?;
            self.begin_block(ahead, length.min(ahead.len()));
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

    fn begin_block(&mut self, ahead: &[Transition], length: usize) {
        for state in self.states.drain(self.visits.len()..) {
            self.position_of[state as usize] = UNSEEN;
        }
        let rewards = |steps: &[Transition]| steps.iter().map(|step| step.reward).sum::<f64>();
        let (gamma, rate) = match self.gamma {
            Some(gamma) => (gamma, 0.0),
            None => {
                (1.0, (self.past_rewards + rewards(ahead)) / (self.past_steps + ahead.len() as f64))
            }
        };
        let is_whole = ahead.last().is_some_and(|step| step.ending == abi::TERMINATED);
        let mut value = 0.0;
        for (at, step) in ahead.iter().enumerate().rev() {
            value = step.reward - rate + gamma * value;
            if at < length {
                let position = &mut self.position_of[step.state as usize];
                if *position == UNSEEN {
                    *position = self.states.len() as u32;
                    self.states.push(step.state);
                }
                self.block.push((
                    *position,
                    (is_whole || ahead.len() - at >= self.horizon).then_some(value),
                ));
            }
        }
        self.moments.resize(self.states.len(), Moments::default());
        if self.gamma.is_none() {
            self.past_rewards += rewards(&ahead[..length]);
            self.past_steps += length as f64;
            self.visits.resize(self.states.len().min(CENTRING_STATES), 0.0);
        }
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
