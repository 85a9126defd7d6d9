//! A scenario made definite: every default filled in, every sweep expanded, and all of it checked.

mod banks;
mod checks;
mod defaults;
mod expansion;
mod identity;
mod labels;
mod outline;
mod provenance;
mod recipe;
mod situation;
mod size;
mod stored;
mod tasks;

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
pub use banks::{arena_width, banks_that_fit, most_lanes};
pub use recipe::{EnvironmentRecipe, ProblemRecipe};
pub use situation::Situation;
pub use size::{Size, lane_bytes};
use tasks::RecentTasks;
use tdlab_plugin_api::{SearchGrid, abi};

use crate::format::StoredProblem;
use crate::limits;
use crate::plugins::{Plugin, Setting};
use crate::problem::{Goal, Task};
use crate::protocol::Protocol;
use crate::record::Stage;
use crate::scenario::{Entry, Output, Scenario, count_features};

pub struct Plan {
    pub scenario: Scenario,
    pub protocol: Protocol,
    goal: Goal,
    pub situations: Vec<Situation>,
    tasks: Mutex<RecentTasks>,
    pub size: Size,
    /// The study's own, and then the reference sweep's.
    pub configurations: Vec<Configuration>,
    /// How many of the configurations are the study's own.
    pub studied: usize,
}

/// A plugin with a value for each of its parameters.
#[derive(Clone)]
pub struct Method {
    pub plugin: &'static Plugin,
    pub settings: Vec<Setting>,
    /// Each parameter that is written as a ratio of another, with that ratio.
    ratios: Vec<(&'static str, Setting)>,
    /// Its position in the scenario's list of learners or strategies.
    entry: usize,
}

#[derive(Clone)]
pub struct Configuration {
    /// A hash of all that determines its results.
    pub key: u64,
    pub label: Arc<str>,
    pub situation: usize,
    pub learner: Method,
    pub strategy: Option<Method>,
    /// With a strategy, the first of the configurations that hold each candidate fixed.
    pub reference: Option<usize>,
}

impl Method {
    fn all(entries: &[Entry<&'static Plugin>], entry: usize) -> impl Iterator<Item = Self> {
        let source = &entries[entry];
        source.written_points().map(move |written| {
            let ratios = source.axes.iter().zip(&written).filter(|(axis, _)| axis.is_ratio());
            let ratios = ratios.map(|(axis, ratio)| (axis.name(), ratio.clone())).collect();
            Self { plugin: source.declared, settings: source.settle(written), ratios, entry }
        })
    }

    pub fn ratio(&self, name: &str) -> Option<&Setting> {
        self.ratios.iter().find(|(own, _)| *own == name).map(|(_, ratio)| ratio)
    }

    /// The position of a parameter.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.plugin.parameters.iter().position(|parameter| parameter.name.get() == name)
    }

    pub fn setting(&self, name: &str) -> Option<&Setting> {
        Some(&self.settings[self.position(name)?])
    }

    /// The same method with some parameters changed.
    fn with<'a>(&self, changes: impl Iterator<Item = (&'a str, Setting)>) -> Self {
        let mut method = self.clone();
        for (name, setting) in changes {
            if let Some(position) = self.position(name) {
                method.settings[position] = setting;
            }
        }
        method
    }

    pub fn with_candidate(&self, grid: &SearchGrid, candidate: usize) -> Self {
        self.with(grid.values(candidate).map(|(name, value)| (name, Setting::Number(value))))
    }

    /// Whether different candidates can be lanes of one bank.
    pub fn is_per_lane(&self, grid: &SearchGrid) -> bool {
        let is_per_lane = |position: usize| self.plugin.parameters[position].has(abi::PER_LANE);
        grid.axes.iter().all(|axis| self.position(&axis.name).is_some_and(is_per_lane))
    }
}

impl Plan {
    /// It has a `share` of the scenario's environments, which is 1 unless it is only for an estimate.
    /// With it comes what the manifest says of each problem, which is noted while that is at hand.
    pub fn new(scenario: Scenario, share: f64) -> Result<(Self, Vec<StoredProblem>)> {
        if scenario.learners.is_empty() {
            return Err(scenario.place.refusal("a scenario needs a `learner`"));
        }
        check_size(&scenario).map_err(|error| scenario.place.key("learner").blame(error))?;
        let goal = goal(&scenario)?;
        let (mut situations, tasks) = situation::all(&scenario, goal, share)?;
        let protocol = defaults::protocol(&scenario, goal, &situations)?;
        for situation in &mut situations {
            situation.outline.shape.flags |= protocol.problem_flags();
        }
        let (configurations, studied) = expansion::configurations(&scenario, &situations);
        let tasks = Mutex::new(tasks);
        let size = Size::default();
        let mut plan =
            Self { scenario, protocol, goal, situations, tasks, size, configurations, studied };
        let all_runs = (0..plan.configurations.len()).map(|index| plan.runs(index) as f64).sum();
        limits::RUNS
            .check(all_runs)
            .map_err(|error| plan.scenario.place.key("runs").blame(error))?;
        let findings = plan.check()?;
        plan.size = findings.size;
        plan.assign_keys();
        if plan.is_sample() {
            // The whole plan could not keep them, so a run would build them again.
            plan.tasks = Mutex::default();
        }
        Ok((plan, findings.problems))
    }

