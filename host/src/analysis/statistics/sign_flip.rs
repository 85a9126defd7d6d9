//! Fisher's sign-flip test of paired differences, by Chernoff's bound on its p-value.
//!
//! If two entries are alike, each difference was as likely to have the other sign. The p-value is
//! the chance that random signs give a sum as large as the one seen. A huge difference counts as
//! one sign here, whereas in Student's test it swells the standard error and hides all the others.

use std::f64::consts::LN_2;

use super::roots::narrow;

/// Any tilt gives a true bound, so the best one need not be found exactly.
const TILT_HALVINGS: usize = 16;
const SHIFT_HALVINGS: usize = 32;
/// A difference that is this many times 1 / tilt counts as a whole sign, however much larger it is.
const SATURATION: f64 = 40.0;

pub(super) struct SignFlip {
    /// With their signs turned so that the sum is positive.
    differences: Vec<f64>,
    /// The exponent in Chernoff's bound.
    tilt: f64,
}

impl SignFlip {
    /// `direction` is the sign of the differences' mean.
    pub fn new(differences: &[f64], direction: f64) -> Self {
        let present = differences.iter().filter(|difference| !difference.is_nan());
        let differences: Vec<f64> = present.map(|difference| direction * difference).collect();
        let tilt = best_tilt(&differences);
        Self { differences, tilt }
    }

    /// Never less than the exact two-sided p-value.
    pub fn p_value(&self) -> f64 {
        self.p_value_against(0.0)
    }

    /// The largest mean difference below `mean` that it rejects at a level at which it rejects 0.
    pub fn least_difference(&self, mean: f64, level: f64) -> f64 {
        let is_rejected = |shift| self.p_value_against(shift) <= level;
        narrow(f64::MIN_POSITIVE..mean, SHIFT_HALVINGS, is_rejected).start
    }

    fn p_value_against(&self, shift: f64) -> f64 {
        let log_factor = |difference: &f64| softplus(-self.tilt * (difference - shift)) - LN_2;
        let log_bound: f64 = self.differences.iter().map(log_factor).sum();
        (2.0 * log_bound.exp()).min(1.0)
    }
}

/// The bound is convex in the tilt, so it is least where it stops falling.
fn best_tilt(differences: &[f64]) -> f64 {
    let sizes = differences.iter().map(|difference| difference.abs()).filter(|&size| size > 0.0);
    let smallest = sizes.clone().fold(f64::MAX, f64::min);
    let largest = sizes.fold(f64::MIN_POSITIVE, f64::max);
    let steepest = (SATURATION / smallest).min(f64::MAX);
    if differences.iter().all(|&difference| difference >= 0.0) {
        return steepest;
    }
    let is_falling = |tilt: f64| {
        let pull = |difference: &f64| difference / (1.0 + (tilt * difference).exp());
        differences.iter().map(pull).sum::<f64>() > 0.0
    };
    let gentlest = 1.0 / (SATURATION * largest * differences.len() as f64);
    narrow(gentlest..steepest, TILT_HALVINGS, is_falling).start
}

/// ln(1 + eˣ), without overflow.
fn softplus(x: f64) -> f64 {
    if x.abs() > SATURATION { x.max(0.0) } else { x.exp().ln_1p() }
}
