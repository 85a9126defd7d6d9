//! Weights for each action with an eligibility trace, at a cost that does not grow with their number.

use std::hint::cold_path;
use std::ops::Mul;

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::direction::{Changes, Direction, Pair};
use super::state::State;
use super::table::{GROUP, Group, MOST_LANES, Table, pick, zeros};
use super::traits::{ActionLinear, ControlSetup, Memory};
use super::values::ActionValues;
use crate::Lambda;
use crate::lanes::{Lanes, Shape, Token};
use crate::learner::SETTLE_AT;

/// A smaller trace would change a weight by far less than being lazy does.
const NEGLIGIBLE: f64 = 1.0 / (1_u64 << 47) as f64;

/// A group's `base` and then its `stored`: one line of the cache.
type Line<S> = f64x8<Token<S>>;

#[inline(always)]
fn stored_half<S: Shape>(line: Line<S>) -> Group<S> {
    let (_base, stored) = line.split();
    stored
}

/// Weights w for each feature and action, with an eligibility trace z.
///
/// The trace is lazy, as in [`Traced`](crate::Traced): z = `scale` × `stored` and
/// w = `base` + `pending` × `stored`. Each lane settles at its own times, so that its rounding does
/// not depend on its neighbours. With λ = 0 it rounds as [`ActionWeights`](crate::ActionWeights) do.
pub struct ActionTraced<S: Shape> {
    table: Table<S, Line<S>>,
    scale: Lanes<S>,
    pending: Lanes<S>,
    /// For each lane, room for the positions of all its lines. Those before its end have a trace.
    live: Vec<u32>,
    live_ends: [usize; MOST_LANES],
    /// By position.
    is_live: Vec<bool>,
}

/// What a trace is multiplied by: a [`Lambda`] times [`Lanes`].
#[derive(Clone, Copy)]
pub struct LaneDecay<'a, S: Shape> {
    lambda: &'a Lambda<S>,
    factor: Lanes<S>,
}

impl<'a, S: Shape> Mul<&'a Lambda<S>> for Lanes<S> {
    type Output = LaneDecay<'a, S>;

    #[inline(always)]
    fn mul(self, lambda: &'a Lambda<S>) -> LaneDecay<'a, S> {
        LaneDecay { lambda, factor: self }
    }
}

/// The trace z, just after a step was added to it.
#[must_use = "the weights change only by `add_to_weights`"]
pub struct ActionTrace<'a, S: Shape, D> {
    weights: &'a mut ActionTraced<S>,
    lambda: &'a Lambda<S>,
    /// Where λ is 0 this step is all of the trace, and it is not stored.
    x: D,
}

impl<'x, S: Shape, D: Direction<'x, S>> ActionTrace<'_, S, D> {
    /// w += amount × z
    #[inline(always)]
    pub fn add_to_weights(self, amount: Lanes<S>) {
        let Self { weights, lambda, x } = self;
        weights.pending += lambda.value.if_at_most(0.0, Lanes::zero(), amount * weights.scale);
        if lambda.bounds.least == 0.0 {
            weights.add(lambda.value.if_at_most(0.0, amount, Lanes::zero()), x);
        }
    }
}

impl<S: Shape> ActionTraced<S> {
    /// Makes room for them.
    pub fn new(setup: &ControlSetup) -> Self {
        let table = Table::new(setup);
        let lines = table.lines.len();
        assert!(u32::try_from(lines).is_ok(), "too many weights");
        Self {
            table,
            scale: Lanes::splat(1.0),
            pending: Lanes::zero(),
            live: vec![0; lines + S::LANES],
            live_ends: std::array::from_fn(|lane| lane * (lines / S::LANES + 1)),
            is_live: vec![false; lines],
        }
    }