    pub fn problem_count(&self) -> usize {
        self.situations.last().map_or(0, |last| last.problem + 1)
    }

    /// How many of the scenario's problems each of its own stands for.
    pub fn scale(&self) -> f64 {
        self.scenario.problem_count() / self.problem_count() as f64
    }

    pub fn is_sample(&self) -> bool {
        self.scale() > 1.0
    }

    /// How many runs a configuration gets.
    pub fn runs(&self, configuration: usize) -> u64 {
        if configuration < self.studied {
            self.protocol.runs
        } else {
            self.protocol.reference_runs()
        }
    }

    pub fn situation_of(&self, configuration: usize) -> &Situation {
        &self.situations[self.configurations[configuration].situation]
    }

    /// A situation's task, ready to run. It may have to be built and solved again.
    pub fn task(&self, situation: usize) -> Result<Task> {
        let task = self.unchecked_task(situation)?;
        for metric in self.protocol.all_metrics() {
            metric.check_problem(self.protocol.conditions(&task))?;
        }
        task.problem.prepare_sampling();
        Ok(task)
    }

    fn unchecked_task(&self, situation: usize) -> Result<Task> {
        let mut tasks = self.tasks.lock().unwrap_or_else(PoisonError::into_inner);
        let mut task = tasks.get(situation, &self.situations[situation].recipe)?;
        task.shape.flags |= self.protocol.problem_flags();
        Ok(task)
    }

    pub fn is_control(&self) -> bool {
        self.goal == Goal::Control
    }

    pub fn references(&self) -> Range<usize> {
        self.studied..self.configurations.len()
    }

    /// Whether the report draws what is learned in a stage's runs.
    pub fn is_drawn(&self, stage: Stage) -> bool {
        match stage {
            Stage::Study => !self.has_contest(),
            Stage::Reference => false,
            Stage::Fresh => true,
        }
    }

    pub fn keeps_weights(&self, stage: Stage) -> bool {
        stage == Stage::Study && self.protocol.outputs.contains(&Output::Weights)
    }

    /// Whether some entry has several configurations on one problem, so that a winner is picked.
    pub fn has_contest(&self) -> bool {
        let Scenario { learners, strategies, .. } = &self.scenario;
        let tuned = if strategies.is_empty() { learners } else { strategies };
        tuned.iter().any(|entry| size(entry) > 1.0)
    }
}

/// What the learners are to do, on which they must agree.
fn goal(scenario: &Scenario) -> Result<Goal> {
    let first_that =
        |acts: bool| scenario.learners.iter().find(|entry| entry.declared.acts() == acts);
    match (first_that(true), first_that(false)) {
        (Some(acting), Some(predicting)) => {
            Err(scenario.place.key("learner").refusal(format_args!(
                "{} is for control and {} for prediction, and one scenario cannot compare the two",
                acting.declared.name, predicting.declared.name
            )))
        }
        (Some(_), None) => Ok(Goal::Control),
        (None, _) => Ok(Goal::Prediction),
    }
}

/// Each value, or `None` once if there are none.
fn or_none<T>(values: &[T]) -> impl Iterator<Item = Option<&T>> + Clone {
    values.iter().map(Some).chain(values.is_empty().then_some(None))
}

/// An entry's configurations on one problem.
fn size(entry: &Entry<&'static Plugin>) -> f64 {
    entry.size() * count_features(&entry.features).max(1.0)
}

/// Before anything is built, so that a huge sweep is refused at once.
fn check_size(scenario: &Scenario) -> Result<()> {
    let sum = |entries: &[Entry<&'static Plugin>]| entries.iter().map(size).sum::<f64>();
    let candidates = scenario.select.as_ref().map_or(0, |select| select.grid.count());
    let each = sum(&scenario.strategies).max(1.0) + candidates as f64;
    limits::CONFIGURATIONS.check(situation::count(scenario) * sum(&scenario.learners) * each)
}
