//! Weights for each action, without a trace.

use super::direction::{Direction, Pair};
use super::state::State;
use super::table::{Group, MOST_LANES, Table, pick};
use super::traits::{ActionLinear, ControlSetup, Memory};
use super::values::ActionValues;
use crate::abi;
use crate::lanes::{Lanes, Shape};

/// A weight for each feature and action.
pub struct ActionWeights<S: Shape>(Table<S, Group<S>>);

impl<S: Shape> ActionWeights<S> {
    /// Makes room for them.
    pub fn new(setup: &ControlSetup) -> Self {
        Self(Table::new(setup))
    }

    /// w += amount × x
    #[inline(always)]
    pub fn add<'a>(&mut self, amount: Lanes<S>, x: impl Direction<'a, S>) {
        let table = &mut self.0;
        x.for_each_group(
            amount,
            #[inline(always)]
            |state, changes| {
                table.change(
                    state,
                    &changes.groups,
                    #[inline(always)]
                    |lane, _, line, value| *line += changes.amounts[lane] * value,
                );
            },
        );
    }

    /// w += amount × x, with `values` from these weights brought up to date too. For a table, that
    /// is quicker than reading them again.
    #[inline(always)]
    pub fn add_and_refresh(
        &mut self,
        amount: Lanes<S>,
        x: Pair<'_, S>,
        values: &mut ActionValues<'_, S>,
    ) {
        self.add(amount, x);
        if S::LAYOUT == abi::ONE_HOT {
            values.add_if_same_state(amount * x.scale, x);
        } else {
            *values = self.values(values.state);
        }
    }
}

impl<S: Shape> ActionLinear<S> for ActionWeights<S> {
    #[inline(always)]
    fn value<'a>(&self, x: impl Into<Pair<'a, S>>) -> Lanes<S> {
        let x = x.into();
        let (groups, place) = x.place();
        let sums = self.0.sums(x.state, &groups);
        x.scale * pick(Lanes::columns(|lane| sums[lane]), place)
    }

    #[inline(always)]
    fn values<'a>(&self, state: State<'a, S>) -> ActionValues<'a, S> {
        ActionValues::new(
            state,
            self.0.actions,
            #[inline(always)]
            |group| {
                let sums = self.0.sums(state, &[group; MOST_LANES]);
                Lanes::columns(|lane| sums[lane])
            },
        )
    }

    fn write_weights(&self, lane: usize, out: &mut [f64]) {
        self.0.write_lane(lane, out, |line, place| line[place]);
    }
}

impl<S: Shape> Memory<S> for ActionWeights<S> {
    fn start_run(&mut self, lane: usize, initial: &[f64]) {
        self.0.start_lane(lane, initial);
    }

    fn save(&self, lane: usize, out: &mut Vec<f64>) {
        self.write_weights(lane, self.0.room_in(out));
    }

    fn load(&mut self, lane: usize, saved: &mut &[f64]) {
        self.0.load_lane(lane, saved);
    }
}
