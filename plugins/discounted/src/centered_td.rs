//! TD with value-based reward centering.

use tdlab_plugin_api::prelude::*;

pub const CITATION: Citation =
    Citation::new("Naik, Wan, Tomar and Sutton, Reward centering (2024)");

parameters! {
    pub struct Settings<S> {
        eta: Eta<S>,
    }
}

pub struct CenteredTd<S: Shape> {
    w: Weights<S>,
    /// R̄ / (1 − γ): the part of every value that the mean reward makes.
    offset: Lanes<S>,
}

impl<S: Shape> Learner<S> for CenteredTd<S> {
    const NAME: &str = "centered-td";
    const SUMMARY: &str =
        "Discounted TD on rewards less their mean, which its predictions add back";
    const ABILITIES: Abilities = Abilities::DISCOUNTED.off_policy();
    const SHAPES: Shapes = Shapes::Main;
    type Settings = Settings<S>;

    fn check(_: &Settings<S>, problem: &Problem) -> Result<()> {
        if problem.gamma < 1.0 { Ok(()) } else { Err("it needs `gamma` below 1".into()) }
    }

    fn new(setup: &Setup<S>) -> Self {
        Self { w: Weights::new(setup), offset: Lanes::zero() }
    }

    #[inline(always)]
    fn update(&mut self, Settings { eta }: &Settings<S>, step: &mut Step<S>) {
        let Step { x, reward, rho, gamma, discount, alpha, .. } = *step;
        // R − R̄, except that a terminal state has no offset either.
        let centered = reward - (1.0 - discount) * self.offset;
        let delta = step.record(self.w.td_error(centered, step));
        self.w.add(alpha * rho * delta, x);
        self.offset += eta.value * alpha * (rho / (1.0 - gamma)) * delta;
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.w
    }

    fn offset(&mut self) -> Option<&mut Lanes<S>> {
        Some(&mut self.offset)
    }
}
