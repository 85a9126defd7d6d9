//! One run's lane in an arena, and the experience that it gets there.

use std::cell::{RefCell, RefMut};
use std::mem::take;
use std::rc::Rc;

use anyhow::{Result, bail};
use tdlab_plugin_api::abi::{self, Statistic, Transition};

use super::Lanes;
use super::tallies::Tally;
use crate::experience::{Amount, Experience, Origin, RunBank};
use crate::plugins::loader::{self, Message};
use crate::problem::Problem;

pub struct Seat {
    lanes: Rc<RefCell<Lanes>>,
    lane: usize,
}

impl Seat {
    pub(super) fn new(lanes: Rc<RefCell<Lanes>>, lane: usize) -> Self {
        Self { lanes, lane }
    }

    fn tally(&self, tally: Tally) -> RefMut<'_, f64> {
        RefMut::map(self.lanes.borrow_mut(), |lanes| lanes.tallies.of(self.lane, tally))
    }

    /// The steps of the run so far.
    pub fn steps(&self) -> f64 {
        *self.tally(Tally::Steps)
    }

    /// The episodes that have ended so far.
    pub fn episodes(&self) -> f64 {
        *self.tally(Tally::Episodes)
    }

    /// The sum of the rewards since this was last called.
    pub fn take_rewards(&mut self) -> f64 {
        take(&mut self.tally(Tally::Rewards))
    }

    /// The sum of the returns of the episodes that have ended since this was last called.
    pub fn take_returns(&mut self) -> f64 {
        take(&mut self.tally(Tally::Returns))
    }

    /// The steps of the episode under way.
    pub fn unfinished_steps(&self) -> f64 {
        *self.tally(Tally::EpisodeSteps)
    }

    /// The sum of the rewards in the episode under way.
    pub fn unfinished_return(&self) -> f64 {
        *self.tally(Tally::EpisodeReturn)
    }

    /// Whether the learner has given up.
    pub fn has_diverged(&self) -> bool {
        self.lanes.borrow().has_diverged[self.lane]
    }

    /// Makes `out` the learner's weights: for each feature, one for each action.
    pub fn weights(&mut self, out: &mut Vec<f64>) -> Result<()> {
        self.lanes.borrow_mut().bank.weights(self.lane, out)
    }

    pub fn statistic(&mut self, which: Statistic) -> Result<f64> {
        self.lanes.borrow_mut().bank.statistic(self.lane, which)
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.lanes.borrow_mut().leave(self.lane);
    }
}

/// The experience of a learner that acts. The arena makes it, so this only reports what has been
/// made, and says when the run is to be woken for more.
pub(in crate::experience) struct OwnExperience<'a> {
    problem: &'a Problem,
    reported: Amount,
    has_warned: bool,
}

impl<'a> OwnExperience<'a> {
    pub fn new(origin: &Origin<'a>) -> Self {
        Self { problem: &origin.task.problem, reported: Amount::default(), has_warned: false }
    }

    #[cold]
    fn warn_of_limit(&mut self) {
        self.has_warned = true;
        let steps = self.problem.max_episode_steps.unwrap_or_default();
        loader::deliver(Message::Log {
            plugin: self.problem.environment.plugin.name,
            level: abi::WARNING,
            text: format!(
                "some episodes had not ended after {steps} steps, and were truncated there; \
                 max_episode_steps sets another limit"
            ),
        });
    }
}

impl Experience for OwnExperience<'_> {
    fn advance(&mut self, banks: &mut [RunBank], most: Amount) -> Result<Option<Amount>> {
        let [bank] = banks else { bail!("a learner that acts has a run to itself") };
        let Seat { lanes, lane } = bank.learners.seat()?;
        let Lanes { tallies, has_diverged, .. } = &mut *lanes.borrow_mut();
        if *tallies.of(*lane, Tally::Truncations) > 0.0
            && self.problem.has_default_limit
            && !self.has_warned
        {
            self.warn_of_limit();
        }
        let due_at = self.reported.units + most.units;
        let units =
            if has_diverged[*lane] { due_at } else { *tallies.of(*lane, tallies.clock) as u64 };
        let total = Amount { steps: *tallies.of(*lane, Tally::Steps) as usize, units };
        let earlier = std::mem::replace(&mut self.reported, total);
        if total == earlier {
            *tallies.of(*lane, Tally::DueAt) = due_at as f64;
            return Ok(None);
        }
        Ok(Some(Amount { steps: total.steps - earlier.steps, units: total.units - earlier.units }))
    }

    fn peek(&mut self, _most_steps: usize) -> Result<&[Transition]> {
        bail!("the coming steps depend on what is learned")
    }
}
