//! The situations that a scenario's learners face: each environment, discount, pair of policies and
//! set of features.

use std::sync::Arc;

use anyhow::Result;
use itertools::{Itertools, chain};

use super::labels;
use super::outline::Outline;
use super::recipe::{EnvironmentRecipe, FeatureRecipe, ProblemRecipe, TaskRecipe};
use super::tasks::RecentTasks;
use crate::error::refuse;
use crate::format::{Column, Role};
use crate::plugins::loader::Environment;
use crate::plugins::{Plugin, Setting};
use crate::problem::{Goal, Problem};
use crate::scenario::{Entry, FeatureKind, ProblemEntry, Scenario, count_features, read_features};
use crate::{limits, progress, spread};

/// The value of one of the parameters that make a situation.
#[derive(Clone)]
pub struct NamedSetting {
    pub role: Role,
    pub name: &'static str,
    pub setting: Setting,
}

pub struct Situation {
    pub(super) recipe: TaskRecipe,
    pub outline: Outline,
    /// Situations with the same number differ only in their features, and see the same streams.
    pub problem: usize,
    /// The learner whose own features these are. It is ranked with those that have the problem's.
    owner: Option<usize>,
    settings: Vec<NamedSetting>,
}

impl Situation {
    pub fn settings_of(&self, role: Role) -> impl Iterator<Item = &NamedSetting> {
        self.settings.iter().filter(move |named| named.role == role)
    }

    pub(super) fn environment(&self) -> &Entry<&'static Plugin> {
        &self.recipe.problem.environment.entry.environment
    }

    /// The positions of the scenario's learners that face it.
    pub(super) fn learners(&self, scenario: &Scenario) -> Vec<usize> {
        match self.owner {
            Some(owner) => vec![owner],
            None => scenario.learners.iter().positions(|it| it.features.is_empty()).collect(),
        }
    }
}

/// The number of problems, each set of their features counted apart.
pub(super) fn count(scenario: &Scenario) -> f64 {
    let count = |entry: &ProblemEntry| entry.size() * count_features(&entry.features).max(1.0);
    scenario.problems.iter().map(count).sum()
}

/// Those of a `share` of the environments. Each one's task is built, to find its faults and its
/// outline, but only the last are kept.
pub(super) fn all(
    scenario: &Scenario,
    goal: Goal,
    share: f64,
) -> Result<(Vec<Situation>, RecentTasks)> {
    let own: f64 = scenario.learners.iter().map(|entry| count_features(&entry.features)).sum();
    let checked = limits::PROBLEMS.check(count(scenario) * (1.0 + own));
    checked.map_err(|error| scenario.problems[0].environment.place.blame(error))?;
    let mut builder =
        Builder { scenario, goal, situations: Vec::new(), tasks: RecentTasks::default() };
    let mut points = (0..).map(spread::point);
    for (entry, label) in scenario.problems.iter().zip(labels::problems(scenario)) {
        let mut environments = EnvironmentRecipe::all(entry);
        environments.retain(|_| points.next().is_some_and(|point| point < share));
        builder.add_entry(entry, &environments, &label)?;
    }
    Ok((builder.situations, builder.tasks))
}

struct Builder<'a> {
    scenario: &'a Scenario,
    goal: Goal,
    situations: Vec<Situation>,
    tasks: RecentTasks,
}

/// A problem that is yet to get its features.
struct Unfinished {
    recipe: Arc<ProblemRecipe>,
    problem: Arc<Problem>,
    number: usize,
}

