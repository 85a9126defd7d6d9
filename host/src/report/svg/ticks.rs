//! An axis's ticks: the most that leave room for their labels.

use itertools::Itertools;

use super::canvas::{cut_short, width};
use crate::report::axis::{Axis, shortened};
use crate::text::exact;

/// The most ticks that a scale of numbers needs.
const MOST_TICKS: f64 = 8.0;
/// A logarithmic axis of fewer decades holds too few powers of ten, so it has even ticks.
const FEWEST_DECADES: f64 = 0.7;
/// One of more decades than this has ticks only at powers of ten.
const MOST_DIVIDED_DECADES: i64 = 4;
/// In decades. No float is so far from 1, so this stride leaves one tick at most.
const WIDEST_STRIDE: i64 = 400;
/// A category's name is cut short for its neighbours' sake, but not to less than this.
const LEAST_NAME_WIDTH: f64 = 60.0;

pub struct Tick {
    /// How far along the axis it is, from 0 to 1.
    pub share: f64,
    pub label: String,
}

/// `extent` is the length along the axis that a label takes, with its gap.
pub fn ticks(axis: &Axis, length: f64, extent: impl Fn(&str) -> f64) -> Vec<Tick> {
    let room_for_a_name =
        (length / axis.categories.len() as f64 - width("n")).max(LEAST_NAME_WIDTH);
    let tick = |value: f64| {
        let label = match axis.categories.get(value as usize) {
            Some(name) => cut_short(&shortened(name), room_for_a_name),
            None => number_label(value),
        };
        Tick { share: axis.share(value), label }
    };
    let in_view = |values: Vec<f64>| {
        let meaningful = values.into_iter().filter(|value| !axis.is_whole || value.fract() == 0.0);
        meaningful.map(tick).filter(|tick| (0.0..=1.0).contains(&tick.share)).collect_vec()
    };
    let have_room = |ticks: &Vec<Tick>| {
        let mut pairs = ticks.iter().tuple_windows();
        pairs.all(|(a, b)| {
            (b.share - a.share) * length >= (extent(&a.label) + extent(&b.label)) / 2.0
        })
    };
    candidates(axis).map(in_view).find(have_room).unwrap_or_default()
}

/// Sets of values, from the densest to the sparsest. Some may be out of view.
fn candidates(axis: &Axis) -> Box<dyn Iterator<Item = Vec<f64>> + '_> {
    let [low, high] = axis.range;
    let count = axis.categories.len();
    if count > 0 {
        return Box::new(
            (1..=count).map(move |stride| (0..count).step_by(stride).map(|at| at as f64).collect()),
        );
    }
    if !axis.is_log || (high / low).log10() < FEWEST_DECADES {
        return Box::new(even_ticks(low, high));
    }
    Box::new(log_ticks(axis))
}

/// The values that were tried, then a few in each decade, and then fewer and fewer powers of ten.
fn log_ticks(axis: &Axis) -> impl Iterator<Item = Vec<f64>> {
    let [low, high] = axis.range;
    let lowest = low.log10().floor() as i64;
    let highest = high.log10().ceil() as i64;
    let in_decades = move |digits: &[i64], stride: i64| {
        let exponents = (lowest..=highest).filter(|exponent| exponent % stride == 0);
        let pairs = exponents.cartesian_product(digits);
        pairs.map(|(exponent, &digit)| decimal(digit, exponent)).collect_vec()
    };
    let mut dense = Vec::new();
    if !axis.values.is_empty() {
        dense.push(axis.values.clone());
    }
    if highest - lowest <= MOST_DIVIDED_DECADES {
        dense.push(in_decades(&[1, 2, 5], 1));
        dense.push(in_decades(&[1, 3], 1));
    }
    let powers = (1..=WIDEST_STRIDE).map(move |stride| in_decades(&[1], stride));
    dense.into_iter().chain(powers)
}

/// The multiples of 1, 2 and 5 times a power of ten, and then of the next power.
fn even_ticks(low: f64, high: f64) -> impl Iterator<Item = Vec<f64>> {
    let least_step = (high - low) / MOST_TICKS;
    let exponent = least_step.log10().floor().clamp(-320.0, 305.0) as i64;
    let steps = (exponent..exponent + 3).cartesian_product([1, 2, 5]);
    let wide_enough =
        steps.filter(move |&(exponent, digit)| decimal(digit, exponent) >= least_step);
    wide_enough.map(move |(exponent, digit)| multiples_from(low, digit, exponent))
}

/// Enough multiples of `digit` × 10^`exponent` to cover an axis that starts at `low`.
fn multiples_from(low: f64, digit: i64, exponent: i64) -> Vec<f64> {
    let first = (low / decimal(digit, exponent)).floor() as i64;
    let multiple = |index| decimal(first.saturating_add(index).saturating_mul(digit), exponent);
    (0..MOST_TICKS as i64 + 2).map(multiple).collect()
}

/// Written out and read back, a tick is the decimal that its label shows.
fn decimal(digits: i64, exponent: i64) -> f64 {
    format!("{digits}e{exponent}").parse().unwrap_or_default()
}

fn number_label(value: f64) -> String {
    if value == 0.0 || (1e-3..1e6).contains(&value.abs()) {
        exact(value)
    } else {
        format!("{value:e}")
    }
}
