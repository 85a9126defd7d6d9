//! One run's lane in an arena, and the experience that it gets there.

use std::cell::{RefCell, RefMut};
use std::mem::{replace, take};
use std::rc::Rc;

use anyhow::{Result, bail};
use tdlab_plugin_api::abi::{self, Statistic, Transition};

use super::Lanes;
use super::tallies::{Tallies, Tally};
use crate::experience::{Amount, Experience, Origin, RunBank};
use crate::plugins::loader::{self, Message};
use crate::plugins::{Plugin, Setting};
use crate::problem::Problem;

pub struct Seat {
    lanes: Rc<RefCell<Lanes>>,
    lane: usize,
    steps_taken: f64,
    episodes_taken: f64,
    has_closed: bool,
}

impl Seat {
    pub(super) fn new(lanes: Rc<RefCell<Lanes>>, lane: usize) -> Self {
        Self { lanes, lane, steps_taken: 0.0, episodes_taken: 0.0, has_closed: false }
    }

    pub(super) fn lanes(&self) -> (RefMut<'_, Lanes>, usize) {
        (self.lanes.borrow_mut(), self.lane)
    }

    /// Steers all the lanes of its arena.
    pub fn steer(&mut self, settings: &[Setting], sources: &[u32]) -> Result<()> {
        let mut lanes = self.lanes.borrow_mut();
        for (lane, &source) in sources.iter().enumerate() {
            if !lanes.has_diverged[source as usize] {
                lanes.revive(lane);
            }
        }
        lanes.bank.steer(settings, sources)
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

    /// The sum of the rewards since this was last called, and their number.
    pub fn take_rewards(&mut self) -> (f64, f64) {
        let steps = self.steps();
        let count = steps - replace(&mut self.steps_taken, steps);
        (take(&mut self.tally(Tally::Rewards)), count)
    }

    /// The sum of the returns of the episodes that have ended since this was last called, and their number.
    pub fn take_returns(&mut self) -> (f64, f64) {
        let episodes = self.episodes();
        let count = episodes - replace(&mut self.episodes_taken, episodes);
        (take(&mut self.tally(Tally::Returns)), count)
    }

    /// True only the first time that it is called after so many steps.
    pub fn closes_at(&mut self, steps: u64) -> bool {
        self.steps() == steps as f64 && !replace(&mut self.has_closed, true)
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

    pub fn plugin(&self) -> &'static Plugin {
        self.lanes.borrow().bank.plugin()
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
    reported: Amount,
    limit_warning: LimitWarning<'a>,
}

impl<'a> OwnExperience<'a> {
    pub fn new(origin: &Origin<'a>) -> Self {
        Self { reported: Amount::default(), limit_warning: LimitWarning::new(&origin.task.problem) }
    }
}

/// Tells the user, once in a run, that an episode met a limit that they did not set.
pub(super) struct LimitWarning<'a> {
    problem: &'a Problem,
    has_warned: bool,
}

impl<'a> LimitWarning<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        Self { problem, has_warned: false }
    }

    pub fn check(&mut self, tallies: &mut Tallies, lane: usize) {
        if *tallies.of(lane, Tally::Truncations) > 0.0
            && self.problem.has_default_limit
            && !self.has_warned
        {
            self.warn();
        }
    }

    #[cold]
    fn warn(&mut self) {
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
        let Seat { lanes, lane, .. } = bank.learners.seat()?;
        let Lanes { tallies, has_diverged, .. } = &mut *lanes.borrow_mut();
        self.limit_warning.check(tallies, *lane);
        let due_at = self.reported.units + most.units;
        let units =
            if has_diverged[*lane] { due_at } else { *tallies.of(*lane, tallies.clock) as u64 };
        let total = Amount { steps: *tallies.of(*lane, Tally::Steps) as usize, units };
        let earlier = replace(&mut self.reported, total);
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
