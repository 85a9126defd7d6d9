//! The situations that a scenario's learners face: each environment, discount, pair of policies and
//! set of features.

use std::sync::Arc;

use anyhow::Result;
use itertools::{Itertools, chain, iproduct};

use super::{labels, or_none};
use crate::error::refuse;
use crate::format::{Column, Role};
use crate::limits;
use crate::plugins::Setting;
use crate::plugins::loader::Environment;
use crate::problem::{FeatureSource, Goal, Problem, ProblemSetup, Task};
use crate::scenario::{
    Entry, FeatureKind, Policy, ProblemEntry, Scenario, count_features, read_features,
};

/// The value of one of the parameters that make a situation.
#[derive(Clone)]
pub struct NamedSetting {
    pub role: Role,
    pub name: &'static str,
    pub setting: Setting,
}

pub struct Situation {
    pub task: Task,
    /// Situations with the same number differ only in their features, and see the same streams.
    pub problem: usize,
    /// The target and the behaviour, where the scenario gives them.
    pub(super) policies: [Option<Policy>; 2],
    /// The kind of features, or `None` for the environment's own table.
    pub(super) features: Option<&'static str>,
    pub(super) feature_settings: Vec<Setting>,
    /// The learner whose own features these are. It is ranked with those that have the problem's.
    owner: Option<usize>,
    settings: Vec<NamedSetting>,
}

impl Situation {
    pub fn settings_of(&self, role: Role) -> impl Iterator<Item = &NamedSetting> {
        self.settings.iter().filter(move |named| named.role == role)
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

pub fn situations(scenario: &Scenario, goal: Goal) -> Result<Vec<Situation>> {
    let own: f64 = scenario.learners.iter().map(|entry| count_features(&entry.features)).sum();
    let checked = limits::PROBLEMS.check(count(scenario) * (1.0 + own));
    checked.map_err(|error| scenario.problems[0].environment.place.blame(error))?;
    let mut builder = Builder { scenario, goal, situations: Vec::new() };
    for (entry, label) in scenario.problems.iter().zip(labels::problems(scenario)) {
        builder.add_entry(entry, label)?;
    }
    Ok(builder.situations)
}

struct Builder<'a> {
    scenario: &'a Scenario,
    goal: Goal,
    situations: Vec<Situation>,
}

/// A problem that is yet to get its features.
struct Unfinished {
    problem: Arc<Problem>,
    number: usize,
    policies: [Option<Policy>; 2],
}

impl Builder<'_> {
    fn add_entry(&mut self, entry: &ProblemEntry, label: Arc<str>) -> Result<()> {
        let blame = |error| entry.environment.place.blame(error);
        let mut overridden = None;
        for point in entry.environment.points() {
            let environment = Environment::new(entry.environment.declared, &point);
            let environment = Arc::new(environment.map_err(blame)?);
            let own_gamma = environment.description().gamma.to_bits();
            if !entry.gamma.is_empty() && *overridden.get_or_insert(own_gamma) != own_gamma {
                return Err(entry.places.gamma.refusal(
                    "it would override the discounts that the environment sweeps; give only one of the two",
                ));
            }
            let mut features = entry.features.clone();
            if features.is_empty() {
                features.extend(own_choice(&environment).map_err(blame)?);
            }
            let sweep = iproduct!(
                or_none(&entry.gamma),
                or_none(&entry.targets),
                or_none(&entry.behaviours)
            );
            for (gamma, target, behaviour) in sweep {
                let setup = ProblemSetup {
                    entry,
                    goal: self.goal,
                    gamma: gamma.copied(),
                    target,
                    behaviour,
                    length: self.scenario.length,
                };
                let unfinished = Unfinished {
                    problem: Arc::new(Problem::new(environment.clone(), &setup)?),
                    number: self.situations.last().map_or(0, |last| last.problem + 1),
                    policies: [target.cloned(), behaviour.cloned()],
                };
                let of_environment = named(Role::Environment, &entry.environment, &point);
                let settings = chain!(scenario_settings(&setup, &label), of_environment).collect();
                self.add_features(&unfinished, &features, settings)?;
            }
        }
        Ok(())
    }

    fn add_features(
        &mut self,
        unfinished: &Unfinished,
        features: &[Entry<FeatureKind>],
        settings: Vec<NamedSetting>,
    ) -> Result<()> {
        if features.is_empty() {
            return self.add_with_learners(unfinished, unfinished.finish(None, settings)?);
        }
        for (entry, label) in features.iter().zip(labels::features(features)) {
            for point in entry.points() {
                let kind = text_setting(Role::Features, Column::FEATURES, &label);
                let own = named(Role::Features, entry, &point);
                let settings = chain!(settings.iter().cloned(), [kind], own).collect();
                let situation = unfinished.finish(Some((entry, point)), settings)?;
                self.add_with_learners(unfinished, situation)?;
            }
        }
        Ok(())
    }

    /// Adds a situation, and its like for each learner's own features.
    fn add_with_learners(&mut self, unfinished: &Unfinished, situation: Situation) -> Result<()> {
        let settings = situation.settings.clone();
        self.situations.push(situation);
        for (owner, learner) in self.scenario.learners.iter().enumerate() {
            for (entry, label) in learner.features.iter().zip(labels::features(&learner.features)) {
                for point in entry.points() {
                    let name = labels::of_point(&label, entry, &point);
                    let own = text_setting(Role::Learner, Column::FEATURES, &name);
                    let settings = chain!(settings.iter().cloned(), [own]).collect();
                    let situation = unfinished.finish(Some((entry, point)), settings)?;
                    self.situations.push(Situation { owner: Some(owner), ..situation });
                }
            }
        }
        Ok(())
    }
}

impl Unfinished {
    /// Without features, it takes the environment's own table.
    fn finish(
        &self,
        features: Option<(&Entry<FeatureKind>, Vec<Setting>)>,
        settings: Vec<NamedSetting>,
    ) -> Result<Situation> {
        let source = match &features {
            Some((entry, point)) => FeatureSource::new(&self.problem, entry.declared, point)
                .map_err(|error| entry.place.blame(error))?,
            None => FeatureSource::own(self.problem.description())?,
        };
        let (entry, point) = features.unzip();
        Ok(Situation {
            task: Task::new(self.problem.clone(), source),
            problem: self.number,
            policies: self.policies.clone(),
            features: entry.map(Entry::name),
            feature_settings: point.unwrap_or_default(),
            owner: None,
            settings,
        })
    }
}

fn scenario_settings(setup: &ProblemSetup<'_>, label: &str) -> Vec<NamedSetting> {
    let role = Role::Scenario;
    let mut settings = vec![text_setting(role, Column::PROBLEM, label)];
    if let Some(gamma) = setup.gamma {
        settings.push(NamedSetting { role, name: "gamma", setting: Setting::Number(gamma) });
    }
    for (name, policy) in [("target", setup.target), ("behaviour", setup.behaviour)] {
        settings.extend(policy.map(|policy| text_setting(role, name, &policy.to_string())));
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
