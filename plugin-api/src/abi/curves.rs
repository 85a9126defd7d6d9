//! `tdlab/curves/1`: numbers of a learner's own, which the host can measure as it does a metric.

use super::{Slice, Statistic, Text};

/// The statistic that is a learner's first curve. The others follow it in order.
pub const FIRST_CURVE: Statistic = 65536;

/// `tdlab/curves/1`, on a learner of either kind.
#[repr(C)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Curves {
    /// What a scenario writes under `measure.metrics`. Lower-case letters, digits and hyphens.
    pub names: Slice<'static, Text<'static>>,
}
