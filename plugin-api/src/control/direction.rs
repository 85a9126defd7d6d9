//! The vectors along which weights and traces change.

use std::ops::Mul;

use fearless_simd::prelude::*;

use super::state::{Action, State};
use super::table::{GROUP, Group, MOST_LANES, zeros};
use super::values::ActionValues;
use crate::lanes::{Lanes, Shape};

/// A state's features, times a number for each action: a [`Pair`], a [`Score`] or, for a critic,
/// a [`State`].
pub trait Direction<'a, S: Shape> {
    /// Gives `visit` the state, each lane's group of actions, and its numbers there times `amount`.
    #[doc(hidden)]
    fn for_each_group(&self, amount: Lanes<S>, visit: impl FnMut(State<'a, S>, &Changes<S>));
}

/// For each lane, a group of actions and a number for each action in it.
pub struct Changes<S: Shape> {
    pub(super) groups: [usize; MOST_LANES],
    pub(super) amounts: [Group<S>; MOST_LANES],
}

/// The features x(s, a) of each lane's state and action. It can be multiplied by a number.
#[derive(Clone, Copy)]
pub struct Pair<'a, S: Shape> {
    /// The state.
    pub state: State<'a, S>,
    pub(super) action: Action<S>,
    /// The same actions, to index by.
    pub(super) numbers: [u32; MOST_LANES],
    pub(super) scale: Lanes<S>,
}

impl<'a, S: Shape> Pair<'a, S> {
    #[inline(always)]
    pub(super) fn new(state: State<'a, S>, action: Action<S>) -> Self {
        let mut numbers = [0; MOST_LANES];
        action.write(&mut numbers);
        Self { state, action, numbers, scale: Lanes::splat(1.0) }
    }

    #[inline(always)]
    pub(super) fn from_numbers(state: State<'a, S>, given: &[u32]) -> Self {
        let mut numbers = [0; MOST_LANES];
        numbers[..S::LANES].copy_from_slice(&given[..S::LANES]);
        let action = Action(Lanes::from_fn(|lane| numbers[lane].into()));
        Self { state, action, numbers, scale: Lanes::splat(1.0) }
    }

    /// The action.
    #[inline(always)]
    pub fn action(&self) -> Action<S> {
        self.action
    }

    /// A lane's group of actions, and its action's place in the group.
    #[inline(always)]
    pub(super) fn place(&self, lane: usize) -> (usize, usize) {
        let action = self.numbers[lane] as usize;
        (action / GROUP, action % GROUP)
    }
}

impl<'a, S: Shape> From<State<'a, S>> for Pair<'a, S> {
    #[inline(always)]
    fn from(state: State<'a, S>) -> Self {
        Self::from_numbers(state, &[0; MOST_LANES])
    }
}

impl<'a, S: Shape> Mul<Pair<'a, S>> for Lanes<S> {
    type Output = Pair<'a, S>;

    #[inline(always)]
    fn mul(self, x: Pair<'a, S>) -> Pair<'a, S> {
        Pair { scale: self * x.scale, ..x }
    }
}

impl<'a, S: Shape> Direction<'a, S> for Pair<'a, S> {
    #[inline(always)]
    fn for_each_group(&self, amount: Lanes<S>, mut visit: impl FnMut(State<'a, S>, &Changes<S>)) {
        const UNITS: [[f64; GROUP]; GROUP] = [
            [1.0, 0.0, 0.0, 0.0],
            [0.0, 1.0, 0.0, 0.0],
            [0.0, 0.0, 1.0, 0.0],
            [0.0, 0.0, 0.0, 1.0],
        ];

        let amount = amount * self.scale;
        let mut changes = Changes { groups: [0; MOST_LANES], amounts: [zeros::<S>(); MOST_LANES] };
        for lane in 0..S::LANES {
            let (group, place) = self.place(lane);
            changes.groups[lane] = group;
            changes.amounts[lane] =
                Group::<S>::simd_from(S::token(), UNITS[place]) * amount.get(lane);
        }
        visit(self.state, &changes);
    }
}

impl<'a, S: Shape> Direction<'a, S> for State<'a, S> {
    #[inline(always)]
    fn for_each_group(&self, amount: Lanes<S>, visit: impl FnMut(State<'a, S>, &Changes<S>)) {
        Pair::from(*self).for_each_group(amount, visit);
    }
}

/// The gradient ψ of the logarithm of an action's chance. It can be multiplied by a number.
pub struct Score<'a, S: Shape> {
    /// What the state's features are multiplied by, for each action.
    pub(super) factors: ActionValues<'a, S>,
    pub(super) scale: Lanes<S>,
}

impl<'a, S: Shape> Mul<Score<'a, S>> for Lanes<S> {
    type Output = Score<'a, S>;

    #[inline(always)]
    fn mul(self, psi: Score<'a, S>) -> Score<'a, S> {
        Score { scale: self * psi.scale, ..psi }
    }
}

impl<'a, S: Shape> Direction<'a, S> for Score<'a, S> {
    #[inline(always)]
    fn for_each_group(&self, amount: Lanes<S>, mut visit: impl FnMut(State<'a, S>, &Changes<S>)) {
        let amount = amount * self.scale;
        for (group, factors) in self.factors.groups().enumerate() {
            let mut changes =
                Changes { groups: [group; MOST_LANES], amounts: [zeros::<S>(); MOST_LANES] };
            for lane in 0..S::LANES {
                let factors = Group::<S>::from_fn(S::token(), |place| factors[place].get(lane));
                changes.amounts[lane] = factors * amount.get(lane);
            }
            visit(self.factors.state, &changes);
        }
    }
}
