//! Logs and models from Gymnasium itself, as pandas, Polars and DuckDB save them.

use itertools::Itertools;

use crate::support::*;

const MODULES: &str = "gymnasium, pandas, polars, pyarrow, duckdb";

fn python(lab: &Lab, script: &str, arguments: &[&str]) -> Ended {
    Ended::of(lab.program("python3").arg(format!("{ROOT}/{script}")).args(arguments))
}

/// Writes the logs, and returns each file's name with the rest of its line.
fn make_logs(lab: &Lab, task: &str) -> Vec<(String, String)> {
    let printed = python(lab, "tests/tables/make_logs.py", &[task]).ok();
    let pairs = printed.lines().map(|line| line.split_once(' ').unwrap());
    pairs.map(|(file, rest)| (file.to_owned(), rest.to_owned())).collect()
}

#[test]
fn cart_pole_logs_give_the_weights_that_numpy_does() {
    if !has_python(MODULES) {
        return skipped("Gymnasium's logs: a Python module is missing");
    }
    let lab = Lab::new();
    let logs = make_logs(&lab, "cart-pole");
    assert_eq!(logs.len(), 14);
    for (file, weights) in logs {
        let study = lab.run(&format!(
            "{{gamma: 0.9, environment: {{use: trajectory, file: {file}}}, features: {{use: fourier, count: 2}}, \
             learner: {{use: td-lambda, alpha: 0.01, lambda: 0.8}}, sinks: weights}}"
        ));
        let expected = weights.split(' ').map(|weight| weight.parse().unwrap()).collect_vec();
        // CSV has single precision in its shortest digits, and Parquet has it exactly.
        let tolerance = if file.ends_with("csv") { 1e-6 } else { 1e-12 };
        println!("{file}");
        assert_close(&study.weights(), &expected, tolerance);
    }
}

#[test]
fn frozen_lake_logs_approach_the_exported_models_values() {
    if !has_python(MODULES) {
        return skipped("Gymnasium's logs: a Python module is missing");
    }
    let lab = Lab::new();
    let lines = python(&lab, "scripts/export_gymnasium.py", &["FrozenLake-v1", "m.csv"]).ok();
    assert_mentions(&lines, &["max_episode_steps: 100"]);
    let solution = lab.solve(&format!("gamma: 0.99\n{lines}"));
    let logs = make_logs(&lab, "frozen-lake");
    assert_eq!(logs.len(), 6);
    for (file, _) in logs {
        let weights = lab
            .run(&format!(
                "{{gamma: 0.99, environment: {{use: trajectory, file: {file}}}, learner: lstd-lambda, sinks: weights}}"
            ))
            .weights();
        let errors = itertools::izip!(
            solution.numbers("state"),
            solution.numbers("value"),
            solution.numbers("weight")
        )
        .map(|(state, value, weight)| weight * (weights[state as usize] - value).powi(2));
        let error = errors.sum::<f64>().sqrt();
        // Predicting 0 is off by 0.045.
        assert!(error < 0.008, "{file}: {error}");
    }
}

#[test]
fn the_export_has_gymnasiums_values_or_is_refused() {
    if !has_python("gymnasium") {
        return skipped("the export script: gymnasium is missing");
    }
    let lab = Lab::new();
    let export = |name, options| {
        python(&lab, "scripts/export_gymnasium.py", &[name, "m.csv", "--options", options])
    };
    export("Taxi-v4", "{\"fickle_passenger\": true}").fails(1, &["fickle_passenger"]);
    export("CartPole-v1", "{}").fails(1, &["no table"]);
    assert!(!lab.path("m.csv").exists());
    for (name, start, value) in
        [("FrozenLake-v1", 0, 0.012356137325), ("CliffWalking-v1", 36, -1072.236026683)]
    {
        let lines = export(name, "{\"is_slippery\": true}").ok();
        let solution = lab.solve(&format!("gamma: 0.99\n{lines}"));
        assert_close(&[solution.with("state", start).number("value")], &[value], 1e-12);
    }
}
