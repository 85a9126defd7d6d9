//! What a trace can be multiplied by at a step.

use super::lambda::Decay;
use super::rows::Row;
use crate::lanes::{Grouping, Lanes, Mixed, Shape};
use crate::parameters::Bounds;

/// A trace's decay at one step: a [`Lambda`](crate::Lambda) times an `f64`, an `f64`, or for a
/// [`LaneTraced`](crate::LaneTraced) any [`Lanes`].
#[diagnostic::on_unimplemented(
    message = "this trace cannot fade by a `{Self}`",
    note = "to fade by a different amount in each lane, make it a `LaneTraced<S>` or a `LaneTrace<S>`"
)]
pub trait Fade<S: Shape, G: Grouping>: Copy {
    #[doc(hidden)]
    fn factor(self) -> G::Of<S, f64>;
    /// The least and the greatest size of that.
    #[doc(hidden)]
    fn bounds(self) -> Bounds;
    /// Whether it is 0 at every step.
    #[doc(hidden)]
    #[inline(always)]
    fn is_always_zero(self, _x: Row<'_, S>) -> bool {
        false
    }
}

impl<S: Shape, G: Grouping> Fade<S, G> for Decay<'_, S> {
    #[inline(always)]
    fn factor(self) -> G::Of<S, f64> {
        G::narrow(self.lambda.value) * self.factor
    }

    #[inline(always)]
    fn bounds(self) -> Bounds {
        let Bounds { least, greatest } = self.lambda.bounds;
        Bounds { least: least * self.factor.abs(), greatest: greatest * self.factor.abs() }
    }

    #[inline(always)]
    fn is_always_zero(self, x: Row<'_, S>) -> bool {
        x.is_traceless || self.lambda.is_zero
    }
}

impl<S: Shape, G: Grouping> Fade<S, G> for f64 {
    #[inline(always)]
    fn factor(self) -> G::Of<S, f64> {
        self.into()
    }

    #[inline(always)]
    fn bounds(self) -> Bounds {
        Bounds::of_one(self.abs())
    }
}

impl<S: Shape> Fade<S, Mixed> for Lanes<S> {
    #[inline(always)]
    fn factor(self) -> Self {
        self
    }

    #[inline(always)]
    fn bounds(self) -> Bounds {
        // A lane that has diverged must not decide for the others.
        const LARGEST_SOUND: f64 = 1e100;
        let sizes = self.abs().if_at_most(LARGEST_SOUND, self.abs(), Self::splat(1.0));
        Bounds { least: -(-sizes).greatest(), greatest: sizes.greatest() }
    }
}
