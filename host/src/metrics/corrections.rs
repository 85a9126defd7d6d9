//! How far observed returns are from the values of a counted model.

use tdlab_plugin_api::abi::{self, Transition};

use crate::truth::{CountedValues, SeenStates};

/// A state's counted value plus its correction is its return, as far as that was observed. The
/// model finishes a return that is cut short. It also takes over from one that leaves the target
/// policy, in the manner of V-trace (Espeholt and others, 2018).
pub(super) struct Corrector<'a> {
    pub seen: &'a SeenStates,
    pub values: &'a CountedValues,
    /// `None` under average reward.
    pub gamma: Option<f64>,
    /// In a state that has more visits than this, the model takes over in part too.
    pub well_known_visits: Option<f64>,
}

impl Corrector<'_> {
    /// Makes `corrections` those of a stretch of a stream.
    pub fn correct(&self, steps: &[Transition], corrections: &mut Vec<f64>) {
        let Self { seen, values, .. } = *self;
        let discount = self.gamma.unwrap_or(1.0);
        corrections.resize(steps.len(), 0.0);
        let mut later = 0.0;
        for (correction, step) in corrections.iter_mut().zip(steps).rev() {
            let next =
                if step.ending == abi::TERMINATED { 0.0 } else { values.of(seen, step.next) };
            let delta =
                step.reward - values.reward_rate + discount * next - values.of(seen, step.state);
            let carried = if step.ending == abi::CONTINUING { step.rho.min(1.0) } else { 0.0 };
            *correction = step.rho * delta + discount * carried * later;
            if let Some(visits) = self.well_known_visits {
                *correction *= (visits / values.visits_to(seen, step.state)).min(1.0);
            }
            later = *correction;
        }
    }
}
