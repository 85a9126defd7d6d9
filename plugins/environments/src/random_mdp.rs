//! Randomly drawn problems, in the manner of Garnet MDPs.

use tdlab_plugin_api::prelude::*;
use tdlab_plugin_api::rand::seq::index::sample;

parameters! {
    pub struct Settings {
        /// The number of states.
        states: u32 = default(30).between(1, World::MAX_STATES),
        /// The number of actions.
        actions: u32 = default(2).at_least(1),
        /// The states that can follow each state and action.
        successors: u32 = default(3).at_least(1),
        /// Which problem is drawn. It is the same in every run.
        seed: u32 = default(0),
        /// The discount. Default: none, which makes it an average-reward problem.
        gamma: Option<f64> = between(0, 1),
    }
}

pub struct RandomMdp;

impl Environment for RandomMdp {
    const NAME: &str = "random-mdp";
    const SUMMARY: &str = "A seeded, continuing MDP with random successors and rewards";
    type Settings = Settings;

    fn build(Settings { states, actions, successors, seed, gamma }: Settings) -> Result<World> {
        if successors > states {
            return Err(format!("{successors} successors are more than the {states} states"));
        }
        let pairs = u64::from(states) * u64::from(actions);
        let limit = World::MAX_OUTCOMES;
        if pairs.saturating_mul(successors.into()) > limit {
            return Err(format!("states × actions × successors is over the limit of {limit}"));
        }
        let mut generator = Generator::seed_from_u64(seed.into());
        let world = World::from_model(states, actions, |state, _| {
            // The following state is always a successor, so that every policy visits all states.
            let others = sample(&mut generator, states as usize - 1, successors as usize - 1);
            let hops = others.iter().map(|other| other as u32 + 2).chain([1]);
            let draw = |hop| {
                let outcome = Outcome::to((state + hop) % states).paying(generator.random());
                outcome.with_chance(1.0 - generator.random::<f64>())
            };
            let drawn: Vec<Outcome> = hops.map(draw).collect();
            let total: f64 = drawn.iter().map(|outcome| outcome.probability).sum();
            drawn.into_iter().map(move |outcome| outcome.with_chance(outcome.probability / total))
        });
        Ok(match gamma {
            Some(gamma) => world.discount(gamma),
            None => world,
        })
    }
}
