//! All that it takes to build a task, so that the task itself need not be kept.

use std::sync::Arc;

use anyhow::Result;
use itertools::iproduct;

use super::or_none;
use crate::plugins::Setting;
use crate::plugins::loader::Environment;
use crate::problem::{FeatureSource, Goal, Problem, ProblemSetup, Task};
use crate::scenario::{Entry, FeatureKind, Length, Policy, ProblemEntry};

/// An entry's environment, with a value for each of its parameters.
pub struct EnvironmentRecipe {
    pub entry: Arc<ProblemEntry>,
    pub settings: Vec<Setting>,
}

/// That environment with one of the entry's discounts and pairs of policies. `None` leaves a value
/// to the environment.
pub struct ProblemRecipe {
    pub environment: Arc<EnvironmentRecipe>,
    pub gamma: Option<f64>,
    pub target: Option<Policy>,
    pub behaviour: Option<Policy>,
    goal: Goal,
    length: Option<Length>,
}

/// A kind of features, with a value for each of its parameters.
#[derive(Clone)]
pub struct FeatureRecipe {
    pub entry: Arc<Entry<FeatureKind>>,
    pub settings: Vec<Setting>,
}

#[derive(Clone)]
pub struct TaskRecipe {
    pub problem: Arc<ProblemRecipe>,
    /// `None` for the environment's own table.
    pub features: Option<FeatureRecipe>,
}

impl EnvironmentRecipe {
    pub fn all(entry: &ProblemEntry) -> Vec<Arc<Self>> {
        let shared = Arc::new(entry.clone());
        let recipe = |settings| Arc::new(Self { entry: shared.clone(), settings });
        entry.environment.points().map(recipe).collect()
    }

    pub fn build(&self) -> Result<Arc<Environment>> {
        let Entry { declared, place, .. } = &self.entry.environment;
        let environment = Environment::new(declared, &self.settings);
        environment.map(Arc::new).map_err(|error| place.blame(error))
    }
}

impl ProblemRecipe {
    pub fn all(
        environment: &Arc<EnvironmentRecipe>,
        goal: Goal,
        length: Option<Length>,
    ) -> impl Iterator<Item = Arc<Self>> {
        let ProblemEntry { gamma, targets, behaviours, .. } = &*environment.entry;
        let sweep = iproduct!(or_none(gamma), or_none(targets), or_none(behaviours));
        sweep.map(move |(gamma, target, behaviour)| {
            Arc::new(Self {
                environment: environment.clone(),
                gamma: gamma.copied(),
                target: target.cloned(),
                behaviour: behaviour.cloned(),
                goal,
                length,
            })
        })
    }

    pub fn build(&self, environment: Arc<Environment>) -> Result<Arc<Problem>> {
        let setup = ProblemSetup {
            entry: &self.environment.entry,
            goal: self.goal,
            gamma: self.gamma,
            target: self.target.as_ref(),
            behaviour: self.behaviour.as_ref(),
            length: self.length,
        };
        Problem::new(environment, &setup).map(Arc::new)
    }
}

impl FeatureRecipe {
    pub fn all(entry: &Entry<FeatureKind>) -> impl Iterator<Item = Self> {
        let shared = Arc::new(entry.clone());
        entry.points().map(move |settings| Self { entry: shared.clone(), settings })
    }
}

impl TaskRecipe {
    pub fn build(&self, problem: Arc<Problem>) -> Result<Task> {
        let features = match &self.features {
            Some(FeatureRecipe { entry, settings }) => {
                FeatureSource::new(&problem, entry.declared, settings)
                    .map_err(|error| entry.place.blame(error))?
            }
            None => FeatureSource::own(problem.description())?,
        };
        Ok(Task::new(problem, features))
    }
}
