//! An axis's range and ticks.

use std::ops::Range;

use itertools::Itertools;
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};

use super::figure::{Figure, XAxis};
use crate::metrics::Better;

/// The ticks that a linear axis aims at, and the most that it takes for the sake of round numbers.
const TICKS: f64 = 6.0;
const MOST_TICKS: f64 = 8.0;
const MOST_CELL_TICKS: usize = 12;
/// A log axis has a tick at each of its values, if they are this few and this short to write.
const MOST_VALUE_TICKS: usize = 10;
const VALUE_TICK_CHARACTERS: usize = 6;
/// A log axis of up to this many decades holds too few powers of ten, so it has even ticks.
const EVEN_TICKS_DECADES: f64 = 0.7;
/// Beyond this many decades there is no room for ticks at 2 and 5.
const MINOR_TICKS_DECADES: f64 = 2.5;
/// The share of the range that is left free at each end.
const MARGIN: f64 = 0.03;
/// A range under this share of its ends is one value, but for rounding.
const FLAT: f64 = 1e-9;

/// The axis is logarithmic beyond this ratio to the least y: of a sweep's median, and otherwise
/// of the greatest y.
const LOG_SWEEP_RATIO: f64 = 12.0;
const LOG_RATIO: f64 = 50.0;
/// A cut that saves little room is not worth it, so the greatest y must be this many times higher.
const CUT_RATIO: f64 = 1.2;

#[derive(Clone)]
pub struct Scale {
    low: f64,
    high: f64,
    is_log: bool,
    pub ticks: Vec<f64>,
}

impl Scale {
    /// Cells 0 to `count` − 1, each a unit wide.
    pub fn cells(count: usize) -> Self {
        let ticks = (0..count)
            .step_by(count.div_ceil(MOST_CELL_TICKS).max(1))
            .map(|cell| cell as f64)
            .collect();
        Self { low: -0.5, high: count as f64 - 0.5, is_log: false, ticks }
    }

    pub fn horizontal(axis: &XAxis, values: impl Iterator<Item = f64>) -> Self {
        if !axis.categories.is_empty() {
            return Self::cells(axis.categories.len());
        }
        let values = values.sorted_by(f64::total_cmp).dedup().collect_vec();
        let mut scale = Self::spanning(values[0], values[values.len() - 1], axis.is_log);
        let is_short = |value: &f64| value.to_string().len() <= VALUE_TICK_CHARACTERS;
        if axis.is_log && values.len() <= MOST_VALUE_TICKS && values.iter().all(is_short) {
            scale.ticks = values;
        } else if values.iter().all(|value| value.fract() == 0.0) {
            scale.ticks.retain(|tick| tick.fract() == 0.0);
        }
        scale
    }

    /// The scale of y. Errors of a sweep can span a hundred decades, and only the low ones matter.
    pub fn vertical(figure: &Figure) -> Self {
        let finite = figure.points().map(|point| point.y).filter(|y| y.is_finite());
        let sorted = finite.sorted_by(f64::total_cmp).collect_vec();
        let (Some(&least), Some(&most)) = (sorted.first(), sorted.last()) else {
            return Self::spanning(0.0, 1.0, false);
        };
        let ranks_errors = figure.kind.better() == Some(Better::Less) && least > 0.0;
        let is_log = if ranks_errors {
            quantile(&sorted, 0.5) > LOG_SWEEP_RATIO * least
        } else {
            least > 0.0 && most > LOG_RATIO * least
        };
        let top = if ranks_errors { sweep_top(&sorted, is_log) } else { f64::INFINITY };

        // Error bars widen the range, but not below 0 for numbers that never are, nor far down a
        // log axis.
        let widens = |end: f64| {
            end.is_finite() && (!is_log || end > least / 2.0) && (least < 0.0 || end >= 0.0)
        };
        let mut low = least;
        let mut high = most;
        if !figure.kind.is_heat_map() {
            let shown = figure.points().filter(|point| point.y <= top);
            for end in shown.flat_map(|point| [point.low, point.high]) {
                if widens(end) {
                    low = low.min(end);
                    high = high.max(end);
                }
            }
        }
        Self::spanning(low, high.min(top), is_log)
    }

