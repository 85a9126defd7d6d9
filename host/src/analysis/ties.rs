//! Ranking by score, with ties, so that the order of a list never decides anything.

use std::cmp::Ordering;

/// Scores repeat to this precision, whatever else is in a sweep and whichever CPU ran it.
const ROUNDING: f64 = 1e-9;

pub fn is_tie(a: f64, b: f64) -> bool {
    (a - b).abs() <= ROUNDING * a.abs().min(b.abs())
}

/// Sorts from the least loss, and returns the ranks, such as 1, 1, 3. An item whose loss is not
/// finite comes last and has none. `tie_break` orders the items of one rank.
pub fn sort_and_rank<T>(
    items: &mut [T],
    loss: impl Fn(&T) -> f64,
    tie_break: impl Fn(&T, &T) -> Ordering,
) -> Vec<Option<usize>> {
    let key = |item: &T| {
        let loss = loss(item);
        if loss.is_finite() { loss } else { f64::INFINITY }
    };
    items.sort_by(|a, b| key(a).total_cmp(&key(b)));
    let mut ranks = Vec::with_capacity(items.len());
    while ranks.len() < items.len() {
        let first = ranks.len();
        let least = key(&items[first]);
        let is_tied = |item: &&T| key(item) == least || is_tie(key(item), least);
        let end = first + items[first..].iter().take_while(is_tied).count();
        items[first..end].sort_by(&tie_break);
        ranks.resize(end, least.is_finite().then_some(first + 1));
    }
    ranks
}
