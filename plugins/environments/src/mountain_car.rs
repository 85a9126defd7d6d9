//! Sutton and Barto's example 10.1. It has no model: only `reset` and `step`.

use std::ops::Range;

use tdlab_plugin_api::prelude::*;

use crate::start;

parameters! {
    pub struct Settings {
        /// Cells along each of position and velocity, to see the car on a grid and not exactly.
        cells: Option<u32> = between(2, World::MAX_STATES.isqrt()),
        /// The position and velocity that every episode starts with. Default: at rest in the valley.
        start: Option<Vec<String>>,
    }
}

const POSITIONS: Range<f64> = -1.2..0.5;
const VELOCITIES: Range<f64> = -0.07..0.07;
const START_POSITIONS: Range<f64> = -0.6..-0.4;
const THRUST: f64 = 0.001;
const GRAVITY: f64 = 0.0025;
/// Push left, coast and push right.
const ACTIONS: u32 = 3;

#[derive(Clone)]
pub struct MountainCar {
    start: Option<[f64; 2]>,
    position: f64,
    velocity: f64,
}

impl Environment for MountainCar {
    const NAME: &str = "mountain-car";
    const SUMMARY: &str = "A weak car that must swing to and fro to leave a valley";
    type Settings = Settings;

    fn build(Settings { cells, start }: Settings) -> Result<World> {
        let car = Self { start: start::read(start)?, position: 0.0, velocity: 0.0 };
        let world = match cells {
            Some(cells) => OnGrid { car, cells }.into_world(),
            None => World::from_continuous([POSITIONS, VELOCITIES], ACTIONS, car),
        };
        Ok(world.feature_choice("tiles"))
    }
}

impl ContinuousSimulator<2> for MountainCar {
    fn reset(&mut self, generator: &mut Generator) -> [f64; 2] {
        let start = self.start.unwrap_or_else(|| [generator.random_range(START_POSITIONS), 0.0]);
        [self.position, self.velocity] = start;
        start
    }

    #[inline(always)]
    fn step(&mut self, action: u32, _: &mut Generator) -> Feedback<2> {
        let force = THRUST * (f64::from(action) - 1.0) - GRAVITY * math::cos(3.0 * self.position);
        let velocity = (self.velocity + force).clamp(VELOCITIES.start, VELOCITIES.end);
        let position = self.position + velocity;
        let hits_wall = position <= POSITIONS.start;
        self.position = if hits_wall { POSITIONS.start } else { position };
        self.velocity = if hits_wall { 0.0 } else { velocity };
        let is_terminal = self.position >= POSITIONS.end;
        Feedback { observation: [self.position, self.velocity], reward: -1.0, is_terminal }
    }

    fn policy(&self, chances: &mut [f64]) {
        chances.copy_from_slice(&push_along(self.velocity >= 0.0));
    }
}

/// The policy for prediction, which mostly pushes the way that the car moves.
fn push_along(is_moving_right: bool) -> [f64; 3] {
    if is_moving_right { [0.05, 0.05, 0.9] } else { [0.9, 0.05, 0.05] }
}

/// The car, of which only a cell is seen.
#[derive(Clone)]
struct OnGrid {
    car: MountainCar,
    cells: u32,
}

impl OnGrid {
    fn into_world(self) -> World {
        let cells = self.cells;
        let push = |state: u32| push_along(state % cells >= cells / 2);
        let place = |state: u32| {
            [state / cells, state % cells].map(|at| f64::from(at) / f64::from(cells - 1))
        };
        World::from_simulator(cells * cells, ACTIONS, self)
            .target((0..cells * cells).flat_map(push).collect::<Vec<f64>>())
            .coordinates(place)
    }

    fn state(&self, [position, velocity]: [f64; 2]) -> u32 {
        let cell = |value: f64, Range { start, end }: Range<f64>| {
            (((value - start) / (end - start) * f64::from(self.cells)) as u32).min(self.cells - 1)
        };
        cell(position, POSITIONS) * self.cells + cell(velocity, VELOCITIES)
    }
}

impl Simulator for OnGrid {
    fn reset(&mut self, generator: &mut Generator) -> u32 {
        let observation = self.car.reset(generator);
        self.state(observation)
    }

    fn step(&mut self, action: u32, generator: &mut Generator) -> Outcome {
        let Feedback { observation, reward, is_terminal } = self.car.step(action, generator);
        let outcome =
            if is_terminal { Outcome::end() } else { Outcome::to(self.state(observation)) };
        outcome.paying(reward)
    }
}
