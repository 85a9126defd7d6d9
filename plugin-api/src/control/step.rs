//! One step of each lane, as a control learner sees it.

use super::direction::Pair;
use super::state::State;
use super::table::MOST_LANES;
use crate::lanes::{Lanes, Shape};
use crate::math;

/// What has just happened in each lane. A flag is 1 where it holds and 0 where it does not.
pub struct ControlStep<'a, S: Shape> {
    /// The features x(S, A) of the state left and the action taken.
    pub x: Pair<'a, S>,
    /// The reward.
    pub reward: Lanes<S>,
    /// The state reached, in which to act.
    pub next: State<'a, S>,
    /// The problem's discount, by which traces fade; 1 under average reward.
    pub gamma: Lanes<S>,
    /// The discount on the next state's value: `gamma`, or 0 if the episode terminated.
    pub discount: Lanes<S>,
    /// The step size now, from `alpha` and its schedule. It is 0 where an episode is starting.
    pub alpha: Lanes<S>,
    /// What `alpha` was multiplied by for that. Multiply any other step size by it too.
    pub pace: Lanes<S>,
    /// Whether an episode is starting in `next`, so that there is no step to learn from.
    pub is_starting: Lanes<S>,
    /// Whether the episode ends here, terminated or truncated.
    pub is_last: Lanes<S>,
    pub(super) generators: [u64; MOST_LANES],
}

impl<S: Shape> ControlStep<'_, S> {
    /// A random number from 0 up to 1, from each lane's own generator. Draw as often at every step,
    /// so that no lane's numbers depend on what happens in another.
    #[inline(always)]
    pub fn draw(&mut self) -> Lanes<S> {
        Lanes::from_fn(
            #[inline(always)]
            |lane| math::uniform(math::split_mix(&mut self.generators[lane])),
        )
    }

    /// Two such numbers for the price of one, each in steps of 2⁻³².
    #[inline(always)]
    pub(super) fn draw_two(&mut self) -> [Lanes<S>; 2] {
        const HALF: u32 = u32::BITS;

        let mut bits = [0; MOST_LANES];
        for (bits, generator) in bits.iter_mut().zip(&mut self.generators[..S::LANES]) {
            *bits = math::split_mix(generator);
        }
        let high = Lanes::from_fn(|lane| math::uniform(bits[lane] >> HALF << HALF));
        let low = Lanes::from_fn(|lane| math::uniform(bits[lane] << HALF));
        [high, low]
    }
}
