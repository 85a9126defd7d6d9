//! Parameters that many learners have. Declare one as `eta: Eta<S>`: its help, range and default come
//! with it.

use crate::{Choice, Lanes, Problem, Result};

crate::parameter! {
    /// Step size of the reward rate, as a multiple of alpha.
    pub struct Eta<S>(Lanes<S>) = default(0.1).at_least(0).adjustable();
}

crate::parameter! {
    /// The chance of taking any action at random, and not the greedy one.
    pub struct Epsilon<S>(Lanes<S>) = default(0.1).between(0, 1).adjustable();
}

crate::parameter! {
    /// Whether a visit adds to a feature's trace or replaces it.
    pub struct TraceKind(Choice) = one_of(["accumulating", "replacing"]);
}

impl TraceKind {
    /// Whether a visit replaces the trace.
    #[inline(always)]
    pub fn is_replacing(self) -> bool {
        self.value == Choice(1)
    }

    /// Refuses features that it makes no sense for.
    pub fn check(self, problem: &Problem) -> Result<()> {
        if self.is_replacing() && !problem.has_binary_features() {
            return Err("replacing traces need features that are all 0 or 1".into());
        }
        Ok(())
    }
}
