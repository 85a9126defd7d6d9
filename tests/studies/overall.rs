//! One answer over several problems.

use itertools::{Itertools, iproduct};

use crate::support::*;

#[test]
fn the_overall_score_is_the_share_of_other_streams_runs_that_a_run_beats() {
    let study = Lab::new().run(
        "{runs: 8, steps: 30000, environment: [boyan-chain, random-walk, baird], measure: {every: 30000}, sinks: curves-csv, \
         learner: [{use: td-lambda, alpha: 0.1}, {use: tdc, alpha: 0.01}, {use: tdrc, alpha: 0.01}]}",
    );
    let curves = study.table("curves.csv");
    let overall = study.table("overall.csv");
    let problems = ["boyan-chain", "random-walk", "baird"];
    for label in ["td-lambda", "tdc", "tdrc"] {
        let mut wins = Vec::new();
        for problem in problems {
            let runs = |rows: Rows| {
                rows.numbers("run").into_iter().zip(rows.numbers("value")).collect_vec()
            };
            let pool = curves.with("problem", problem);
            for (ours, theirs) in iproduct!(runs(pool.with("label", label)), runs(pool.clone())) {
                if ours.0 != theirs.0 {
                    wins.push(f64::from(ours.1 < theirs.1));
                }
            }
        }
        let row = overall.with("label", label);
        assert_close(&row.numbers("score"), &[wins.iter().sum::<f64>() / wins.len() as f64], 1e-12);
        assert!(
            row.number("low") < row.number("score") && row.number("score") < row.number("high")
        );
        let on_walk = study.summary().with("problem", "random-walk").with("label", label);
        assert_close(&row.numbers("on random-walk"), &on_walk.numbers("mean"), 1e-12);
    }
    assert_eq!(overall.with("label", "td-lambda").number("on baird"), f64::INFINITY);
    assert_eq!(overall.texts("rank"), ["1", "2", "3"]);
    assert!(overall.numbers("score").is_sorted_by(|a, b| a >= b));
    for text in [&study.stdout, &study.read("report.html")] {
        assert_mentions(text, &["Over 3 problems", "on each problem", "that a run beats"]);
    }
}

#[test]
fn one_setting_for_all_avoids_divergence_and_is_judged_on_fresh_runs() {
    let lab = Lab::new();
    let scenario = "{runs: 30, steps: 1000, environment: [random-walk, boyan-chain, baird], \
        learner: [{use: tdrc, alpha: [0.0001, 0.01, 0.3]}, {use: gtd2, alpha: 0.001}]}";
    let study = lab.run(scenario);
    let tuned = study.table("comparison.csv").with("label", "tdrc");
    assert_eq!(tuned.with("problem", "random-walk").texts("settings"), ["alpha=0.3"]);
    let row = study.table("overall.csv").with("label", "tdrc");
    assert_eq!(row.texts("shared_settings"), ["alpha=0.01"]);
    assert!(row.number("shared_high") < row.number("low"));
    assert_mentions(&study.stdout, &["With one setting for all, tdrc alpha=0.01 has the highest"]);

    // So as a scenario's only choice, it has those fresh runs already.
    let narrowed = lab.tdlab("run s.yaml --out study-1 --set learner.0.alpha=[0.0001,0.01]").ok();
    assert_mentions(&narrowed, &["computed 0 runs"]);
}

#[test]
fn entries_that_are_alike_tie_and_strategies_have_their_own_overall_answer() {
    let lab = Lab::new();
    let alike = lab.run(
        "{runs: 5, steps: 100, environment: [random-walk, boyan-chain], learner: [td-lambda, {use: n-step-td, n: 1}]}",
    );
    assert_eq!(alike.table("overall.csv").texts("verdict"), ["tied"; 2]);
    assert_eq!(alike.table("overall.csv").numbers("score"), [0.5; 2]);
    let strategies = lab.run(
        "{runs: 4, steps: 100, environment: [random-walk, boyan-chain], learner: n-step-td, \
         select: {parameter: n, among: [1, 2, 4], budget: 30}, strategy: [race, equal]}",
    );
    let pooled = strategies.table("comparison.csv").with("problem", "overall");
    assert_eq!(strategies.table("overall.csv").numbers("score"), pooled.numbers("mean"));
}

#[test]
fn many_problems_give_a_short_answer_first() {
    let study = Lab::new().run(
        "{runs: 3, steps: 50, environment: {use: random-walk, states: {from: 2, to: 201}}, \
         learner: [{use: td-lambda, alpha: [0.1, 0.2]}, tdc]}",
    );
    assert!(study.stdout.starts_with("Over 200 problems"), "{}", study.stdout);
    assert!(study.stdout.lines().count() < 60, "{}", study.stdout);
    assert_eq!(study.table("comparison.csv").0.len(), 400);
}

#[test]
fn nothing_wins_overall_if_everything_blows_up() {
    let study = Lab::new().run(
        "{runs: 5, steps: 2000, environment: baird, gamma: [0.98, 0.99], learner: [{use: td-lambda, alpha: 0.1}, {use: td-lambda, alpha: 0.2}]}",
    );
    assert!(study.summary().numbers("mean").iter().all(|mean| mean.is_finite()));
    assert_eq!(study.table("overall.csv").texts("rank"), [""; 2]);
    assert_mentions(&study.stdout, &["Over 2 problems, by rmsve, nothing wins"]);
}

#[test]
fn a_swept_strategy_has_no_shared_setting_and_is_not_said_to_diverge() {
    let study = Lab::new().run(
        "{runs: 4, steps: 100, environment: [random-walk, boyan-chain], learner: n-step-td, rank: {last: 0.5}, \
         select: {parameter: n, among: [1, 2, 4], budget: 30}, strategy: {use: race, field: [2, 3]}}",
    );
    assert_eq!(study.table("overall.csv").texts("shared_verdict"), ["not run"]);
    assert_mentions(&study.read("figures/error-against-n.svg"), &["mean rmsve over the last 50%"]);
}
