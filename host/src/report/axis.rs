//! An axis: what it measures, and how much of that is in view.

use itertools::Itertools;
use serde::Serialize;

use crate::text::{exact, rounded};

/// An axis can be logarithmic if it has so many values, and they span this ratio.
const FEWEST_LOG_VALUES: usize = 3;
const LEAST_LOG_RATIO: f64 = 8.0;
/// The share of the range that is left free at each end.
const MARGIN: f64 = 0.03;
/// A range under this share of its ends is one value, but for rounding.
const FLAT: f64 = 1e-9;
/// A number that takes more than this to write is rounded for a label.
const LABEL_CHARACTERS: usize = 6;
const LABEL_DIGITS: usize = 3;

#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Axis {
    pub label: String,
    pub is_log: bool,
    /// The ends of what is in view.
    pub range: [f64; 2],
    /// If the values are not numbers: the names of 0, 1, 2 and so on.
    pub categories: Vec<String>,
    /// Whether a tick between two whole numbers would mean nothing.
    pub is_whole: bool,
    /// The values that were tried, for ticks if there is room for them all.
    pub values: Vec<f64>,
}

impl Axis {
    /// One that still needs its range.
    pub fn named(label: impl ToString) -> Self {
        Self { label: label.to_string(), ..Self::default() }
    }

    /// Linear, over these increasing values.
    pub fn linear(label: impl ToString, values: &[f64]) -> Self {
        let is_whole = values.iter().all(|value| value.fract() == 0.0);
        let ends = [values.first(), values.last()].map(|end| end.copied().unwrap_or(0.0));
        Self { is_whole, ..Self::named(label) }.spanning(ends)
    }

    /// Logarithmic if that spaces these increasing values more evenly.
    pub fn for_values(label: impl ToString, values: &[f64]) -> Self {
        let linear = Self::linear(label, values);
        let &[least, .., greatest] = values else { return linear };
        let is_wide =
            values.len() >= FEWEST_LOG_VALUES && least > 0.0 && greatest >= LEAST_LOG_RATIO * least;
        let logarithms = values.iter().map(|value| value.ln()).collect_vec();
        if !is_wide || widest_gap(&logarithms) >= widest_gap(values) {
            return linear;
        }
        let are_short = values.iter().all(|&value| exact(value).len() <= LABEL_CHARACTERS);
        let values = if are_short { values.to_vec() } else { Vec::new() };
        Self { is_log: true, values, ..linear }.spanning([least, greatest])
    }

    /// Each category has a cell that is one unit wide.
    pub fn of_categories(label: impl ToString, categories: Vec<String>) -> Self {
        let range = [-0.5, categories.len() as f64 - 0.5];
        Self { range, categories, is_whole: true, ..Self::named(label) }
    }

    /// With these ends in view, and a margin beyond them.
    pub fn spanning(self, ends: [f64; 2]) -> Self {
        let [low, high] = ends.map(|end| self.straighten(end));
        let span = high - low;
        let margin = if span > FLAT * low.abs() {
            MARGIN * span
        } else if low == 0.0 {
            1.0
        } else {
            0.1 * low.abs()
        };
        Self { range: [self.bend(low - margin), self.bend(high + margin)], ..self }
    }

    /// The value's logarithm, if the axis is logarithmic. Distances on the axis are differences of these.
    pub fn straighten(&self, value: f64) -> f64 {
        if self.is_log { value.max(f64::MIN_POSITIVE).log10() } else { value }
    }

    /// The inverse of [`straighten`](Self::straighten).
    pub fn bend(&self, straight: f64) -> f64 {
        if self.is_log { 10_f64.powf(straight) } else { straight }
    }

    /// How far along the axis a value lies: from 0 to 1 if it is in view.
    pub fn share(&self, value: f64) -> f64 {
        let [low, high] = self.range.map(|end| self.straighten(end));
        (self.straighten(value) - low) / (high - low)
    }

    /// A value in full.
    pub fn show(&self, value: f64) -> String {
        self.categories.get(value.round() as usize).cloned().unwrap_or_else(|| exact(value))
    }
}

/// A value's text, without the many digits that a logarithmic range gives it.
pub fn shortened(text: &str) -> String {
    let Ok(number) = text.parse::<f64>() else { return text.to_owned() };
    if text.len() <= LABEL_CHARACTERS {
        return text.to_owned();
    }
    let short = rounded(number, LABEL_DIGITS).parse().map_or_default(exact);
    if short.len() < text.len() { short } else { text.to_owned() }
}

/// As a share of the whole range.
fn widest_gap(increasing: &[f64]) -> f64 {
    let gaps = increasing.windows(2).map(|pair| pair[1] - pair[0]);
    gaps.clone().fold(0.0, f64::max) / gaps.sum::<f64>()
}
