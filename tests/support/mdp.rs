//! Small MDPs, which a test can give tdlab as a model or as a log sampled from it.

use std::fmt::Write;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use tdlab_plugin_api::Generator;

#[derive(Clone, Copy)]
struct Outcome {
    probability: f64,
    reward: f64,
    /// `None` ends the episode.
    next: Option<usize>,
}

#[derive(Clone)]
pub struct Mdp {
    /// By state and action. Both policies are uniform, unless `behaviour` is given.
    outcomes: Vec<[Vec<Outcome>; 2]>,
    pub start: usize,
    /// The behaviour policy's chance of action 0.
    pub behaviour: f64,
    pub time_limit: Option<u64>,
}

fn sure(reward: f64, next: Option<usize>) -> Vec<Outcome> {
    vec![Outcome { probability: 1.0, reward, next }]
}

impl Mdp {
    fn new(states: usize, start: usize, mut of: impl FnMut(usize, usize) -> Vec<Outcome>) -> Self {
        let outcomes = (0..states).map(|state| [of(state, 0), of(state, 1)]).collect();
        Self { outcomes, start, behaviour: 0.5, time_limit: None }
    }

    /// Every step costs 1, and may end the episode.
    pub fn one_state(end_chance: f64) -> Self {
        let outcome = |probability, next| Outcome { probability, reward: -1.0, next };
        Self::new(1, 0, |_, _| vec![outcome(end_chance, None), outcome(1.0 - end_chance, Some(0))])
    }

    /// Leaving pays -1 or 1, and ends the episode or else leads back to the middle.
    pub fn walk(states: usize, terminates: bool) -> Self {
        let after_leaving = (!terminates).then_some(states / 2);
        Self::new(states, states / 2, |state, action| match action {
            0 if state == 0 => sure(-1.0, after_leaving),
            0 => sure(0.0, Some(state - 1)),
            _ if state == states - 1 => sure(1.0, after_leaving),
            _ => sure(0.0, Some(state + 1)),
        })
    }

    /// Every step costs 1, until a walk from one corner of a grid reaches the other.
    pub fn grid(size: usize) -> Self {
        Self::new(size * size - 1, 0, |state, axis| {
            let to = |change: isize| {
                let mut place = [state / size, state % size];
                place[axis] = place[axis].saturating_add_signed(change).min(size - 1);
                let next = Some(place[0] * size + place[1]).filter(|&next| next < size * size - 1);
                Outcome { probability: 0.5, reward: -1.0, next }
            };
            vec![to(-1), to(1)]
        })
    }

    /// Rewards rise with the state's number, under noise. Successors lie within `reach` of a state.
    pub fn random(states: usize, reach: usize, noise: f64, end_chance: f64) -> Self {
        let mut generator = Generator::seed_from_u64(states as u64);
        Self::new(states, 0, |state, action| {
            let mean = (state as f64 / states as f64) - 0.5 * action as f64;
            let mut outcomes = Vec::new();
            // One successor is the next state, so that all are reached.
            let far = state + states - reach + generator.random_range(0..=2 * reach);
            for (next, sign) in itertools::iproduct!([state + 1, far], [-1.0, 1.0]) {
                let probability = (1.0 - end_chance) / 4.0;
                outcomes.push(Outcome {
                    probability,
                    reward: mean + sign * noise,
                    next: Some(next % states),
                });
            }
            if end_chance > 0.0 {
                outcomes.push(Outcome { probability: end_chance, reward: mean, next: None });
            }
            outcomes
        })
    }

    /// Action 0 pays -1 and action 1 pays 1, and either leads to one of two states. All are worth 0.
    pub fn even_odds(states: usize) -> Self {
        let mut generator = Generator::seed_from_u64(states as u64);
        Self::new(states, 0, |state, action| {
            let reward = 2.0 * action as f64 - 1.0;
            let successors = [(state + 1) % states, generator.random_range(0..states)];
            successors.map(|next| Outcome { probability: 0.5, reward, next: Some(next) }).into()
        })
    }

    /// Two rooms of five states, of which the second pays more. The door is seldom found.
    pub fn rooms(door_chance: f64) -> Self {
        Self::new(10, 0, |state, action| {
            let (room, place) = (state / 5, state % 5);
            let reward = 0.1 * room as f64 + f64::from(place == 0);
            let inside = 5 * room + (place + 1 + action) % 5;
            vec![
                Outcome { probability: 1.0 - door_chance, reward, next: Some(inside) },
                Outcome { probability: door_chance, reward, next: Some((state + 5) % 10) },
            ]
        })
    }

    pub fn off_policy(self, behaviour: f64) -> Self {
        Self { behaviour, ..self }
    }

    pub fn limited(self, steps: u64) -> Self {
        Self { time_limit: Some(steps), ..self }
    }

    pub fn states(&self) -> usize {
        self.outcomes.len()
    }

    /// The file of a `finite-mdp`.
    pub fn table(&self) -> String {
        let mut table = "state,action,probability,reward,next_state,terminated\n".to_owned();
        for (state, actions) in self.outcomes.iter().enumerate() {
            for (action, outcomes) in actions.iter().enumerate() {
                for Outcome { probability, reward, next } in outcomes {
                    let (next, ends) = (next.unwrap_or(state), next.is_none());
                    writeln!(table, "{state},{action},{probability},{reward},{next},{ends}")
                        .unwrap();
                }
            }
        }
        table
    }

    /// The file of a `trajectory`, which ends after so many steps or so many episodes.
    pub fn log(&self, steps: u64, episodes: u64, seed: u64) -> String {
        let mut generator = Generator::seed_from_u64(seed);
        let mut log = "state,reward,next_state,terminated,truncated,rho\n".to_owned();
        let mut state = self.start;
        let mut episode_steps = 0;
        let mut episodes_done = 0;
        for _ in 0..steps {
            let action = usize::from(!generator.random_bool(self.behaviour));
            let rho = 0.5 / [self.behaviour, 1.0 - self.behaviour][action];
            let outcomes = &self.outcomes[state][action];
            let Outcome { reward, next, .. } =
                *outcomes.choose_weighted(&mut generator, |outcome| outcome.probability).unwrap();
            episode_steps += 1;
            let (ends, is_cut) = (next.is_none(), self.time_limit == Some(episode_steps));
            let next = next.unwrap_or(state);
            writeln!(log, "{state},{reward},{next},{ends},{is_cut},{rho}").unwrap();
            state = next;
            if ends || is_cut {
                state = self.start;
                episode_steps = 0;
                episodes_done += 1;
                if episodes_done == episodes {
                    break;
                }
            }
        }
        log
    }
}
