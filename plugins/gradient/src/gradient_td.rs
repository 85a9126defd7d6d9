//! GTD2, TDC and TDRC, with Maei's traces (2011). They share auxiliary weights h, which predict
//! the TD error.

use tdlab_plugin_api::prelude::*;

pub const GRADIENT_CITATION: Citation = Citation::new(
    "Sutton and others, Fast gradient-descent methods for temporal-difference learning with \
     linear function approximation (2009)",
);
pub const TDRC_CITATION: Citation = Citation::new(
    "Ghiassian and others, Gradient temporal-difference learning with regularized corrections \
     (2020)",
);

parameters! {
    pub struct GradientSettings<S> {
        /// Step size of the auxiliary weights.
        beta: Lanes<S> = default(0.05).at_least(0).adjustable(),
        lambda: Lambda<S>,
    }
}

parameters! {
    pub struct TdrcSettings<S> {
        /// κ, the pull of the auxiliary weights towards 0.
        regularisation: Lanes<S> = default(1).at_least(0).adjustable(),
        lambda: Lambda<S>,
    }
}

struct GradientTd<S: Shape> {
    w: Traced<S>,
    h: Auxiliary<S>,
}

/// What the three methods need of a step, from the weights before it.
struct Errors<S: Shape> {
    delta: Lanes<S>,
    /// h · x
    predicted: Lanes<S>,
}

impl<S: Shape> GradientTd<S> {
    /// z ← ρ(γλz + x), and the gradient correction w −= αγ(1 − λ)(h · z)x′.
    #[inline(always)]
    fn correct(&mut self, lambda: &Lambda<S>, step: &mut Step<S>) -> Errors<S> {
        let Step { x, next_x, reward, rho, gamma, discount, alpha, .. } = *step;
        let delta = step.record(self.w.td_error(reward, step));
        self.w.accumulate(rho * gamma * lambda, rho, x);
        let correction = discount * (1.0 - lambda.value) * self.w.trace_dot_weights(&self.h);
        self.w.add(-alpha * correction, next_x);
        Errors { delta, predicted: self.h.value(x) }
    }

    /// h += β(δz − (h · x)x)
    #[inline(always)]
    fn update_auxiliary(&mut self, beta: Lanes<S>, errors: &Errors<S>, step: &Step<S>) {
        self.w.add_trace_to(&mut self.h, beta * errors.delta);
        self.h.add(-beta * errors.predicted, step.x);
    }
}

/// All of a `Learner` that the three have in common.
macro_rules! gradient_learner {
    ($settings:ident) => {
        const ABILITIES: Abilities = Abilities::DISCOUNTED.off_policy();
        const SHAPES: Shapes = Shapes::Main;
        type Settings = $settings<S>;

        fn new(setup: &Setup<S>) -> Self {
            Self { core: GradientTd { w: Traced::new(setup), h: Auxiliary::new(setup) } }
        }

        fn weights(&mut self) -> &mut impl Linear<S> {
            &mut self.core.w
        }

        fn fixed_point(settings: &Self::Settings) -> Option<Lanes<S>> {
            Some(settings.lambda.value)
        }
    };
}

pub struct Gtd2<S: Shape> {
    core: GradientTd<S>,
}

impl<S: Shape> Learner<S> for Gtd2<S> {
    const NAME: &str = "gtd2";
    const SUMMARY: &str = "Gradient TD: descends the projected Bellman error";
    gradient_learner!(GradientSettings);

    #[inline(always)]
    fn update(&mut self, settings: &GradientSettings<S>, step: &mut Step<S>) {
        let errors = self.core.correct(&settings.lambda, step);
        self.core.w.add(step.alpha * errors.predicted, step.x);
        self.core.update_auxiliary(settings.beta, &errors, step);
    }
}

pub struct Tdc<S: Shape> {
    core: GradientTd<S>,
}

impl<S: Shape> Learner<S> for Tdc<S> {
    const NAME: &str = "tdc";
    const SUMMARY: &str = "TD with a gradient correction";
    gradient_learner!(GradientSettings);

    #[inline(always)]
    fn update(&mut self, settings: &GradientSettings<S>, step: &mut Step<S>) {
        let errors = self.core.correct(&settings.lambda, step);
        self.core.w.add_along_trace(step.alpha * errors.delta);
        self.core.update_auxiliary(settings.beta, &errors, step);
    }
}

pub struct Tdrc<S: Shape> {
    core: GradientTd<S>,
}

impl<S: Shape> Learner<S> for Tdrc<S> {
    const NAME: &str = "tdrc";
    const SUMMARY: &str = "TD with a regularised gradient correction, and one step size";
    gradient_learner!(TdrcSettings);

    #[inline(always)]
    fn update(&mut self, settings: &TdrcSettings<S>, step: &mut Step<S>) {
        let errors = self.core.correct(&settings.lambda, step);
        self.core.w.add_along_trace(step.alpha * errors.delta);
        self.core.h.shrink(1.0 - step.alpha * settings.regularisation);
        self.core.update_auxiliary(step.alpha, &errors, step);
    }
}
