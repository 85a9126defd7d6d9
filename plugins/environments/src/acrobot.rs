//! Sutton's acrobot (1996), with the constants and the integrator of Gymnasium's `Acrobot-v1`.

use std::f64::consts::{PI, TAU};

use tdlab_plugin_api::prelude::*;

use crate::start;

parameters! {
    pub struct Settings {
        /// The four numbers that every episode starts with. Default: each within 0.1 of 0.
        start: Option<Vec<String>>,
    }
}

// Both links have a mass, a length and a moment of inertia of 1, which leaves these constants.
const GRAVITY: f64 = 9.8;
/// From a link's joint to its centre of mass.
const CENTRE: f64 = 0.5;
/// A link's moment of inertia about its joint.
const INERTIA: f64 = 1.0 + CENTRE * CENTRE;

const TORQUES: [f64; 3] = [-1.0, 0.0, 1.0];
const SECONDS_IN_A_STEP: f64 = 0.2;
const TOP_SPEEDS: [f64; 2] = [4.0 * PI, 9.0 * PI];
const START_SPREAD: f64 = 0.1;
const TIME_LIMIT: u64 = 500;

/// The angles of the two joints, and then their angular speeds.
type State = [f64; 4];

#[derive(Clone)]
pub struct Acrobot {
    start: Option<State>,
    state: State,
}

impl Environment for Acrobot {
    const NAME: &str = "acrobot";
    const SUMMARY: &str = "Two hanging links, to be swung up by a motor at the joint between them";
    type Settings = Settings;

    fn build(Settings { start }: Settings) -> Result<World> {
        let ranges = [PI, PI, TOP_SPEEDS[0], TOP_SPEEDS[1]].map(|bound| -bound..bound);
        let acrobot = Self { start: start::read(start)?, state: [0.0; 4] };
        Ok(World::from_continuous(ranges, TORQUES.len() as u32, acrobot)
            .time_limit(TIME_LIMIT)
            .feature_choice("{use: tiles, tiles: 4}"))
    }
}

impl ContinuousSimulator<4> for Acrobot {
    fn reset(&mut self, generator: &mut Generator) -> State {
        let near_zero = |_| generator.random_range(-START_SPREAD..START_SPREAD);
        self.state = self.start.unwrap_or_else(|| std::array::from_fn(near_zero));
        self.state
    }

    #[inline(always)]
    fn step(&mut self, action: u32, _: &mut Generator) -> Feedback<4> {
        let [upper, lower, upper_speed, lower_speed] =
            runge_kutta(self.state, TORQUES[action as usize]);
        self.state = [
            wrapped(upper),
            wrapped(lower),
            upper_speed.clamp(-TOP_SPEEDS[0], TOP_SPEEDS[0]),
            lower_speed.clamp(-TOP_SPEEDS[1], TOP_SPEEDS[1]),
        ];
        let tip_height = -math::cos(upper) - math::cos(upper + lower);
        let is_terminal = tip_height > 1.0;
        let reward = if is_terminal { 0.0 } else { -1.0 };
        Feedback { observation: self.state, reward, is_terminal }
    }
}

/// One step of the classical method of order four.
#[inline(always)]
fn runge_kutta(state: State, torque: f64) -> State {
    let moved = |rates: State, seconds: f64| -> State {
        std::array::from_fn(|at| state[at] + seconds * rates[at])
    };
    let first = rates(state, torque);
    let second = rates(moved(first, SECONDS_IN_A_STEP / 2.0), torque);
    let third = rates(moved(second, SECONDS_IN_A_STEP / 2.0), torque);
    let fourth = rates(moved(third, SECONDS_IN_A_STEP), torque);
    let sum = std::array::from_fn(|at| first[at] + 2.0 * (second[at] + third[at]) + fourth[at]);
    moved(sum, SECONDS_IN_A_STEP / 6.0)
}

/// The equations of motion. The names d and φ are Sutton's.
#[inline(always)]
fn rates([upper, lower, upper_speed, lower_speed]: State, torque: f64) -> State {
    let cos = math::cos(lower);
    let sin = math::sin(lower);
    let d1 = 2.0 * INERTIA + 1.0 + 2.0 * CENTRE * cos;
    let d2 = INERTIA + CENTRE * cos;
    let phi2 = CENTRE * GRAVITY * math::sin(upper + lower);
    let swing = CENTRE * sin * lower_speed * (lower_speed + 2.0 * upper_speed);
    let phi1 = (CENTRE + 1.0) * GRAVITY * math::sin(upper) - swing + phi2;
    let lower_torque = torque + d2 / d1 * phi1 - CENTRE * sin * upper_speed * upper_speed - phi2;
    let lower_acceleration = lower_torque / (INERTIA - d2 * d2 / d1);
    let upper_acceleration = -(d2 * lower_acceleration + phi1) / d1;
    [upper_speed, lower_speed, upper_acceleration, lower_acceleration]
}

/// The same angle, from −π to π.
fn wrapped(angle: f64) -> f64 {
    if angle.abs() <= PI { angle } else { (angle + PI).rem_euclid(TAU) - PI }
}
