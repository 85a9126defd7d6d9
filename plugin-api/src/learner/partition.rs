//! How a bank's lanes are split into blocks, as wide as the CPU's vectors suit.

use std::ops::Range;

use super::block::{BlockFactory, LearnerFamily};
use super::grouped;
use super::placement::Placement;
use super::settings::LearnerInfo;
use super::shapes::{mixed, uniform};
use crate::abi::{self, Problem, Value};

/// Fewer lanes than this, if they differ in a grouped parameter, are faster one by one.
const FEWEST_MIXED: usize = 3;
/// The numbers that one AVX2 instruction fetches.
const GROUP_ALIGNMENT: usize = 4;

/// Which lanes a block is to hold, and how to make it.
pub(super) struct BlockPlan {
    pub placement: Placement,
    pub factory: BlockFactory,
}

pub(super) fn partition<F: LearnerFamily>(
    info: &LearnerInfo,
    problem: &Problem,
    lanes: usize,
    values: &[Value<'_>],
) -> Vec<BlockPlan> {
    let sweep = Sweep { info, problem, lanes, values, stride: values.len() / lanes };
    let mut plans = Vec::new();
    let mut first = 0;
    while first < lanes {
        let plan = sweep.mixed_block::<F>(first).unwrap_or_else(|| sweep.uniform_block::<F>(first));
        first = plan.placement.lanes.end;
        plans.push(plan);
    }
    plans
}

/// For lanes that may come to differ in any way, so that no block can rely on their agreeing.
pub(super) fn partition_for_steering<F: LearnerFamily>(
    info: &LearnerInfo,
    problem: &Problem,
    lanes: usize,
    values: &[Value<'_>],
) -> Vec<BlockPlan> {
    let can_mix = grouped::are_faster_mixed(problem, &info.parameters, 1, lanes, values);
    let mut plans = Vec::new();
    let mut first = 0;
    while first < lanes {
        let left = lanes - first;
        let mixed = mixed::<F>(problem.layout, left).filter(|_| can_mix && left >= FEWEST_MIXED);
        let count = mixed.as_ref().map_or(1, |factory| left.min(factory.lanes));
        let factory = mixed.unwrap_or_else(|| uniform::<F>(problem.layout, 1));
        let placement = Placement::packed(first..first + count);
        first = placement.lanes.end;
        plans.push(BlockPlan { placement, factory });
    }
    plans
}

struct Sweep<'a> {
    info: &'a LearnerInfo,
    problem: &'a Problem,
    lanes: usize,
    values: &'a [Value<'a>],
    stride: usize,
}

impl Sweep<'_> {
    /// The number of lanes from `first` on that agree on the grouped parameters.
    fn group_size(&self, first: usize) -> usize {
        let number = |lane: usize, at: usize| self.values[lane * self.stride + at].number;
        let grouped = (0..self.stride).filter(|&at| self.info.parameters[at].has(abi::GROUPED));
        let agrees =
            |&lane: &usize| grouped.clone().all(|at| number(lane, at) == number(first, at));
        (first..self.lanes).take_while(agrees).count()
    }

    /// A block of as much of one group as fits.
    fn uniform_block<F: LearnerFamily>(&self, first: usize) -> BlockPlan {
        let group_size = self.group_size(first);
        let factory = uniform::<F>(self.problem.layout, group_size);
        let placement = Placement::packed(first..first + group_size.min(factory.lanes));
        BlockPlan { placement, factory }
    }

    /// A block of as many groups of equal size as are faster together, if any are.
    fn mixed_block<F: LearnerFamily>(&self, first: usize) -> Option<BlockPlan> {
        let layout = self.problem.layout;
        let group_size = self.group_size(first);
        // A group's returns are fetched in one piece if it is aligned, as one or two lanes are.
        let needs_padding = self.info.needs_history && group_size > 2;
        let pitch = group_size.next_multiple_of(if needs_padding { GROUP_ALIGNMENT } else { 1 });
        let max_groups = mixed::<F>(layout, usize::MAX)?.lanes / pitch;
        let ends = (2..=max_groups).map(|groups| first + groups * group_size);
        let end = ends.take_while(|&end| self.can_mix(first..end, group_size)).last()?;
        let placement = Placement { lanes: first..end, group_size, pitch };
        let factory = mixed::<F>(layout, placement.width())?;
        (end - first >= FEWEST_MIXED).then_some(BlockPlan { placement, factory })
    }

    /// Whether the last group among `lanes` should join those before it.
    fn can_mix(&self, lanes: Range<usize>, group_size: usize) -> bool {
        if lanes.end > self.lanes || self.group_size(lanes.end - group_size) != group_size {
            return false;
        }
        let values = &self.values[lanes.start * self.stride..lanes.end * self.stride];
        let parameters = &self.info.parameters;
        grouped::are_faster_mixed(self.problem, parameters, group_size, lanes.len(), values)
    }
}
