//! Choosing several parameters at once.

use crate::support::*;

const WALK: &str = "environment: random-walk, learner: n-step-td";

#[test]
fn race_chooses_among_160_pairs_with_little_regret() {
    let study = Lab::new().run(&format!(
        "{{{WALK}, runs: 40, episodes: 10, measure: {{metrics: rmse}}, strategy: [race, sdpsa, ocba, equal],
          select: {{among: {{n: {{from: 1, to: 16}}, alpha: {{from: 0.1, to: 1, step: 0.1}}}}, budget: 400, reference_runs: 1000}}}}"
    ));
    let figures = study.table("strategies.csv");
    let regret = |label| figures.with("label", label).number("regret");
    assert!(regret("race") < 1.5 && regret("sdpsa") < 3.0, "{figures:?}");
    assert!(regret("race") < regret("ocba").min(regret("equal")), "{figures:?}");
    let selections = study.table("selections.csv").with("label", "race");
    assert!(selections.numbers("trials").iter().all(|&trials| trials <= 400.0));
    assert!(selections.numbers("selected_n").iter().all(|n| (2.0..=6.0).contains(n)));
    assert!(selections.numbers("selected_alpha").iter().all(|it| (0.3..=0.7).contains(it)));
}

#[test]
fn online_n_and_alpha_together_beat_the_best_fixed_pair() {
    let study = Lab::new().run(&format!(
        "{{{WALK}, runs: 40, episodes: 500, measure: {{metrics: rmse, every: 1}}, strategy: [race, sdpsa],
          select: {{among: {{n: [1, 2, 4, 8, 16], alpha: [0.025, 0.05, 0.1, 0.2, 0.4]}}, mode: online}}}}"
    ));
    let regrets = study.table("strategies.csv").numbers("regret");
    assert!(regrets.iter().all(|&regret| regret < 0.0), "{regrets:?}");
}

#[test]
fn each_candidate_is_the_learner_with_its_values_in_any_order_of_names() {
    let lab = Lab::new();
    lab.write("log.csv", data("walk-continuing.csv"));
    let common = "environment: {use: trajectory, file: log.csv}, measure: {metrics: td-error}";
    let [lambda, alpha, eta] = ["lambda: [0, 0.5, 0.9]", "alpha: [0.01, 0.3]", "eta: [0.01, 1]"];
    let sweep = format!("{{use: differential-td-lambda, {lambda}, {alpha}, {eta}}}");
    let summary = lab.run(&format!("{{{common}, learner: {sweep}}}")).summary();
    let least = summary.numbers("mean").into_iter().fold(f64::MAX, f64::min);
    let best = &summary.0[summary.numbers("mean").iter().position(|&it| it == least).unwrap()];
    for among in [[lambda, alpha, eta], [eta, lambda, alpha]] {
        let study = lab.run(&format!(
            "{{{common}, learner: differential-td-lambda, strategy: equal,
              select: {{among: {{{}}}, budget: 12, objective: td-error}}}}",
            among.join(", ")
        ));
        assert_close(&study.summary().numbers("mean"), &[least], 1e-12);
        for name in ["lambda", "alpha", "eta"] {
            let selected = study.table("selections.csv").number(&format!("selected_{name}"));
            assert_eq!(selected, best[name].parse::<f64>().unwrap());
        }
    }
}

#[test]
fn a_stored_search_over_several_is_reused_and_read_back() {
    let lab = Lab::new();
    let study = lab.run(&format!(
        "{{{WALK}, runs: 3, episodes: 5, strategy: [race, sdpsa],
          select: {{among: {{n: [1, 2, 4], alpha: [0.1, 0.4]}}, budget: 40}}}}"
    ));
    let selections = study.read("selections.csv");
    lab.tdlab(&format!("run s.yaml --out {}", study.name)).ok();
    assert_eq!(study.read("selections.csv"), selections);
    assert_mentions(&study.stdout, &["n and alpha"]);
    let manifest: serde_json::Value = serde_json::from_str(&study.read("manifest.json")).unwrap();
    assert_eq!(lab.run(&manifest["scenario"].to_string()).read("selections.csv"), selections);
}

#[test]
fn what_cannot_be_chosen_together_is_refused_by_name() {
    let pair = "among: {n: [1, 2], alpha: [0.1, 0.2]}";
    for (select, strategy, mentions) in [
        (pair, "{use: fixed-n, n: 1}", &["fixed-n", "one parameter"][..]),
        (pair, "{use: sdpsa, start: 1}", &["start", "one parameter"]),
        ("among: {n: [1, 2], alfa: [0.1]}", "race", &["alfa", "alpha"]),
        ("parameter: [n, alpha], among: [1, 2]", "race", &["among: {n:"]),
    ] {
        let scenario = format!(
            "{{{WALK}, episodes: 3, select: {{{select}, budget: 9}}, strategy: {strategy}}}"
        );
        Lab::new().refuses(&scenario, mentions);
    }
}
