//! Proximal GTD2(λ): a step of GTD2 leads to a midpoint, whose δ and h make the real step. The
//! midpoint's weights are never formed, as only their products with x, x′ and z are needed.

use tdlab_plugin_api::prelude::*;

use crate::gradient_td::GradientSettings;

pub const CITATION: Citation = Citation::new(
    "Liu and others, Finite-sample analysis of proximal gradient TD algorithms (2015)",
);

pub struct ProximalGtd2<S: Shape> {
    w: Weights<S>,
    h: TracedAuxiliary<S>,
}

impl<S: Shape> Learner<S> for ProximalGtd2<S> {
    const NAME: &str = "proximal-gtd2";
    const SUMMARY: &str = "GTD2 with a look-ahead step";
    const ABILITIES: Abilities = Abilities::DISCOUNTED.off_policy();
    const SHAPES: Shapes = Shapes::Main;
    type Settings = GradientSettings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self { w: Weights::new(setup), h: TracedAuxiliary::new(setup) }
    }

    #[inline(always)]
    fn update(&mut self, GradientSettings { beta, lambda }: &Self::Settings, step: &mut Step<S>) {
        let Step { x, next_x, reward, rho, gamma, discount, alpha, .. } = *step;
        let Self { w, h } = self;
        let delta = step.record(w.td_error(reward, step));
        h.accumulate(rho * gamma * lambda, rho, x);
        let correction = discount * (1.0 - lambda.value);
        let h_dot_x = h.value(x);
        let h_dot_z = h.trace_dot_weights();

        // The midpoint is w + α((h·x)x − γ(1 − λ)(h·z)x′), and h + β(δz − (h·x)x).
        let delta_along_x = discount * x.dot_row(next_x) - x.dot_row(x);
        let delta_along_next = discount * next_x.dot_row(next_x) - x.dot_row(next_x);
        let mid_delta =
            delta + alpha * (h_dot_x * delta_along_x - correction * h_dot_z * delta_along_next);
        let mid_h_dot_x = h_dot_x + *beta * (delta * h.trace_dot(x) - h_dot_x * x.dot_row(x));
        let mid_h_dot_z =
            h_dot_z + *beta * (delta * h.trace_dot_trace() - h_dot_x * h.trace_dot(x));

        w.add(alpha * mid_h_dot_x, x);
        w.add(-alpha * correction * mid_h_dot_z, next_x);
        h.add_along_trace(*beta * mid_delta);
        h.add(-*beta * mid_h_dot_x, x);
        if step.is_last {
            h.clear();
        }
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }

    fn fixed_point(settings: &Self::Settings) -> Option<Lanes<S>> {
        Some(settings.lambda.value)
    }
}
