//! The values of a state's actions, and the policies that are made of them.

use std::cell::RefCell;

use super::direction::{Pair, Score};
use super::epsilon::Epsilon;
use super::state::{Action, State};
use super::step::ControlStep;
use super::table::GROUP;
use crate::lanes::{Lanes, Shape};
use crate::math;

/// The value of an action that is not offered, or that only fills up a group.
const ABSENT: f64 = f64::NEG_INFINITY;

type Groups<S> = Vec<[Lanes<S>; GROUP]>;

/// Memory that the values of many actions have used, and can use again.
pub(super) type Spares<S> = RefCell<Vec<Groups<S>>>;

/// The value of each action in a state. Only those that the state offers count.
pub struct ActionValues<'a, S: Shape> {
    pub(super) state: State<'a, S>,
    /// Most problems have only these, and they stay in registers.
    first: [Lanes<S>; GROUP],
    rest: Option<Borrowed<'a, S>>,
}

/// Groups that go back among the spares when they are dropped.
struct Borrowed<'a, S: Shape> {
    groups: Groups<S>,
    spares: &'a Spares<S>,
}

impl<S: Shape> Drop for Borrowed<'_, S> {
    #[inline(always)]
    fn drop(&mut self) {
        self.groups.clear();
        self.spares.borrow_mut().push(std::mem::take(&mut self.groups));
    }
}

impl<'a, S: Shape> ActionValues<'a, S> {
    #[inline(always)]
    pub(super) fn new(
        state: State<'a, S>,
        actions: usize,
        values_of: impl Fn(usize) -> [Lanes<S>; GROUP],
    ) -> Self {
        let first = without_absent(values_of(0), 0, actions, state);
        let mut rest = None;
        if actions > GROUP {
            let spares = &state.sizes.spares;
            let mut groups = spares.borrow_mut().pop().unwrap_or_default();
            for group in 1..actions.div_ceil(GROUP) {
                groups.push(without_absent(values_of(group), group, actions, state));
            }
            rest = Some(Borrowed { groups, spares });
        }
        Self { state, first, rest }
    }

    /// Out of each lane's group of actions, the value of the pair's own.
    #[inline(always)]
    pub(super) fn pick(group: [Lanes<S>; GROUP], x: &Pair<'_, S>) -> Lanes<S> {
        let place = Lanes::<S>::from_fn(|lane| (x.place(lane).1 as i32).into());
        let lower = place.if_at_most(0.0, group[0], group[1]);
        let upper = place.if_at_most(2.0, group[2], group[3]);
        place.if_at_most(1.0, lower, upper)
    }

    /// The value of an action that the state offers.
    #[inline(always)]
    pub fn of(&self, action: Action<S>) -> Lanes<S> {
        let mut found = Lanes::zero();
        self.for_each(
            #[inline(always)]
            |number, value| found = Lanes::splat(number).if_at_most(action.0, value, found),
        );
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
        let mut sum = Lanes::zero();
        self.for_each(
            #[inline(always)]
            |_, value| sum += value.if_at_most(ABSENT, Lanes::zero(), value),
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

    /// Draws any action with the chance ε, and otherwise a greedy one. Ties are broken at random.
    #[inline(always)]
    pub fn epsilon_greedy(&self, epsilon: &Epsilon<S>, step: &mut ControlStep<'_, S>) -> Action<S> {
        let greatest = self.max();
        let least_allowed = epsilon.value.if_at_most(step.draw(), greatest, Lanes::splat(f64::MIN));
        let target = step.draw() * self.count_from(least_allowed);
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
        let mut total = Lanes::zero();
        let actions = self.state.sizes.actions as f64;
        self.change(
            #[inline(always)]
            |number, value| {
                let is_filler = number >= actions;
                let odds =
                    if is_filler { Lanes::zero() } else { (value - greatest).map(math::exp) };
                total += odds;
                odds
            },
        );
        Softmax { odds: self, total, greatest }
    }

    /// The number of actions with at least this value.
    #[inline(always)]
    fn count_from(&self, least: Lanes<S>) -> Lanes<S> {
        let mut count = Lanes::splat(-0.0);
        self.for_each(
            #[inline(always)]
            |_, value| count += least.is_at_most(value),
        );
        count
    }

    /// The first action at which the running sum of `share` passes `target`.
    #[inline(always)]
    fn first_past(&self, target: Lanes<S>, share: impl Fn(Lanes<S>) -> Lanes<S>) -> Action<S> {
        let mut sum = Lanes::splat(-0.0);
        let mut passed = Lanes::splat(-0.0);
        self.for_each(
            #[inline(always)]
            |_, value| {
                sum += share(value);
                passed += sum.is_at_most(target);
            },
        );
        Action(passed)
    }

    pub(super) fn groups(&self) -> impl Iterator<Item = &[Lanes<S>; GROUP]> {
        std::iter::once(&self.first).chain(self.rest())
    }

    #[inline(always)]
    fn rest(&self) -> &[[Lanes<S>; GROUP]] {
        self.rest.as_ref().map_or(&[], |rest| &rest.groups)
    }

    /// Visits each action's number and value.
    #[inline(always)]
    fn for_each(&self, mut visit: impl FnMut(f64, Lanes<S>)) {
        for (number, &value) in self.first.iter().enumerate() {
            visit(number as f64, value);
        }
        for (number, &value) in (GROUP as i32..).zip(self.rest().as_flattened()) {
            visit(number.into(), value);
        }
    }

    /// Replaces each action's value, given its number too.
    #[inline(always)]
    fn change(&mut self, mut new_value: impl FnMut(f64, Lanes<S>) -> Lanes<S>) {
        for (number, value) in self.first.iter_mut().enumerate() {
            *value = new_value(number as f64, *value);
        }
        if let Some(rest) = &mut self.rest {
            for (number, value) in (GROUP as i32..).zip(rest.groups.as_flattened_mut()) {
                *value = new_value(number.into(), *value);
            }
        }
    }
}

#[inline(always)]
fn without_absent<S: Shape>(
    mut values: [Lanes<S>; GROUP],
    group: usize,
    actions: usize,
    state: State<'_, S>,
) -> [Lanes<S>; GROUP] {
    for (action, value) in (group * GROUP..).zip(&mut values) {
        if action >= actions {
            *value = Lanes::splat(ABSENT);
        } else if !state.offered.is_empty() {
            *value = state.offers(action).select(*value, Lanes::splat(ABSENT));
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
            |number, odds| {
                let is_taken = action.0.is_at_most(number) - action.0.is_at_most(number - 1.0);
                is_taken - odds * share
            },
        );
        Score { factors: self.odds, scale: Lanes::splat(1.0) }
    }
}
