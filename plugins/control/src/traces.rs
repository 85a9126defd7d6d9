//! The choice between accumulating and replacing traces.

use tdlab_plugin_api::prelude::*;
use tdlab_plugin_api::{ActionTrace, LaneDecay, Pair};

/// z ← decay × z + x or, with replacing traces, z ← decay × z and then z = 1 where x is.
#[inline(always)]
pub fn visit<'a, 'x, S: Shape>(
    trace: TraceKind,
    w: &'a mut ActionTraced<S>,
    decay: LaneDecay<'a, S>,
    x: Pair<'x, S>,
) -> ActionTrace<'a, S, Pair<'x, S>> {
    if trace.is_replacing() { w.replace(decay, x) } else { w.accumulate(decay, x) }
}
