//! `policy-regret`: how much less the learner's greedy policy is worth than the best one.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use rustc_hash::FxHashMap;
use tdlab_plugin_api::abi;
use xxhash_rust::xxh3::Xxh3Default;

use super::definition::{Conditions, Definition, Meter, Reading, RunStart, Scratch};
use super::divergence::is_sound;
use crate::experience::RunBank;
use crate::plugins::loader::{self, Message};
use crate::problem::{FeatureSet, Goal, Problem};
use crate::truth::{ReachableStates, Yardstick};
use crate::vectors::all;

/// Bounds the memory that regrets are remembered in.
const MOST_REMEMBERED: usize = 1 << 20;

const ENDLESS_POLICY: &str = "some greedy policies never end an episode, and the charge for that can \
    decide the mean of `policy-regret`; see its `final` value, or set `gamma` below 1";

pub(super) struct PolicyRegret;

/// What all the runs on one problem share.
struct Judge {
    yardstick: Yardstick,
    /// By a hash of the policy in the states that it reaches. Runs meet the same few again and again.
    regrets: Mutex<FxHashMap<u128, f64>>,
}

impl Judge {
    fn of(problem: &Problem) -> Result<Arc<Self>> {
        problem.memo.get_or_compute(|| {
            let yardstick = Yardstick::new(
                &problem.optimum()?,
                problem.least_reward,
                problem.longest_episode(),
            )?;
            Ok(Self { yardstick, regrets: Mutex::default() })
        })
    }

    fn regret(&self, problem: &Problem, policy: &[f64]) -> f64 {
        let description = problem.description();
        let reachable = ReachableStates::new(description, policy);
        let key = policy_hash(policy, description.actions as usize, &reachable);
        let regrets = || self.regrets.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&regret) = regrets().get(&key) {
            return regret;
        }
        let regret = self.yardstick.regret(description, &reachable, policy);
        if regret.is_endless {
            loader::deliver(Message::Log {
                plugin: problem.environment.plugin.name,
                level: abi::WARNING,
                text: ENDLESS_POLICY.to_owned(),
            });
        }
        let mut regrets = regrets();
        if regrets.len() == MOST_REMEMBERED {
            regrets.clear();
        }
        regrets.insert(key, regret.amount);
        regret.amount
    }
}

/// Of the actions that it may take, in the states that it reaches.
fn policy_hash(policy: &[f64], actions: usize, reachable: &ReachableStates) -> u128 {
    let mut hasher = Xxh3Default::new();
    for &state in &reachable.states {
        let chances = &policy[state as usize * actions..][..actions];
        for (action, &chance) in (0..).zip(chances) {
            if chance > 0.0 {
                hasher.update([state, action].map(u32::to_le_bytes).as_flattened());
            }
        }
    }
    hasher.digest128()
}

impl Definition for PolicyRegret {
    fn name(&self) -> &'static str {
        "policy-regret"
    }

    fn goal(&self) -> Option<Goal> {
        Some(Goal::Control)
    }

    fn check_problem(&self, conditions: Conditions<'_>) -> Result<()> {
        Judge::of(&conditions.task.problem).map(drop)
    }

    fn meter<'a>(&self, conditions: Conditions<'a>, run: &RunStart) -> Result<Box<dyn Meter + 'a>> {
        let problem = &conditions.task.problem;
        Ok(Box::new(RegretMeter {
            problem,
            judge: Judge::of(problem)?,
            features: run.features.clone(),
            policy: Vec::new(),
            regret: f64::NAN,
        }))
    }
}

struct RegretMeter<'a> {
    problem: &'a Problem,
    judge: Arc<Judge>,
    features: Arc<FeatureSet>,
    /// At the last reading.
    policy: Vec<f64>,
    regret: f64,
}

impl Meter for RegretMeter<'_> {
    fn read(
        &mut self,
        bank: &mut RunBank,
        scratch: &mut Scratch,
        reading: &mut Reading,
    ) -> Result<()> {
        let Scratch { rows: weights, column: policy, .. } = scratch;
        bank.learners.weights(weights)?;
        if !all(weights, is_sound) {
            reading.sums[0] = f64::INFINITY;
            return Ok(());
        }
        self.problem.greedy_policy(&self.features, weights, policy);
        if *policy != self.policy {
            std::mem::swap(policy, &mut self.policy);
            self.regret = self.judge.regret(self.problem, &self.policy);
        }
        reading.sums[0] = self.regret;
        Ok(())
    }
}
