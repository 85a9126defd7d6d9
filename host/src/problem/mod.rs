//! A problem, ready to run: an environment with its discount, policies and features.

mod alias;
mod control;
mod copies;
mod encoding;
mod feature_file;
mod features;
mod grid;
mod lookup;
mod memo;
mod observed;
mod policy;
mod policy_file;
mod probabilities;
mod recording;
mod sampler;
mod size;
mod task;

use std::sync::{Arc, OnceLock};

use anyhow::Result;
use copies::ActionModel;
pub use copies::{Bookmark, Copies};
pub use encoding::Encoding;
pub use features::{FeatureSet, FeatureSource};
pub use grid::Grid;
use memo::Memo;
pub use observed::to_unit_cube;
use observed::{ObservedStream, Tape};
use policy::Policies;
pub use probabilities::Probabilities;
pub use recording::Recording;
pub use sampler::{ModelStream, Sampler};
pub use task::{Stretch, Task};
use tdlab_plugin_api::abi::{self, Description, Slice, StreamSetup, Transition};

use crate::error::refuse;
use crate::plugins::loader::{Environment, PluginStream};
use crate::scenario::{Length, Policy, ProblemEntry};
use crate::truth::{ReachableStates, Truth, TruthSetup};

/// What the learners are to do.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Goal {
    /// Learn the values of a given policy.
    Prediction,
    /// Choose their own actions.
    Control,
}

/// One point of a problem entry's sweep. `None` leaves a value to the environment.
pub struct ProblemSetup<'a> {
    pub entry: &'a ProblemEntry,
    pub goal: Goal,
    pub gamma: Option<f64>,
    pub target: Option<&'a Policy>,
    pub behaviour: Option<&'a Policy>,
    pub length: Option<Length>,
}

pub struct Problem {
    pub environment: Arc<Environment>,
    pub goal: Goal,
    /// `None` under average reward.
    pub gamma: Option<f64>,
    /// Whether an episode can end without being truncated.
    pub terminates: bool,
    pub max_episode_steps: Option<u64>,
    /// `None` unless the experience is replayed.
    pub recording: Option<Recording>,
    pub memo: Memo,

    // For prediction.
    pub off_policy: bool,
    /// `None` without a model.
    pub truth: Option<Truth>,
    /// A row for each state; empty for a recording. See also [`policy::resolve_continuous`].
    pub target: Vec<f64>,
    pub behaviour: Vec<f64>,
    /// `None` if the environment has streams of its own. Only a run needs it to be made.
    sampler: Option<OnceLock<Sampler>>,

    // For control.
    /// Whether `max_episode_steps` is only tdlab's guard against an episode that never ends.
    pub has_default_limit: bool,
    /// For each state and action, 1 if it is offered. Empty if all are.
    pub offered: Arc<[u8]>,
    /// `None` without a model.
    pub least_reward: Option<f64>,
    pub grid: Option<Grid>,
    /// `None` if the environment has copies of its own.
    action_model: Option<Arc<ActionModel>>,
}

impl Problem {
    pub fn new(environment: Arc<Environment>, setup: &ProblemSetup<'_>) -> Result<Self> {
        let goal = setup.goal;
        let description = environment.description();
        let is_recorded = description.recorded_steps > 0;
        let recording = is_recorded.then(|| Recording::scan(&environment)).transpose()?;
        let terminates = match &recording {
            Some(recording) => recording.terminates,
            None => can_terminate(description),
        };
        let gamma = resolve_gamma(description, terminates, setup)?;
        let own_limit = environment.time_limit().filter(|_| gamma.is_some());
        let mut problem = Self {
            environment,
            goal,
            gamma,
            terminates,
            max_episode_steps: setup.entry.max_episode_steps.or(own_limit),
            recording,
            memo: Memo::default(),
            off_policy: false,
            truth: None,
            target: Vec::new(),
            behaviour: Vec::new(),
            sampler: None,
            has_default_limit: false,
            offered: Arc::default(),
            least_reward: None,
            grid: None,
            action_model: None,
        };
        match goal {
            Goal::Prediction => problem.set_up_prediction(setup)?,
            Goal::Control => problem.set_up_control(setup)?,
        }
        Ok(problem)
    }

    fn set_up_prediction(&mut self, setup: &ProblemSetup<'_>) -> Result<()> {
        let description = self.environment.description();
        let blame_policy = |error| setup.entry.places.policy.blame(error);
        if self.environment.is_continuous() {
            Policies { target: self.target, behaviour: self.behaviour } =
                policy::resolve_continuous(description, setup).map_err(blame_policy)?;
            self.off_policy = !self.behaviour.is_empty();
            return Ok(());
        }
        let policies = policy::resolve(&self.environment, setup).map_err(blame_policy)?;
        let reachable =
            description.has_model().then(|| ReachableStates::new(description, &policies.behaviour));
        self.off_policy = check_policies(description, reachable.as_ref(), &policies, setup)?;
        self.target = policies.target;
        self.behaviour = if self.off_policy { policies.behaviour } else { self.target.clone() };

        let Some(reachable) = reachable else { return Ok(()) };
        if description.flags & abi::HAS_STREAMS == 0 {
            self.sampler = Some(OnceLock::new());
        }
        let truth_setup = TruthSetup {
            gamma: self.gamma,
            episodic: self.terminates,
            max_episode_steps: self.max_episode_steps,
            target: &self.target,
            behaviour: self.off_policy.then_some(&self.behaviour),
        };
        let blame_environment = |error| setup.entry.environment.place.blame(error);
        self.truth =
            Some(Truth::new(description, reachable, &truth_setup).map_err(blame_environment)?);
        Ok(())
    }

