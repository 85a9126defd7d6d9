//! The Two Loop task of Wan, Naik and Sutton (2021).

use tdlab_plugin_api::prelude::*;

pub struct TwoLoop;

impl Environment for TwoLoop {
    const NAME: &str = "two-loop";
    const SUMMARY: &str = "Two continuing loops: one pays 1 at once, the other 2 on return";
    type Settings = ();

    fn build((): ()) -> Result<World> {
        Ok(World::from_model(9, 2, |state, action| match (state, action) {
            (0, 0) => [Outcome::to(1).paying(1.0)],
            (0, _) => [Outcome::to(5)],
            (4, _) => [Outcome::to(0)],
            (8, _) => [Outcome::to(0).paying(2.0)],
            _ => [Outcome::to(state + 1)],
        }))
    }
}
