//! Figures from other people's programs. `docs/validation.md` names the sources.

use serde_json::{Value, json};

use crate::support::*;

/// Within four standard errors, theirs and ours combined.
#[track_caller]
fn assert_agrees(row: &Rows, figure: f64, error: f64) {
    let (mean, allowed) = (row.number("mean"), 4.0 * error.hypot(row.number("stderr")));
    assert!(
        (mean - figure).abs() <= allowed,
        "{mean} is not within {allowed} of {figure}: {row:?}"
    );
}

#[test]
fn final_weights_equal_those_of_zhang_and_naik() {
    for case in serde_json::from_str::<Vec<Value>>(&data("final-weights.json")).unwrap() {
        let lab = Lab::new();
        lab.write("log.csv", data(case["trajectory"].as_str().unwrap()));
        let environment = json!({"use": "trajectory", "file": "log.csv", "states": 19});
        let scenario = json!({"environment": environment, "gamma": case["gamma"], "learner": case["learner"], "sinks": ["weights", "jsonl"]});
        let study = lab.run(&scenario.to_string());
        assert_close(
            &study.weights(),
            &serde_json::from_value::<Vec<f64>>(case["weights"].clone()).unwrap(),
            1e-12,
        );
        if let Some(rate) = case["reward_rate"].as_f64() {
            assert_close(
                &[study.events("run")[0]["reward_rate"].as_f64().unwrap()],
                &[rate],
                1e-12,
            );
        }
    }
}

#[test]
fn final_weights_equal_those_of_ghiassian() {
    let reference: Value = serde_json::from_str(&data("probabilities-weights.json")).unwrap();
    let lab = Lab::new();
    lab.write("log.csv", data("probabilities-log.csv"));
    lab.write("features.csv", data("probabilities-features.csv"));
    for case in reference["cases"].as_array().unwrap() {
        let scenario = json!({
            "environment": {"use": "trajectory", "file": "log.csv"},
            "features": {"use": "file", "file": "features.csv"},
            "gamma": reference["gamma"], "learner": case["learner"], "sinks": "weights",
        });
        let expected: Vec<f64> = serde_json::from_value(case["weights"].clone()).unwrap();
        assert_close(&lab.run(&scenario.to_string()).weights(), &expected, 1e-12);
    }
}

#[test]
fn zhangs_figures_on_the_random_walk() {
    for (learner, figure, error) in [
        ("n-step-td, n: 1, alpha: 0.8", 0.3457, 0.0006),
        ("n-step-td, n: 2, alpha: 0.6", 0.2756, 0.0013),
        ("n-step-td, n: 4, alpha: 0.4", 0.2646, 0.0017),
        ("n-step-td, n: 8, alpha: 0.2", 0.2804, 0.0015),
        ("td-lambda, lambda: 0.8, alpha: 0.3", 0.2598, 0.0025),
        ("true-online-td-lambda, lambda: 0.8, alpha: 0.4", 0.2525, 0.0026),
    ] {
        let study = Lab::new().run(&format!("{{runs: 3000, episodes: 10, environment: random-walk, learner: {{use: {learner}}}, measure: {{metrics: rmse}}}}"));
        assert_agrees(&study.summary(), figure, error);
    }
}

#[test]
fn the_error_of_every_n_equals_our_prototypes() {
    for (environment, episodes, metric, runs) in
        [("random-walk", 10, "rmse", 2000), ("grid-world", 20, "rmsve", 60)]
    {
        let learner = "{use: n-step-td, alpha: [0.2, 0.4, 0.6], n: {from: 1, to: 32}}";
        let ours = Lab::new().run(&format!("{{runs: {runs}, episodes: {episodes}, environment: {environment}, learner: {learner}, measure: {{metrics: {metric}}}}}")).summary();
        for row in Rows::parse(&data("best-n.csv")).with("environment", environment).0 {
            let [figure, error] =
                ["mean", "stderr"].map(|column| row[column].parse::<f64>().unwrap());
            // The table is rounded to five decimals.
            assert_agrees(
                &ours.with("alpha", &row["alpha"]).with("n", &row["n"]),
                figure,
                error.max(3e-6),
            );
        }
    }
}

#[test]
fn naik_and_suttons_poster() {
    let learner = "{use: differential-td-lambda, eta: 0.03, alpha_decay: 0.9995, lambda: [0, 0.7, 0.9], alpha: [0.2, 0.5, 0.9, 1]}";
    let summary = Lab::new()
        .run(&format!(
            "{{runs: 400, steps: 2000, environment: continuing-random-walk, learner: {learner}}}"
        ))
        .summary();
    for (lambda, alpha, figure) in
        [(0.0, 0.9, 0.2356), (0.7, 0.5, 0.1675), (0.7, 1.0, 0.2333), (0.9, 0.2, 0.1726)]
    {
        assert_agrees(&summary.with("lambda", lambda).with("alpha", alpha), figure, 0.004);
    }
}