impl Builder<'_> {
    fn add_entry(
        &mut self,
        entry: &ProblemEntry,
        environments: &[Arc<EnvironmentRecipe>],
        label: &str,
    ) -> Result<()> {
        let problem_count = self.scenario.problem_count();
        let mut overridden = None;
        for of_environment in environments {
            self.tasks.make_room();
            let environment = of_environment.build()?;
            let own_gamma = environment.description().gamma.to_bits();
            if !entry.gamma.is_empty() && *overridden.get_or_insert(own_gamma) != own_gamma {
                return Err(entry.places.gamma.refusal(
                    "it would override the discounts that the environment sweeps; give only one of the two",
                ));
            }
            let mut features = entry.features.clone();
            if features.is_empty() {
                let own = own_choice(&environment);
                features.extend(own.map_err(|error| entry.environment.place.blame(error))?);
            }
            for recipe in ProblemRecipe::all(of_environment, self.goal, self.scenario.length) {
                let number = self.situations.last().map_or(0, |last| last.problem + 1);
                progress::report("building the problems", number as f64 / problem_count);
                let problem = recipe.build(environment.clone())?;
                let own = named(Role::Environment, &entry.environment, &of_environment.settings);
                let settings = chain!(scenario_settings(&recipe, label), own).collect_vec();
                self.add_features(&Unfinished { recipe, problem, number }, &features, &settings)?;
            }
        }
        Ok(())
    }

    fn add_features(
        &mut self,
        unfinished: &Unfinished,
        features: &[Entry<FeatureKind>],
        settings: &[NamedSetting],
    ) -> Result<()> {
        if features.is_empty() {
            return self.add_with_learners(unfinished, None, settings);
        }
        for (entry, label) in features.iter().zip(labels::features(features)) {
            for recipe in FeatureRecipe::all(entry) {
                let kind = text_setting(Role::Features, Column::FEATURES, &label);
                let own = named(Role::Features, entry, &recipe.settings);
                let settings = chain!(settings.iter().cloned(), [kind], own).collect_vec();
                self.add_with_learners(unfinished, Some(recipe), &settings)?;
            }
        }
        Ok(())
    }

    /// Adds a situation, and its like for each learner's own features.
    fn add_with_learners(
        &mut self,
        unfinished: &Unfinished,
        features: Option<FeatureRecipe>,
        settings: &[NamedSetting],
    ) -> Result<()> {
        self.add(unfinished, features, None, settings.to_vec())?;
        for (owner, learner) in self.scenario.learners.iter().enumerate() {
            for (entry, label) in learner.features.iter().zip(labels::features(&learner.features)) {
                for recipe in FeatureRecipe::all(entry) {
                    let name = labels::of_point(&label, entry, &recipe.settings);
                    let own = text_setting(Role::Learner, Column::FEATURES, &name);
                    let settings = chain!(settings.iter().cloned(), [own]).collect();
                    self.add(unfinished, Some(recipe), Some(owner), settings)?;
                }
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        unfinished: &Unfinished,
        features: Option<FeatureRecipe>,
        owner: Option<usize>,
        settings: Vec<NamedSetting>,
    ) -> Result<()> {
        self.tasks.make_room();
        let recipe = TaskRecipe { problem: unfinished.recipe.clone(), features };
        let task = recipe.build(unfinished.problem.clone())?;
        let outline = Outline::of(&task);
        self.tasks.keep(self.situations.len(), recipe.clone(), task);
        let problem = unfinished.number;
        self.situations.push(Situation { recipe, outline, problem, owner, settings });
        Ok(())
    }
}

fn scenario_settings(recipe: &ProblemRecipe, label: &str) -> Vec<NamedSetting> {
    let role = Role::Scenario;
    let mut settings = vec![text_setting(role, Column::PROBLEM, label)];
    if let Some(gamma) = recipe.gamma {
        settings.push(NamedSetting { role, name: "gamma", setting: Setting::Number(gamma) });
    }
    for (name, policy) in [("target", &recipe.target), ("behaviour", &recipe.behaviour)] {
        settings.extend(policy.iter().map(|policy| text_setting(role, name, &policy.to_string())));
    }
    settings
}

fn text_setting(role: Role, name: &'static str, text: &str) -> NamedSetting {
    NamedSetting { role, name, setting: Setting::Text(text.into()) }
}

/// The features that an environment asks for, or `None` if it has a table of its own.
fn own_choice(environment: &Environment) -> Result<Option<Entry<FeatureKind>>> {
    let description = environment.description();
    if !description.features.offsets.get().is_empty() {
        return Ok(None);
    }
    if let Some(place) = environment.first_observation() {
        refuse!(
            "{place}: the state is a real-valued observation, and not discrete; choose features \
             for it, such as `features: tiles` or `features: fourier`"
        );
    }
    let choice = Some(description.feature_choice.get()).filter(|yaml| !yaml.is_empty());
    let usual = if environment.is_continuous() { "tiles" } else { "tabular" };
    let entry = read_features(environment.plugin.name, choice.unwrap_or(usual))?;
    anyhow::ensure!(
        entry.size() == 1.0,
        "{}: its own features must not be a sweep",
        environment.plugin.name
    );
    Ok(Some(entry))
}

fn named<T>(role: Role, entry: &Entry<T>, point: &[Setting]) -> Vec<NamedSetting> {
    let pairs = entry.axes.iter().zip(point.iter().cloned());
    pairs.map(|(axis, setting)| NamedSetting { role, name: axis.name(), setting }).collect()
}
