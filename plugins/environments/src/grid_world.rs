//! An open square. The grid in Mandal and Bhatnagar's experiments is unpublished; this one is ours.

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings {
        /// Cells along each side.
        size: u32 = default(16).between(2, World::MAX_STATES.isqrt()),
    }
}

/// Up, right, down and left, as changes of row and column.
const MOVES: [(i32, i32); 4] = [(-1, 0), (0, 1), (1, 0), (0, -1)];

pub struct GridWorld;

impl Environment for GridWorld {
    const NAME: &str = "grid-world";
    const SUMMARY: &str = "A square grid; reaching the opposite corner pays 1 and ends";
    type Settings = Settings;

    fn build(Settings { size }: Settings) -> Result<World> {
        // The goal is the last cell, so the others are the states.
        let goal = size * size - 1;
        let edge = size - 1;
        let outcome = |state: u32, action: u32| {
            let (down, right) = MOVES[action as usize];
            let row = (state / size).saturating_add_signed(down).min(edge);
            let column = (state % size).saturating_add_signed(right).min(edge);
            let next = row * size + column;
            [if next == goal { Outcome::end().paying(1.0) } else { Outcome::to(next) }]
        };
        let place =
            |state: u32| [state / size, state % size].map(|at| f64::from(at) / f64::from(edge));
        Ok(World::from_model(goal, 4, outcome).discount(0.99).coordinates(place))
    }
}
