//! Sutton and Barto's example 6.5.

use tdlab_plugin_api::prelude::*;

use crate::grid::{ACTIONS, Grid};

const GRID: Grid = Grid { rows: 7, columns: 10 };
const START: u32 = GRID.cell(3, 0);
/// No step leads to its number, which is kept so that the cells are numbered by rows.
const GOAL: u32 = GRID.cell(3, 7);
/// The rows by which a move from each column is pushed up.
const WIND: [i32; GRID.columns as usize] = [0, 0, 0, 1, 1, 1, 2, 2, 1, 0];

pub struct WindyGridworld;

impl Environment for WindyGridworld {
    const NAME: &str = "windy-gridworld";
    const SUMMARY: &str = "A grid with a crosswind between start and goal; each step costs 1";
    type Settings = ();

    fn build((): ()) -> Result<World> {
        let outcome = |state, action| {
            let wind = WIND[GRID.column_of(state) as usize];
            let next = GRID.moved(state, action, wind);
            let outcome = if next == GOAL { Outcome::end() } else { Outcome::to(next) };
            [outcome.paying(-1.0)]
        };
        Ok(World::from_model(GRID.cells(), ACTIONS, outcome)
            .start_in([START])
            .coordinates(|state| GRID.coordinates(state)))
    }
}
