//! Holm's correction for making several comparisons.

use super::estimate::LEVEL;

#[derive(Clone, Copy)]
pub struct Corrected {
    pub p_value: f64,
    /// The level of an interval that spans 0 exactly when `p_value` is above [`LEVEL`].
    pub level: f64,
}

/// A p-value of NaN is a comparison that was not made. `untested` more count as made, and as
/// never rejected, which can only make the rest harder to reject.
pub fn holm(p_values: &[f64], untested: usize) -> Vec<Corrected> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.retain(|&test| !p_values[test].is_nan());
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));

    let mut corrected = vec![Corrected { p_value: f64::NAN, level: LEVEL }; p_values.len()];
    let mut latest = Corrected { p_value: 0.0, level: LEVEL };
    for (done, &test) in order.iter().enumerate() {
        let remaining = (order.len() + untested - done) as f64;
        // Testing stops at the first that is not rejected, and the rest keep its level.
        if latest.p_value <= LEVEL {
            latest.level = LEVEL / remaining;
        }
        latest.p_value = latest.p_value.max(p_values[test] * remaining).min(1.0);
        corrected[test] = latest;
    }
    corrected
}

/// The best entry is known only after looking, so each pair among its rivals counts as a comparison
/// made too.
pub fn pairs_among(rivals: usize) -> usize {
    rivals * rivals.saturating_sub(1) / 2
}
