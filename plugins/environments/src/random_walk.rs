//! Sutton and Barto's example 7.1, and Naik and Sutton's continuing form of it.

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings {
        /// States in the row, terminal ones left out.
        states: u32 = default(19).between(1, World::MAX_STATES),
    }
}

pub struct RandomWalk;

impl Environment for RandomWalk {
    const NAME: &str = "random-walk";
    const SUMMARY: &str =
        "A row of states; leaving pays -1 on the left or +1 on the right, and ends";
    type Settings = Settings;

    fn build(Settings { states }: Settings) -> Result<World> {
        Ok(walk(states, Outcome::end()))
    }
}

pub struct ContinuingRandomWalk;

impl Environment for ContinuingRandomWalk {
    const NAME: &str = "continuing-random-walk";
    const SUMMARY: &str = "The random walk, where leaving returns to the middle";
    type Settings = Settings;

    fn build(Settings { states }: Settings) -> Result<World> {
        Ok(walk(states, Outcome::to(states / 2)))
    }
}

fn walk(states: u32, leave: Outcome) -> World {
    const LEFT: u32 = 0;
    let outcome = |state, action| match action {
        LEFT if state == 0 => [leave.paying(-1.0)],
        LEFT => [Outcome::to(state - 1)],
        _ if state == states - 1 => [leave.paying(1.0)],
        _ => [Outcome::to(state + 1)],
    };
    World::from_model(states, 2, outcome).start_in([states / 2])
}
