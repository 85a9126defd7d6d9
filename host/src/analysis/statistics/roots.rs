//! Bisection for positive numbers of any size.

use std::ops::Range;

/// Narrows a range to where `is_below` turns false, by halving its logarithm so many times.
pub(super) fn narrow(
    mut range: Range<f64>,
    halvings: usize,
    is_below: impl Fn(f64) -> bool,
) -> Range<f64> {
    for _ in 0..halvings {
        let middle = range.start.sqrt() * range.end.sqrt();
        if is_below(middle) {
            range.start = middle;
        } else {
            range.end = middle;
        }
    }
    range
}
