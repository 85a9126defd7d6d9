//! A prediction problem, ready to run: an environment with its discount, policies and features.

mod feature_file;
mod features;
mod lookup;
mod policy;
mod sampler;

use std::sync::Arc;

use anyhow::Result;
pub use features::{FeatureSet, FeatureSource};
pub use sampler::{ModelStream, Sampler};
use tdlab_plugin_api::abi::{self, Description, Slice, StreamSetup, Transition};

use crate::error::refuse;
use crate::plugins::loader::{Environment, PluginStream};
use crate::scenario::Scenario;
use crate::truth::{Reach, Terms, Truth};

pub struct Problem {
    pub environment: Arc<Environment>,
    /// `None` under average reward.
    pub gamma: Option<f64>,
    /// Whether an episode can end without being truncated.
    pub terminates: bool,
    pub off_policy: bool,
    pub max_episode_steps: Option<u64>,
    /// `None` without a model.
    pub truth: Option<Truth>,
    /// A row for each state; empty for a recording.
    pub target: Vec<f64>,
    pub behaviour: Vec<f64>,
    /// `None` if the environment has streams of its own.
    sampler: Option<Sampler>,
}

impl Problem {
    pub fn new(
        environment: Arc<Environment>,
        gamma: Option<f64>,
        scenario: &Scenario,
    ) -> Result<Self> {
        let description = environment.description();
        let (place, max_episode_steps) = (&scenario.place, scenario.max_episode_steps);
        let terminates = match description.has_model() {
            true => description.model.outcomes.get().iter().any(|it| it.ending == abi::TERMINATED),
            false => description.flags & abi::EPISODIC != 0,
        };
        let own_gamma = (!description.gamma.is_nan()).then_some(description.gamma);
        let gamma = gamma.or(own_gamma).or(terminates.then_some(1.0));
        if gamma == Some(1.0) && !terminates {
            return Err(place.key("gamma").refusal(
                "with gamma 1 a continuing problem has no finite values; use less than 1, or leave it out for average reward",
            ));
        }
        if max_episode_steps.is_some() && (gamma.is_none() || description.recorded_steps > 0) {
            return Err(place
                .key("max_episode_steps")
                .refusal("neither an average-reward problem nor a recording can be truncated"));
        }

        let blame = |error| place.key("policy").blame(error);
        let (target, behaviour) = policy::resolve(description, scenario).map_err(blame)?;
        let reach = description.has_model().then(|| Reach::new(description, &behaviour));
        let off_policy = match &reach {
            _ if description.recorded_steps > 0 => description.flags & abi::OFF_POLICY != 0,
            Some(reach) => {
                policy::check_moves(description, &reach.states)
                    .map_err(|error| scenario.environment.place.blame(error))?;
                policy::check(description, reach.states.iter().copied(), &target, &behaviour)
                    .map_err(blame)?
            }
            None => policy::check(description, 0..description.states, &target, &behaviour)
                .map_err(blame)?,
        };
        let behaviour = if off_policy { behaviour } else { target.clone() };
        let sampled = reach.as_ref().filter(|_| description.flags & abi::HAS_STREAMS == 0);
        let sampler =
            sampled.map(|reach| Sampler::new(description, &reach.states, &target, &behaviour));
        let terms = Terms {
            gamma,
            episodic: terminates,
            max_episode_steps,
            target: &target,
            behaviour: off_policy.then_some(&behaviour),
        };
        let truth = reach.map(|reach| Truth::new(description, reach, &terms)).transpose();
        let truth = truth.map_err(|error| scenario.environment.place.blame(error))?;
        Ok(Self {
            environment,
            gamma,
            terminates,
            off_policy,
            max_episode_steps,
            truth,
            target,
            behaviour,
            sampler,
        })
    }

    pub fn description(&self) -> &Description<'_> {
        self.environment.description()
    }

    /// Whether episodes end, if only by truncation.
    pub fn is_episodic(&self) -> bool {
        self.terminates || self.max_episode_steps.is_some()
    }

    /// Whether every run replays the same experience.
    pub fn is_recorded(&self) -> bool {
        self.description().recorded_steps > 0
    }

    pub fn truth(&self) -> Result<&Truth> {
        match &self.truth {
            Some(truth) => Ok(truth),
            None => {
                refuse!("{} has no model, so it has no exact values", self.environment.plugin.name)
            }
        }
    }

    pub fn open(&self, seed: u64) -> Result<Stream<'_>> {
        let max_episode_steps = self.max_episode_steps.unwrap_or(u64::MAX);
        if let Some(sampler) = &self.sampler {
            return Ok(Stream::Model(sampler.walk(seed, max_episode_steps)));
        }
        let (target, behaviour) = (Slice::new(&self.target), Slice::new(&self.behaviour));
        self.environment
            .open(&StreamSetup { seed, max_episode_steps, target, behaviour })
            .map(Stream::Plugin)
    }
}

/// One stream of experience.
pub enum Stream<'a> {
    Model(ModelStream<'a>),
    Plugin(PluginStream<'a>),
}

impl Stream<'_> {
    /// Fills `out`, but stops after `episodes` ends, or with a recording. Returns how many it wrote.
    pub fn fill(&mut self, out: &mut [Transition], episodes: u64) -> Result<usize> {
        match self {
            Self::Model(walker) => Ok(walker.fill(out, episodes)),
            Self::Plugin(stream) => stream.fill(out, episodes),
        }
    }
}

/// A problem seen through one choice of features: all that a learner faces.
pub struct Task {
    pub problem: Arc<Problem>,
    pub features: FeatureSource,
    pub shape: abi::Problem,
}

impl Task {
    pub fn new(problem: Arc<Problem>, features: FeatureSource) -> Self {
        let example = features.example();
        let flags = [
            (problem.is_episodic(), abi::EPISODIC),
            (problem.off_policy, abi::OFF_POLICY),
            (problem.gamma.is_none(), abi::AVERAGE_REWARD),
            (example.is_binary(), abi::BINARY_FEATURES),
        ];
        let shape = abi::Problem {
            gamma: problem.gamma.unwrap_or(1.0),
            flags: flags.iter().filter(|flag| flag.0).map(|flag| flag.1).sum(),
            states: problem.description().states,
            features: example.features.table().count() as u32,
            layout: example.layout,
        };
        Self { problem, features, shape }
    }
}
