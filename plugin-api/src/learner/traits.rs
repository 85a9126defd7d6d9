//! What an author implements, and what it learns from.

use super::chunk::Chunk;
use super::errors::Errors;
use super::grouped::GroupedValues;
use super::schedule::Schedule;
use super::setup::Setup;
use super::shapes::Shapes;
use super::weights::Linear;
use crate::abi::{self, Problem};
use crate::lanes::{Lanes, Shape};
use crate::{Parameters, Result};

/// A prediction method. `S` says how many configurations run side by side: write the update for
/// one, and use [`Lanes<S>`] for every number that can differ between them. It learns from a
/// [`Step`](crate::Step) at a time or, as a `Learner<S, Returns>`, from a
/// [`Return`](crate::Return).
pub trait Learner<S: Shape, E: Experience = Steps>: Sized + Send + 'static {
    /// What a scenario writes after `use:`.
    const NAME: &str;
    /// One line for `tdlab plugin list`.
    const SUMMARY: &str;
    /// The problems that it is meant for. The host refuses others by name.
    const ABILITIES: Abilities;
    /// A structure from [`parameters!`](crate::parameters), or `()`. The SDK adds `initial`, and
    /// `alpha` with its schedule.
    type Settings: Parameters + Send;
    /// The names of numbers of its own, which a scenario can list under `measure.metrics`.
    const CURVES: &[&str] = &[];
    /// How much of it a release build compiles.
    const SHAPES: Shapes = Shapes::All;

    /// Says why these settings cannot be used on this problem, before any work starts.
    fn check(_settings: &Self::Settings, _problem: &Problem) -> Result<()> {
        Ok(())
    }

    /// Starts a run with nothing learned.
    fn new(setup: &Setup<'_, S>) -> Self;

    /// Learns from one step or return. Mark it, and every helper that it calls, `#[inline(always)]`:
    /// only inlined code is compiled for the CPU's vector instructions.
    fn update(&mut self, settings: &Self::Settings, experience: &mut E::Item<'_, S>);

    /// The weights that predict. The SDK clears their trace after an episode's last step.
    fn weights(&mut self) -> &mut impl Linear<S>;

    /// A number that is added to every prediction, so that the value of a state is w · x + offset.
    fn offset(&mut self) -> Option<&mut Lanes<S>> {
        None
    }

    /// The present value of one of [`CURVES`](Self::CURVES). `alpha` is the latest step size.
    fn curve(&self, _name: &str, _alpha: Lanes<S>) -> Lanes<S> {
        Lanes::splat(f64::NAN)
    }

    /// Brings the weights up to date before they are read, for a method that solves on demand.
    fn solve(&mut self, _settings: &Self::Settings) {}

    /// The estimate of the reward rate.
    fn reward_rate(&self) -> Lanes<S> {
        Lanes::splat(f64::NAN)
    }

    /// Replaces that estimate, when a lane takes over another's weights.
    fn set_reward_rate(&mut self, _rate: Lanes<S>) {}

    /// The λ of the TD fixed point that the method aims at, which `fixed-point-error` needs.
    fn fixed_point(_settings: &Self::Settings) -> Option<Lanes<S>> {
        None
    }
}

/// What a learner learns from: [`Steps`] or [`Returns`](crate::Returns).
pub trait Experience: Sized + 'static {
    /// One piece of it.
    type Item<'a, S: Shape>;
    /// What a block keeps from one chunk to the next.
    #[doc(hidden)]
    type Cursor<S: Shape>: Default + Send;
    #[doc(hidden)]
    const NEEDS_HISTORY: bool;
    /// Starts a run.
    #[doc(hidden)]
    fn rewind<S: Shape>(cursor: &mut Self::Cursor<S>);
    /// Calls the learner's `update` for each piece of experience in the chunk.
    #[doc(hidden)]
    fn feed<S: Shape, L: Learner<S, Self>>(
        state: &mut RunState<S, L>,
        cursor: &mut Self::Cursor<S>,
        settings: &L::Settings,
        grouped: &GroupedValues,
        chunk: &Chunk<'_>,
    );
}

/// The usual [`Experience`]: a [`Step`](crate::Step) at a time.
pub struct Steps;

/// What changes in the course of a run.
pub struct RunState<S: Shape, L> {
    pub(super) learner: L,
    pub(super) schedule: Schedule<S>,
    pub(super) errors: Errors<S>,
}

/// What a learner is meant for, such as `Abilities::DISCOUNTED.off_policy()`.
#[derive(Clone, Copy)]
pub struct Abilities {
    pub(super) flags: u32,
    pub(super) has_step_size: bool,
    pub(super) needs_probabilities: bool,
}

impl Abilities {
    /// Discounted and episodic problems, on-policy.
    pub const DISCOUNTED: Self =
        Self { flags: abi::REPORTS_ERRORS, has_step_size: true, needs_probabilities: false };
    /// Average-reward problems, on-policy.
    pub const AVERAGE_REWARD: Self =
        Self { flags: abi::AVERAGE_REWARD | abi::REPORTS_ERRORS, ..Self::DISCOUNTED };

    /// Off-policy experience too: the update uses [`Step::rho`](crate::Step::rho).
    pub const fn off_policy(self) -> Self {
        Self { flags: self.flags | abi::OFF_POLICY, ..self }
    }

    /// The update uses [`Step::target_probability`](crate::Step::target_probability) or
    /// [`Step::behaviour_probability`](crate::Step::behaviour_probability).
    pub const fn with_probabilities(self) -> Self {
        Self { needs_probabilities: true, ..self }
    }

    /// No `alpha`, no `initial` and no errors of its own: the method gathers statistics and solves them.
    pub const fn least_squares(self) -> Self {
        Self { flags: self.flags & !abi::REPORTS_ERRORS, has_step_size: false, ..self }
    }
}
