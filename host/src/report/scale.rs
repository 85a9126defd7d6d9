//! An axis's range and ticks.

use std::ops::Range;

use itertools::Itertools;
use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint, Ranged};

use super::figure::{Axis, Figure, Kind};

const TICKS: f64 = 6.0;
const MARGIN: f64 = 0.03;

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
        let ticks = (0..count).step_by(count.div_ceil(12).max(1)).map(|cell| cell as f64).collect();
        Self { low: -0.5, high: count as f64 - 0.5, is_log: false, ticks }
    }

    pub fn across(axis: &Axis, values: impl Iterator<Item = f64>) -> Self {
        if !axis.categories.is_empty() {
            return Self::cells(axis.categories.len());
        }
        let values = values.sorted_by(f64::total_cmp).dedup().collect_vec();
        let mut scale = Self::spanning(values[0], values[values.len() - 1], axis.is_log);
        if axis.is_log && values.len() <= 10 && values.iter().all(|it| it.to_string().len() <= 6) {
            scale.ticks = values;
        } else if values.iter().all(|it| it.fract() == 0.0) {
            scale.ticks.retain(|tick| tick.fract() == 0.0);
        }
        scale
    }

    /// The scale of y. Errors of a sweep can span a hundred decades, and only the low ones matter.
    pub fn upwards(figure: &Figure) -> Self {
        let finite = figure
            .points()
            .map(|point| point.y)
            .filter(|y| y.is_finite())
            .sorted_by(f64::total_cmp)
            .collect_vec();
        let (Some(&least), Some(&most)) = (finite.first(), finite.last()) else {
            return Self::spanning(0.0, 1.0, false);
        };
        let share = |part: f64| finite[(part * (finite.len() - 1) as f64) as usize];
        let is_sweep = figure.kind != Kind::Curves && least > 0.0;
        let is_log =
            least > 0.0 && if is_sweep { share(0.5) > 12.0 * least } else { most > 50.0 * least };
        let top = match (is_sweep, is_log) {
            (true, true) => share(0.75).min(1e6 * least),
            (true, false) => (2.6 * least).max(share(0.6).min(1.5 * share(0.5))),
            _ => f64::INFINITY,
        };
        // A cut that saves little room is not worth it.
        let top = if most < 1.2 * top { f64::INFINITY } else { top };
        let bounds = figure
            .points()
            .filter(|it| it.y <= top && figure.kind != Kind::HeatMap)
            .flat_map(|it| [it.low, it.high]);
        let bounds = bounds.filter(|&it| {
            it.is_finite() && (!is_log || it > least / 2.0) && (least < 0.0 || it >= 0.0)
        });
        let (low, high) = bounds.fold((least, most), |(low, high), it| (low.min(it), high.max(it)));
        Self::spanning(low, high.min(top), is_log)
    }

    fn spanning(low: f64, high: f64, is_log: bool) -> Self {
        let (start, end) = if is_log { (low.log10(), high.log10()) } else { (low, high) };
        let is_flat = end - start <= 1e-9 * start.abs();
        let margin = if is_flat {
            (0.1 * start.abs()).max(if start == 0.0 { 1.0 } else { 0.0 })
        } else {
            MARGIN * (end - start)
        };
        let (start, end) = (start - margin, end + margin);
        // Written out and read back, a tick is the decimal that its label shows.
        let decimal = |digits: i64, power: f64| {
            format!("{digits}e{power}").parse::<f64>().unwrap_or_default()
        };
        let (low, high) =
            if is_log { (10_f64.powf(start), 10_f64.powf(end)) } else { (start, end) };
        let mut ticks = if is_log && end - start > 0.7 {
            let (stride, digits) = (
                ((end - start) / 8.0).ceil(),
                if end - start > 2.5 { &[1][..] } else { &[1, 2, 5] },
            );
            let powers = ((start / stride).floor() as i64..=(end / stride) as i64)
                .map(|power| power as f64 * stride);
            powers
                .flat_map(|power| digits.iter().map(move |&digit| decimal(digit, power)))
                .collect_vec()
        } else {
            let power = ((high - low) / TICKS).log10().floor();
            let digit = [1, 2, 5, 10]
                .into_iter()
                .find(|&it| (high - low) / decimal(it, power) <= TICKS + 2.0)
                .unwrap_or(10);
            let first = (low / decimal(digit, power)).floor() as i64;
            (0..12)
                .map(|step| decimal(first.saturating_add(step).saturating_mul(digit), power))
                .collect_vec()
        };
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
