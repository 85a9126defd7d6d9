//! How a block's weights lie in memory.
//!
//! Each lane is in its own state, so lanes share no weights. A lane's weights for one feature and
//! four actions are one *line*, which is read and changed as one short vector.

use fearless_simd::f64x4;
use fearless_simd::prelude::*;

use super::state::State;
use super::traits::ControlSetup;
use crate::lanes::{Lanes, Shape, Token};

/// The actions in a line.
pub(super) const GROUP: usize = 4;
/// The lanes in the widest shape.
pub(super) const MOST_LANES: usize = 16;

/// The value of an action that is not offered, or that only fills up a group.
pub(super) const ABSENT: f64 = f64::NEG_INFINITY;

/// A number for each action in a group.
pub(super) type Group<S> = f64x4<Token<S>>;

#[inline(always)]
pub(super) fn zeros<S: Shape>() -> Group<S> {
    f64x4::splat(S::token(), 0.0)
}

/// Each lane's number at its own place in a group.
#[inline(always)]
pub(super) fn pick<S: Shape>(group: [Lanes<S>; GROUP], place: Lanes<S>) -> Lanes<S> {
    let lower = place.if_equal(0.0, group[0], group[1]);
    let upper = place.if_equal(2.0, group[2], lower);
    place.if_equal(3.0, group[3], upper)
}

/// A line for each feature, group of actions and lane, in that order.
pub(super) struct Table<S, Line> {
    pub lines: Box<[Line]>,
    features: usize,
    pub actions: usize,
    groups: usize,
    shape: std::marker::PhantomData<S>,
}

impl<S: Shape, Line: SimdBase<Token<S>, Element = f64>> Table<S, Line> {
    pub fn new(setup: &ControlSetup) -> Self {
        const { assert!(S::LANES <= MOST_LANES, "this shape is not for control") };
        let features = setup.problem.features as usize;
        let actions = setup.actions as usize;
        let groups = actions.div_ceil(GROUP);
        assert!(groups == 1 || !S::IS_PLAIN);
        let lines = vec![Line::simd_from(S::token(), 0.0); features * groups * S::LANES].into();
        Self { lines, features, actions, groups, shape: std::marker::PhantomData }
    }

    /// For each lane, the sum of its state's features times their lines in its group.
    #[inline(always)]
    pub fn sums(&self, state: State<'_, S>, groups: &[u32; MOST_LANES]) -> [Line; MOST_LANES] {
        let lines = &*self.lines;
        // The compiler drops a sum with −0, though not with +0.
        let mut sums = [Line::simd_from(S::token(), -0.0); MOST_LANES];
        self.layout().for_each_position(
            state,
            groups,
            #[inline(always)]
            // SAFETY: the position is that of a line.
            |lane, position, value| sums[lane] += *unsafe { lines.get_unchecked(position) } * value,
        );
        sums
    }

    /// Visits the lines of each lane's state and group, as `change(lane, position, line, value)`.
    #[inline(always)]
    pub fn change(
        &mut self,
        state: State<'_, S>,
        groups: &[u32; MOST_LANES],
        mut change: impl FnMut(usize, usize, &mut Line, f64),
    ) {
        let layout = self.layout();
        let lines = &mut *self.lines;
        layout.for_each_position(
            state,
            groups,
            #[inline(always)]
            |lane, position, value| {
                // SAFETY: the position is that of a line.
                let line = unsafe { lines.get_unchecked_mut(position) };
                change(lane, position, line, value)
            },
        );
    }

    #[inline(always)]
    fn layout(&self) -> Layout {
        Layout { features: self.features, groups: if S::IS_PLAIN { 1 } else { self.groups } }
    }

    /// Has a lane start from these weights, one for each feature.
    pub fn start_lane(&mut self, lane: usize, initial: &[f64]) {
        // Where features only add up, a place that is no action can hold its value for good.
        let filler = |place| if S::IS_PLAIN && place >= self.actions { ABSENT } else { -0.0 };
        let fillers: [f64; GROUP] = std::array::from_fn(filler);
        let features = self.lines.chunks_exact_mut(self.groups * S::LANES);
        for (lines, &weight) in features.zip(initial) {
            // The rest of a line, if it has more, is 0.
            let number = |place: usize| fillers.get(place).map_or(0.0, |filler| filler + weight);
            for lanes in lines.chunks_exact_mut(S::LANES) {
                for (place, out) in lanes[lane].as_mut_slice().iter_mut().enumerate() {
                    *out = number(place);
                }
            }
        }
    }

    /// Adds room for a lane's weights to `out`, and returns it.
    pub fn room_in<'a>(&self, out: &'a mut Vec<f64>) -> &'a mut [f64] {
        let first = out.len();
        out.resize(first + self.features * self.actions, 0.0);
        &mut out[first..]
    }

    /// Has a lane start from the weights at the front of `saved`, as `write_lane` gives them.
    pub fn load_lane(&mut self, lane: usize, saved: &mut &[f64]) {
        self.start_lane(lane, &vec![0.0; self.features]);
        let weights = saved.split_off(..self.features * self.actions).expect("they were saved");
        for (feature, weights) in weights.chunks_exact(self.actions).enumerate() {
            for (action, &weight) in weights.iter().enumerate() {
                let position = self.layout().position::<S>(feature, action / GROUP, lane);
                self.lines[position].as_mut_slice()[action % GROUP] = weight;
            }
        }
    }

    /// Writes a lane's weights: for each feature, one for each action. `weight` finds one in a line,
    /// by its place in the group.
    pub fn write_lane(&self, lane: usize, out: &mut [f64], weight: impl Fn(&[f64], usize) -> f64) {
        for (feature, out) in out.chunks_exact_mut(self.actions).enumerate() {
            for (action, out) in out.iter_mut().enumerate() {
                let line = &self.lines[self.layout().position::<S>(feature, action / GROUP, lane)];
                *out = weight(line.as_slice(), action % GROUP);
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Layout {
    features: usize,
    groups: usize,
}

impl Layout {
    #[inline(always)]
    fn position<S: Shape>(self, feature: usize, group: usize, lane: usize) -> usize {
        (feature * self.groups + group) * S::LANES + lane
    }

    /// Gives `visit` each entry's lane, the position of its line, and its value. Checks are made
    /// once, so that no position needs its own: they would take as long as the rest.
    #[inline(always)]
    fn for_each_position<S: Shape>(
        self,
        state: State<'_, S>,
        groups: &[u32; MOST_LANES],
        mut visit: impl FnMut(usize, usize, f64),
    ) {
        assert!(state.sizes.features <= self.features, "a state of another problem");
        let last_group = groups[..S::LANES].iter().copied().fold(0, u32::max);
        assert!((last_group as usize) < self.groups, "these weights have no such action");
        state.for_each_entry(
            #[inline(always)]
            |lane, feature, value| {
                visit(lane, self.position::<S>(feature, groups[lane] as usize, lane), value)
            },
        );
    }
}
