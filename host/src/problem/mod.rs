//! A prediction problem, ready to run: an environment with its discount, policies and features.

mod feature_file;
mod features;
mod lookup;
mod policy;
mod sampler;
mod state_space;

use std::sync::Arc;

use anyhow::Result;
pub use features::{FeatureSet, FeatureSource};
use policy::Policies;
pub use sampler::{ModelStream, Sampler};
use tdlab_plugin_api::abi::{self, Description, Slice, StreamSetup, Transition};

use crate::error::refuse;
use crate::plugins::loader::{Environment, PluginStream};
use crate::scenario::Scenario;
use crate::truth::{ReachableStates, Truth, TruthSetup};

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
        let max_episode_steps = scenario.max_episode_steps;
        let terminates = can_terminate(description);
        let gamma = resolve_gamma(description, gamma, terminates, scenario)?;

        let policies = policy::resolve(description, scenario)
            .map_err(|error| scenario.place.key("policy").blame(error))?;
        let reachable =
            description.has_model().then(|| ReachableStates::new(description, &policies.behaviour));
        let off_policy = check_policies(description, reachable.as_ref(), &policies, scenario)?;
        let target = policies.target;
        let behaviour = if off_policy { policies.behaviour } else { target.clone() };

        let mut sampler = None;
        let mut truth = None;
        if let Some(reachable) = reachable {
            if description.flags & abi::HAS_STREAMS == 0 {
                sampler = Some(Sampler::new(description, &reachable.states, &target, &behaviour));
            }
            let setup = TruthSetup {
                gamma,
                episodic: terminates,
                max_episode_steps,
                target: &target,
                behaviour: off_policy.then_some(&behaviour),
            };
            let blame_environment = |error| scenario.environment.place.blame(error);
            truth = Some(Truth::new(description, reachable, &setup).map_err(blame_environment)?);
        }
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
            return Ok(Stream::Model(sampler.open(seed, max_episode_steps)));
        }
        let setup = StreamSetup {
            seed,
            max_episode_steps,
            target: Slice::new(&self.target),
            behaviour: Slice::new(&self.behaviour),
        };
        self.environment.open(&setup).map(Stream::Plugin)
    }
}

fn can_terminate(description: &Description<'_>) -> bool {
    if description.has_model() {
        description.model.outcomes.get().iter().any(|outcome| outcome.ending == abi::TERMINATED)
    } else {
        description.flags & abi::EPISODIC != 0
    }
}

/// The discount that is `given`, or the environment's own, or else 1 if episodes terminate.
/// `None` means average reward.
fn resolve_gamma(
    description: &Description<'_>,
    given: Option<f64>,
    terminates: bool,
    scenario: &Scenario,
) -> Result<Option<f64>> {
    let own = (!description.gamma.is_nan()).then_some(description.gamma);
    let gamma = given.or(own).or(terminates.then_some(1.0));
    if gamma == Some(1.0) && !terminates {
        return Err(scenario.place.key("gamma").refusal(
            "with gamma 1 a continuing problem has no finite values; use less than 1, or leave it out for average reward",
        ));
    }
    if scenario.max_episode_steps.is_some() && (gamma.is_none() || description.recorded_steps > 0) {
        let place = scenario.place.key("max_episode_steps");
        return Err(
            place.refusal("neither an average-reward problem nor a recording can be truncated")
        );
    }
    Ok(gamma)
}

/// Refuses policies that cannot be followed, and returns whether the problem is off-policy.
fn check_policies(
    description: &Description<'_>,
    reachable: Option<&ReachableStates>,
    policies: &Policies,
    scenario: &Scenario,
) -> Result<bool> {
    if description.recorded_steps > 0 {
        return Ok(description.flags & abi::OFF_POLICY != 0);
    }
    let off_policy = match reachable {
        Some(ReachableStates { states, .. }) => {
            policy::check_moves(description, states)
                .map_err(|error| scenario.environment.place.blame(error))?;
            policy::check(description, states.iter().copied(), policies)
        }
        None => policy::check(description, 0..description.states, policies),
    };
    off_policy.map_err(|error| scenario.place.key("policy").blame(error))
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
            Self::Model(stream) => Ok(stream.fill(out, episodes)),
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
            flags: flags.into_iter().filter_map(|(holds, flag)| holds.then_some(flag)).sum(),
            states: problem.description().states,
            features: example.features.table().count() as u32,
            layout: example.layout,
        };
        Self { problem, features, shape }
    }
}
