//! The vectors along which weights and traces change.

use std::ops::Mul;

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
    pub(super) groups: [u32; MOST_LANES],
    pub(super) amounts: [Group<S>; MOST_LANES],
}

impl<S: Shape> Changes<S> {
    #[inline(always)]
    fn new(groups: [u32; MOST_LANES], columns: [Lanes<S>; GROUP]) -> Self {
        let mut amounts = [zeros::<S>(); MOST_LANES];
        Lanes::write_rows(columns, &mut amounts);
        Self { groups, amounts }
    }
}

/// The features x(s, a) of each lane's state and action. It can be multiplied by a number.
#[derive(Clone, Copy)]
pub struct Pair<'a, S: Shape> {
    /// The state.
    pub state: State<'a, S>,
    pub(super) action: Action<S>,
    pub(super) scale: Lanes<S>,
}

impl<'a, S: Shape> Pair<'a, S> {
    #[inline(always)]
    pub(super) fn new(state: State<'a, S>, action: Action<S>) -> Self {
        Self { state, action, scale: Lanes::splat(1.0) }
    }

    /// The action.
    #[inline(always)]
    pub fn action(&self) -> Action<S> {
        self.action
    }

    /// Each lane's group of actions, and its action's place in the group.
    #[inline(always)]
    pub(super) fn place(&self) -> ([u32; MOST_LANES], Lanes<S>) {
        let mut numbers = [0; MOST_LANES];
        if S::IS_PLAIN {
            return (numbers, self.action.0);
        }
        self.action.write(&mut numbers);
        let place = Lanes::from_fn(|lane| (numbers[lane] % GROUP as u32).into());
        for number in &mut numbers {
            *number /= GROUP as u32;
        }
        (numbers, place)
    }
}

impl<'a, S: Shape> From<State<'a, S>> for Pair<'a, S> {
    #[inline(always)]
    fn from(state: State<'a, S>) -> Self {
        Self::new(state, Action(Lanes::zero()))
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
        let amount = amount * self.scale;
        let (groups, place) = self.place();
        let mut columns = [Lanes::zero(); GROUP];
        for (number, column) in (0_u32..).zip(&mut columns) {
            *column = place.if_equal(f64::from(number), amount, Lanes::zero());
        }
        visit(self.state, &Changes::new(groups, columns));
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
        for group in 0..self.factors.group_count() {
            let [a, b, c, d] = self.factors.group(group);
            let columns = [a * amount, b * amount, c * amount, d * amount];
            visit(self.factors.state, &Changes::new([group as u32; MOST_LANES], columns));
        }
    }
}
