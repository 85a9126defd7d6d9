//! Online, lanes of one bank change their parameters and take over one another's weights exactly.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use tdlab_plugin_api::Generator;

use crate::control::{DIFFERENTIAL, DISCOUNTED};
use crate::support::*;

const STATES: usize = 7;
const STEPS: usize = 240;
const SEGMENT: usize = 4;
const GAMMA: f64 = 0.9;
const ALPHAS: [f64; 2] = [0.1, 0.3];
const LAMBDAS: [f64; 3] = [0.0, 0.6, 0.9];
const DEPTHS: [usize; 3] = [1, 3, 8];

#[derive(Clone, Copy)]
struct Step {
    state: usize,
    reward: f64,
    next: Option<usize>,
}

struct Round {
    candidates: Vec<usize>,
    segments: usize,
    sources: Vec<usize>,
}

#[derive(Clone, Default)]
struct Slot {
    weights: [f64; STATES],
    trace: [f64; STATES],
    waiting: Vec<Step>,
}

impl Slot {
    fn value_after(&self, step: &Step) -> f64 {
        step.next.map_or(0.0, |next| self.weights[next])
    }

    fn learn_with_trace(&mut self, step: Step, alpha: f64, lambda: f64) {
        let delta = step.reward + GAMMA * self.value_after(&step) - self.weights[step.state];
        self.trace = self.trace.map(|z| GAMMA * lambda * z);
        self.trace[step.state] += 1.0;
        self.weights = std::array::from_fn(|at| self.weights[at] + alpha * delta * self.trace[at]);
        if step.next.is_none() {
            self.trace = Default::default();
        }
    }

    fn learn_from_returns(&mut self, step: Step, alpha: f64, n: usize, is_cut: bool) {
        self.waiting.push(step);
        let may_wait = if is_cut || step.next.is_none() { 0 } else { n - 1 };
        while self.waiting.len() > may_wait {
            let add = |later, step: &Step| step.reward + GAMMA * later;
            let target = self.waiting.iter().rev().fold(self.value_after(&step), add);
            let state = self.waiting.remove(0).state;
            self.weights[state] += alpha * (target - self.weights[state]);
        }
    }
}

fn write_log(lab: &Lab, generator: &mut Generator) -> Vec<Step> {
    let states = (0..=STEPS).map(|_| generator.random_range(0..STATES)).collect_vec();
    let step = |at: usize| Step {
        state: states[at],
        reward: f64::from(generator.random_range(-3..=3)),
        next: (at + 1 < STEPS && generator.random_bool(0.9)).then_some(states[at + 1]),
    };
    let steps = (0..STEPS).map(step).collect_vec();
    let row = |Step { state, reward, next }: &Step| {
        format!("{state},{reward},{},{}\n", next.unwrap_or(0), next.is_none())
    };
    let rows = steps.iter().map(row).join("");
    lab.write("log.csv", format!("state,reward,next_state,terminated\n{rows}"));
    steps
}

fn script(slots: usize, generator: &mut Generator) -> Vec<Round> {
    let round = |_| {
        let leader = generator.random_range(0..slots);
        Round {
            candidates: (0..slots).map(|_| generator.random_range(0..6)).collect(),
            segments: generator.random_range(1..=3),
            sources: (0..slots).map(|own| if generator.random() { leader } else { own }).collect(),
        }
    };
    (0..STEPS / SEGMENT).map(round).collect()
}

fn steerer(script: &[Round]) -> String {
    let line = |Round { candidates, segments, sources }: &Round| {
        format!("{} / {segments} / {}", candidates.iter().join(" "), sources.iter().join(" "))
    };
    format!("{{use: steerer, script: '{}'}}", script.iter().map(line).join(";"))
}

/// The first slot's weights. A change of n in mid-episode cuts all returns after the next step.
fn plain_weights(steps: &[Step], script: &[Round], has_trace: bool) -> [f64; STATES] {
    let mut slots = vec![Slot::default(); script[0].candidates.len()];
    let mut depths = Vec::new();
    let mut now = 0;
    for Round { candidates, segments, sources } in script {
        let end = STEPS.min(now + segments * SEGMENT);
        if now == end {
            break;
        }
        for (slot, &source) in sources.iter().enumerate() {
            slots[slot].weights = slots[source].weights;
        }
        let new_depths = candidates.iter().map(|candidate| DEPTHS[candidate % 3]).collect_vec();
        let is_cut = now > 0 && steps[now - 1].next.is_some() && new_depths != depths;
        for (at, &step) in steps[now..end].iter().enumerate() {
            let is_cut = is_cut && at == 0;
            for (index, (slot, candidate)) in slots.iter_mut().zip(candidates).enumerate() {
                let alpha = ALPHAS[candidate / 3];
                if has_trace {
                    slot.learn_with_trace(step, alpha, LAMBDAS[candidate % 3]);
                } else {
                    let n = if is_cut { depths[index] } else { new_depths[index] };
                    slot.learn_from_returns(step, alpha, n, is_cut);
                }
            }
        }
        depths = new_depths;
        now = end;
    }
    slots[0].weights
}

