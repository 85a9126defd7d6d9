//! The pole of Barto, Sutton and Anderson (1983), with the constants of Gymnasium's `CartPole-v1`.

use tdlab_plugin_api::prelude::*;

use crate::start;

parameters! {
    pub struct Settings {
        /// Features cover the cart's speeds up to this, either way.
        speed_bound: f64 = default(3).above(0),
        /// Features cover the pole's angular speeds up to this, either way.
        angular_speed_bound: f64 = default(3.5).above(0),
        /// The four numbers that every episode starts with. Default: each within 0.05 of 0.
        start: Option<Vec<String>>,
    }
}

const GRAVITY: f64 = 9.8;
const POLE_MASS: f64 = 0.1;
const TOTAL_MASS: f64 = 1.1;
/// From the hinge to the pole's centre.
const HALF_LENGTH: f64 = 0.5;
/// Push left, and push right.
const FORCES: [f64; 2] = [-10.0, 10.0];
const SECONDS_IN_A_STEP: f64 = 0.02;
const FARTHEST: f64 = 2.4;
const STEEPEST: f64 = 12_f64.to_radians();
const START_SPREAD: f64 = 0.05;
const TIME_LIMIT: u64 = 500;

#[derive(Clone)]
pub struct CartPole {
    start: Option<[f64; 4]>,
    /// The cart's position and speed, and the pole's angle and angular speed.
    state: [f64; 4],
}

impl Environment for CartPole {
    const NAME: &str = "cart-pole";
    const SUMMARY: &str = "A cart that balances a pole; each step pays 1 until it falls";
    type Settings = Settings;

    fn build(Settings { speed_bound, angular_speed_bound, start }: Settings) -> Result<World> {
        let ranges =
            [FARTHEST, speed_bound, STEEPEST, angular_speed_bound].map(|bound| -bound..bound);
        let cart = Self { start: start::read(start)?, state: [0.0; 4] };
        Ok(World::from_continuous(ranges, FORCES.len() as u32, cart)
            .time_limit(TIME_LIMIT)
            .feature_choice("{use: tiles, tiles: 4}"))
    }
}

impl ContinuousSimulator<4> for CartPole {
    fn reset(&mut self, generator: &mut Generator) -> [f64; 4] {
        let near_zero = |_| generator.random_range(-START_SPREAD..START_SPREAD);
        self.state = self.start.unwrap_or_else(|| std::array::from_fn(near_zero));
        self.state
    }

    #[inline(always)]
    fn step(&mut self, action: u32, _: &mut Generator) -> Feedback<4> {
        let [_, speed, angle, angular_speed] = self.state;
        let sin = math::sin(angle);
        let cos = math::cos(angle);
        let swing = POLE_MASS * HALF_LENGTH * angular_speed * angular_speed * sin;
        let push = (FORCES[action as usize] + swing) / TOTAL_MASS;
        let inertia = HALF_LENGTH * (4.0 / 3.0 - POLE_MASS / TOTAL_MASS * cos * cos);
        let angular_acceleration = (GRAVITY * sin - cos * push) / inertia;
        let acceleration = push - POLE_MASS * HALF_LENGTH / TOTAL_MASS * angular_acceleration * cos;

        let rates = [speed, acceleration, angular_speed, angular_acceleration];
        for (number, rate) in self.state.iter_mut().zip(rates) {
            *number += SECONDS_IN_A_STEP * rate;
        }
        let [position, _, angle, _] = self.state;
        let is_terminal = position.abs() > FARTHEST || angle.abs() > STEEPEST;
        Feedback { observation: self.state, reward: 1.0, is_terminal }
    }
}
