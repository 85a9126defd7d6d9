//! Environments: where experience comes from.

use super::{Opaque, Slice, Status, Text, Value};

/// What a transition does to its episode.
pub type Ending = u32;
/// The episode goes on from `next`.
pub const CONTINUING: Ending = 0;
/// The episode is over and nothing follows: `next` has no meaning, but is still a valid state.
pub const TERMINATED: Ending = 1;
/// The episode was cut short at `next`, whose value still counts.
pub const TRUNCATED: Ending = 2;

/// One step of experience. A state is a row of the feature table.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Transition {
    /// The state left.
    pub state: u32,
    /// The action taken.
    pub action: u32,
    /// The state reached.
    pub next: u32,
    /// Whether the episode ends here.
    pub ending: Ending,
    /// The reward.
    pub reward: f64,
    /// The action's probability under the target policy, over that under the behaviour policy.
    pub rho: f64,
}

/// One thing that can follow an action.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Outcome {
    /// Its probability, given the state and action.
    pub probability: f64,
    /// The reward.
    pub reward: f64,
    /// The state reached; 0 if terminated.
    pub next: u32,
    /// `CONTINUING` or `TERMINATED`.
    pub ending: Ending,
}

/// A sparse model. All of it is empty if the environment has none.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Model<'a> {
    /// The probability of starting in each state.
    pub start: Slice<'a, f64>,
    /// With i = state × actions + action, that pair has the outcomes from `offsets[i]` up to
    /// `offsets[i + 1]`. A pair with none is an action that the state does not offer.
    pub offsets: Slice<'a, usize>,
    /// Every pair's outcomes.
    pub outcomes: Slice<'a, Outcome>,
}

/// A promise about a feature table that allows a faster way to read it.
pub type Layout = u32;
/// No promise.
pub const SPARSE: Layout = 0;
/// Every row has one entry, of value 1.
pub const ONE_HOT: Layout = 1;
/// Every row has every feature, in order.
pub const DENSE: Layout = 2;

/// The features of each state, as compressed sparse rows whatever the layout.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct FeatureTable<'a> {
    /// State s has the entries from `offsets[s]` up to `offsets[s + 1]`.
    pub offsets: Slice<'a, usize>,
    /// Each entry's feature, increasing within a row.
    pub indices: Slice<'a, u32>,
    /// Each entry's value.
    pub values: Slice<'a, f64>,
    /// The weight that each feature starts with, unless the learner is told otherwise.
    pub initial_weights: Slice<'a, f64>,
}

/// Flag: episodes can end.
pub const EPISODIC: u32 = 1;
/// Flag: the experience has ratios other than 1.
pub const OFF_POLICY: u32 = 2;
/// Flag: the environment has streams of its own. Without it, the host samples the model.
pub const HAS_STREAMS: u32 = 4;

/// All that the host knows of an environment. An array that does not apply is empty.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Description<'a> {
    /// The number of states, terminal ones left out.
    pub states: u32,
    /// The number of actions.
    pub actions: u32,
    /// `HAS_STREAMS`; without a model, `EPISODIC`; for a recording, `OFF_POLICY`.
    pub flags: u32,
    /// The number of coordinates that a state has.
    pub dimensions: u32,
    /// The discount, or NaN for none: 1 if episodic, and average reward if not.
    pub gamma: f64,
    /// For a recording, which every stream replays, its steps; otherwise 0.
    pub recorded_steps: u64,
    /// For a recording, its whole episodes.
    pub recorded_episodes: u64,
    /// The dynamics.
    pub model: Model<'a>,
    /// The default target policy: one row for all states, or a row for each. Empty: uniform.
    pub target: Slice<'a, f64>,
    /// The default behaviour policy, likewise. Empty: the target.
    pub behaviour: Slice<'a, f64>,
    /// `dimensions` numbers from 0 to 1 for each state.
    pub coordinates: Slice<'a, f64>,
    /// The environment's own features, of which there are as many as initial weights.
    pub features: FeatureTable<'a>,
    /// Or its own choice among the host's features, as a scenario would write it.
    pub feature_choice: Text<'a>,
    /// A name for each state.
    pub state_names: Slice<'a, Text<'a>>,
    /// A name for each action.
    pub action_names: Slice<'a, Text<'a>>,
}

/// What a stream of experience depends on.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct StreamSetup<'a> {
    /// The only source of randomness.
    pub seed: u64,
    /// An episode that has not ended after this many steps is truncated.
    pub max_episode_steps: u64,
    /// The target policy: a row of action probabilities for each state.
    pub target: Slice<'a, f64>,
    /// The behaviour policy, likewise.
    pub behaviour: Slice<'a, f64>,
}

/// An environment's functions. After `create` it is only read, by many threads at once.
/// A stream is used by one thread at a time.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct EnvironmentTable {
    /// Makes an environment. `values` last for the call.
    pub create: Option<
        unsafe extern "C" fn(values: Slice<'_, Value<'_>>, environment: *mut *mut Opaque) -> Status,
    >,
    /// Returns a description, which the environment owns and keeps unchanged until `destroy`.
    pub describe:
        Option<unsafe extern "C" fn(environment: *const Opaque) -> *const Description<'static>>,
    /// Starts a stream. The setup's arrays and the environment last until `close`.
    pub open: Option<
        unsafe extern "C" fn(
            environment: *const Opaque,
            setup: *const StreamSetup<'static>,
            stream: *mut *mut Opaque,
        ) -> Status,
    >,
    /// Writes the next transitions to the host's array, and their number to `written`. Stops at
    /// `capacity`, at the end of the `episodes`-th episode, or at the end of a recording.
    pub fill: Option<
        unsafe extern "C" fn(
            stream: *mut Opaque,
            transitions: *mut Transition,
            capacity: usize,
            episodes: u64,
            written: *mut usize,
        ) -> Status,
    >,
    /// Frees a stream.
    pub close: Option<unsafe extern "C" fn(stream: *mut Opaque)>,
    /// Frees an environment whose streams are all closed.
    pub destroy: Option<unsafe extern "C" fn(environment: *mut Opaque)>,
}
