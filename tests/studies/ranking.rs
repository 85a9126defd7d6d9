//! Ranking by any stored metric, over the whole run or its last part.

use crate::support::*;

/// The larger step size is better early on, and the smaller one in the end.
const SCENARIO: &str = "{runs: 30, steps: 4000, environment: {use: random-walk, states: 5}, \
    learner: {use: td-lambda, alpha: [0.008, 0.06]}, measure: {metrics: [rmsve, rmse], every: 100}, sinks: curves-csv}";

#[test]
fn the_score_of_the_last_part_is_the_mean_of_its_measurements() {
    for (last, first_time) in [("0.1", 3700.0), ("1/2", 2100.0), ("0.001", 4000.0)] {
        let options =
            format!("--set learner.alpha=0.1 --set rank.metric=rmse --set rank.last={last}");
        let study = Lab::new().run_with(SCENARIO, &options);
        let curves = study.table("curves.csv").with("metric", "rmse");
        let points = curves.numbers("time").into_iter().zip(curves.numbers("value"));
        let late: Vec<f64> = points.filter(|it| it.0 >= first_time).map(|it| it.1).collect();
        let expected = late.iter().sum::<f64>() / late.len() as f64;
        assert_close(&study.table("comparison.csv").numbers("mean"), &[expected], 1e-12);
    }
}

#[test]
fn a_new_ranking_computes_only_the_fresh_runs_of_its_winner() {
    let lab = Lab::new();
    let study = lab.run(SCENARIO);
    let summary = study.read("summary.csv");
    assert_eq!(study.table("comparison.csv").texts("settings"), ["alpha=0.06"]);

    let output = lab.tdlab("run s.yaml --out study-1 --set rank.last=0.1").ok();
    assert_mentions(&output, &["Reused 60 stored runs, and computed 30 runs", "over the last 10%"]);
    assert_eq!(study.table("comparison.csv").texts("settings"), ["alpha=0.008"]);
    assert_eq!(study.read("summary.csv"), summary);

    // The commands give the same answer, and leave the folder's own ranking as it is.
    let expected = study.read("comparison.csv");
    let other = lab.run(SCENARIO);
    let own = other.read("comparison.csv");
    assert_eq!(lab.tdlab("compare study-2 --last 0.1 --format csv").ok(), expected);
    assert_mentions(&lab.tdlab("report study-2 --last 0.1").ok(), &["computed 0 runs"]);
    assert_eq!(other.read("comparison.csv"), expected);
    assert_eq!(lab.tdlab("compare study-2 --format csv").ok(), own);

    lab.tdlab("compare study-1 study-2").fails(2, &["over the last 10%", "--last"]);
    lab.tdlab("compare study-1 study-2 --metric RMSE --last 1").ok();
    lab.tdlab("compare study-1 --metric rmspbe").fails(2, &["rmsve or rmse"]);
    lab.tdlab("report study-1 --last 10").fails(2, &["such as 0.1"]);
    lab.tdlab("run s.yaml --set rank.last=0").fails(2, &["rank.last", "such as 0.1"]);
}