    fn spanning(low: f64, high: f64, is_log: bool) -> Self {
        if !is_log {
            let Range { start: low, end: high } = with_margins(low..high);
            return Self::with_ticks(low, high, is_log, even_ticks(low, high));
        }
        let exponents = with_margins(low.log10()..high.log10());
        let low = 10_f64.powf(exponents.start);
        let high = 10_f64.powf(exponents.end);
        let ticks = if exponents.end - exponents.start > EVEN_TICKS_DECADES {
            decade_ticks(exponents)
        } else {
            even_ticks(low, high)
        };
        Self::with_ticks(low, high, is_log, ticks)
    }

    fn with_ticks(low: f64, high: f64, is_log: bool, mut ticks: Vec<f64>) -> Self {
        ticks.retain(|tick| (low..=high).contains(tick));
        Self { low, high, is_log, ticks }
    }

    /// How far along the axis a value lies: from 0 to 1 if it is on it.
    pub fn share(&self, value: f64) -> f64 {
        let map = |value: f64| if self.is_log { value.max(f64::MIN_POSITIVE).ln() } else { value };
        (map(value) - map(self.low)) / (map(self.high) - map(self.low))
    }
}

impl Ranged for Scale {
    type FormatOption = DefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (start, end): (i32, i32)) -> i32 {
        start + (self.share(*value).clamp(0.0, 1.0) * f64::from(end - start)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, _: Hint) -> Vec<f64> {
        self.ticks.clone()
    }

    fn range(&self) -> Range<f64> {
        self.low..self.high
    }
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    sorted[(share * (sorted.len() - 1) as f64) as usize]
}

/// Where to cut a sweep's axis, so that its better half or more fills it. Infinite for no cut.
fn sweep_top(sorted: &[f64], is_log: bool) -> f64 {
    let least = sorted[0];
    let most = sorted[sorted.len() - 1];
    let top = if is_log {
        let six_decades_up = 1e6 * least;
        quantile(sorted, 0.75).min(six_decades_up)
    } else {
        let around_the_best = 2.6 * least;
        let past_the_median = quantile(sorted, 0.6).min(1.5 * quantile(sorted, 0.5));
        around_the_best.max(past_the_median)
    };
    if most < CUT_RATIO * top { f64::INFINITY } else { top }
}

fn with_margins(Range { start, end }: Range<f64>) -> Range<f64> {
    let is_flat = end - start <= FLAT * start.abs();
    let margin = if is_flat && start == 0.0 {
        1.0
    } else if is_flat {
        0.1 * start.abs()
    } else {
        MARGIN * (end - start)
    };
    start - margin..end + margin
}

/// Powers of ten, with their doubles and fivefolds if there is room. Some may be out of range.
fn decade_ticks(exponents: Range<f64>) -> Vec<f64> {
    let decades = exponents.end - exponents.start;
    let stride = (decades / MOST_TICKS).ceil();
    let digits: &[i64] = if decades > MINOR_TICKS_DECADES { &[1] } else { &[1, 2, 5] };
    let first = (exponents.start / stride).floor() as i64;
    let last = (exponents.end / stride) as i64;
    let mut ticks = Vec::new();
    for index in first..=last {
        let exponent = index as f64 * stride;
        ticks.extend(digits.iter().map(|&digit| decimal(digit, exponent)));
    }
    ticks
}

/// The multiples of 1, 2 or 5 times a power of ten. Some may be out of range.
fn even_ticks(low: f64, high: f64) -> Vec<f64> {
    let span = high - low;
    let exponent = (span / TICKS).log10().floor();
    let is_sparse_enough = |&digit: &i64| span / decimal(digit, exponent) <= MOST_TICKS;
    let digit = [1, 2, 5].into_iter().find(is_sparse_enough).unwrap_or(10);
    let first = (low / decimal(digit, exponent)).floor() as i64;
    let tick = |index| decimal(first.saturating_add(index).saturating_mul(digit), exponent);
    // The first is at or below the range, so a few more than can fit.
    (0..MOST_TICKS as i64 + 4).map(tick).collect()
}

/// Written out and read back, a tick is the decimal that its label shows.
fn decimal(digits: i64, exponent: f64) -> f64 {
    format!("{digits}e{exponent}").parse().unwrap_or_default()
}
