//! A learner's own curves go wherever a metric does.

use crate::support::*;

const STUDY: &str = "{runs: 3, episodes: 20, environment: random-walk, sinks: curves-csv,
    learner: [{use: tidbd, alpha: 0.25, theta: [0, 1]}, td-lambda], measure: {metrics: [mean-step-size, rmse]}}";

#[test]
fn a_curve_is_stored_and_drawn_and_never_ranks() {
    let lab = Lab::new();
    let study = lab.run(STUDY);
    assert_mentions(&study.stdout, &["Mean rmse"]);
    let summary = study.summary().with("metric", "mean-step-size");
    assert_eq!(summary.with("theta", 0).number("final"), 0.25);
    assert!(summary.with("theta", 1).number("final") > 0.25);
    assert_eq!(summary.with("label", "td-lambda").texts("mean"), [""]);
    assert_eq!(summary.numbers("diverged"), [0.0; 3]);
    let curve = study.table("curves.csv").with("metric", "mean-step-size").with("theta", 0);
    assert_eq!(curve.numbers("value"), [0.25; 60]);
    assert_eq!(study.table("figures/curves-mean-step-size.csv").0.len(), 20);

    let before = study.read("summary.csv");
    assert_mentions(&lab.tdlab(&format!("run s.yaml --out {}", study.name)).ok(), &["computed 0"]);
    lab.tdlab(&format!("report {}", study.name)).ok();
    assert_eq!(study.read("summary.csv"), before);
}

#[test]
fn a_curve_is_known_only_if_some_learner_has_it() {
    let lab = Lab::new();
    lab.refuses(&STUDY.replace("mean-step-size", "mean-stepsize"), &["mean-step-size"]);
    lab.refuses(&STUDY.replace("{use: tidbd, alpha: 0.25, theta: [0, 1]}, ", ""), &["unknown"]);
    assert_mentions(&lab.tdlab("plugin show tidbd").ok(), &["mean-step-size"]);
}
