//! A slippery corridor, to turn into a problem of your own. Declare the model: the host samples
//! from it and solves its exact values.

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings {
        /// States before the exit.
        length: u32 = default(10).between(1, World::MAX_STATES),
        /// The chance that a move fails.
        slip: f64 = default(0.1).between(0, 0.9),
    }
}

pub struct MyPlugin;

impl Environment for MyPlugin {
    const NAME: &str = "my-plugin";
    const SUMMARY: &str = "A corridor whose far end pays 1";
    type Settings = Settings;

    fn build(Settings { length, slip }: Settings) -> Result<World> {
        let outcomes = |state: u32, action: u32| {
            let moved = match action {
                0 => Outcome::to(state.saturating_sub(1)),
                _ if state + 1 == length => Outcome::end().paying(1.0),
                _ => Outcome::to(state + 1),
            };
            [moved.with_chance(1.0 - slip), Outcome::to(state).with_chance(slip)]
        };
        Ok(World::from_model(length, 2, outcomes).discount(0.95))
    }
}

export!(environment MyPlugin);
