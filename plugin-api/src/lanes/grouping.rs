//! Whether the lanes of a block agree on λ and n, and so can share work.

use super::{Lanes, Number, Shape};

/// Whether a block's lanes agree on the grouped parameters, λ and n.
pub trait Grouping: Copy + Send + 'static {
    const IS_MIXED: bool;
    type Of<S: Shape, Z: Number<S>>: Number<S>;
    fn widen<S: Shape, Z: Number<S>>(number: Z) -> Self::Of<S, Z>;
    /// Takes lanes that are equal within each group.
    fn narrow<S: Shape>(lanes: Lanes<S>) -> Self::Of<S, f64>;
    fn times<S: Shape, Z: Number<S>>(a: Self::Of<S, Z>, b: Self::Of<S, f64>) -> Self::Of<S, Z>;
}

/// All lanes agree, and so can share a trace or a return.
#[derive(Clone, Copy)]
pub struct Uniform;

/// Lanes may differ.
#[derive(Clone, Copy)]
pub struct Mixed;

impl Grouping for Uniform {
    const IS_MIXED: bool = false;
    type Of<S: Shape, Z: Number<S>> = Z;

    #[inline(always)]
    fn widen<S: Shape, Z: Number<S>>(number: Z) -> Z {
        number
    }

    #[inline(always)]
    fn narrow<S: Shape>(lanes: Lanes<S>) -> f64 {
        lanes.get(0)
    }

    #[inline(always)]
    fn times<S: Shape, Z: Number<S>>(a: Z, b: f64) -> Z {
        a * b
    }
}

impl Grouping for Mixed {
    const IS_MIXED: bool = true;
    type Of<S: Shape, Z: Number<S>> = Lanes<S>;

    #[inline(always)]
    fn widen<S: Shape, Z: Number<S>>(number: Z) -> Lanes<S> {
        number.lanes()
    }

    #[inline(always)]
    fn narrow<S: Shape>(lanes: Lanes<S>) -> Lanes<S> {
        lanes
    }

    #[inline(always)]
    fn times<S: Shape, Z: Number<S>>(a: Lanes<S>, b: Lanes<S>) -> Lanes<S> {
        a * b
    }
}
