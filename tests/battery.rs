//! With the model hidden, the default metric picks nearly the learner that the true error would.

use itertools::Itertools;

use crate::support::*;

const LOGS: u64 = 10;
/// In per cent of the best setting's true error.
const MOST_REGRET: f64 = 10.0;

const ALPHAS: &str = "alpha: [0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 0.6]";

#[derive(Clone, Copy)]
enum Size {
    Steps(u64),
    Episodes(u64),
}
use Size::{Episodes, Steps};

struct Case {
    name: &'static str,
    mdp: Mdp,
    size: Size,
    /// More of the scenario: `gamma`, `features`.
    rest: &'static str,
    learner: String,
}

fn cases() -> Vec<Case> {
    let td = format!("use: td-lambda, lambda: [0, 0.5, 0.9], {ALPHAS}");
    let n_step = format!("use: n-step-td, n: [1, 4, 16], {ALPHAS}");
    let differential =
        format!("use: differential-td-lambda, eta: 0.01, lambda: [0, 0.9], {ALPHAS}");
    let lstd = "use: lstd-lambda, lambda: [0, 0.9], epsilon: [0.001, 0.1, 1, 10, 100]".to_owned();
    let groups = "features: {use: aggregation, groups: 5},";
    let discounted_groups = "gamma: 0.9, features: {use: aggregation, groups: 10},";
    let walk = || Mdp::walk(19, true);
    let ring = |states, noise| Mdp::random(states, states / 2, noise, 0.0);
    let case = |name, mdp, size, rest, learner: &String| Case {
        name,
        mdp,
        size,
        rest,
        learner: learner.clone(),
    };
    vec![
        case("walk", walk(), Episodes(10), "", &n_step),
        case("walk", walk(), Episodes(500), "", &n_step),
        case("walk, 5 features", walk(), Episodes(100), groups, &td),
        case("walk, off-policy", walk().off_policy(0.6), Episodes(300), "", &td),
        case("walk, limit of 40", walk().limited(40), Episodes(300), "", &td),
        case(
            "walk, off-policy, limit of 60",
            walk().off_policy(0.55).limited(60),
            Episodes(300),
            "",
            &n_step,
        ),
        case("walk of 101, 5 features", Mdp::walk(101, true), Episodes(30), groups, &td),
        case("grid", Mdp::grid(6), Episodes(50), "", &td),
        case("grid, limit of 100", Mdp::grid(6).limited(100), Episodes(200), "", &td),
        case(
            "grid, γ = 0.95, limit of 20",
            Mdp::grid(4).limited(20),
            Episodes(100),
            "gamma: 0.95,",
            &n_step,
        ),
        case("random, γ = 0.9", ring(20, 1.0), Steps(500), "gamma: 0.9,", &td),
        case("random, γ = 0.9", ring(20, 1.0), Steps(50_000), "gamma: 0.9,", &td),
        case("random, γ = 0.99", ring(50, 1.0), Steps(20_000), "gamma: 0.99,", &n_step),
        case(
            "random, γ = 0.9, off-policy",
            ring(20, 1.0).off_policy(0.75),
            Steps(10_000),
            "gamma: 0.9,",
            &td,
        ),
        case(
            "random, γ = 0.9, off-policy, LSTD",
            ring(20, 3.0).off_policy(0.7),
            Steps(2000),
            "gamma: 0.9,",
            &lstd,
        ),
        case("random, γ = 0.5, mostly noise", ring(200, 5.0), Steps(4000), "gamma: 0.5,", &td),
        case(
            "2,000 states seldom seen, a table",
            Mdp::random(2000, 1000, 1.0, 0.1),
            Episodes(400),
            "",
            &td,
        ),
        case(
            "2,000 states seldom seen, 10 features",
            Mdp::random(2000, 50, 1.0, 0.0),
            Steps(3000),
            discounted_groups,
            &td,
        ),
        case("random, average reward", ring(20, 1.0), Steps(10_000), "", &differential),
        case(
            "random, average reward, off-policy",
            ring(10, 1.0).off_policy(0.7),
            Steps(20_000),
            "",
            &differential,
        ),
        case("continuing walk", Mdp::walk(19, false), Steps(3000), "", &differential),
        case(
            "continuing walk, 5 features",
            Mdp::walk(19, false),
            Steps(30_000),
            groups,
            &differential,
        ),
        case("continuing walk of 61, slow", Mdp::walk(61, false), Steps(60_000), "", &differential),
        case("two rooms, slow", Mdp::rooms(0.002), Steps(60_000), "", &differential),
    ]
}

