//! Sums along dense features, in enough independent parts to fill the CPU.

use std::cell::Cell;

use crate::lanes::vector::{InstructionSet, Vector};
use crate::lanes::{Lanes, Number, Shape};

/// x · vector
#[inline(always)]
pub(super) fn dot<S: Shape, T: Number<S>>(x: &[f64], vector: &[T]) -> T {
    sum_of_terms(
        (x, x, vector, vector),
        #[inline(always)]
        |x, _, &item, _| item * x,
    )
}

/// The features of a step's two states, and the discount between them.
#[derive(Clone, Copy)]
pub(super) struct Difference<'a> {
    pub x: &'a [f64],
    pub next_x: &'a [f64],
    pub discount: f64,
}

impl Difference<'_> {
    /// (γx′ − x) · w
    #[inline(always)]
    pub fn dot<S: Shape>(self, weights: &[Lanes<S>]) -> Lanes<S> {
        sum_of_terms(
            (self.x, self.next_x, weights, weights),
            #[inline(always)]
            |x, next_x, &weight, _| weight * (self.discount * next_x - x),
        )
    }

    /// w += amount × z, and then (γx′ − x) · w, in one pass over the weights.
    #[inline(always)]
    pub fn dot_after_adding<S: Shape, Z: Number<S>>(
        self,
        weights: &mut [Lanes<S>],
        amount: Lanes<S>,
        trace: &[Z],
    ) -> Lanes<S> {
        let weights = Cell::from_mut(weights).as_slice_of_cells();
        sum_of_terms(
            (self.x, self.next_x, weights, trace),
            #[inline(always)]
            |x, next_x, weight, z| {
                let updated = weight.get() + amount * z.lanes();
                weight.set(updated);
                updated * (self.discount * next_x - x)
            },
        )
    }
}

/// The two rows and the two vectors that terms are made of. With an index in their place, the
/// compiler would check bounds at every term.
type Columns<'a, A, B> = (&'a [f64], &'a [f64], &'a [A], &'a [B]);

#[inline(always)]
fn sum_of_terms<S: Shape, T: Number<S>, A, B>(
    columns: Columns<'_, A, B>,
    term: impl Fn(f64, f64, &A, &B) -> T,
) -> T {
    // A lone number is vectorised along the parts.
    match const { size_of::<T>() / size_of::<f64>() } {
        1 => sum_in_parts::<S, T, A, B, 16>(columns, term),
        ..=8 => sum_in_parts::<S, T, A, B, 4>(columns, term),
        // Shorter registers are parts already, and there are too few of them for more.
        _ if !<S::Vector as Vector>::Set::HOLDS_A_VECTOR => {
            sum_in_parts::<S, T, A, B, 1>(columns, term)
        }
        _ => sum_in_parts::<S, T, A, B, 2>(columns, term),
    }
}

#[inline(always)]
fn sum_in_parts<S: Shape, T: Number<S>, A, B, const PARTS: usize>(
    (x, y, a, b): Columns<'_, A, B>,
    term: impl Fn(f64, f64, &A, &B) -> T,
) -> T {
    let (x, last_x) = x.as_chunks::<PARTS>();
    let (y, last_y) = y.as_chunks::<PARTS>();
    let (a, last_a) = a.as_chunks::<PARTS>();
    let (b, last_b) = b.as_chunks::<PARTS>();
    let mut parts = [T::from(0.0); PARTS];
    for (((x, y), a), b) in x.iter().zip(y).zip(a).zip(b) {
        for at in 0..PARTS {
            parts[at] = parts[at] + term(x[at], y[at], &a[at], &b[at]);
        }
    }
    let mut rest = T::from(0.0);
    for (((&x, &y), a), b) in last_x.iter().zip(last_y).zip(last_a).zip(last_b) {
        rest = rest + term(x, y, a, b);
    }
    let mut half = PARTS / 2;
    while half > 0 {
        for at in 0..half {
            parts[at] = parts[at] + parts[at + half];
        }
        half /= 2;
    }
    parts[0] + rest
}
