//! All that can be refused is refused here, before the first step.

use anyhow::Result;
use itertools::Itertools;
use tdlab_plugin_api::abi;

use super::tasks::FEW_TASKS;
use super::{Plan, Situation, Size, stored};
use crate::error::{Refusal, refusal, refuse};
use crate::experience::{Arena, Counting};
use crate::format::{Column, Role, StoredProblem};
use crate::metrics::{Conditions, Metric};
use crate::plugins::Plugin;
use crate::plugins::loader::Strategy;
use crate::problem::Task;
use crate::protocol::Mode;
use crate::scenario::Unit;
use crate::{limits, progress, text};

/// What is noted of the tasks as they are checked, so that they need not be built for it.
#[derive(Default)]
pub(super) struct Findings {
    pub problems: Vec<StoredProblem>,
    pub size: Size,
}

impl Plan {
    pub(super) fn check(&self) -> Result<Findings> {
        self.check_own_features()?;
        let is_plain = |&index: &usize| self.configurations[index].strategy.is_none();
        let banks = self.banks((0..self.configurations.len()).filter(is_plain));
        let situation_of = |lanes: &Vec<usize>| self.configurations[lanes[0]].situation;
        let by_situation = banks.into_iter().into_group_map_by(situation_of);
        let mut findings = Findings::default();
        let count = self.situations.len();
        for situation in 0..count {
            let banks = by_situation.get(&situation).map_or(&[][..], Vec::as_slice);
            let mut examine = || self.examine(situation, banks, &mut findings);
            if count > FEW_TASKS {
                progress::report("checking the problems", situation as f64 / count as f64);
                progress::unwatched(examine)?;
            } else {
                examine()?;
            }
        }
        self.check_strategies()?;
        Ok(findings)
    }

    /// Checks one situation and its banks, and adds to the findings.
    fn examine(&self, index: usize, banks: &[Vec<usize>], findings: &mut Findings) -> Result<()> {
        let situation = &self.situations[index];
        let task = self.unchecked_task(index)?;
        let metrics = self.protocol.all_metrics();
        let checked = self.check_situation(situation, &task, &metrics);
        checked.map_err(|error| self.name_problem(situation, error))?;
        for lanes in banks {
            let entry = &self.scenario.learners[self.configurations[lanes[0]].learner.entry];
            only_refusal(self.check_bank(lanes, &task, &metrics))
                .map_err(|error| entry.place.blame(error))?;
        }
        findings.size.add(self, &task, banks);
        if situation.problem == findings.problems.len() {
            findings.problems.push(stored::describe(self, index, &task)?);
        }
        Ok(())
    }

    fn check_strategies(&self) -> Result<()> {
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

    fn check_situation(
        &self,
        situation: &Situation,
        task: &Task,
        metrics: &[Metric],
    ) -> Result<()> {
        self.check_segment(task)?;
        for learner in situation.learners(&self.scenario) {
            let entry = &self.scenario.learners[learner];
            check_learner(entry.declared, task, metrics)
                .map_err(|error| entry.place.blame(error))?;
        }
        self.check_size(task)?;
        self.check_memory(task).map_err(|error| situation.environment().place.blame(error))?;
        if self.protocol.length.unit == Unit::Episodes {
            check_episodes(task)
                .map_err(|error| self.scenario.place.key("episodes").blame(error))?;
        }
        for metric in metrics {
            let is_measured = self.protocol.metrics.contains(metric);
            let key = if is_measured { "measure.metrics" } else { "select.objective" };
            let checked = check_metric(*metric, self.protocol.conditions(task));
            checked.map_err(|error| self.scenario.place.key(key).blame(error))?;
        }
        Ok(())
    }

    fn check_segment(&self, task: &Task) -> Result<()> {
        let Some(selection) = &self.protocol.selection else { return Ok(()) };
        let Some(segment) = selection.mode.segment() else { return Ok(()) };
        let checked = selection.objective.check_segment(task, self.protocol.length.unit, segment);
        checked.map_err(|error| self.scenario.place.key("select.segment").blame(error))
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

    fn check_bank(&self, lanes: &[usize], task: &Task, metrics: &[Metric]) -> Result<()> {
        if self.is_control() {
            let learner = &self.configurations[lanes[0]].learner;
            let counting = Counting { unit: self.protocol.length.unit, reads_episodes: false };
            return Arena::new(task, learner.plugin, &learner.settings, 1, counting).map(drop);
        }
        let mut bank = self.bank(lanes)?;
        metrics.iter().try_for_each(|metric| metric.check_bank(&mut bank, task))
    }
}

/// A panic is no refusal. It will fail the configurations that cause it, and spare the rest.
fn only_refusal(result: Result<()>) -> Result<()> {
    match result {
        Err(error) if error.is::<Refusal>() => Err(error),
        _ => Ok(()),
    }
}

/// A run that waits for episodes to end would seem to hang, if they all but never do.
fn check_episodes(task: &Task) -> Result<()> {
    const REMEDY: &str =
        "set max_episode_steps, give the run's length in `steps`, or change the policy";
    let Some(truth) = &task.problem.truth else { return Ok(()) };
    let steps = match truth.mean_episode_steps() {
        Ok(steps) => steps.unwrap_or(0.0),
        Err(error) => refuse!("an episode's length cannot be found ({error:#}); {REMEDY}"),
    };
    if let Err(error) = limits::MEAN_EPISODE_STEPS.check(steps) {
        refuse!("{error}, and under the policy it has {}; {REMEDY}", text::rounded(steps, 2));
    }
    Ok(())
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
