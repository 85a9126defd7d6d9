//! The observed returns that `return-error` holds predictions against.
//!
//! Experience is cut into blocks: episodes, or fixed stretches of a continuing problem. Predictions
//! are taken before a block is learned from, so they cannot have seen its rewards.

use std::sync::Once;

use anyhow::{Result, bail};
use tdlab_plugin_api::abi::{self, Transition};

use super::feed::Feed;
use super::lesson::Pupil;
use crate::plan::Protocol;
use crate::problem::Task;

const UNSEEN: u32 = u32::MAX;
const BLOCK: usize = Protocol::RETURN_BLOCK as usize;
const JITTER: u64 = Protocol::RETURN_JITTER;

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
    lookahead: usize,
    max_episode_steps: Option<usize>,
    /// The states whose predictions the block needs.
    states: Vec<u32>,
    position_of: Vec<u32>,
    /// Each step's position in `states`, and its target. Last step first.
    block: Vec<(u32, Target)>,
    moments: Vec<Moments>,
    /// Under average reward, the sum of the rewards before each step ahead.
    totals: Vec<f64>,
    paired_steps: u64,
}

impl Returns {
    pub fn new(task: &Task, protocol: &Protocol) -> Self {
        let problem = &task.problem;
        Self {
            gamma: problem.gamma,
            episodic: problem.is_episodic(),
            horizon: protocol.horizon(problem.gamma) as usize,
            lookahead: protocol.lookahead(problem.gamma) as usize,
            max_episode_steps: problem.max_episode_steps.map(|steps| steps as usize),
            states: Vec::new(),
            position_of: vec![UNSEEN; task.shape.states as usize],
            block: Vec::new(),
            moments: Vec::new(),
            totals: Vec::new(),
            paired_steps: 0,
        }
    }

    /// The steps left in the block, after starting a new one if there are none.
    pub fn prepare(&mut self, feed: &mut Feed<'_>, pupils: &mut [Pupil]) -> Result<usize> {
        if self.block.is_empty() {
            let length = if self.episodic { usize::MAX } else { BLOCK };
            let ahead = feed.peek(length.saturating_add(self.lookahead))?;
            for state in self.states.drain(..) {
                self.position_of[state as usize] = UNSEEN;
            }
            match self.gamma {
                Some(gamma) => self.discount(ahead, length, gamma)?,
                None => self.pair(ahead),
            }
            self.moments.resize(self.states.len(), Moments::default());
            let mut unspent = pupils.iter_mut().filter(|pupil| !pupil.is_spent);
            unspent.try_for_each(|pupil| self.ask(pupil))?;
        }
        Ok(self.block.len())
    }

    /// Takes a pupil's predictions for the block.
    pub fn ask(&self, pupil: &mut Pupil) -> Result<()> {
        pupil.bank.predict(&self.states, &mut pupil.predictions)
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

    /// Adds the squared errors of the block's next `steps` steps to each pupil's.
    pub fn score(&mut self, steps: usize, pupils: &mut [Pupil]) {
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
        for pupil in pupils.iter_mut().filter(|pupil| !pupil.is_spent) {
            touched
                .iter()
                .for_each(|&position| pupil.score_returns(position, self.moments[position]));
            if self.gamma.is_none() {
                pupil.score_differences(piece);
            }
        }
        touched.into_iter().for_each(|position| self.moments[position] = Moments::default());
        self.block.truncate(self.block.len() - steps);
    }
}

impl Pupil {
    fn score_returns(&mut self, position: usize, Moments { count, sum, squares }: Moments) {
        let (mean, spread) = (sum / count, (squares - sum * sum / count).max(0.0));
        let row = &self.predictions[position * self.return_squares.len()..];
        for (total, prediction) in self.return_squares.iter_mut().zip(row) {
            *total += count * (prediction - mean).powi(2) + spread;
        }
        self.return_count += count;
    }

    fn score_differences(&mut self, steps: &[(u32, Target)]) {
        let lanes = self.return_squares.len();
        for &(position, target) in steps {
            let Target::Difference { other, returns } = target else { continue };
            let [ours, theirs] =
                [position, other].map(|it| &self.predictions[it as usize * lanes..]);
            for ((total, ours), theirs) in self.return_squares.iter_mut().zip(ours).zip(theirs) {
                // Half, because a difference holds the errors of two states.
                *total += 0.5 * (ours - theirs - returns).powi(2);
            }
            self.return_count += 1.0;
        }
    }
}