#[test]
fn steered_lanes_learn_as_plain_learners_do() {
    for (seed, slots) in [2, 5, 11].into_iter().enumerate() {
        let mut generator = Generator::seed_from_u64(seed as u64);
        let lab = Lab::new();
        let steps = write_log(&lab, &mut generator);
        let script = script(slots, &mut generator);
        for (learner, axis) in
            [("td-lambda", format!("lambda: {LAMBDAS:?}")), ("n-step-td", format!("n: {DEPTHS:?}"))]
        {
            let scenario = format!(
                "{{steps: {STEPS}, gamma: {GAMMA}, environment: {{use: trajectory, file: log.csv}},
                  learner: {learner}, strategy: {}, sinks: weights, measure: {{metrics: td-error}},
                  select: {{among: {{alpha: {ALPHAS:?}, {axis}}}, mode: online, segment: {SEGMENT},
                            objective: td-error, reference_runs: 0}}}}",
                steerer(&script)
            );
            let expected = plain_weights(&steps, &script, learner == "td-lambda");
            assert_close(&lab.run_with(&scenario, &faulty()).weights(), &expected, 1e-11);
        }
    }
}

/// Slot 1 learns nothing itself, and takes over from slot 0 after 300 steps.
#[test]
fn a_lane_that_takes_over_has_its_sources_weights_and_reward_rate() {
    let acting = |name| (name, "access-control", "reward");
    let discounted = DISCOUNTED.map(|name| (name, "cliff-walking", "reward"));
    let predicting = [("differential-td-lambda", "two-loop", "reward-rate-error")];
    for (learner, environment, metric) in
        discounted.into_iter().chain(DIFFERENTIAL.map(acting)).chain(predicting)
    {
        let step_size = if learner.ends_with("actor-critic") { "actor_alpha" } else { "alpha" };
        let common = format!(
            "runs: 3, environment: {environment}, sinks: weights, measure: {{metrics: {metric}}}"
        );
        let lab = Lab::new();
        let plain = lab.run(&format!(
            "{{{common}, steps: 300, learner: {{use: {learner}, {step_size}: 0.05}}}}"
        ));
        let steered = lab.run_with(
            &format!(
                "{{{common}, steps: 400, learner: {learner},
                  strategy: {{use: steerer, lead: 1, script: '1 0 / 1; 1 0 / 2; 1 0 / 1 / 0 0'}},
                  select: {{parameter: {step_size}, among: [0, 0.05], mode: online, objective: {metric}}}}}"
            ),
            &faulty(),
        );
        assert_close(&steered.weights(), &plain.weights(), 1e-11);
        if metric == "reward-rate-error" {
            let finals = [&steered, &plain].map(|study| study.summary().numbers("final"));
            assert_close(&finals[0], &finals[1], 1e-11);
        }
    }
}

#[test]
fn a_learner_that_acts_is_not_changed_by_waiting_for_others() {
    for (environment, length, segment) in [
        ("cliff-walking", "episodes: 12", 1),
        ("cliff-walking", "steps: 900", 7),
        ("{use: random-mdp, gamma: 0.9}", "steps: 900", 7),
        ("mountain-car", "steps: 900", 7),
    ] {
        for learner in DISCOUNTED {
            let lab = Lab::new();
            let common = format!(
                "runs: 3, {length}, max_episode_steps: 80, environment: {environment}, sinks: weights,
                 measure: {{metrics: reward}}"
            );
            let plain = lab.run(&format!("{{{common}, learner: {{use: {learner}, alpha: 0.05}}}}"));
            for strategy in ["{use: fixed-n, n: 0.05}", "{use: steerer, script: '1 0 1 / 1'}"] {
                let online = lab.run_with(
                    &format!(
                        "{{{common}, learner: {learner}, strategy: {strategy},
                          select: {{parameter: alpha, among: [0.01, 0.05], mode: online, segment: {segment}}}}}"
                    ),
                    &faulty(),
                );
                assert_eq!(online.weights(), plain.weights(), "{learner}, {strategy}");
                let means = [&online, &plain].map(|study| study.summary().numbers("mean"));
                assert_close(&means[0], &means[1], 1e-12);
            }
        }
    }
}

#[test]
fn a_lane_that_diverged_lives_again_with_anothers_weights() {
    for problem in ["grid-world, learner: td-lambda", "cliff-walking, learner: sarsa-lambda"] {
        let study = Lab::new().run(&format!(
            "{{runs: 5, episodes: 80, max_episode_steps: 2000, environment: {problem}, strategy: race,
              select: {{parameter: alpha, among: [0.1, 0.2, 0.4, 30, 100], mode: online}}}}"
        ));
        assert_eq!(study.summary().number("diverged"), 0.0, "{problem}");
        let selected = study.table("selections.csv").numbers("selected");
        assert!(selected.iter().all(|&alpha| alpha < 1.0), "{problem}: {selected:?}");
    }
}

#[test]
fn a_round_that_breaks_the_rules_is_blamed_on_the_strategy() {
    for (learner, script, cause) in [
        ("td-lambda", "0 1 / 0", "no segments"),
        ("td-lambda", "0 1 / 1 / 1 0", "keeps its own"),
        ("td-lambda", "0 1 / 1; 0 / 1", "first 2 in order"),
        ("lstd-lambda", "0 1 / 1 / 0 0", "cannot take"),
    ] {
        let scenario = format!(
            "{{runs: 1, episodes: 5, environment: random-walk, learner: {learner},
              select: {{parameter: lambda, among: [0, 0.5], mode: online}},
              strategy: {{use: steerer, script: '{script}'}}}}"
        );
        let command = format!("run s.yaml {}", faulty());
        Lab::new().write("s.yaml", scenario).tdlab(&command).fails(1, &["steerer", cause]);
    }
}
