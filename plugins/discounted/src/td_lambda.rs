//! TD(λ).

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation = Citation::new(
    "Sutton and Barto, Reinforcement Learning, 2nd edition (2018), sections 12.2, 12.6 and 12.9",
);

parameters! {
    pub struct Settings<S> {
        lambda: Lambda<S>,
        trace: TraceKind,
    }
}

pub struct TdLambda<S: Shape> {
    w: Traced<S>,
}

impl<S: Shape> Learner<S> for TdLambda<S> {
    const NAME: &str = "td-lambda";
    const SUMMARY: &str = "TD with accumulating or replacing eligibility traces";
    const ABILITIES: Abilities = Abilities::DISCOUNTED.off_policy();
    type Settings = Settings<S>;

    fn check(settings: &Settings<S>, problem: &Problem) -> Result<()> {
        settings.trace.check(problem)
    }

    fn new(setup: &Setup<S>) -> Self {
        Self { w: Traced::new(setup) }
    }

    #[inline(always)]
    fn update(&mut self, Settings { lambda, trace }: &Settings<S>, step: &mut Step<S>) {
        let Step { x, reward, rho, gamma, alpha, .. } = *step;
        let delta = step.record(self.w.td_error(reward, step));
        if trace.is_replacing() {
            self.w.replace(rho * gamma * lambda, rho, x);
        } else {
            self.w.accumulate(rho * gamma * lambda, rho, x);
        }
        self.w.add_along_trace(alpha * delta);
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }

    fn fixed_point(settings: &Settings<S>) -> Option<Lanes<S>> {
        (!settings.trace.is_replacing()).then_some(settings.lambda.value)
    }
}
