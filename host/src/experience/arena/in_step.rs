//! The experience of several learners that act within one run. Each waits for the others at every
//! time that the run asks for, so that a strategy compares them after equal experience.

use anyhow::Result;
use tdlab_plugin_api::abi::{self, Phase, Transition};

use super::Lanes;
use super::STEPS_BETWEEN_WAKINGS;
use super::seat::LimitWarning;
use super::tallies::Tally;
use crate::experience::{Amount, Experience, Origin, RunBank};
use crate::problem::Bookmark;

/// What an idle lane would forget.
pub(super) struct Paused {
    pub lane: usize,
    pub bookmark: Bookmark,
    phase: Phase,
    action: u32,
    episode_steps: f64,
}

impl Lanes {
    fn is_under_way(&mut self, lane: usize) -> bool {
        self.tallies.of(lane, Tally::DueAt).is_finite()
    }

    fn set_off(&mut self, lane: usize, units: u64) {
        if !self.has_diverged[lane] {
            let now = *self.tallies.of(lane, self.tallies.clock);
            *self.tallies.of(lane, Tally::DueAt) = now + units as f64;
        }
    }

    fn step_and_pause(&mut self, arrived: &mut Vec<usize>) -> Result<()> {
        self.step(arrived)?;
        for lane in arrived.drain(..) {
            if !self.has_diverged[lane] {
                self.paused.push(Paused {
                    lane,
                    bookmark: self.copies.bookmark(lane, &self.moves),
                    phase: self.moves.phases[lane],
                    action: self.bank.actions()[lane],
                    episode_steps: *self.tallies.of(lane, Tally::EpisodeSteps),
                });
                self.leave(lane);
            }
        }
        Ok(())
    }

    fn resume_all(&mut self) {
        for Paused { lane, phase, action, episode_steps, .. } in self.paused.drain(..) {
            self.moves.phases[lane] = phase;
            self.bank.restore_action(lane, action);
            *self.tallies.of(lane, Tally::EpisodeSteps) = episode_steps;
        }
    }

    /// A lane that has diverged starts a new episode, once it has sound weights again.
    pub(super) fn revive(&mut self, lane: usize) {
        if std::mem::take(&mut self.has_diverged[lane]) {
            self.moves.phases[lane] = abi::TRUNCATED;
            *self.tallies.of(lane, Tally::EpisodeReturn) = 0.0;
        }
    }
}

pub(in crate::experience) struct InStep<'a> {
    limit_warning: LimitWarning<'a>,
    has_set_off: bool,
    arrived: Vec<usize>,
}

impl<'a> InStep<'a> {
    pub fn new(origin: &Origin<'a>) -> Self {
        Self {
            limit_warning: LimitWarning::new(&origin.task.problem),
            has_set_off: false,
            arrived: Vec::new(),
        }
    }

    /// Steps the arenas for a while. Returns whether every learner has arrived.
    fn play(&mut self, banks: &mut [RunBank]) -> Result<bool> {
        let mut steps = 0;
        for bank in banks {
            let (mut lanes, lane) = bank.learners.seat()?.lanes();
            while lanes.is_under_way(lane) {
                if steps == STEPS_BETWEEN_WAKINGS {
                    return Ok(false);
                }
                lanes.step_and_pause(&mut self.arrived)?;
                steps += 1;
            }
            self.limit_warning.check(&mut lanes.tallies, lane);
        }
        Ok(true)
    }
}

impl Experience for InStep<'_> {
    /// Its steps are the mean of the learners'.
    fn advance(&mut self, banks: &mut [RunBank], most: Amount) -> Result<Option<Amount>> {
        if !self.has_set_off {
            for bank in &mut *banks {
                let (mut lanes, lane) = bank.learners.seat()?.lanes();
                lanes.set_off(lane, most.units);
            }
        }
        let steps_before = mean_steps(banks)?;
        let have_arrived = self.play(banks)?;
        self.has_set_off = !have_arrived;
        if have_arrived {
            for bank in &mut *banks {
                let (mut lanes, _) = bank.learners.seat()?.lanes();
                lanes.resume_all();
            }
        }
        let steps = mean_steps(banks)? - steps_before;
        Ok(Some(Amount { steps, units: if have_arrived { most.units } else { 0 } }))
    }

    fn peek(&mut self, _most_steps: usize) -> Result<&[Transition]> {
        anyhow::bail!("the coming steps depend on what is learned")
    }
}

fn mean_steps(banks: &mut [RunBank]) -> Result<usize> {
    let mut steps = 0.0;
    for bank in &mut *banks {
        steps += bank.learners.seat()?.steps();
    }
    Ok(steps as usize / banks.len())
}
