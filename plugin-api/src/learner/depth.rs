//! The parameter n.

use crate::abi::{self, Parameter, Problem};
use crate::lanes::{Lanes, Shape};
use crate::parameters::Bounds;
use crate::{Column, Field};

/// Marks n's declaration within the SDK. The host never sees it.
pub(crate) const IS_DEPTH: u32 = 1 << 31;
const MAX_DEPTH: u32 = 1_000_000;

/// The parameter n. Declare it as `n: Depth<S>`: its help, range and default come with it.
pub struct Depth<S: Shape> {
    /// n itself, for arithmetic.
    pub value: Lanes<S>,
}

impl<S: Shape> Field for Depth<S> {
    fn declare(name: &'static str, _: &'static str) -> Parameter {
        let help = "Rewards to gather before bootstrapping.";
        let parameter = u32::declare(name, help).default(1).between(1, MAX_DEPTH);
        parameter.adjustable().with(abi::PER_LANE | abi::GROUPED | IS_DEPTH)
    }

    fn read(column: Column<'_>) -> Self {
        Self { value: Lanes::read(column) }
    }
}

/// Whether groups of lanes that differ in n are faster in one block than apart.
///
/// They bootstrap from different weights, which are fetched group by group. They also take some
/// visits twice, for as many steps as their n differ.
pub(crate) fn is_faster_mixed(problem: &Problem, group_size: usize, depths: Bounds) -> bool {
    /// Groups of up to this many lanes always gain.
    const SMALL_GROUP: usize = 3;
    /// Groups of up to this many gain if their n differ by no more than `MAX_SPREAD`.
    const MEDIUM_GROUP: usize = 12;
    const MAX_SPREAD: f64 = 64.0;

    let are_close = depths.greatest - depths.least <= MAX_SPREAD;
    let gains = group_size <= SMALL_GROUP || group_size <= MEDIUM_GROUP && are_close;
    gains && problem.layout == abi::ONE_HOT
}
