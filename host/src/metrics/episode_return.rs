//! `return`: the undiscounted sum of an episode's rewards, over the episodes that ended.

use anyhow::Result;
use tdlab_plugin_api::abi;

use super::definition::{
    Better, Conditions, Definition, Meter, Pooling, Reading, RunStart, Scratch,
};
use crate::error::refuse;
use crate::experience::RunBank;
use crate::plugins::loader::{self, Message};
use crate::problem::{Goal, Problem};
use crate::scenario::{Length, Unit};

pub(super) struct EpisodeReturn;

impl Definition for EpisodeReturn {
    fn name(&self) -> &'static str {
        "return"
    }

    fn goal(&self) -> Option<Goal> {
        Some(Goal::Control)
    }

    fn better(&self) -> Better {
        Better::More
    }

    fn pooling(&self) -> Pooling {
        Pooling::Steps
    }

    fn reads_episodes(&self) -> bool {
        true
    }

    fn check_problem(&self, conditions: Conditions<'_>) -> Result<()> {
        if !conditions.task.problem.is_episodic() {
            refuse!("{} is for problems with episodes; use reward", self.name());
        }
        Ok(())
    }

    fn meter<'a>(&self, conditions: Conditions<'a>, _: &RunStart) -> Result<Box<dyn Meter + 'a>> {
        let Conditions { task, length, .. } = conditions;
        Ok(Box::new(ReturnMeter { problem: &task.problem, length }))
    }
}

struct ReturnMeter<'a> {
    problem: &'a Problem,
    length: Length,
}

impl Meter for ReturnMeter<'_> {
    fn read(&mut self, bank: &mut RunBank, _: &mut Scratch, reading: &mut Reading) -> Result<()> {
        let seat = bank.learners.seat()?;
        (reading.sums[0], reading.counts[0]) = seat.take_returns();

        let is_over = self.length.unit == Unit::Steps && seat.closes_at(self.length.count);
        // A learner that is stuck for good would otherwise be judged by its first few episodes.
        if is_over && seat.unfinished_steps() > seat.steps() / 2.0 {
            let so_far = seat.unfinished_return();
            // Where lasting pays, as in balancing a pole, it is no failure.
            let has_failed = seat.episodes() == 0.0 && so_far <= 0.0;
            reading.sums[0] += if has_failed { self.score_with_no_episode(so_far) } else { so_far };
            reading.counts[0] += 1.0;
        }
        Ok(())
    }
}

impl ReturnMeter<'_> {
    /// Less than any episode of the run could have returned. To leave the run out would hide its
    /// failure, and its rewards so far could beat those of a run that reached the end.
    #[cold]
    fn score_with_no_episode(&self, rewards_so_far: f64) -> f64 {
        loader::deliver(Message::Log {
            plugin: self.problem.environment.plugin.name,
            level: abi::WARNING,
            text:
                "in some runs no episode ended, so their `return` is the worst that it could be; \
                   give more `steps`, or set `max_episode_steps`"
                    .to_owned(),
        });
        let steps = self.length.count as f64;
        let worst_reward = self.problem.least_reward.unwrap_or((rewards_so_far / steps).min(-1.0));
        steps * worst_reward.min(0.0) - 1.0
    }
}