    /// z ← decay × z + x
    #[inline(always)]
    pub fn accumulate<'a, 'x, D: Direction<'x, S>>(
        &'a mut self,
        decay: LaneDecay<'a, S>,
        x: D,
    ) -> ActionTrace<'a, S, D> {
        self.update_trace(decay, x, |_, change| change)
    }

    /// z ← decay × z, and then z = x for each of x's features that is not 0.
    #[inline(always)]
    pub fn replace<'a, 'x>(
        &'a mut self,
        decay: LaneDecay<'a, S>,
        x: Pair<'x, S>,
    ) -> ActionTrace<'a, S, Pair<'x, S>> {
        self.update_trace(
            decay,
            x,
            #[inline(always)]
            |stored, change| change.simd_eq(0.0).select(change, change - stored),
        )
    }

    /// w += amount × x
    #[inline(always)]
    pub fn add<'x>(&mut self, amount: Lanes<S>, x: impl Direction<'x, S>) {
        let table = &mut self.table;
        x.for_each_group(
            amount,
            #[inline(always)]
            |state, changes| {
                table.change(
                    state,
                    &changes.groups,
                    #[inline(always)]
                    |lane, _, line, value| {
                        *line += (changes.amounts[lane] * value).combine(zeros::<S>())
                    },
                );
            },
        );
    }

    /// z · x
    #[inline(always)]
    pub fn trace_dot(&self, x: Pair<'_, S>) -> Lanes<S> {
        let (groups, place) = x.place();
        let sums = self.table.sums(x.state, &groups);
        x.scale * self.scale * pick(Lanes::columns(|lane| stored_half::<S>(sums[lane])), place)
    }

    /// `change_of` takes a line's `stored` and what x comes to there, and says what to add.
    #[inline(always)]
    fn update_trace<'a, 'x, D: Direction<'x, S>>(
        &'a mut self,
        LaneDecay { lambda, factor }: LaneDecay<'a, S>,
        x: D,
        change_of: impl Fn(Group<S>, Group<S>) -> Group<S>,
    ) -> ActionTrace<'a, S, D> {
        if !lambda.is_zero {
            // A lane whose λ is 0 keeps no trace: its scale stays 1, and nothing is added.
            self.decay(lambda.value.if_at_most(0.0, Lanes::splat(1.0), factor * lambda.value));
            let amount = lambda.value.if_at_most(0.0, Lanes::zero(), 1.0 / self.scale);
            x.for_each_group(
                amount,
                #[inline(always)]
                |state, changes| self.add_to_trace(state, changes, &change_of),
            );
        }
        ActionTrace { weights: self, lambda, x }
    }

    #[inline(always)]
    fn decay(&mut self, decay: Lanes<S>) {
        self.scale *= decay;
        let square = self.scale * self.scale;
        let has_faded = square.lanes_at_most(1.0 / (SETTLE_AT * SETTLE_AT));
        let has_grown = Lanes::splat(SETTLE_AT * SETTLE_AT).lanes_at_most(square);
        if has_faded | has_grown != 0 {
            cold_path();
            self.settle(has_faded | has_grown);
        }
    }

    /// Leaves the weights as they were.
    #[inline(always)]
    fn add_to_trace(
        &mut self,
        state: State<'_, S>,
        changes: &Changes<S>,
        change_of: impl Fn(Group<S>, Group<S>) -> Group<S>,
    ) {
        let is_live = &mut *self.is_live;
        let offsets = -self.pending;
        // As pointers, the ends stay in registers.
        let live = self.live.as_mut_ptr();
        let mut ends = [live; MOST_LANES];
        for (end, &length) in ends.iter_mut().zip(&self.live_ends[..S::LANES]) {
            *end = live.wrapping_add(length);
        }
        self.table.change(
            state,
            &changes.groups,
            #[inline(always)]
            |lane, position, line, value| {
                let change = change_of(stored_half::<S>(*line), changes.amounts[lane] * value);
                *line += (change * offsets.get(lane)).combine(change);
                // No branch: whether a line is live already is as good as random.
                // SAFETY: there is a flag for each line. A lane lists only its own lines, each
                // while its flag is set, and has room for one more than all of them.
                unsafe {
                    ends[lane].write(position as u32);
                    let was_live = std::mem::replace(is_live.get_unchecked_mut(position), true);
                    ends[lane] = ends[lane].add(usize::from(!was_live));
                }
            },
        );
        for (length, end) in self.live_ends[..S::LANES].iter_mut().zip(ends) {
            *length = (end.addr() - live.addr()) / size_of::<u32>();
        }
    }

    /// Brings the weights up to date in the lanes whose bits are set, and drops negligible traces.
    #[inline(always)]
    fn settle(&mut self, mut lanes: u32) {
        let room = self.live.len() / S::LANES;
        let lines = &mut *self.table.lines;
        let is_live = &mut self.is_live[..lines.len()];
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            lanes &= lanes - 1;
            let scale = std::mem::replace(&mut self.scale.as_mut_slice()[lane], 1.0);
            let pending = std::mem::take(&mut self.pending.as_mut_slice()[lane]);
            let live = &mut self.live[lane * room..self.live_ends[lane]];
            let mut kept = 0;
            for index in 0..live.len() {
                let position = live[index];
                let line = &mut lines[position as usize];
                let (base, stored) = line.split();
                let faded = stored * scale;
                let matters = faded.abs().simd_gt(NEGLIGIBLE);
                *line = (base + stored * pending).combine(matters.select(faded, zeros::<S>()));
                is_live[position as usize] = matters.any_true();
                live[kept] = position;
                kept += usize::from(matters.any_true());
            }
            self.live_ends[lane] = lane * room + kept;
        }
    }

    /// The weights that lines, or sums of lines, stand for.
    #[inline(always)]
    fn columns(&self, lines: &[Line<S>; MOST_LANES]) -> [Lanes<S>; GROUP] {
        Lanes::columns(
            #[inline(always)]
            |lane| {
                let (base, stored) = lines[lane].split();
                base + stored * self.pending.get(lane)
            },
        )
    }
}

