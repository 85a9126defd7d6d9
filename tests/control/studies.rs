//! Whole studies of control: identities, independence, and all that a study can do.

use std::fs;

use itertools::Itertools;

use super::{DIFFERENTIAL, DISCOUNTED, swept};
use crate::support::*;

/// Each problem with the learners that suit it.
fn problems() -> [(&'static str, &'static [&'static str]); 6] {
    [
        ("episodes: 6, environment: cliff-walking, max_episode_steps: 300", &DISCOUNTED),
        ("steps: 500, environment: mountain-car, max_episode_steps: 70", &DISCOUNTED),
        (
            "episodes: 4, environment: acrobot, max_episode_steps: 60, features: {use: fourier, count: 2}",
            &DISCOUNTED,
        ),
        (
            "episodes: 9, environment: cart-pole, gamma: 0.9, features: {use: aggregation, groups: 3}",
            &DISCOUNTED,
        ),
        ("steps: 500, environment: access-control", &DIFFERENTIAL),
        (
            "steps: 500, environment: {use: random-mdp, actions: 6}, features: {use: random-binary, count: 30}",
            &DIFFERENTIAL,
        ),
    ]
}

#[test]
fn a_run_depends_on_neither_threads_nor_neighbours_nor_the_instruction_set() {
    for (problem, learners) in problems() {
        let lab = Lab::new();
        let entries = learners.iter().map(|name| swept(name)).join(", ");
        lab.write("s.yaml", format!("{{runs: 11, {problem}, learner: [{entries}], sinks: weights, measure: {{metrics: reward}}}}"));
        let weights_of_first_runs = |name: &str, instructions: &str, options: &str| {
            Ended::of(
                lab.command(&format!("run s.yaml --out {name} {options}"))
                    .env("TDLAB_SIMD", instructions),
            )
            .ok();
            let weights = lab.read(&format!("{name}/weights.csv"));
            weights.lines().filter(|line| line.rsplit(',').nth(3) == Some("0")).join("\n")
        };
        let usual = weights_of_first_runs("usual", "", "--threads 1");
        assert!(usual.lines().any(|line| !line.ends_with(",0")));
        assert!(usual == weights_of_first_runs("avx2", "avx2", "--threads 3"), "{problem}");
        assert!(usual == weights_of_first_runs("baseline", "baseline", ""), "{problem}");
        assert!(usual == weights_of_first_runs("few", "", "--set runs=1 --threads 2"), "{problem}");
        assert_eq!(lab.read("usual/summary.csv"), lab.read("avx2/summary.csv"));
        assert_eq!(lab.read("usual/summary.csv"), lab.read("baseline/summary.csv"));
    }
}

#[test]
fn learners_that_should_agree_do_so_to_the_last_digit() {
    let agree = |problem: &str, entries: &[&str]| {
        let lab = Lab::new();
        let outcome = |entry: &&str| {
            let study = lab.run(&format!("{{runs: 5, {problem}, sinks: weights, learner: {{alpha: 0.05, use: {entry}}}, measure: {{metrics: reward}}}}"));
            (study.weights(), study.summary().number("mean"))
        };
        assert!(entries.iter().map(outcome).all_equal(), "{entries:?} on {problem}");
    };
    for (problem, _) in &problems()[..4] {
        agree(problem, &["sarsa-lambda", "n-step-sarsa", "true-online-sarsa-lambda"]);
        agree(problem, &["q-learning", "q-lambda"]);
        agree(problem, &["q-learning, epsilon: 0", "expected-sarsa, epsilon: 0"]);
        agree(problem, &["actor-critic", "n-step-actor-critic"]);
        // Tree Backup draws its next action before the update, as Sarsa does.
        agree(problem, &["n-step-tree-backup, epsilon: 0", "sarsa-lambda, epsilon: 0"]);
    }
    for (problem, _) in &problems()[4..] {
        agree(problem, &["differential-q-learning", "differential-q-lambda"]);
    }
    // No state of the walk leads to itself, so the order makes no difference.
    agree("episodes: 20, environment: random-walk", &["q-learning", "n-step-tree-backup"]);
}

const SWEEP: &str = "{runs: 12, episodes: 60, environment: cliff-walking, learner: [{use: q-learning, alpha: [0.02, 0.5]}, {use: sarsa-lambda, alpha: [0.02, 0.5]}]}";

#[test]
fn shards_and_a_study_that_grows_give_the_same_tables() {
    let lab = Lab::new();
    let whole = lab.run(SWEEP);
    for shard in 0..5 {
        lab.tdlab(&format!("run s.yaml --out shards --shard {shard}/5")).ok();
    }
    lab.tdlab("report shards").ok();
    lab.tdlab("run s.yaml --out grown --set runs=5").ok();
    let grown = lab.tdlab("run s.yaml --out grown");
    assert_mentions(&(grown.stdout + &grown.stderr), &["Reused 30 stored runs"]);
    for (folder, table) in
        itertools::iproduct!(["shards", "grown"], ["summary.csv", "comparison.csv"])
    {
        assert_eq!(lab.read(&format!("{folder}/{table}")), whole.read(table), "{folder}/{table}");
    }
    assert_eq!(whole.table("comparison.csv").texts("settings"), ["alpha=0.5"; 2]);
    assert_mentions(&whole.stdout, &["by mean return", "fresh"]);
    assert_mentions(&lab.tdlab("run s.yaml --out new --dry-run").ok(), &["48"]);
}

#[test]
fn the_report_draws_the_policy_of_a_grid_and_of_nothing_else() {
    let lab = Lab::new();
    let study = lab.run("{runs: 10, episodes: 600, environment: cliff-walking, learner: {use: q-learning, alpha: 0.5}}");
    let policy = study.table("figures/policy.csv");
    assert_eq!(policy.with("state", 36).numbers("share"), [1.0, 0.0, 0.0, 0.0]);
    assert_eq!(policy.with("state", 30).numbers("share"), [0.0, 1.0, 0.0, 0.0]);
    assert_eq!(policy.texts("state").into_iter().unique().count(), 37);
    assert_mentions(&study.read("report.html"), &["Learned policies"]);
    assert_mentions(&study.read("figures/policy.svg"), &["<polygon"]);

    let manifest = |study: Study| {
        serde_json::from_str::<serde_json::Value>(&study.read("manifest.json")).unwrap()
    };
    for grid in ["windy-gridworld", "grid-world"] {
        let manifest = manifest(
            lab.run(&format!("{{runs: 1, steps: 9, environment: {grid}, learner: q-learning}}")),
        );
        assert_eq!(
            manifest["problems"][0]["grid"]["moves"],
            serde_json::json!([[-1, 0], [0, 1], [1, 0], [0, -1]])
        );
    }
    let queue = lab
        .run("{runs: 1, steps: 9, environment: access-control, learner: differential-q-learning}");
    assert!(!fs::exists(queue.folder.join("figures/policy.svg")).unwrap());
}

#[test]
fn strategies_choose_for_a_control_learner_in_trials() {
    let study = Lab::new().run(
        "{runs: 6, episodes: 30, environment: cliff-walking, learner: q-learning, strategy: [race, equal, ocba], select: {parameter: epsilon, among: [0.01, 0.3, 0.6], budget: 60}}",
    );
    let selections = study.table("selections.csv");
    assert_eq!(selections.numbers("selected"), [0.01; 18]);
    assert!(selections.numbers("steps").iter().all(|&steps| steps > 30.0 * 13.0));
    assert_eq!(study.table("strategies.csv").numbers("regret"), [0.0; 3]);
}

#[test]
fn a_released_plugin_with_a_model_can_be_controlled() {
    let lab = Lab::new();
    let library = lab.compile("released", include_str!("../plugins/abi-1/environment.c"));
    let study = lab.run_with("{runs: 4, episodes: 200, environment: released, learner: q-learning, measure: {metrics: policy-regret}}", &format!("--plugins {library}"));
    assert_eq!(study.summary().number("final"), 0.0);
}

#[test]
fn both_extensions_can_be_written_in_c() {
    let lab = Lab::new();
    let library =
        lab.compile_against("plugin-api/include", "control", include_str!("../plugins/control.c"));
    let scenario = "{runs: 9, episodes: 5, environment: coin, features: {use: aggregation, groups: 1}, learner: in-turn, sinks: weights}";
    let study = lab.run_with(scenario, &format!("--plugins {library}"));
    assert_close(&[study.summary().number("mean")], &[0.4], 1e-15);
    assert_eq!(study.weights(), [0.0, 1.0].repeat(9));
}

#[test]
fn what_cannot_be_controlled_is_refused_by_name() {
    let lab = Lab::new();
    lab.write("log.csv", data("walk-episodes.csv"));
    for (scenario, mentions) in [
        (
            "environment: cliff-walking, learner: [q-learning, td-lambda]",
            &["q-learning is for control", "td-lambda"][..],
        ),
        (
            "environment: cliff-walking, learner: q-learning, measure: {metrics: rmse}",
            &["rmse is for prediction", "policy-regret"],
        ),
        (
            "environment: cliff-walking, learner: td-lambda, measure: {metrics: return}",
            &["return is for control"],
        ),
        (
            "environment: cliff-walking, learner: q-learning, policy: {target: [1, 0, 0, 0]}",
            &["its own actions"],
        ),
        ("environment: cliff-walking, learner: differential-q-learning", &["episodic"]),
        ("environment: river-swim, learner: q-learning", &["gamma"]),
        (
            "environment: river-swim, learner: differential-q-learning, measure: {metrics: return}",
            &["use reward"],
        ),
        (
            "environment: mountain-car, learner: q-learning, measure: {metrics: policy-regret}",
            &["no model"],
        ),
        (
            "environment: {use: trajectory, file: log.csv}, learner: q-learning",
            &["only for prediction"],
        ),
        (
            "environment: cart-pole, features: fourier, learner: {use: q-lambda, trace: replacing}",
            &["0 or 1"],
        ),
        (
            "environment: acrobot, features: {use: tiles, tiles: 50}, learner: q-learning",
            &["features × actions"],
        ),
        ("environment: {use: acrobot, start: [0, 1]}, learner: q-learning", &["list of 4 numbers"]),
    ] {
        lab.refuses(&format!("{{steps: 100, {scenario}}}"), mentions);
    }
}
