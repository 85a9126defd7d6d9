//! TD(λ) and n-step TD, with λ and n inside an `Option` and a type of the author's own.

use tdlab_plugin_api::prelude::*;
use tdlab_plugin_api::{Column, Field, Parameter};

pub struct Wrapper<T>(T);

impl<T: Field> Field for Wrapper<T> {
    fn declare(name: &'static str, help: &'static str) -> Parameter {
        T::declare(name, help)
    }

    fn read(column: Column<'_>) -> Self {
        Self(T::read(column))
    }
}

parameters! {
    pub struct TraceSettings<S> {
        lambda: Option<Wrapper<Lambda<S>>>,
    }
}

pub struct TdLambda<S: Shape>(Traced<S>);

impl<S: Shape> Learner<S> for TdLambda<S> {
    const NAME: &str = "wrapped-td-lambda";
    const SUMMARY: &str = "TD(λ)";
    const ABILITIES: Abilities = Abilities::DISCOUNTED;
    type Settings = TraceSettings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self(Traced::new(setup))
    }

    fn update(&mut self, settings: &TraceSettings<S>, step: &mut Step<S>) {
        let Wrapper(lambda) = settings.lambda.as_ref().expect("λ has a default");
        let delta = self.0.td_error(step.reward, step);
        self.0.accumulate(step.gamma * lambda, 1.0, step.x);
        self.0.add_along_trace(step.alpha * delta);
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.0
    }
}

parameters! {
    pub struct ReturnSettings<S> {
        n: Option<Wrapper<Depth<S>>>,
    }
}

pub struct NStepTd<S: Shape>(Weights<S>);

impl<S: Shape> Learner<S, Returns> for NStepTd<S> {
    const NAME: &str = "wrapped-n-step-td";
    const SUMMARY: &str = "n-step TD";
    const ABILITIES: Abilities = Abilities::DISCOUNTED;
    type Settings = ReturnSettings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self(Weights::new(setup))
    }

    fn update(&mut self, _: &ReturnSettings<S>, due: &mut Return<S>) {
        self.0.add(due.alpha * due.td_error(&self.0), due.x);
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.0
    }
}

export!(learner TdLambda, learner NStepTd);