    pub fn is_control(&self) -> bool {
        self.goal == Goal::Control
    }

    pub fn description(&self) -> &Description<'_> {
        self.environment.description()
    }

    /// Whether episodes end, if only by truncation. Under average reward, a recording that is
    /// truncated now and then is still of a continuing problem.
    pub fn is_episodic(&self) -> bool {
        let has_episodes = |recording: &Recording| !recording.episode_ends.is_empty();
        let is_truncated =
            self.max_episode_steps.is_some() || self.recording.as_ref().is_some_and(has_episodes);
        self.terminates || (is_truncated && self.gamma.is_some())
    }

    /// The states that some experience could show.
    fn states_in_use(&self) -> Vec<u32> {
        let description = self.description();
        match &self.recording {
            Some(recording) => recording.visited.ones().map(|state| state as u32).collect(),
            None if description.has_model() => {
                ReachableStates::new(description, &policy::uniform(description)).states
            }
            None => (0..description.states).collect(),
        }
    }

    pub fn truth(&self) -> Result<&Truth> {
        match &self.truth {
            Some(truth) => Ok(truth),
            None => {
                refuse!("{} has no model, so it has no exact values", self.environment.plugin.name)
            }
        }
    }

    /// Spares the first run the wait for its sampler.
    pub fn prepare_sampling(&self) {
        self.sampler();
    }

    fn sampler(&self) -> Option<&Sampler> {
        let reachable = &self.truth.as_ref()?.states;
        let make = || Sampler::new(self.description(), reachable, &self.target, &self.behaviour);
        Some(self.sampler.as_ref()?.get_or_init(make))
    }

    pub fn open(&self, id: StreamId) -> Result<Stream<'_>> {
        if let Some(tape) = id.tape {
            return Ok(Stream::Taped { tape, position: 0 });
        }
        if self.environment.is_continuous() {
            return Ok(Stream::Observed(Box::new(ObservedStream::new(self, &id)?)));
        }
        let StreamId { seed, first_step, .. } = id;
        if let Some(recording) = self.recording.as_ref().filter(|_| first_step > 0) {
            let transitions = recording.transitions(&self.environment)?;
            return Ok(Stream::Recorded(&transitions[first_step as usize..]));
        }
        let max_episode_steps = self.max_episode_steps.unwrap_or(u64::MAX);
        if let Some(sampler) = self.sampler() {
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

/// The discount that is given, or the environment's own, or else 1 if episodes terminate.
/// `None` means average reward.
fn resolve_gamma(
    description: &Description<'_>,
    terminates: bool,
    setup: &ProblemSetup<'_>,
) -> Result<Option<f64>> {
    let own = (!description.gamma.is_nan()).then_some(description.gamma);
    let gamma = setup.gamma.or(own).or(terminates.then_some(1.0));
    if gamma == Some(1.0) && !terminates {
        return Err(setup.entry.places.gamma.refusal(
            "with gamma 1 a continuing problem has no finite values; use less than 1, or leave it out for average reward",
        ));
    }
    if setup.entry.max_episode_steps.is_some()
        && (gamma.is_none() || description.recorded_steps > 0)
    {
        let place = &setup.entry.places.max_episode_steps;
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
    setup: &ProblemSetup<'_>,
) -> Result<bool> {
    if description.recorded_steps > 0 {
        return Ok(description.flags & abi::OFF_POLICY != 0);
    }
    let off_policy = match reachable {
        Some(ReachableStates { states, .. }) => {
            policy::check_moves(description, states)
                .map_err(|error| setup.entry.environment.place.blame(error))?;
            policy::check(description, states.iter().copied(), policies)
        }
        None => policy::check(description, 0..description.states, policies),
    };
    off_policy.map_err(|error| setup.entry.places.policy.blame(error))
}

/// Which of a problem's streams to open.
#[derive(Clone, Default)]
pub struct StreamId {
    pub seed: u64,
    /// Where in a recording to start or, with continuous observations, the number of the first.
    pub first_step: u64,
    /// The stream's steps, if they have been made already.
    pub tape: Option<Arc<Tape>>,
}

impl StreamId {
    pub fn seeded(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }
}

/// One stream of experience.
pub enum Stream<'a> {
    Model(ModelStream<'a>),
    Plugin(PluginStream<'a>),
    Observed(Box<ObservedStream<'a>>),
    Taped {
        tape: Arc<Tape>,
        position: usize,
    },
    /// What is left of a recording.
    Recorded(&'a [Transition]),
}

impl Stream<'_> {
    /// Fills `out`, but stops after `episodes` ends, or with a recording. Returns how many it wrote.
    pub fn fill(&mut self, out: &mut [Transition], episodes: u64) -> Result<usize> {
        match self {
            Self::Model(stream) => Ok(stream.fill(out, episodes)),
            Self::Plugin(stream) => stream.fill(out, episodes),
            Self::Observed(stream) => stream.fill(out, episodes),
            Self::Taped { tape, position } => {
                let written = recording::fill(&mut &tape.transitions[*position..], out, episodes);
                *position += written;
                Ok(written)
            }
            Self::Recorded(remaining) => Ok(recording::fill(remaining, out, episodes)),
        }
    }
}
