//! Functions that give the same bits on every machine.
//!
//! One rounding can change an action, and with it the rest of a run, and the standard library's
//! functions round differently from system to system. These also have no branches, so a loop over
//! them runs on whole vectors. Each is within a few units in the last place.

use std::f64::consts::{FRAC_1_PI, FRAC_1_SQRT_2, LN_2, LOG2_E, PI};

/// Adding this rounds a number to a whole one, which is then in the low bits of the sum.
const ROUNDER: f64 = (3_u64 << 51) as f64;
const FRACTION_BITS: u32 = 52;

/// π and ln 2 in two parts, of which the first has few enough bits that its multiples are exact.
const PI_HEAD: f64 = f64::from_bits(PI.to_bits() >> 27 << 27);
const PI_TAIL: f64 = (PI - PI_HEAD) + 1.2246467991473532e-16;
const LN_2_HEAD: f64 = f64::from_bits(LN_2.to_bits() >> 27 << 27);
const LN_2_TAIL: f64 = (LN_2 - LN_2_HEAD) + 2.3190468138462996e-17;

/// The sine, for angles up to about 10⁷.
#[inline(always)]
pub fn sin(angle: f64) -> f64 {
    let rounded = angle * FRAC_1_PI + ROUNDER;
    let half_turns = rounded - ROUNDER;
    let rest = (angle - half_turns * PI_HEAD) - half_turns * PI_TAIL;
    negated_if_odd(sin_near_zero(rest), rounded)
}

/// The cosine, for angles up to about 10⁷.
#[inline(always)]
pub fn cos(angle: f64) -> f64 {
    let rounded = (angle * FRAC_1_PI + 0.5) + ROUNDER;
    let half_turns = (rounded - ROUNDER) - 0.5;
    let rest = (angle - half_turns * PI_HEAD) - half_turns * PI_TAIL;
    negated_if_odd(sin_near_zero(rest), rounded)
}

/// The exponential. It is 0 below −700, and stops growing above 700.
#[inline(always)]
pub fn exp(power: f64) -> f64 {
    const FARTHEST: f64 = 700.0;
    const SERIES: [f64; 13] = taylor_series(1, 1, 1.0);

    let clamped = power.clamp(-FARTHEST, FARTHEST);
    let rounded = clamped * LOG2_E + ROUNDER;
    let doublings = rounded - ROUNDER;
    let rest = (clamped - doublings * LN_2_HEAD) - doublings * LN_2_TAIL;
    let scale = f64::from_bits((rounded.to_bits() << FRACTION_BITS).wrapping_add(1_f64.to_bits()));
    let result = (1.0 + rest * polynomial(SERIES, rest)) * scale;
    if power < -FARTHEST { 0.0 } else { result }
}

/// The natural logarithm of a positive, normal number.
#[inline(always)]
pub fn ln(number: f64) -> f64 {
    let doublings = number.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i64 >> FRACTION_BITS;
    let near_one =
        f64::from_bits(number.to_bits().wrapping_sub((doublings << FRACTION_BITS) as u64));
    // ln x = 2 atanh((x − 1) / (x + 1))
    let ratio = (near_one - 1.0) / (near_one + 1.0);
    let series: [f64; 11] = std::array::from_fn(|term| 2.0 / (2 * term + 1) as f64);
    doublings as f64 * LN_2 + ratio * polynomial(series, ratio * ratio)
}

/// The next 64 random bits from a generator whose whole state is one number: Steele, Lea and
/// Flood's SplitMix (2014). A state for each lane fits in a vector.
#[inline(always)]
pub fn split_mix(state: &mut u64) -> u64 {
    *state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let mut bits = *state;
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// A number from 0 up to 1, from random bits.
#[inline(always)]
pub fn uniform(bits: u64) -> f64 {
    f64::from_bits(1_f64.to_bits() | bits >> (u64::BITS - FRACTION_BITS)) - 1.0
}

/// A whole number in the range of a `u32`, as one. On vectors this is quicker than `as`.
#[inline(always)]
pub fn whole_to_u32(number: f64) -> u32 {
    // The sum has the number in its low bits.
    (number + (1_u64 << FRACTION_BITS) as f64).to_bits() as u32
}

/// The index that a draw from 0 up to 1 falls on. Never one of probability 0, whatever the rounding.
#[inline]
pub fn sample_index(probabilities: &[f64], mut draw: f64) -> usize {
    let mut picked = 0;
    for (index, &probability) in probabilities.iter().enumerate() {
        picked = if draw >= 0.0 && probability > 0.0 { index } else { picked };
        draw -= probability;
    }
    picked
}

/// For angles from −π/2 to π/2.
#[inline(always)]
fn sin_near_zero(angle: f64) -> f64 {
    const SERIES: [f64; 10] = taylor_series(3, 2, -1.0);

    let square = angle * angle;
    angle - angle * square * polynomial(SERIES, square)
}

#[inline(always)]
fn negated_if_odd(number: f64, rounded: f64) -> f64 {
    f64::from_bits(number.to_bits() ^ rounded.to_bits() << (u64::BITS - 1))
}

/// 1 / k! for k from `first` in steps of `step`, times the powers of `sign`.
const fn taylor_series<const N: usize>(first: usize, step: usize, sign: f64) -> [f64; N] {
    let mut series = [0.0; N];
    let mut signed_factorial = 1.0;
    let mut order = 0;
    let mut term = 0;
    while term < N {
        order += 1;
        signed_factorial *= order as f64;
        if order == first + step * term {
            series[term] = 1.0 / signed_factorial;
            signed_factorial *= sign;
            term += 1;
        }
    }
    series
}

/// Horner's rule, on the even and the odd terms apart, so that neither waits for the other.
#[inline(always)]
fn polynomial<const N: usize>(coefficients: [f64; N], x: f64) -> f64 {
    let square = x * x;
    let mut sums = [0.0; 2];
    for term in (0..N).rev() {
        let higher = if term + 2 < N { sums[term % 2] * square } else { -0.0 };
        sums[term % 2] = higher + coefficients[term];
    }
    sums[0] + x * sums[1]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_functions_agree_with_the_standard_ones() {
        let mut state = 1;
        for draw in 0..200_000 {
            let x = (uniform(split_mix(&mut state)) - 0.5) * [1e-3, 4.0, 50.0, 1400.0][draw % 4];
            assert!((sin(x) - x.sin()).abs() <= 2.0 * f64::EPSILON, "sin {x}");
            assert!((cos(x) - x.cos()).abs() <= 2.0 * f64::EPSILON, "cos {x}");
            assert!((exp(x) / x.exp() - 1.0).abs() <= 2.0 * f64::EPSILON, "exp {x}");
            let y = x.exp();
            assert!((ln(y) - y.ln()).abs() <= 3.0 * f64::EPSILON * y.ln().abs(), "ln {y}");
        }
        assert_eq!([cos(0.0), exp(0.0), ln(1.0), exp(f64::NEG_INFINITY)], [1.0, 1.0, 0.0, 0.0]);
    }
}
