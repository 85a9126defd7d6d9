use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings<S> {
        n: Depth<S>,
        /// What is wrong with it.
        fault: Option<String>,
    }
}

pub struct Faulty<S: Shape>(Weights<S>);

impl<S: Shape> Learner<S, Returns> for Faulty<S> {
    const NAME: &str = "faulty-returns";
    const SUMMARY: &str = "n-step TD with a fault";
    const ABILITIES: Abilities = Abilities::DISCOUNTED;
    type Settings = Settings<S>;

    fn new(setup: &Setup<S>) -> Self {
        Self(Weights::new(setup))
    }

    fn update(&mut self, settings: &Settings<S>, due: &mut Return<S>) {
        let error = due.record(due.td_error(&self.0));
        let change = match settings.fault.as_deref() {
            Some("learns-when-not-due") => 0.01 * due.rewards,
            // Sound, though it has a step size of its own.
            _ => 0.1 * error,
        };
        self.0.add(change, due.x);
    }

    fn weights(&mut self) -> &mut impl Linear<S> {
        &mut self.0
    }
}
