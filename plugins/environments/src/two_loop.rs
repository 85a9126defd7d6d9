//! The Two Loop task of Wan, Naik and Sutton (2021).

use std::ops::RangeInclusive;

use tdlab_plugin_api::prelude::*;

const FORK: u32 = 0;
const LEFT_LOOP: RangeInclusive<u32> = 1..=4;
const RIGHT_LOOP: RangeInclusive<u32> = 5..=8;
const LEFT: u32 = 0;

pub struct TwoLoop;

impl Environment for TwoLoop {
    const NAME: &str = "two-loop";
    const SUMMARY: &str = "Two continuing loops: one pays 1 at once, the other 2 on return";
    type Settings = ();

    fn build((): ()) -> Result<World> {
        let outcome = |state, action| match state {
            FORK if action == LEFT => [Outcome::to(*LEFT_LOOP.start()).paying(1.0)],
            FORK => [Outcome::to(*RIGHT_LOOP.start())],
            _ if state == *LEFT_LOOP.end() => [Outcome::to(FORK)],
            _ if state == *RIGHT_LOOP.end() => [Outcome::to(FORK).paying(2.0)],
            _ => [Outcome::to(state + 1)],
        };
        Ok(World::from_model(RIGHT_LOOP.end() + 1, 2, outcome))
    }
}
