//! Features of continuous observations, and prediction from them.

use std::f64::consts::PI;

use itertools::Itertools;
use proptest::prelude::*;

use crate::support::*;

/// The features of the car's start: one step of size 1 from weights of 0 leaves minus them.
fn features_at([position, velocity]: [f64; 2], features: &str, learner: &str) -> Vec<f64> {
    let study = Lab::new().run(&format!(
        "{{runs: 1, steps: 1, environment: {{use: mountain-car, start: [{position}, {velocity}]}}, features: {features}, {learner}, sinks: weights}}"
    ));
    let weights = study.table("weights.csv");
    let by_feature =
        weights.numbers("index").into_iter().zip(weights.numbers("value")).chunk_by(|it| it.0);
    by_feature.into_iter().map(|(_, actions)| -actions.map(|it| it.1).sum::<f64>()).collect()
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn prediction_and_control_see_the_features_that_the_docs_define(
        position in -1.3..0.4_f64,
        velocity in -0.08..0.08_f64,
        tilings in 1..12_usize,
        tiles in 1..7_usize,
    ) {
        let place = [(position + 1.2) / 1.7, (velocity + 0.07) / 0.14].map(|it| it.clamp(0.0, 1.0 - 1e-14));
        let mut tiled = vec![0.0; tilings * (tiles + 1) * (tiles + 1)];
        for tiling in 0..tilings {
            let tile = |axis: usize| {
                let offset = (tiling * (2 * axis + 1) % tilings) as f64 / tilings as f64;
                (place[axis] * tiles as f64 + offset) as usize
            };
            tiled[(tiling * (tiles + 1) + tile(0)) * (tiles + 1) + tile(1)] = 1.0;
        }
        let mut grouped = vec![0.0; tiles * tiles];
        grouped[(place[0] * tiles as f64) as usize * tiles + (place[1] * tiles as f64) as usize] = 1.0;
        let waves = itertools::iproduct!(0..tiles, 0..tiles).map(|(a, b)| (PI * (a as f64 * place[0] + b as f64 * place[1])).cos());

        for (features, expected) in [
            (format!("{{use: tiles, tilings: {tilings}, tiles: {tiles}}}"), tiled),
            (format!("{{use: aggregation, groups: {tiles}}}"), grouped),
            (format!("{{use: fourier, count: {tiles}}}"), waves.collect()),
        ] {
            for learner in [
                "learner: {use: q-learning, alpha: 1}, measure: {metrics: reward}",
                "learner: {use: td-lambda, alpha: 1}, measure: {metrics: td-error}",
            ] {
                assert_close(&features_at([position, velocity], &features, learner), &expected, 1e-12);
            }
        }
    }
}

#[test]
fn prediction_ranks_step_sizes_and_features_without_a_model() {
    let lab = Lab::new();
    for metric in ["held-out-error", "return-error"] {
        let errors = |features: &str| {
            let learner = "{use: td-lambda, lambda: 0.9, alpha: [0, 0.01]}";
            lab.run(&format!("{{runs: 4, episodes: 150, environment: mountain-car, features: {features}, learner: {learner}, measure: {{metrics: {metric}}}}}")).summary().numbers("final")
        };
        let fine = errors("tiles");
        let coarse = errors("{use: aggregation, groups: 1}");
        // The targets are the same, whatever the features.
        assert_eq!(fine[0], coarse[0]);
        assert!(
            fine[1] < 0.7 * coarse[1] && coarse[1] < coarse[0],
            "{metric}: {fine:?} and {coarse:?}"
        );
    }
}

#[test]
fn prediction_follows_the_given_policies_and_the_environments_time_limit() {
    let lab = Lab::new();
    // With one weight, each step of a truncated episode adds its reward times its ratio.
    let rewards = |rest: &str| {
        let learner = "features: {use: aggregation, groups: 1}, learner: {use: td-lambda, alpha: 1}, measure: {metrics: td-error}, sinks: weights";
        lab.run(&format!("{{runs: 1, episodes: 1, {rest}, {learner}}}")).weights()[0]
    };
    assert_eq!(rewards("environment: acrobot, policy: {target: [0, 1, 0]}"), -500.0);
    assert_eq!(
        rewards("environment: acrobot, policy: {target: [0, 1, 0]}, max_episode_steps: 40"),
        -40.0
    );
    // Every other step has a ratio of 2, and the rest of 0.
    let weighted = rewards(
        "environment: mountain-car, policy: {target: [0, 1, 0], behaviour: [0.25, 0.5, 0.25]}, max_episode_steps: 1000",
    );
    assert!((-1130.0..-870.0).contains(&weighted) && weighted % 2.0 == 0.0, "{weighted}");
}

#[test]
fn every_prediction_metric_without_a_model_and_every_mode_takes_continuous_observations() {
    let lab = Lab::new();
    let metrics =
        "measure: {metrics: [held-out-error, return-error, smoothed-return-error, td-error]}";
    for length in ["steps: 777", "episodes: 25"] {
        let summary = lab.run(&format!("{{runs: 2, {length}, environment: cart-pole, gamma: 0.9, learner: [n-step-td, monte-carlo, tdc], {metrics}}}")).summary();
        assert!(
            summary.numbers("mean").iter().all(|&error| error > 0.0 && error < 100.0),
            "{summary:?}"
        );
    }
    for mode in ["budget: 8", "mode: online"] {
        let select = format!("select: {{parameter: alpha, among: [0, 0.01], {mode}}}");
        let study = lab.run(&format!("{{runs: 2, episodes: 40, environment: cart-pole, learner: td-lambda, strategy: race, {select}}}"));
        assert_eq!(study.table("selections.csv").numbers("selected"), [0.01; 2]);
    }
}

#[test]
fn what_needs_numbered_states_is_refused() {
    let lab = Lab::new();
    lab.write("policy.csv", "state,action,probability\n0,0,1\n");
    for (rest, mention) in [
        ("steps: 9, features: tabular", "tiles, fourier or aggregation"),
        ("steps: 9, policy: {target: policy.csv}", "one list"),
        ("steps: 9, policy: {behaviour: [1, 0, 0]}", "never takes action 1"),
        ("steps: 1e9", "too long for continuous observations"),
    ] {
        lab.refuses(
            &format!("{{environment: mountain-car, learner: td-lambda, {rest}}}"),
            &[mention],
        );
    }
}
