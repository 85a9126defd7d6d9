//! Sutton and Barto's example 10.2: a queue of customers, to accept or reject.

use tdlab_plugin_api::prelude::*;

const SERVERS: u32 = 10;
/// What a customer of each priority pays. They are equally likely.
const PAYMENTS: [f64; 4] = [1.0, 2.0, 4.0, 8.0];
const PRIORITIES: u32 = PAYMENTS.len() as u32;
/// The chance that a busy server is freed in a step.
const FREEING_CHANCE: f64 = 0.06;
const ACCEPT: u32 = 1;

pub struct AccessControl;

impl Environment for AccessControl {
    const NAME: &str = "access-control";
    const SUMMARY: &str = "A continuing queue: accept a customer, or keep the server for a better";
    type Settings = ();

    fn build((): ()) -> Result<World> {
        let coordinates = |state: u32| {
            let free = f64::from(state / PRIORITIES);
            let priority = f64::from(state % PRIORITIES);
            [free / f64::from(SERVERS), priority / f64::from(PRIORITIES - 1)]
        };
        Ok(World::from_model((SERVERS + 1) * PRIORITIES, 2, outcomes)
            .start_in(states_with(SERVERS))
            .coordinates(coordinates))
    }
}

/// The states with so many free servers, one for each priority of the next customer.
fn states_with(free: u32) -> std::ops::Range<u32> {
    free * PRIORITIES..(free + 1) * PRIORITIES
}

fn outcomes(state: u32, action: u32) -> Vec<Outcome> {
    let mut free = state / PRIORITIES;
    let mut reward = 0.0;
    if action == ACCEPT && free > 0 {
        free -= 1;
        reward = PAYMENTS[(state % PRIORITIES) as usize];
    }
    let busy = SERVERS - free;
    let mut outcomes = Vec::new();
    for freed in 0..=busy {
        let chance = chance_of_freeing(freed, busy) / f64::from(PRIORITIES);
        let to = |next| Outcome::to(next).paying(reward).with_chance(chance);
        outcomes.extend(states_with(free + freed).map(to));
    }
    outcomes
}

/// The binomial distribution, by plain products, which every CPU rounds alike.
fn chance_of_freeing(freed: u32, busy: u32) -> f64 {
    let mut chance = 1.0;
    for earlier in 0..freed {
        chance *= FREEING_CHANCE * f64::from(busy - earlier) / f64::from(earlier + 1);
    }
    for _ in freed..busy {
        chance *= 1.0 - FREEING_CHANCE;
    }
    chance
}
