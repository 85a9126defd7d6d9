//! The values of a state's actions, and the policies that are made of them.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use super::direction::{Pair, Score};
use super::state::{Action, State};
use super::step::ControlStep;
use super::table::{ABSENT, GROUP, pick};
use crate::Epsilon;
use crate::lanes::{Lanes, Shape};
use crate::math;

type Groups<S> = Vec<[Lanes<S>; GROUP]>;

/// Memory that the values of many actions have used, and can use again.
pub(super) type Spares<S> = RefCell<Vec<Groups<S>>>;

/// The value of each action in a state. Only those that the state offers count.
pub struct ActionValues<'a, S: Shape> {
    pub(super) state: State<'a, S>,
    /// Most problems have only these, and they stay in registers.
    first: [Lanes<S>; GROUP],
    /// It goes back among the spares. In a plain shape there is nothing to drop.
    rest: ManuallyDrop<Groups<S>>,
}

impl<S: Shape> Drop for ActionValues<'_, S> {
    #[inline(always)]
    fn drop(&mut self) {
        if !self.rest().is_empty() {
            self.state.sizes.spares.borrow_mut().push(std::mem::take(&mut self.rest));
        }
    }
}

impl<'a, S: Shape> ActionValues<'a, S> {
    #[inline(always)]
    pub(super) fn new(
        state: State<'a, S>,
        actions: usize,
        values_of: impl Fn(u32) -> [Lanes<S>; GROUP],
    ) -> Self {
        assert!(actions == state.sizes.actions, "a critic has no action values");
        let first = without_absent(values_of(0), 0, state);
        let mut rest = Vec::new();
        if !S::IS_PLAIN && actions > GROUP {
            rest = state.sizes.spares.borrow_mut().pop().unwrap_or_default();
            rest.clear();
            for group in 1..actions.div_ceil(GROUP) {
                rest.push(without_absent(values_of(group as u32), group, state));
            }
        }
        Self { state, first, rest: ManuallyDrop::new(rest) }
    }

    /// The value of an action that the state offers.
    #[inline(always)]
    pub fn of(&self, action: Action<S>) -> Lanes<S> {
        let mut found = pick(self.first, action.0);
        for (number, &value) in (GROUP as i32..).zip(self.rest().as_flattened()) {
            found = action.0.if_equal(f64::from(number), value, found);
        }
        found
    }

    /// The greatest value.
    #[inline(always)]
    pub fn max(&self) -> Lanes<S> {
        let [a, b, c, d] = self.first;
        let mut greatest = a.max(b).max(c.max(d));
        for &value in self.rest().as_flattened() {
            greatest = greatest.max(value);
        }
        greatest
    }

    /// The mean value under the ε-greedy policy.
    #[inline(always)]
    pub fn expected(&self, epsilon: &Epsilon<S>) -> Lanes<S> {
        let sum = self.sum(
            #[inline(always)]
            |value| value.if_at_most(ABSENT, Lanes::zero(), value),
        );
        let mean = sum / self.count_from(Lanes::splat(f64::MIN));
        (1.0 - epsilon.value) * self.max() + epsilon.value * mean
    }

    /// 1 where an action has the greatest value, even if others have it too, and 0 elsewhere.
    #[inline(always)]
    pub fn is_greedy(&self, action: Action<S>) -> Lanes<S> {
        self.max().is_at_most(self.of(action))
    }

    /// An action's chance under the greedy policy, which is uniform over ties.
    #[inline(always)]
    pub fn greedy_chance(&self, action: Action<S>) -> Lanes<S> {
        self.is_greedy(action) / self.count_from(self.max())
    }

    /// Draws an action of the greatest value.
    #[inline(always)]
    pub fn greedy(&self, step: &mut ControlStep<'_, S>) -> Action<S> {
        self.epsilon_greedy(&Epsilon { value: Lanes::zero() }, step)
    }

    /// Draws any action with the chance ε, and otherwise a greedy one. Ties are broken at random.
    #[inline(always)]
    pub fn epsilon_greedy(&self, epsilon: &Epsilon<S>, step: &mut ControlStep<'_, S>) -> Action<S> {
        let [whether, which] = step.draw_two();
        let greatest = self.max();
        let least_allowed = epsilon.value.if_at_most(whether, greatest, Lanes::splat(f64::MIN));
        let target = which * self.count_from(least_allowed);
        let action = self.first_past(
            target,
            #[inline(always)]
            |value| least_allowed.is_at_most(value),
        );
        action.unless_diverged(greatest)
    }

