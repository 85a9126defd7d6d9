//! Random logs and features, on which learners are held to their equations.

use itertools::Itertools;
use proptest::prelude::*;

use super::Lab;

pub const STATES: usize = 12;

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub state: usize,
    pub next: usize,
    pub reward: f64,
    pub rho: f64,
    /// 1 terminated, 2 truncated.
    pub ending: u8,
}

impl Step {
    /// The behaviour policy's probability of its action.
    pub fn mu(&self) -> f64 {
        0.2 + 0.15 * (self.next % 4) as f64
    }
}

pub fn log(episodic: bool, off_policy: bool) -> impl Strategy<Value = Vec<Step>> {
    let reward = prop_oneof![3 => Just(0.0), 1 => -1.0..1.0];
    let rho = prop_oneof![1 => Just(0.0), 5 => Just(1.0), 14 => 0.6..1.5];
    let ending = prop_oneof![40 => Just(0_u8), 1 => 1..3_u8];
    prop::collection::vec((0..STATES, reward, rho, ending), 300..1500).prop_map(move |draws| {
        let (mut state, last) = (0, draws.len() - 1);
        let step = |(at, (next, reward, rho, ending))| Step {
            state: std::mem::replace(&mut state, next),
            next,
            reward,
            rho: if off_policy { rho } else { 1.0 },
            ending: u8::from(episodic) * if at == last { 1 } else { ending },
        };
        draws.into_iter().enumerate().map(step).collect()
    })
}

pub fn one_hot() -> Vec<Vec<f64>> {
    (0..STATES).map(|state| (0..STATES).map(|at| f64::from(at == state)).collect()).collect()
}

/// One-hot, sparse or dense.
pub fn table() -> impl Strategy<Value = Vec<Vec<f64>>> {
    let rows =
        |entry: BoxedStrategy<f64>| prop::collection::vec(prop::collection::vec(entry, 19), STATES);
    prop_oneof![
        Just(one_hot()),
        rows(prop_oneof![5 => Just(0.0), 1 => -1.0..1.0].boxed()),
        rows((-0.5..0.5).boxed())
    ]
}

pub fn lab_with(steps: &[Step], table: &[Vec<f64>]) -> Lab {
    let line = |it: &Step| {
        format!(
            "{},{},{},{},{},{},{}\n",
            it.state,
            it.next,
            it.reward,
            it.rho,
            it.mu(),
            it.ending == 1,
            it.ending == 2
        )
    };
    let lab = Lab::new();
    lab.write(
        "log.csv",
        "state,next_state,reward,rho,behaviour_probability,terminated,truncated\n".to_owned()
            + &steps.iter().map(line).join(""),
    );
    lab.write("features.csv", table.iter().map(|row| row.iter().join(",")).join("\n"));
    lab
}

pub fn scenario(gamma: &str, learner: &str) -> String {
    let problem = "environment: {use: trajectory, file: log.csv, states: 12}, features: {use: file, file: features.csv}";
    format!("{{{problem}, gamma: {gamma}, learner: {learner}, sinks: weights}}")
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn add(to: &mut [f64], amount: f64, vector: &[f64]) {
    to.iter_mut().zip(vector).for_each(|(to, it)| *to += amount * it);
}