#[test]
fn ghiassians_figures_on_collision() {
    for (learner, power, figure, error) in [
        ("td-lambda", -5, 0.326, 0.020),
        ("td-lambda, lambda: 0.9", -7, 0.110, 0.004),
        ("emphatic-td", -9, 0.126, 0.006),
    ] {
        let alpha = 2_f64.powi(power);
        let study = Lab::new().run(&format!("{{runs: 200, steps: 20000, environment: collision, learner: {{use: {learner}, alpha: {alpha}}}, measure: {{every: 20}}}}"));
        assert_agrees(&study.summary(), figure, error);
    }
}

#[test]
fn td_diverges_on_baird_and_tdc_does_not() {
    let run = |learner| {
        Lab::new().run(&format!("{{runs: 1000, steps: 1000, environment: baird, learner: {learner}, measure: {{every: 1000}}, sinks: curves-csv}}"))
    };
    assert_agrees(&run("{use: td-lambda, alpha: 0.01}").summary(), 576.9, 6.5);
    let mut errors =
        run("{use: tdc, alpha: 0.005, beta: 0.05}").table("curves.csv").numbers("value");
    errors.sort_by(f64::total_cmp);
    // Four standard errors of the median's rank.
    assert!(
        errors[500 - 64] <= 1.965 && 1.955 <= errors[500 + 64],
        "{:?}",
        [errors[436], errors[500], errors[564]]
    );
}

#[test]
fn the_rate_trace_cures_off_policy_divergence_and_is_the_default() {
    let scenario = |rate_trace| {
        format!(
            "{{runs: 20, steps: 2e5, environment: {{use: continuing-random-walk, states: 5}}, policy: {{behaviour: [0.7, 0.3]}}, learner: {{use: differential-td-lambda, lambda: 0.9, eta: 1, alpha: 0.001, {rate_trace}}}}}"
        )
    };
    let [without, with, default] = ["rate_trace: false", "rate_trace: true", ""]
        .map(|it| Lab::new().run(&scenario(it)).summary().number("final"));
    assert!((7.0..29.0).contains(&without), "{without}");
    assert!((0.05..0.1).contains(&with), "{with}");
    assert_eq!(default, with);
}

#[test]
fn theorem_1_of_differential_td_lambda() {
    let lab = Lab::new();
    let problem = "environment: two-loop, features: {use: fourier, count: 3}";
    let learner = "{use: differential-td-lambda, lambda: [0, 0.5, 0.9], alpha: 0.05, alpha_offset: 1000, alpha_power: 0.9, eta: 0.5}";
    let study = lab.run(&format!("{{runs: 4, steps: 3e6, {problem}, learner: {learner}, measure: {{metrics: [fixed-point-error, reward-rate-error, rmsve-tvr]}}}}"));
    let last = |metric| study.summary().with("metric", metric).numbers("final");
    assert!(
        last("fixed-point-error").iter().all(|&it| it < 0.015),
        "{:?}",
        last("fixed-point-error")
    );
    assert!(
        last("reward-rate-error").iter().all(|&it| it < 1e-4),
        "{:?}",
        last("reward-rate-error")
    );
    assert!(
        last("rmsve-tvr").iter().all(|&it| it > 0.2)
            && last("rmsve-tvr").is_sorted_by(|a, b| a > b),
        "{:?}",
        last("rmsve-tvr")
    );

    // From weights of 0, the errors are the norms of the fixed point and of the truth. At λ = 1 the
    // fixed point is the projection, so by Pythagoras they give the least error possible.
    let norms = lab.run(&format!("{{runs: 1, steps: 1, {problem}, learner: {{use: differential-td-lambda, alpha: 0, lambda: [0.9999, 1]}}, measure: {{metrics: [fixed-point-error, rmsve-tvr]}}}}")).summary().numbers("mean");
    assert_close(&norms[..1], &norms[2..3], 1e-3);
    let least = (norms[3].powi(2) - norms[2].powi(2)).sqrt();
    let excess: Vec<f64> = last("rmsve-tvr").iter().map(|error| error - least).collect();
    assert!(excess[2] > 0.0 && excess[2] < 0.1 * excess[0], "{excess:?}");
}
