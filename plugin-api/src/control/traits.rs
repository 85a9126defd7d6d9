//! What the author of a control learner implements, and what it is made of.

use super::direction::Pair;
use super::state::{Action, State};
use super::step::ControlStep;
use super::values::ActionValues;
use crate::lanes::{Lanes, Shape};
use crate::{Abilities, Parameters, Problem, Result};

/// A method that learns and acts. Write it for one run, and use [`Lanes<S>`] for every number:
/// `S` says how many runs go side by side. Nothing may depend on another lane's numbers.
pub trait ControlLearner<S: Shape>: Sized + Send + 'static {
    /// What a scenario writes after `use:`.
    const NAME: &str;
    /// One line for `tdlab plugin list`.
    const SUMMARY: &str;
    /// The problems that it is meant for: `DISCOUNTED` or `AVERAGE_REWARD`.
    const ABILITIES: Abilities;
    /// A structure from [`parameters!`](crate::parameters), or `()`. The SDK adds `initial`, and
    /// `alpha` with its schedule.
    type Settings: Parameters + Send;
    /// The names of numbers of its own, which a scenario can list under `measure.metrics`.
    const CURVES: &[&str] = &[];

    /// Says why these settings cannot be used on this problem, before any work starts.
    fn check(_settings: &Self::Settings, _problem: &Problem) -> Result<()> {
        Ok(())
    }

    /// Makes room for what it learns.
    fn new(setup: &ControlSetup) -> Self;

    /// Learns from one step, and returns the action to take in `step.next`. Mark it, and every
    /// helper that it calls, `#[inline(always)]`: only inlined code runs on whole vectors.
    ///
    /// In a lane whose episode is only starting there is no step to learn from, so `step.alpha` is
    /// 0 there, and traces are cleared afterwards.
    fn update(&mut self, settings: &Self::Settings, step: &mut ControlStep<'_, S>) -> Action<S>;

    /// Every field that changes, as in `(&mut self.w, &mut self.rate)`. Lanes start their runs at
    /// different times, and this is how the SDK starts one afresh.
    fn memory(&mut self) -> impl Memory<S>;

    /// The weights by which it prefers one action to another.
    fn weights(&self) -> &impl ActionLinear<S>;

    /// The present value of one of [`CURVES`](Self::CURVES).
    fn curve(&self, _name: &str) -> Lanes<S> {
        Lanes::splat(f64::NAN)
    }

    /// The estimate of the reward rate.
    fn reward_rate(&self) -> Lanes<S> {
        Lanes::splat(f64::NAN)
    }
}

/// What a control learner is told of its problem.
#[derive(Clone, Copy)]
pub struct ControlSetup {
    /// As for prediction.
    pub problem: Problem,
    /// The number of actions.
    pub actions: u32,
}

impl ControlSetup {
    /// The same with one action, for a critic's weights: they value states.
    pub fn for_states(self) -> Self {
        Self { actions: 1, ..self }
    }
}

/// Action values that are linear in a state's features.
pub trait ActionLinear<S: Shape> {
    /// w · x, for a state and action or, in a critic, for a state.
    fn value<'a>(&self, x: impl Into<Pair<'a, S>>) -> Lanes<S>;
    /// The value of every action in a state.
    fn values<'a>(&self, state: State<'a, S>) -> ActionValues<'a, S>;
    /// Writes one lane's weights: for each feature, one for each action.
    fn write_weights(&self, lane: usize, out: &mut [f64]);
}

/// Something that a learner keeps for each lane. A tuple of them is one too.
pub trait Memory<S: Shape> {
    /// Has one lane forget its run. Weights start at `initial`, which has one for each feature.
    fn start_run(&mut self, lane: usize, initial: &[f64]);

    /// Forgets the last episode in the lanes where `is_starting` is 1.
    #[inline(always)]
    fn start_episode(&mut self, _is_starting: Lanes<S>) {}

    /// Adds what a lane has learned to `out`, for another to take over.
    fn save(&self, lane: usize, out: &mut Vec<f64>);

    /// Has a lane take that over, from the front of `saved`, and forget the steps that it waits on.
    fn load(&mut self, lane: usize, saved: &mut &[f64]);
}

/// A number that each run starts at 0.
impl<S: Shape> Memory<S> for Lanes<S> {
    fn start_run(&mut self, lane: usize, _initial: &[f64]) {
        self.as_mut_slice()[lane] = 0.0;
    }

    fn save(&self, lane: usize, out: &mut Vec<f64>) {
        out.push(self.get(lane));
    }

    fn load(&mut self, lane: usize, saved: &mut &[f64]) {
        self.as_mut_slice()[lane] = *saved.split_off_first().expect("it was saved");
    }
}

impl<S: Shape, M: Memory<S>> Memory<S> for &mut M {
    fn start_run(&mut self, lane: usize, initial: &[f64]) {
        M::start_run(self, lane, initial);
    }

    #[inline(always)]
    fn start_episode(&mut self, is_starting: Lanes<S>) {
        M::start_episode(self, is_starting);
    }

    fn save(&self, lane: usize, out: &mut Vec<f64>) {
        M::save(self, lane, out);
    }

    fn load(&mut self, lane: usize, saved: &mut &[f64]) {
        M::load(self, lane, saved);
    }
}

macro_rules! tuple_memory {
    ($($part:ident $position:tt),+) => {
        impl<S: Shape, $($part: Memory<S>),+> Memory<S> for ($($part,)+) {
            fn start_run(&mut self, lane: usize, initial: &[f64]) {
                $(self.$position.start_run(lane, initial);)+
            }

            #[inline(always)]
            fn start_episode(&mut self, is_starting: Lanes<S>) {
                $(self.$position.start_episode(is_starting);)+
            }

            fn save(&self, lane: usize, out: &mut Vec<f64>) {
                $(self.$position.save(lane, out);)+
            }

            fn load(&mut self, lane: usize, saved: &mut &[f64]) {
                $(self.$position.load(lane, saved);)+
            }
        }
    };
}

tuple_memory!(A 0, B 1);
tuple_memory!(A 0, B 1, C 2);
tuple_memory!(A 0, B 1, C 2, D 3);
