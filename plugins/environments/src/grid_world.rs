//! An open square. The grid in Mandal and Bhatnagar's experiments is unpublished; this one is ours.

use tdlab_plugin_api::prelude::*;

use crate::grid::{ACTIONS, Grid};

parameters! {
    pub struct Settings {
        /// Cells along each side.
        size: u32 = default(16).between(2, World::MAX_STATES.isqrt()),
    }
}

pub struct GridWorld;

impl Environment for GridWorld {
    const NAME: &str = "grid-world";
    const SUMMARY: &str = "A square grid; reaching the opposite corner pays 1 and ends";
    type Settings = Settings;

    fn build(Settings { size }: Settings) -> Result<World> {
        let grid = Grid { rows: size, columns: size };
        // The goal is the last cell, so the others are the states.
        let goal = grid.cells() - 1;
        let outcome = |state, action| {
            let next = grid.moved(state, action, 0);
            [if next == goal { Outcome::end().paying(1.0) } else { Outcome::to(next) }]
        };
        Ok(World::from_model(goal, ACTIONS, outcome)
            .discount(0.99)
            .coordinates(|state| grid.coordinates(state)))
    }
}
