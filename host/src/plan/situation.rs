//! The situations that a scenario's learners face: each environment, discount and set of features.

use std::sync::Arc;

use anyhow::Result;

use crate::error::refuse;
use crate::format::Role;
use crate::limits;
use crate::plugins::Setting;
use crate::plugins::loader::Environment;
use crate::problem::{FeatureSource, Goal, Problem, Task};
use crate::scenario::{Entry, FeatureKind, Scenario, read_features};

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
    /// The kind of features, or `None` for the environment's own table.
    pub features: Option<&'static str>,
    settings: Vec<NamedSetting>,
}

impl Situation {
    pub fn settings_of(&self, role: Role) -> impl Iterator<Item = &NamedSetting> {
        self.settings.iter().filter(move |named| named.role == role)
    }
}

pub(super) fn count(scenario: &Scenario) -> f64 {
    let features = scenario.features.as_ref().map_or(1.0, Entry::size);
    scenario.environment.size() * scenario.gamma.len().max(1) as f64 * features
}

pub fn situations(scenario: &Scenario, goal: Goal) -> Result<Vec<Situation>> {
    let entry = &scenario.environment;
    limits::PROBLEMS.check(count(scenario)).map_err(|error| entry.place.blame(error))?;
    let gammas =
        scenario.gamma.iter().copied().map(Some).chain(scenario.gamma.is_empty().then_some(None));
    let mut situations = Vec::new();
    let mut problems = 0..;
    let mut overridden = None;
    for point in entry.points() {
        let environment = Arc::new(
            Environment::new(entry.declared, &point).map_err(|error| entry.place.blame(error))?,
        );
        let own_gamma = environment.description().gamma.to_bits();
        if !scenario.gamma.is_empty() && *overridden.get_or_insert(own_gamma) != own_gamma {
            let message = "it would override the discounts that the environment sweeps; give only one of the two";
            return Err(scenario.place.key("gamma").refusal(message));
        }
        let features = match &scenario.features {
            Some(features) => Some(features.clone()),
            None => own_choice(&environment).map_err(|error| entry.place.blame(error))?,
        };
        for (gamma, number) in gammas.clone().zip(&mut problems) {
            let problem = Arc::new(Problem::new(environment.clone(), goal, gamma, scenario)?);
            let gamma = gamma.map(|gamma| NamedSetting {
                role: Role::Scenario,
                name: "gamma",
                setting: Setting::Number(gamma),
            });
            let shared: Vec<_> =
                gamma.into_iter().chain(named(Role::Environment, entry, point.clone())).collect();
            let mut add = |source, features, settings| {
                situations.push(Situation {
                    task: Task::new(problem.clone(), source),
                    problem: number,
                    features,
                    settings,
                });
            };
            let Some(features) = &features else {
                add(FeatureSource::own(problem.description())?, None, shared);
                continue;
            };
            for point in features.points() {
                let source = FeatureSource::new(&problem, features.declared, &point);
                let settings =
                    shared.iter().cloned().chain(named(Role::Features, features, point)).collect();
                add(
                    source.map_err(|error| features.place.blame(error))?,
                    Some(features.name()),
                    settings,
                );
            }
        }
    }
    Ok(situations)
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

fn named<T>(
    role: Role,
    entry: &Entry<T>,
    point: Vec<Setting>,
) -> impl Iterator<Item = NamedSetting> {
    entry.axes.iter().zip(point).map(move |(axis, setting)| NamedSetting {
        role,
        name: axis.name(),
        setting,
    })
}
