//! λ and n, the grouped parameters, which decide the loop that a block runs.
//!
//! They are found by a mark on their declarations, and read from the host's values. So it does
//! not matter what type a learner wraps them in.

use super::depth::{self, IS_DEPTH};
use super::lambda::{self, IS_LAMBDA};
use crate::Column;
use crate::abi::{Parameter, Problem, Value};

/// The λ and n of one block.
pub struct GroupedValues {
    /// The n of each lane in use. Empty for whole returns.
    pub(super) depths: Vec<u32>,
    /// Whether every λ is 0.
    pub(super) is_traceless: bool,
}

impl GroupedValues {
    pub(super) fn new(parameters: &[Parameter], lanes: usize, values: &[Value<'_>]) -> Self {
        let depths = marked(IS_DEPTH, parameters, lanes, values).next();
        let mut lambdas = marked(IS_LAMBDA, parameters, lanes, values).flat_map(Column::numbers);
        Self {
            depths: depths.map_or_default(|it| it.numbers().map(|n| n as u32).collect()),
            is_traceless: lambdas.all(|lambda| lambda == 0.0),
        }
    }
}

/// Whether these lanes, which agree in groups of `group_size`, are faster in one block than apart.
pub(super) fn are_faster_mixed(
    problem: &Problem,
    parameters: &[Parameter],
    group_size: usize,
    lanes: usize,
    values: &[Value<'_>],
) -> bool {
    let bounds = |mark| marked(mark, parameters, lanes, values).map(Column::bounds);
    bounds(IS_LAMBDA).all(|lambdas| lambda::is_faster_mixed(problem, group_size, lambdas))
        && bounds(IS_DEPTH).all(|depths| depth::is_faster_mixed(problem, group_size, depths))
}

/// A declaration as the host is to see it.
pub(super) fn unmarked(parameter: Parameter) -> Parameter {
    Parameter { flags: parameter.flags & !(IS_LAMBDA | IS_DEPTH), ..parameter }
}

/// The values of the parameters that have this mark, and are set.
fn marked<'a>(
    mark: u32,
    parameters: &[Parameter],
    lanes: usize,
    values: &'a [Value<'a>],
) -> impl Iterator<Item = Column<'a>> {
    let columns = parameters.iter().zip(Column::split(values, lanes));
    columns.filter_map(move |(parameter, column)| {
        (parameter.has(mark) && column.lane(0).is_set != 0).then_some(column)
    })
}