    /// The policy that takes each action in proportion to the exponential of its value.
    #[inline(always)]
    pub fn softmax(mut self) -> Softmax<'a, S> {
        let greatest = self.max();
        let actions = self.state.sizes.actions as f64;
        self.change(
            #[inline(always)]
            |number, value| {
                let is_filler = number >= actions;
                if is_filler { Lanes::zero() } else { (value - greatest).map(math::exp) }
            },
        );
        Softmax { total: self.sum(|odds| odds), odds: self, greatest }
    }

    /// For a table: what w += amount × x does to these values.
    #[inline(always)]
    pub(super) fn add_if_same_state(&mut self, amount: Lanes<S>, x: Pair<'_, S>) {
        let change =
            x.state.first_feature().if_equal(self.state.first_feature(), amount, Lanes::zero());
        self.change(
            #[inline(always)]
            |number, value| x.action.0.if_equal(number, value + change, value),
        );
    }

    /// The number of actions with at least this value.
    #[inline(always)]
    fn count_from(&self, least: Lanes<S>) -> Lanes<S> {
        self.sum(
            #[inline(always)]
            |value| least.is_at_most(value),
        )
    }

    /// It adds in the order of [`first_past`](Self::first_past), and so rounds alike.
    #[inline(always)]
    fn sum(&self, share: impl Fn(Lanes<S>) -> Lanes<S>) -> Lanes<S> {
        let [a, b, c, d] = self.first;
        let mut sum = (share(a) + share(b)) + (share(c) + share(d));
        for &value in self.rest().as_flattened() {
            sum += share(value);
        }
        sum
    }

    /// The first action at which the running sum of `share` passes `target`, which it does.
    #[inline(always)]
    fn first_past(&self, target: Lanes<S>, share: impl Fn(Lanes<S>) -> Lanes<S>) -> Action<S> {
        let [a, b, c, d] = self.first;
        let two = share(a) + share(b);
        let among_lower = share(a).is_at_most(target);
        let among_upper = (two + share(c)).if_at_most(target, 3.0.into(), 2.0.into());
        let mut action = two.if_at_most(target, among_upper, among_lower);
        let mut sum = two + (share(c) + share(d));
        for (number, &value) in (GROUP as i32..).zip(self.rest().as_flattened()) {
            action = sum.if_at_most(target, f64::from(number).into(), action);
            sum += share(value);
        }
        Action(action)
    }

    #[inline(always)]
    pub(super) fn group_count(&self) -> usize {
        1 + self.rest().len()
    }

    #[inline(always)]
    pub(super) fn group(&self, group: usize) -> [Lanes<S>; GROUP] {
        if group == 0 { self.first } else { self.rest()[group - 1] }
    }

    #[inline(always)]
    fn rest(&self) -> &[[Lanes<S>; GROUP]] {
        if S::IS_PLAIN { &[] } else { &self.rest }
    }

    /// Replaces each action's value, given its number too.
    #[inline(always)]
    fn change(&mut self, mut new_value: impl FnMut(f64, Lanes<S>) -> Lanes<S>) {
        for (number, value) in self.first.iter_mut().enumerate() {
            *value = new_value(number as f64, *value);
        }
        if !S::IS_PLAIN {
            for (number, value) in (GROUP as i32..).zip(self.rest.as_flattened_mut()) {
                *value = new_value(number.into(), *value);
            }
        }
    }
}

#[inline(always)]
fn without_absent<S: Shape>(
    mut values: [Lanes<S>; GROUP],
    group: usize,
    state: State<'_, S>,
) -> [Lanes<S>; GROUP] {
    if S::IS_PLAIN {
        return values;
    }
    for (action, value) in (group * GROUP..).zip(&mut values) {
        if action >= state.sizes.actions {
            *value = Lanes::splat(ABSENT);
        } else if let Some(is_offered) = state.offers(action) {
            *value = is_offered.select(*value, Lanes::splat(ABSENT));
        }
    }
    values
}

/// A softmax policy in one state.
pub struct Softmax<'a, S: Shape> {
    /// In proportion to the chances.
    odds: ActionValues<'a, S>,
    total: Lanes<S>,
    /// The greatest preference.
    greatest: Lanes<S>,
}

impl<'a, S: Shape> Softmax<'a, S> {
    /// An action's chance.
    #[inline(always)]
    pub fn chance(&self, action: Action<S>) -> Lanes<S> {
        self.odds.of(action) / self.total
    }

    /// Draws an action.
    #[inline(always)]
    pub fn sample(&self, step: &mut ControlStep<'_, S>) -> Action<S> {
        let action = self.odds.first_past(step.draw() * self.total, |odds| odds);
        action.unless_diverged(self.greatest * self.total)
    }

    /// ψ = x(s, a) − Σ π(b | s) x(s, b)
    #[inline(always)]
    pub fn score(mut self, action: Action<S>) -> Score<'a, S> {
        let share = 1.0 / self.total;
        self.odds.change(
            #[inline(always)]
            |number, odds| action.0.if_equal(number, 1.0.into(), Lanes::zero()) - odds * share,
        );
        Score { factors: self.odds, scale: Lanes::splat(1.0) }
    }
}
