//! Hybrid TD(λ).

use tdlab_plugin_api::prelude::*;

use crate::gradient_td::GradientSettings;

pub const CITATION: Citation = Citation::new(
    "White and White, Investigating practical linear temporal difference learning (2016)",
);

pub struct Htd<S: Shape> {
    w: Traced<S>,
    /// With the same trace z as w.
    h: TracedAuxiliary<S>,
    /// The trace without ratios.
    y: Trace<S>,
    /// These are carried from step to step, as summing them would visit the whole trace.
    y_dot_h: Lanes<S>,
    y_dot_z: Lanes<S>,
}

impl<S: Shape> Learner<S> for Htd<S> {
    const NAME: &str = "htd";
    const SUMMARY: &str = "TD(λ) with a gradient correction that vanishes on-policy";
    const ABILITIES: Abilities = Abilities::DISCOUNTED.off_policy();
    const SHAPES: Shapes = Shapes::Main;
    type Settings = GradientSettings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self {
            w: Traced::new(setup),
            h: TracedAuxiliary::new(setup),
            y: Trace::new(setup),
            y_dot_h: Lanes::zero(),
            y_dot_z: Lanes::zero(),
        }
    }

    #[inline(always)]
    fn update(&mut self, GradientSettings { beta, lambda }: &Self::Settings, step: &mut Step<S>) {
        let Step { x, next_x, reward, rho, gamma, discount, alpha, .. } = *step;
        let Self { w, h, y, y_dot_h, y_dot_z } = self;
        let delta = step.record(w.td_error(reward, step));
        let kept = gamma * lambda.value;
        *y_dot_h = y_dot_h.faded(kept) + h.value(x);
        *y_dot_z = (kept * *y_dot_z + h.trace_dot(x)).faded(rho * kept);
        w.accumulate(rho * gamma * lambda, rho, x);
        h.accumulate(rho * gamma * lambda, rho, x);
        y.accumulate(gamma * lambda, 1.0, x);
        *y_dot_z += rho * y.trace_dot(x);

        // w += α(δz + (x − γx′)(z − y)·h)
        w.add_along_trace(alpha * delta);
        w.add_difference(-alpha * (h.trace_dot_weights() - *y_dot_h), step);
        // h += β(δz − (x − γx′)(y·h))
        h.add_along_trace(*beta * delta);
        h.add_difference(*beta * *y_dot_h, step);
        let y_dot_difference = discount * y.trace_dot(next_x) - y.trace_dot(x);
        *y_dot_h += *beta * (delta * *y_dot_z + *y_dot_h * y_dot_difference);

        if step.is_last {
            h.clear();
            y.clear();
            *y_dot_h = Lanes::zero();
            *y_dot_z = Lanes::zero();
        }
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }

    fn fixed_point(settings: &Self::Settings) -> Option<Lanes<S>> {
        Some(settings.lambda.value)
    }
}
