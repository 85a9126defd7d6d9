//! Sutton and Barto's example 10.1 as a prediction problem. The car moves continuously and is
//! seen on a grid, so there is no model: only `reset` and `step`.

use std::ops::Range;

use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings {
        /// Cells along each of position and velocity.
        cells: u32 = default(32).between(2, World::MAX_STATES.isqrt()),
    }
}

const POSITIONS: Range<f64> = -1.2..0.5;
const VELOCITIES: Range<f64> = -0.07..0.07;
const START_POSITIONS: Range<f64> = -0.6..-0.4;
const THRUST: f64 = 0.001;
const GRAVITY: f64 = 0.0025;

#[derive(Clone)]
pub struct MountainCar {
    cells: u32,
    position: f64,
    velocity: f64,
}

impl Environment for MountainCar {
    const NAME: &str = "mountain-car";
    const SUMMARY: &str = "A simulated car that mostly pushes the way it moves; it has no model";
    type Settings = Settings;

    fn build(Settings { cells }: Settings) -> Result<World> {
        let moving_right = |state: u32| state % cells >= cells / 2;
        let push = |state| if moving_right(state) { [0.05, 0.05, 0.9] } else { [0.9, 0.05, 0.05] };
        let place = |state: u32| {
            [state / cells, state % cells].map(|at| f64::from(at) / f64::from(cells - 1))
        };
        Ok(World::from_simulator(cells * cells, 3, Self { cells, position: 0.0, velocity: 0.0 })
            .target((0..cells * cells).flat_map(push).collect::<Vec<f64>>())
            .coordinates(place)
            .feature_choice("tiles"))
    }
}

impl Simulator for MountainCar {
    fn reset(&mut self, generator: &mut Generator) -> u32 {
        self.position = generator.random_range(START_POSITIONS);
        self.velocity = 0.0;
        self.state()
    }

    fn step(&mut self, action: u32, _: &mut Generator) -> Outcome {
        let force = THRUST * (f64::from(action) - 1.0) - GRAVITY * (3.0 * self.position).cos();
        self.velocity = (self.velocity + force).clamp(VELOCITIES.start, VELOCITIES.end);
        self.position += self.velocity;
        if self.position <= POSITIONS.start {
            self.position = POSITIONS.start;
            self.velocity = 0.0;
        }
        let arrived = self.position >= POSITIONS.end;
        if arrived { Outcome::end() } else { Outcome::to(self.state()) }.paying(-1.0)
    }
}

impl MountainCar {
    fn state(&self) -> u32 {
        let cell = |value: f64, Range { start, end }: Range<f64>| {
            (((value - start) / (end - start) * f64::from(self.cells)) as u32).min(self.cells - 1)
        };
        cell(self.position, POSITIONS) * self.cells + cell(self.velocity, VELOCITIES)
    }
}
