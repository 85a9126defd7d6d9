//! A range of numbers: its evenly spaced points, or draws from it.

use anyhow::Result;
use serde_json::{Value as Json, json};
use tdlab_plugin_api::abi::{self, Parameter};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::cursor::Cursor;
use super::value::number;
use crate::limits::CONFIGURATIONS;
use crate::plugins::Setting;

/// The value of a range's `scale`.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Spacing {
    Linear,
    Log,
}

pub(super) const RANGE_KEYS: [&str; 5] = ["from", "to", "step", "points", "scale"];

/// Rounding must not add a point just short of a range's end, so this share of a step is forgiven.
const STEP_TOLERANCE: f64 = 1e-9;
/// Few enough to drop the rounding errors of adding up steps.
const SIGNIFICANT_DIGITS: f64 = 13.0;
/// Enough to write the smallest numbers.
const MOST_DECIMALS: f64 = 320.0;

/// A draw is rounded to a decimal, but so finely that its range has at least so many.
const DRAWN_STEPS: f64 = 1000.0;

pub(super) fn points(value: &Cursor<'_>, parameter: &Parameter) -> Result<Vec<Setting>> {
    let range = Range::read(value, parameter)?;
    let steps = range.steps();
    CONFIGURATIONS.check(steps).map_err(|error| value.place.refusal(error))?;
    let before_end = (0..steps as usize).map(|index| range.point(index));
    Ok(before_end.chain([range.span.to]).map(Setting::Number).collect())
}

/// The ends of a range, and its scale.
#[derive(Clone, Copy)]
pub struct Span {
    from: f64,
    to: f64,
    is_log: bool,
    is_whole: bool,
}

/// A random search.
#[derive(Clone, Copy)]
pub(super) struct Sampling {
    pub seed: u64,
    pub count: u64,
}

impl Span {
    /// `None` if the range has steps, and so is a grid.
    pub(super) fn without_steps(value: &Cursor<'_>, parameter: &Parameter) -> Result<Option<Self>> {
        let [_, _, step, points, _] = value.fields(RANGE_KEYS)?;
        (step.is_none() && points.is_none()).then(|| Self::read(value, parameter)).transpose()
    }

    fn read(value: &Cursor<'_>, parameter: &Parameter) -> Result<Self> {
        let [Some(from), Some(to), _, _, scale] = value.fields(RANGE_KEYS)? else {
            return Err(value.place.refusal("a range needs `from` and `to`"));
        };
        let from = number(&from, parameter)?;
        let to = number(&to, parameter)?;
        let is_log = match scale {
            Some(scale) => scale.choice::<Spacing>()? == Spacing::Log,
            None => false,
        };
        if is_log && (from <= 0.0 || to <= 0.0) {
            return Err(value.place.refusal("a log range needs ends above 0"));
        }
        Ok(Self { from, to, is_log, is_whole: parameter.kind == abi::INTEGER })
    }

    /// Negative if the range goes down. On a log scale it is of logarithms, as a shift is.
    fn width(self) -> f64 {
        if self.is_log { self.to.ln() - self.from.ln() } else { self.to - self.from }
    }

    fn at(self, shift: f64) -> f64 {
        if self.is_log { (self.from.ln() + shift).exp() } else { self.from + shift }
    }

    fn clamp(self, point: f64) -> f64 {
        point.clamp(self.from.min(self.to), self.from.max(self.to))
    }

    /// Each draw depends only on the seed, the parameter's name and its own number. So more samples
    /// keep the earlier ones, and entries with the same range try the same values.
    pub(super) fn draw(self, name: &str, Sampling { seed, count }: Sampling) -> Vec<Setting> {
        let draw = |sample: u64| {
            let hash = xxh3_64_with_seed(format!("{name} {sample}").as_bytes(), seed);
            Setting::Number(self.clamp(self.drawn_at(hash as f64 / u64::MAX as f64)))
        };
        (0..count).map(draw).collect()
    }

    /// `share` is from 0 to 1.
    fn drawn_at(self, share: f64) -> f64 {
        if self.is_whole {
            // Each whole number has all that lies between it and the next.
            let wider =
                Self { from: self.from.min(self.to), to: self.from.max(self.to) + 1.0, ..self };
            return wider.at(share * wider.width()).floor();
        }
        let point = self.at(share * self.width());
        let step = self.width().abs() / DRAWN_STEPS * if self.is_log { point } else { 1.0 };
        with_decimals(point, -step.log10().floor())
    }

    pub(super) fn to_json(self) -> Json {
        let scale = if self.is_log { Spacing::Log } else { Spacing::Linear };
        json!({"from": self.from, "to": self.to, "scale": scale.to_string()})
    }
}

/// Evenly spaced numbers, with both ends.
struct Range {
    span: Span,
    /// Never negative. On a log scale it is of logarithms.
    step: f64,
}

impl Range {
    fn read(value: &Cursor<'_>, parameter: &Parameter) -> Result<Self> {
        let span = Span::read(value, parameter)?;
        let [_, _, step, points, _] = value.fields(RANGE_KEYS)?;
        let refusal = |needs: &str| {
            value
                .place
                .refusal(format_args!("{needs}; or, to draw from it, give its entry `samples`"))
        };
        let step = match (step, points) {
            (None, Some(points)) => {
                span.width().abs() / (points.whole_number(2, CONFIGURATIONS.most)? - 1) as f64
            }
            (_, None) if span.is_log => return Err(refusal("a log range needs `points`")),
            (None, None) if span.is_whole => 1.0,
            (Some(step), None) => step_size(&step, span.is_whole)?,
            _ => return Err(refusal("a range needs either `step` or `points`")),
        };
        Ok(Self { span, step })
    }

    /// The number of steps from end to end, of which the last may be short.
    fn steps(&self) -> f64 {
        let width = self.span.width();
        if width == 0.0 {
            0.0
        } else if width.is_finite() {
            (width.abs() / self.step - STEP_TOLERANCE).ceil().max(1.0)
        } else {
            f64::INFINITY
        }
    }

    fn point(&self, index: usize) -> f64 {
        let span = self.span;
        let Span { from, to, is_log, is_whole } = span;
        if index == 0 {
            return from;
        }
        let point = span.at(index as f64 * self.step.copysign(span.width()));
        let magnitude = if is_log { point } else { from.abs().max(to.abs()) };
        // The decimal that a person expects, such as 0.3 for 0.1 + 0.2.
        let decimals = SIGNIFICANT_DIGITS - 1.0 - magnitude.log10().floor();
        span.clamp(if is_whole { point.round() } else { with_decimals(point, decimals) })
    }
}

fn step_size(step: &Cursor<'_>, is_whole: bool) -> Result<f64> {
    match step.number().map(f64::abs) {
        Some(size) if size > 0.0 && (!is_whole || size.fract() == 0.0) => Ok(size),
        _ if is_whole => Err(step.invalid("a whole number above 0")),
        _ => Err(step.invalid("a number above 0")),
    }
}

fn with_decimals(number: f64, decimals: f64) -> f64 {
    let decimals = decimals.clamp(0.0, MOST_DECIMALS) as usize;
    // Adding 0 turns -0 into 0.
    format!("{number:.decimals$}").parse().unwrap_or(number) + 0.0
}
