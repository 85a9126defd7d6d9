//! Ghiassian and Sutton, *An empirical comparison of off-policy prediction learning algorithms on
//! the Collision task* (2021).

use tdlab_plugin_api::prelude::*;

const AT_WALL: u32 = 7;
const FORWARD: u32 = 0;

pub struct Collision;

impl Environment for Collision {
    const NAME: &str = "collision";
    const SUMMARY: &str =
        "A corridor: the target drives into the wall, the behaviour may turn away";
    type Settings = ();

    fn build((): ()) -> Result<World> {
        let outcome = |state, action| match (state, action) {
            (AT_WALL, FORWARD) => [Outcome::end().paying(1.0)],
            (_, FORWARD) => [Outcome::to(state + 1)],
            _ => [Outcome::end()],
        };
        Ok(World::from_model(AT_WALL + 1, 2, outcome)
            .start_in(0..4)
            .discount(0.9)
            .target([1.0, 0.0])
            .behaviour([[1.0, 0.0].repeat(4), [0.5, 0.5].repeat(4)].concat())
            .feature_choice("{use: random-binary, count: 6, active: 3}"))
    }
}
