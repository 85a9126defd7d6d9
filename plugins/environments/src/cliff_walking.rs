//! Sutton and Barto's example 6.6.

use tdlab_plugin_api::prelude::*;

use crate::grid::{ACTIONS, Grid};

const GRID: Grid = Grid { rows: 4, columns: 12 };
const START: u32 = GRID.cell(3, 0);
/// The last cell, so the others are the states. The cliff is the cells between it and the start.
const GOAL: u32 = GRID.cell(3, 11);

pub struct CliffWalking;

impl Environment for CliffWalking {
    const NAME: &str = "cliff-walking";
    const SUMMARY: &str = "A grid whose shortest path runs along a cliff; each step costs 1";
    type Settings = ();

    fn build((): ()) -> Result<World> {
        let outcome = |state, action| match GRID.moved(state, action, 0) {
            GOAL => [Outcome::end().paying(-1.0)],
            next if next > START => [Outcome::to(START).paying(-100.0)],
            next => [Outcome::to(next).paying(-1.0)],
        };
        Ok(World::from_model(GOAL, ACTIONS, outcome)
            .start_in([START])
            .coordinates(|state| GRID.coordinates(state)))
    }
}
