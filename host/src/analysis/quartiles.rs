//! Where some searches' choices of a parameter lie.

use tdlab_plugin_api::SearchGrid;

use super::wording::SCORE_DIGITS;
use crate::text::{exact, rounded};

/// The middle half of some searches' choices.
#[derive(Clone, Copy)]
pub struct Quartiles {
    pub lower: f64,
    pub median: f64,
    pub upper: f64,
}

impl Quartiles {
    /// Of one parameter. `votes` has candidates, each with the number of searches that chose it.
    pub fn of_votes(
        grid: &SearchGrid,
        axis: usize,
        votes: impl Iterator<Item = (usize, u64)>,
    ) -> Self {
        let values = &grid.axes[axis].values;
        let mut by_value = vec![0; values.len()];
        for (candidate, votes) in votes {
            by_value[grid.index(candidate, axis)] += votes;
        }
        let total = by_value.iter().sum::<u64>() as f64;
        let quantile = |share: f64| {
            let mut so_far = 0;
            for (&value, &votes) in values.iter().zip(&by_value) {
                so_far += votes;
                if so_far > 0 && so_far as f64 >= share * total {
                    return value;
                }
            }
            f64::NAN
        };
        Self { lower: quantile(0.25), median: quantile(0.5), upper: quantile(0.75) }
    }

    /// "8", or "8 (6-11)".
    pub(super) fn to_text(self) -> String {
        if self.lower.is_nan() || self.lower == self.upper {
            return short(self.median);
        }
        format!("{} ({}-{})", short(self.median), short(self.lower), short(self.upper))
    }
}

/// A candidate, without the many digits that a logarithmic range gives it.
pub(super) fn short(candidate: f64) -> String {
    let forms = [exact(candidate), rounded(candidate, SCORE_DIGITS)];
    forms.into_iter().min_by_key(String::len).unwrap_or_default()
}
