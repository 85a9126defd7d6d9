//! All that can be refused is refused here, before the first step.

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::abi;

use super::{Plan, Situation};
use crate::error::{Refusal, refusal, refuse};
use crate::experience::{Arena, Counting};
use crate::format::{Column, Role};
use crate::limits;
use crate::metrics::{Conditions, Metric};
use crate::plugins::Plugin;
use crate::plugins::loader::Strategy;
use crate::problem::Task;
use crate::protocol::Mode;

impl Plan {
    pub(super) fn check(&self) -> Result<()> {
        let metrics = self.protocol.all_metrics();
        for situation in &self.situations {
            let checked = self.check_situation(situation, &metrics);
            checked.map_err(|error| self.name_problem(situation, error))?;
        }
        self.check_own_features()?;
        let is_plain = |&index: &usize| self.configurations[index].strategy.is_none();
        for lanes in self.banks((0..self.configurations.len()).filter(is_plain)) {
            let entry = &self.scenario.learners[self.configurations[lanes[0]].learner.entry];
            only_refusal(self.check_bank(&lanes, &metrics))
                .map_err(|error| entry.place.blame(error))?;
        }
        let Some(selection) = &self.protocol.selection else { return Ok(()) };
        let is_unsteerable = |learner: &Plugin| learner.acts() && !learner.can_be_steered();
        if selection.mode != Mode::Trials
            && let Some(entry) =
                self.scenario.learners.iter().find(|it| is_unsteerable(it.declared))
        {
            let name = entry.declared.name;
            return Err(entry.place.refusal(format_args!(
                "{name} cannot be changed while it learns; use `mode: trials`"
            )));
        }
        for entry in &self.scenario.strategies {
            for settings in entry.points() {
                let made = Strategy::new(entry.declared, &settings, &selection.search(0));
                only_refusal(made.map(drop)).map_err(|error| entry.place.blame(error))?;
            }
        }
        Ok(())
    }

    /// With several problems, a refusal must say which one it is about.
    fn name_problem(&self, situation: &Situation, error: anyhow::Error) -> anyhow::Error {
        let mut settings = situation.settings_of(Role::Scenario);
        match settings.find(|named| named.name == Column::PROBLEM) {
            Some(label) if self.scenario.lists_problems() && error.is::<Refusal>() => {
                refusal(format_args!("{error:#} (on {})", label.setting))
            }
            _ => error,
        }
    }

    fn check_own_features(&self) -> Result<()> {
        let metric = self.protocol.ranking.metric;
        match self.scenario.learners.iter().find(|entry| !entry.features.is_empty()) {
            Some(entry) if metric.depends_on_features() => {
                Err(entry.place.key("features").refusal(format_args!(
                    "{metric} depends on the features, so it cannot rank learners that have their \
                     own; rank by another metric, or list the features for the whole scenario"
                )))
            }
            _ => Ok(()),
        }
    }

    fn check_situation(&self, situation: &Situation, metrics: &[Metric]) -> Result<()> {
        let task = &situation.task;
        for learner in situation.learners(&self.scenario) {
            let entry = &self.scenario.learners[learner];
            check_learner(entry.declared, task, metrics)
                .map_err(|error| entry.place.blame(error))?;
        }
        self.check_size(task)?;
        for metric in metrics {
            let is_measured = self.protocol.metrics.contains(metric);
            let key = if is_measured { "measure.metrics" } else { "select.objective" };
            let checked = check_metric(*metric, self.protocol.conditions(task));
            checked.map_err(|error| self.scenario.place.key(key).blame(error))?;
        }
        Ok(())
    }

    fn check_size(&self, task: &Task) -> Result<()> {
        let blame = |key: &str, error| self.scenario.place.key(key).blame(error);
        let length = self.protocol.length;
        if self.is_control() {
            limits::WEIGHTS
                .check(task.weight_count() as f64)
                .map_err(|error| blame("features", error))?;
        } else if let Some(encoding) = task.features.encoding() {
            let checked = limits::check_observations(length.count, encoding.entries());
            checked.map_err(|error| blame(&length.unit.to_string(), error))?;
        }
        Ok(())
    }

    fn check_bank(&self, lanes: &[usize], metrics: &[Metric]) -> Result<()> {
        if self.is_control() {
            let learner = &self.configurations[lanes[0]].learner;
            let counting = Counting { unit: self.protocol.length.unit, reads_episodes: false };
            return Arena::new(self.task(lanes[0]), learner.plugin, &learner.settings, 1, counting)
                .map(drop);
        }
        let mut bank = self.bank(lanes)?;
        metrics.iter().try_for_each(|metric| metric.check_bank(&mut bank, self.task(lanes[0])))
    }
}

/// A panic is no refusal. It will fail the configurations that cause it, and spare the rest.
fn only_refusal(result: Result<()>) -> Result<()> {
    match result {
        Err(error) if error.is::<Refusal>() => Err(error),
        _ => Ok(()),
    }
}

fn check_metric(metric: Metric, conditions: Conditions<'_>) -> Result<()> {
    let goal = conditions.task.problem.goal;
    if let Some(own_goal) = metric.goal().filter(|&own_goal| own_goal != goal) {
        let suitable = Metric::ALL.iter().filter(|metric| metric.suits(goal)).join(", ");
        refuse!(
            "{metric} is for {own_goal}, and these learners are for {goal}; use one of {suitable}"
        );
    }
    metric.check_problem(conditions)
}

fn check_learner(plugin: &Plugin, task: &Task, metrics: &[Metric]) -> Result<()> {
    let name = plugin.name;
    let problem = &task.problem;
    match (plugin.has(abi::AVERAGE_REWARD), problem.gamma) {
        (true, Some(_)) if problem.is_episodic() => {
            refuse!("{name} is for average-reward problems, and this one is episodic")
        }
        (true, Some(gamma)) => {
            refuse!("{name} is for average-reward problems, and this one is discounted by {gamma}")
        }
        (false, None) => refuse!(
            "{name} is for discounted or episodic problems, and this is an average-reward one; set \
             `gamma` below 1 to discount it"
        ),
        _ => {}
    }
    if problem.off_policy && !plugin.has(abi::OFF_POLICY) {
        refuse!("{name} is an on-policy method, and this experience is off-policy");
    }
    let lacks_probabilities =
        problem.recording.is_some() && problem.environment.recorded_probabilities().is_empty();
    if plugin.needs_probabilities() && lacks_probabilities {
        refuse!(
            "{name} needs the probability of each action, so the log needs the columns \
             `target_probability` and `behaviour_probability`"
        );
    }
    let mut applicable = metrics.iter().filter(|metric| metric.suits(problem.goal));
    applicable.try_for_each(|metric| metric.check_learner(plugin))
}
