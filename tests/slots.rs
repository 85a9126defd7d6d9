//! Online, learners join, leave and change places, and each learns exactly its own steps.

use std::collections::HashMap;

use itertools::Itertools;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use tdlab_plugin_api::Generator;

use crate::support::*;

const ALPHAS: [f64; 3] = [0.1, 0.3, 0.7];
const STATES: usize = 19;
const EPISODES: usize = 8;

/// One segment of a strategy's script: (slot, candidate) pairs, of which the first is recommended.
type Round = Vec<(usize, usize)>;

struct Step {
    state: usize,
    reward: f64,
    next: Option<usize>,
}

fn script(generator: &mut Generator) -> Vec<Round> {
    let round = |_| {
        let mut slots = [0, 1, 2, 200];
        slots.shuffle(generator);
        let count = generator.random_range(1..=slots.len());
        slots[..count].iter().map(|&slot| (slot, generator.random_range(0..3))).collect()
    };
    (0..EPISODES).map(round).collect()
}

fn episode(generator: &mut Generator) -> Vec<Step> {
    let states = (0..30).map(|_| generator.random_range(0..STATES)).collect_vec();
    let step = |at: usize| Step {
        state: states[at],
        reward: f64::from(generator.random_range(-3..=3)),
        next: states.get(at + 1).copied(),
    };
    (0..states.len()).map(step).collect()
}

fn strategy_in_c(script: &[Round]) -> String {
    let requests = |round: &Round| {
        round.iter().map(|(slot, candidate)| format!("{{{candidate}, {slot}, 0}}")).join(", ")
    };
    let rounds = script.iter().map(|round| format!("{{{}}}", requests(round))).join(", ");
    let counts = script.iter().map(Vec::len).join(", ");
    include_str!("plugins/scripted_strategy.c")
        .replace("ROUNDS", &rounds)
        .replace("COUNTS", &counts)
}

#[test]
fn slots_that_join_leave_and_change_places_learn_and_are_scored_exactly() {
    for seed in 0..4 {
        let mut generator = Generator::seed_from_u64(seed);
        let script = script(&mut generator);
        let episodes = (0..EPISODES).map(|_| episode(&mut generator)).collect_vec();
        let rows = episodes.iter().flatten().map(|Step { state, reward, next }| {
            format!("{state},{reward},{},{}\n", next.unwrap_or(0), next.is_none())
        });
        let lab = Lab::new();
        lab.write("log.csv", format!("state,reward,next_state,terminated\n{}", rows.format("")));
        lab.compile("scripted", &strategy_in_c(&script));
        let study = lab.run_with(
            &format!(
                "{{episodes: {EPISODES}, environment: {{use: trajectory, file: log.csv, states: {STATES}}},
                  learner: td-lambda, strategy: scripted, sinks: [weights, jsonl],
                  measure: {{metrics: [td-error, return-error], every: 1}},
                  select: {{parameter: alpha, among: {ALPHAS:?}, mode: online, objective: td-error}}}}"
            ),
            "--plugins plugins",
        );

        // TD(0), written out plainly for each slot.
        let mut living: HashMap<usize, [f64; STATES]> = HashMap::new();
        let measurements = study.events("measurement");
        let losses = study.events("diagnostic");
        for (at, (round, episode)) in script.iter().zip(&episodes).enumerate() {
            living.retain(|slot, _| round.iter().any(|request| request.0 == *slot));
            let mut td_errors = Vec::new();
            let mut return_errors = Vec::new();
            for &(slot, candidate) in round {
                let weights = living.entry(slot).or_default();
                let return_error = |(first, step): (usize, &Step)| {
                    let observed: f64 = episode[first..].iter().map(|step| step.reward).sum();
                    (observed - weights[step.state]).powi(2)
                };
                return_errors
                    .push(episode.iter().enumerate().map(return_error).sum::<f64>() / 30.0);
                let mut squares = 0.0;
                for step in episode {
                    let next = step.next.map_or(0.0, |next| weights[next]);
                    let delta = step.reward + next - weights[step.state];
                    weights[step.state] += ALPHAS[candidate] * delta;
                    squares += delta * delta;
                }
                td_errors.push(squares / 30.0);
            }
            let told: Vec<f64> = serde_json::from_value(losses[at]["values"].clone()).unwrap();
            assert_close(&told, &td_errors, 1e-12);
            let scored = ["td-error", "return-error"]
                .map(|metric| measurements[at]["metrics"][metric].as_f64().unwrap());
            assert_close(&scored, &[td_errors[0], return_errors[0]], 1e-12);
        }
        assert_close(&study.weights(), &living[&script[EPISODES - 1][0].0], 1e-12);
    }
}
