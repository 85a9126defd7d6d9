//! With the model hidden, the default metric picks nearly the learner that the true error would.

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
        case(
            "1,000 states seldom seen, 10 features, off-policy",
            Mdp::random(1000, 50, 1.0, 0.0).off_policy(0.7),
            Steps(6000),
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

impl Case {
    /// The mean regret of the default's winners on logs, and the number of logs on which it is
    /// large and the output does not own that a good setting may be the best.
    fn on_logs(&self, lab: &Lab, truth: &Rows) -> (f64, u64) {
        let mut total = 0.0;
        let mut misleading = 0;
        for seed in 0..LOGS {
            let verdict = self.run_on_log(lab, seed).table("comparison.csv");
            let winner = regret(truth, verdict.texts("settings")[0]);
            let runners_up = verdict.texts("runners_up")[0].split_terminator("; ");
            let least = runners_up.map(|settings| regret(truth, settings)).fold(winner, f64::min);
            total += winner;
            misleading += u64::from(least > MOST_REGRET);
        }
        (total / LOGS as f64, misleading)
    }
}

#[test]
fn the_default_ranks_as_the_true_error_does_or_says_that_it_cannot() {
    let mut table = String::new();
    let mut all_misleading = 0;
    for case in cases() {
        let lab = Lab::new();
        let truth = case.run_with_model(&lab, "runs: 40, seed: 1").summary();
        let simulated = case.run_with_model(&lab, "runs: 10, measure: {metrics: held-out-error}");
        let simulated = regret(&truth, simulated.table("comparison.csv").texts("settings")[0]);
        let (logged, misleading) = case.on_logs(&lab, &truth);
        assert!(simulated <= MOST_REGRET, "{}: {simulated}", case.name);
        assert!(logged <= MOST_REGRET || misleading <= 1, "{}: {logged}, {misleading}", case.name);
        all_misleading += misleading;
        let name = case.name;
        let length = case.length();
        table += &format!("| {name} | {length} | {simulated:.0} | {logged:.0} | {misleading} |\n");
    }
    assert!(20 * all_misleading <= cases().len() as u64 * LOGS, "{table}");

    let mut page = std::fs::read_to_string(format!("{ROOT}/docs/metrics.md")).unwrap();
    let rule = "| --- | --- | ---: | ---: | ---: |\n";
    let start = page.find(rule).unwrap() + rule.len();
    page.replace_range(start..start + page[start..].find("\n\n").unwrap() + 1, &table);
    assert_current("docs/metrics.md", &page);
}

#[test]
fn online_the_default_objective_follows_a_good_step_size() {
    let lab = Lab::new();
    let select = "runs: 20, strategy: race,
        select: {parameter: alpha, mode: online, among: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3]}";
    let td = "use: td-lambda, lambda: 0.5";
    let differential = "use: differential-td-lambda, eta: 0.01, lambda: 0.9";
    for (name, learner) in [
        ("walk, 5 features", td),
        ("walk, limit of 40", td),
        ("random, γ = 0.9, off-policy", td),
        ("random, γ = 0.5, mostly noise", td),
        ("random, average reward", differential),
        ("continuing walk", differential),
        ("two rooms, slow", differential),
    ] {
        let case = cases().into_iter().find(|case| case.name == name).unwrap();
        let study = Case { learner: learner.to_owned(), ..case }.run_with_model(&lab, select);
        let regret = study.table("strategies.csv").number("regret");
        // There the objective itself favours learning the noise: see docs/choosing-n.md.
        let most_regret = if name.ends_with("mostly noise") { 15.0 } else { MOST_REGRET };
        assert!(regret <= most_regret, "{name}: {regret}");
    }
}
