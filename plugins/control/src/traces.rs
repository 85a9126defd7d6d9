//! The choice between accumulating and replacing traces.

use tdlab_plugin_api::prelude::*;
use tdlab_plugin_api::{LaneDecay, Pair, Trace};

pub const TRACES: [&str; 2] = ["accumulating", "replacing"];
const REPLACING: Choice = Choice(1);

pub fn check(trace: Choice, problem: &Problem) -> Result<()> {
    if trace == REPLACING && !problem.has_binary_features() {
        return Err("replacing traces need features that are all 0 or 1".into());
    }
    Ok(())
}

/// z ← decay × z + x or, with replacing traces, z ← decay × z and then z = 1 where x is.
#[inline(always)]
pub fn visit<'a, 'x, S: Shape>(
    trace: Choice,
    w: &'a mut ActionTraced<S>,
    decay: LaneDecay<'a, S>,
    x: Pair<'x, S>,
) -> Trace<'a, S, Pair<'x, S>> {
    if trace == REPLACING { w.replace(decay, x) } else { w.accumulate(decay, x) }
}
