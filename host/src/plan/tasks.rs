//! The tasks that were built last. Any other is built again when it is needed.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;

use super::recipe::TaskRecipe;
use crate::memory;
use crate::problem::Task;

/// So many are kept whatever their size, if there is room, and more as long as they are small.
pub(super) const FEW_TASKS: usize = 4;
pub(super) const KEPT_BYTES: u64 = 64 << 20;
/// Building and solving a task takes about so many times what it holds afterwards.
const PEAK_RATIO: u64 = 2;

#[derive(Default)]
pub(super) struct RecentTasks {
    /// The oldest first.
    kept: VecDeque<Kept>,
    bytes: u64,
}

struct Kept {
    situation: usize,
    recipe: TaskRecipe,
    task: Task,
    bytes: u64,
}

impl RecentTasks {
    /// A task that is not kept shares what it can with the last that was built.
    pub fn get(&mut self, situation: usize, recipe: &TaskRecipe) -> Result<Task> {
        if let Some(kept) = self.kept.iter().find(|kept| kept.situation == situation) {
            return Ok(kept.task.clone());
        }
        let wanted = &recipe.problem;
        let last = self.kept.back().map(|kept| (&kept.recipe.problem, &kept.task.problem));
        let same_problem =
            last.filter(|(made, _)| Arc::ptr_eq(made, wanted)).map(|(_, problem)| problem.clone());
        let same_environment = last
            .filter(|(made, _)| Arc::ptr_eq(&made.environment, &wanted.environment))
            .map(|(_, problem)| problem.environment.clone());
        self.make_room();
        let problem = match (same_problem, same_environment) {
            (Some(problem), _) => problem,
            (None, Some(environment)) => wanted.build(environment)?,
            (None, None) => wanted.build(wanted.environment.build()?)?,
        };
        let task = recipe.build(problem)?;
        self.keep(situation, recipe.clone(), task.clone());
        Ok(task)
    }

    pub fn keep(&mut self, situation: usize, recipe: TaskRecipe, task: Task) {
        let bytes = task.bytes();
        self.bytes += bytes;
        self.kept.push_back(Kept { situation, recipe, task, bytes });
    }

    /// Lets go of the oldest, until there is room for another like the newest.
    pub fn make_room(&mut self) {
        let needed = PEAK_RATIO * self.kept.back().map_or(0, |newest| newest.bytes);
        while !self.has_room_for(needed)
            && let Some(oldest) = self.kept.pop_front()
        {
            self.bytes -= oldest.bytes;
        }
    }

    fn has_room_for(&self, bytes: u64) -> bool {
        // A system may weigh each request alone, so this one counts what is held too.
        let fits = || memory::is_granted(self.bytes + bytes);
        self.bytes <= KEPT_BYTES || (self.kept.len() < FEW_TASKS && fits())
    }
}