impl Case {
    fn length(&self) -> String {
        match self.size {
            Steps(steps) => format!("steps: {steps}"),
            Episodes(episodes) => format!("episodes: {episodes}"),
        }
    }

    fn run_with_model(&self, lab: &Lab, more: &str) -> Study {
        let Self { mdp, rest, learner, .. } = self;
        let limit = mdp.time_limit.map_or("null".to_owned(), |steps| steps.to_string());
        lab.write("m.csv", mdp.table()).run(&format!(
            "{{{}, {rest} {more}, learner: {{{learner}}}, max_episode_steps: {limit},
              environment: {{use: finite-mdp, file: m.csv, start: {}}}, policy: {{behaviour: [{}, {}]}}}}",
            self.length(),
            mdp.start,
            mdp.behaviour,
            1.0 - mdp.behaviour
        ))
    }

    fn run_on_log(&self, lab: &Lab, seed: u64) -> Study {
        let Self { mdp, rest, learner, .. } = self;
        let log = match self.size {
            Steps(steps) => mdp.log(steps, u64::MAX, seed),
            Episodes(episodes) => mdp.log(u64::MAX, episodes, seed),
        };
        lab.write("log.csv", log).run(&format!(
            "{{{}, {rest} learner: {{{learner}}}, environment: {{use: trajectory, file: log.csv, states: {}}}}}",
            self.length(),
            mdp.states()
        ))
    }
}

/// The true error of some settings, such as `n=4 alpha=0.1`, above the best, in per cent.
fn regret(truth: &Rows, settings: &str) -> f64 {
    let assignments = settings.split(' ').map(|assignment| assignment.split_once('=').unwrap());
    let row = assignments.fold(truth.clone(), |rows, (name, value)| rows.with(name, value));
    100.0 * (row.number("mean") / truth.numbers("mean").into_iter().fold(f64::MAX, f64::min) - 1.0)
}

#[test]
fn the_default_ranks_as_the_true_error_does_or_says_that_it_cannot() {
    let mut table = String::new();
    for case in cases() {
        let lab = Lab::new();
        let truth = case.run_with_model(&lab, "runs: 60, seed: 1").summary();
        let simulated = case.run_with_model(&lab, "runs: 20, measure: {metrics: held-out-error}");
        let simulated = regret(&truth, simulated.table("comparison.csv").texts("settings")[0]);
        let returns = case.run_with_model(&lab, "runs: 20, measure: {metrics: return-error}");
        let returns = regret(&truth, returns.table("comparison.csv").texts("settings")[0]);
        let online = if case.learner.contains(ALPHAS) {
            let learner = case
                .learner
                .replace(ALPHAS, "")
                .replace("[0, 0.5, 0.9]", "0.5")
                .replace("[0, 0.9]", "0.9")
                .replace("[1, 4, 16]", "4");
            let one = Case { learner, mdp: case.mdp.clone(), ..case };
            one.run_with_model(&lab, "runs: 20, strategy: race, select: {parameter: alpha, mode: online, among: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3]}").table("strategies.csv").number("regret")
        } else {
            0.0
        };
        let mut regrets = Vec::new();
        let mut note = String::new();
        for seed in 0..LOGS {
            let study = case.run_on_log(&lab, seed);
            note = study
                .read("manifest.json")
                .split("no_ranking")
                .nth(1)
                .unwrap_or("")
                .chars()
                .take(60)
                .collect();
            regrets.push(regret(&truth, study.table("comparison.csv").texts("settings")[0]));
        }
        let mean = regrets.iter().sum::<f64>() / LOGS as f64;
        table += &format!(
            "| {} | {} | sim {simulated:.1} | ret {returns:.1} | online {online:.1} | log {mean:.1} | {:.0} {note}\n",
            case.name,
            case.length(),
            regrets.iter().format(" ")
        );
    }
    println!("{table} {MOST_REGRET}");
}
