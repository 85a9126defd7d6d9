//! How a block's weights lie in memory.
//!
//! Each lane is in its own state, so lanes share no weights. A lane's weights for one feature and
//! four actions are one *line*, which is read and changed as one short vector.

use fearless_simd::f64x4;
use fearless_simd::prelude::*;

use super::state::State;
use super::traits::ControlSetup;
use crate::lanes::{Shape, Token};

/// The actions in a line.
pub(super) const GROUP: usize = 4;
/// The lanes in the widest shape.
pub(super) const MOST_LANES: usize = 8;

/// A number for each action in a group.
pub(super) type Group<S> = f64x4<Token<S>>;

#[inline(always)]
pub(super) fn zeros<S: Shape>() -> Group<S> {
    f64x4::splat(S::token(), 0.0)
}

/// A line for each feature, group of actions and lane, in that order.
pub(super) struct Table<S, Line> {
    pub lines: Vec<Line>,
    pub actions: usize,
    pub groups: usize,
    shape: std::marker::PhantomData<S>,
}

impl<S: Shape, Line: SimdBase<Token<S>, Element = f64>> Table<S, Line> {
    pub fn new(setup: &ControlSetup) -> Self {
        const { assert!(S::LANES <= MOST_LANES, "this shape is not for control") };
        let features = setup.problem.features as usize;
        let actions = setup.actions as usize;
        let groups = actions.div_ceil(GROUP);
        let lines = vec![Line::simd_from(S::token(), 0.0); features * groups * S::LANES];
        Self { lines, actions, groups, shape: std::marker::PhantomData }
    }

    #[inline(always)]
    pub fn position(&self, feature: usize, group: usize, lane: usize) -> usize {
        (feature * self.groups + group) * S::LANES + lane
    }

    /// For each lane, the sum of its state's features times their lines in `group(lane)`.
    #[inline(always)]
    pub fn sums(&self, state: State<'_, S>, group: impl Fn(usize) -> usize) -> [Line; MOST_LANES] {
        // The compiler drops a sum with −0, though not with +0.
        let mut sums = [Line::simd_from(S::token(), -0.0); MOST_LANES];
        state.for_each_entry(
            #[inline(always)]
            |lane, feature, value| {
                sums[lane] += self.lines[self.position(feature, group(lane), lane)] * value;
            },
        );
        sums
    }

    /// Sets each of a lane's lines to `line(feature)`.
    pub fn fill_lane(&mut self, lane: usize, line: impl Fn(usize) -> Line) {
        for (feature, lines) in self.lines.chunks_exact_mut(self.groups * S::LANES).enumerate() {
            for lanes in lines.chunks_exact_mut(S::LANES) {
                lanes[lane] = line(feature);
            }
        }
    }

    /// Writes a lane's weights: for each feature, one for each action.
    pub fn write_lane(&self, lane: usize, out: &mut [f64], weights: impl Fn(Line) -> Group<S>) {
        for (feature, out) in out.chunks_exact_mut(self.actions).enumerate() {
            for (group, out) in out.chunks_mut(GROUP).enumerate() {
                let weights = weights(self.lines[self.position(feature, group, lane)]);
                for place in (0..GROUP).take(out.len()) {
                    out[place] = weights[place];
                }
            }
        }
    }
}