impl<S: Shape> ActionLinear<S> for ActionTraced<S> {
    #[inline(always)]
    fn value<'a>(&self, x: impl Into<Pair<'a, S>>) -> Lanes<S> {
        let x = x.into();
        let (groups, place) = x.place();
        let sums = self.table.sums(x.state, &groups);
        x.scale * pick(self.columns(&sums), place)
    }

    #[inline(always)]
    fn values<'a>(&self, state: State<'a, S>) -> ActionValues<'a, S> {
        ActionValues::new(
            state,
            self.table.actions,
            #[inline(always)]
            |group| self.columns(&self.table.sums(state, &[group; MOST_LANES])),
        )
    }

    fn write_weights(&self, lane: usize, out: &mut [f64]) {
        let pending = self.pending.get(lane);
        self.table.write_lane(lane, out, |line, place| line[place] + line[GROUP + place] * pending);
    }
}

impl<S: Shape> Memory<S> for ActionTraced<S> {
    fn start_run(&mut self, lane: usize, initial: &[f64]) {
        let first = lane * (self.live.len() / S::LANES);
        for &position in &self.live[first..self.live_ends[lane]] {
            self.is_live[position as usize] = false;
        }
        self.live_ends[lane] = first;
        self.scale.as_mut_slice()[lane] = 1.0;
        self.pending.as_mut_slice()[lane] = 0.0;
        self.table.start_lane(lane, initial);
    }

    fn save(&self, lane: usize, out: &mut Vec<f64>) {
        self.write_weights(lane, self.table.room_in(out));
    }

    fn load(&mut self, lane: usize, saved: &mut &[f64]) {
        self.start_run(lane, &[]);
        self.table.load_lane(lane, saved);
    }

    #[inline(always)]
    fn start_episode(&mut self, is_starting: Lanes<S>) {
        // The next decay finds that they have faded, and settles them.
        self.scale = is_starting.select(Lanes::zero(), self.scale);
    }
}
