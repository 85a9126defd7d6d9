//! What each lane of an arena has done in its run.

use fearless_simd::{Level, dispatch};
use itertools::izip;
use tdlab_plugin_api::abi::{self, Phase};

use crate::plugins::loader::Moves;
use crate::scenario::Unit;

/// Each vector has a number for each lane. Counts are floats too, to share vectors with the rewards.
pub(super) struct Tallies {
    unit: Unit,
    max_episode_steps: f64,
    /// The time at which a lane's run is to be woken.
    pub due_at: Vec<f64>,
    pub steps: Vec<f64>,
    pub episodes: Vec<f64>,
    /// Since they were last taken: all the rewards, and those of the episodes that have ended.
    pub rewards: Vec<f64>,
    pub returns: Vec<f64>,
    pub has_truncated: Vec<bool>,
    /// Of the episode under way.
    episode_steps: Vec<f64>,
    pub episode_return: Vec<f64>,
}

impl Tallies {
    pub fn new(lanes: usize, unit: Unit, max_episode_steps: Option<u64>) -> Self {
        let zeros = || vec![0.0; lanes];
        Self {
            unit,
            max_episode_steps: max_episode_steps.map_or(f64::INFINITY, |steps| steps as f64),
            due_at: vec![f64::INFINITY; lanes],
            steps: zeros(),
            episodes: zeros(),
            rewards: zeros(),
            returns: zeros(),
            has_truncated: vec![false; lanes],
            episode_steps: zeros(),
            episode_return: zeros(),
        }
    }

    pub fn start(&mut self, lane: usize) {
        let Self { steps, episodes, rewards, returns, episode_steps, episode_return, .. } = self;
        for numbers in [steps, episodes, rewards, returns, episode_steps, episode_return] {
            numbers[lane] = 0.0;
        }
        self.has_truncated[lane] = false;
    }

    /// Each lane's steps or episodes: whichever its run's length is counted in.
    pub fn times(&self) -> &[f64] {
        if self.unit == Unit::Steps { &self.steps } else { &self.episodes }
    }

    pub fn due(&self) -> impl Iterator<Item = usize> {
        let lanes = self.times().iter().zip(&self.due_at).enumerate();
        lanes.filter_map(|(lane, (time, due_at))| (time >= due_at).then_some(lane))
    }

    /// Adds each lane's move, and truncates the episodes that are too long. Returns whether any
    /// lane is due.
    pub fn count(&mut self, Moves { phases, rewards, .. }: &mut Moves) -> bool {
        dispatch!(Level::new(), _ => {
            let is_any_too_long =
                count_steps(phases, &mut self.steps, &mut self.episode_steps, self.max_episode_steps);
            if is_any_too_long {
                self.truncate(phases);
            }
            add_rewards(
                phases,
                rewards,
                &mut self.rewards,
                &mut self.episode_return,
                &mut self.returns,
                &mut self.episodes,
            );
            izip!(self.times(), &self.due_at).fold(false, |any, (time, due_at)| any | (time >= due_at))
        })
    }

    #[cold]
    fn truncate(&mut self, phases: &mut [Phase]) {
        for (lane, phase) in phases.iter_mut().enumerate() {
            if *phase == abi::CONTINUING && self.episode_steps[lane] >= self.max_episode_steps {
                *phase = abi::TRUNCATED;
                self.has_truncated[lane] = true;
            }
        }
    }
}

/// Returns whether any episode has reached `most` steps.
#[inline(always)]
fn count_steps(phases: &[Phase], steps: &mut [f64], episode_steps: &mut [f64], most: f64) -> bool {
    let mut is_any_too_long = false;
    for (&phase, steps, episode_steps) in izip!(phases, steps, episode_steps) {
        let has_stepped = phase <= abi::TRUNCATED;
        *steps += if has_stepped { 1.0 } else { 0.0 };
        *episode_steps = if has_stepped { *episode_steps + 1.0 } else { 0.0 };
        is_any_too_long |= *episode_steps >= most;
    }
    is_any_too_long
}

#[inline(always)]
fn add_rewards(
    phases: &[Phase],
    latest: &[f64],
    rewards: &mut [f64],
    episode_return: &mut [f64],
    returns: &mut [f64],
    episodes: &mut [f64],
) {
    let lanes = izip!(phases, latest, rewards, episode_return, returns, episodes);
    for (&phase, &reward, rewards, episode_return, returns, episodes) in lanes {
        let has_ended = (phase == abi::TERMINATED) | (phase == abi::TRUNCATED);
        let so_far = *episode_return + reward;
        *rewards += reward;
        *episode_return = if has_ended { 0.0 } else { so_far };
        *returns += if has_ended { so_far } else { 0.0 };
        *episodes += if has_ended { 1.0 } else { 0.0 };
    }
}
