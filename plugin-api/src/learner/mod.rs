//! Learners, written once against [`Lanes`] and run on whole vectors of configurations.

mod bank;
pub(crate) mod block;
mod cut;
pub(crate) mod glue;
mod grouping;
mod lambda;
mod lanes;
mod placement;
mod returns;
mod rows;
mod schedule;
pub(crate) mod settings;
mod shape;
mod steps;
mod traced;
mod weights;

use block::{Chunk, Run};
pub use lambda::{Decay, Lambda};
pub use lanes::{Lanes, Number};
use returns::Window;
pub use returns::{Depth, Return, Returns};
pub use rows::Row;
pub use shape::Shape;
pub use steps::{Step, Steps};
pub use traced::Traced;
pub use weights::{Auxiliary, Linear, Weights};

use crate::abi::{self, Problem};
use crate::{Parameters, Result};

/// A prediction method. `S` says how many configurations run side by side: write the update for
/// one, and use [`Lanes<S>`] for every number that can differ between them. It learns from a
/// [`Step`] at a time or, as a `Learner<S, Returns>`, from a [`Return`].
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

    /// Says why these settings cannot be used on this problem, before any work starts.
    fn check(_settings: &Self::Settings, _problem: &Problem) -> Result<()> {
        Ok(())
    }

    /// Starts a run with nothing learned.
    fn new(setup: &Setup<'_, S>) -> Self;

    /// Learns from one step or return. Mark it, and every helper that it calls, `#[inline(always)]`:
    /// only inlined code is compiled for the CPU's vector instructions.
    fn update(&mut self, settings: &Self::Settings, experience: &mut E::Item<'_, S>);

    /// The weights that predict. The SDK clears their trace after an episode's last [`Step`].
    fn weights(&mut self) -> &mut impl Linear<S>;

    /// Brings the weights up to date before they are read, for a method that solves on demand.
    fn solve(&mut self, _settings: &Self::Settings) {}

    /// The estimate of the reward rate.
    fn reward_rate(&self) -> Lanes<S> {
        Lanes::splat(f64::NAN)
    }

    /// The λ of the TD fixed point that the method aims at, which `fixed-point-error` needs.
    fn fixed_point(_settings: &Self::Settings) -> Option<Lanes<S>> {
        None
    }
}

/// What a learner learns from: [`Steps`] or [`Returns`].
pub trait Experience: Sized + 'static {
    /// One piece of it.
    type Item<'a, S: Shape>;
    #[doc(hidden)]
    const NEEDS_HISTORY: bool;
    #[doc(hidden)]
    fn teach<S: Shape, L: Learner<S, Self>>(
        run: &mut Run<S, L>,
        window: &mut Window<S>,
        settings: &L::Settings,
        chunk: &Chunk<'_>,
    );
}

/// What a learner is meant for, such as `Abilities::DISCOUNTED.off_policy()`.
#[derive(Clone, Copy)]
pub struct Abilities {
    flags: u32,
    step_size: bool,
}

impl Abilities {
    /// Discounted and episodic problems, on-policy.
    pub const DISCOUNTED: Self = Self { flags: abi::REPORTS_ERRORS, step_size: true };
    /// Average-reward problems, on-policy.
    pub const AVERAGE_REWARD: Self =
        Self { flags: abi::AVERAGE_REWARD | abi::REPORTS_ERRORS, step_size: true };

    /// Off-policy experience too: the update uses [`Step::rho`].
    pub const fn off_policy(self) -> Self {
        Self { flags: self.flags | abi::OFF_POLICY, ..self }
    }

    /// No `alpha`, no `initial` and no errors of its own: the method gathers statistics and solves them.
    pub const fn least_squares(self) -> Self {
        Self { flags: self.flags & !abi::REPORTS_ERRORS, step_size: false }
    }
}

impl Problem {
    /// Whether episodes end.
    pub fn is_episodic(&self) -> bool {
        self.flags & abi::EPISODIC != 0
    }

    /// Whether the experience has ratios other than 1.
    pub fn is_off_policy(&self) -> bool {
        self.flags & abi::OFF_POLICY != 0
    }

    /// Whether values are relative to the reward rate.
    pub fn is_average_reward(&self) -> bool {
        self.flags & abi::AVERAGE_REWARD != 0
    }

    /// Whether every feature is 0 or 1.
    pub fn has_binary_features(&self) -> bool {
        self.flags & abi::BINARY_FEATURES != 0
    }
}

/// What a run starts from.
pub struct Setup<'a, S: Shape> {
    /// The problem.
    pub problem: Problem,
    initial_weights: &'a [f64],
    initial: Option<Lanes<S>>,
}

/// The sum of a learner's squared errors, and their number.
struct Errors<S: Shape> {
    are_wanted: bool,
    squares: Lanes<S>,
    /// Those that every lane had, which is cheaper to count.
    common: u64,
    others: Lanes<S>,
}

impl<S: Shape> Errors<S> {
    /// Counts an error in every lane, or in those where `mask` is 1.
    #[inline(always)]
    fn add(&mut self, error: Lanes<S>, mask: Option<Lanes<S>>) {
        match mask {
            _ if !self.are_wanted => {}
            Some(mask) => {
                self.squares += mask * error * error;
                self.others += mask;
            }
            None => {
                self.squares += error * error;
                self.common += 1;
            }
        }
    }
}
