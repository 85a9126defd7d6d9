//! Choosing a learner's parameter, by trials and online.

use crate::support::*;

fn walk(rest: &str) -> String {
    format!(
        "{{environment: random-walk, learner: {{use: n-step-td, alpha: [0.2, 0.4, 0.6]}}, measure: {{metrics: rmse}}, {rest}}}"
    )
}

/// Regret in percent by our prototype's table, which no search has seen.
fn regret(selections: &Rows) -> f64 {
    let table = Rows::parse(&data("best-n.csv")).with("environment", "random-walk");
    let each = selections.0.iter().map(|row| {
        let errors = table.with("alpha", &row["alpha"]).numbers("mean");
        100.0
            * (errors[row["selected"].parse::<usize>().unwrap() - 1]
                / errors.iter().copied().fold(f64::MAX, f64::min)
                - 1.0)
    });
    each.sum::<f64>() / selections.0.len() as f64
}

#[test]
fn race_needs_an_eighth_of_ocbas_budget_and_sdpsa_arrives_from_every_start() {
    let search = |runs, budget, objective, strategy| {
        let select = format!(
            "{{parameter: n, among: {{from: 1, to: 32}}, budget: {budget}, objective: {objective}, reference_runs: 0}}"
        );
        Lab::new()
            .run(&walk(&format!(
                "runs: {runs}, episodes: 10, select: {select}, strategy: {strategy}"
            )))
            .table("selections.csv")
    };
    for objective in ["rmse", "return-error"] {
        let (race, ocba) =
            (search(40, 400, objective, "race"), search(20, 3200, objective, "ocba"));
        assert!(
            regret(&race) <= regret(&ocba) && regret(&ocba) < 4.0,
            "{objective}: {} against {}",
            regret(&race),
            regret(&ocba)
        );
        assert!(
            race.numbers("trials").iter().all(|&it| it <= 400.0)
                && ocba.numbers("trials") == [3200.0; 60]
        );
    }
    let sdpsa = search(5, 3200, "rmse", "{use: sdpsa, start: [2, 16, 32]}");
    assert!([2, 16, 32].iter().all(|start| regret(&sdpsa.with("start", start)) < 1.0), "{sdpsa:?}");
}

#[test]
fn a_constant_strategy_gives_exactly_the_plain_learners_results() {
    let lab = Lab::new();
    for (problem, learner, name, value) in [
        ("episodes: 30, environment: random-walk", "use: n-step-td, alpha_decay: 0.999", "n", "3"),
        ("steps: 500, environment: two-loop", "use: differential-td-lambda", "lambda", "0.5"),
    ] {
        let common = format!(
            "runs: 4, {problem}, measure: {{metrics: [rmsve, return-error], every: 10}}, sinks: weights"
        );
        let plain = lab.run(&format!("{{{common}, learner: {{{learner}, {name}: {value}}}}}"));
        for mode in ["budget: 5", "mode: online", "mode: online, segment: 7, objective: td-error"] {
            let selected = lab.run(&format!("{{{common}, learner: {{{learner}}}, select: {{parameter: {name}, among: [1, {value}], {mode}}}, strategy: {{use: fixed-n, n: {value}}}}}"));
            assert_eq!(selected.weights(), plain.weights());
            assert_eq!(selected.summary().texts("mean")[0], plain.summary().texts("mean")[0]);
            assert_close(
                &selected.summary().numbers("mean"),
                &plain.summary().numbers("mean"),
                1e-14,
            );
        }
    }
}

#[test]
fn online_an_adaptive_n_beats_or_matches_the_best_fixed_one_without_a_model() {
    let scenario = walk(
        "runs: 60, episodes: 500, select: {parameter: n, among: {from: 1, to: 32}, mode: online},
         strategy: [race, {use: sdpsa, start: [2, 16]}]",
    );
    let options = "--set measure.every=1 --set 'learner.alpha=[0.05, 0.2, 0.4, 0.6]'";
    let figures = Lab::new().run_with(&scenario, options).table("strategies.csv");
    let race = figures.with("label", "race");
    assert!(race.with("alpha", 0.05).number("regret") < -10.0, "{race:?}");
    assert!(race.numbers("regret").iter().all(|&it| it < 2.0), "{race:?}");
    assert!(figures.numbers("regret").iter().all(|&it| it < 10.0), "{figures:?}");
    assert_eq!(race.numbers("trials"), [6.0 * 500.0; 4]);
}

#[test]
fn online_sdpsa_finds_the_minimum_of_td_error_even_a_step_at_a_time() {
    for length in ["episodes: 500", "steps: 50000"] {
        let select = "{parameter: n, among: {from: 1, to: 32}, mode: online, segment: 1, objective: td-error, reference_runs: 0}";
        let selected = Lab::new()
            .run(&walk(&format!(
                "runs: 15, {length}, select: {select}, strategy: {{use: sdpsa, start: 16}}"
            )))
            .table("selections.csv");
        assert!(selected.with("selected", 1).0.len() > 30, "{selected:?}");
    }
}

#[test]
fn changing_n_or_lambda_in_mid_episode_loses_and_repeats_nothing() {
    let lab = Lab::new();
    let run = |rest: &str| {
        lab.run_with(&format!("{{environment: {{use: trajectory, file: log.csv}}, strategy: faulty-strategy, sinks: weights, {rest}}}"), &faulty()).weights()
    };
    // Each state is seen once and pays 1, so with α = 1 its weight is the n of its one update.
    lab.write(
        "log.csv",
        "state,reward,next_state,terminated\n0,1,1,0\n1,1,2,0\n2,1,3,0\n3,1,4,0\n4,1,5,0\n5,1,0,1",
    );
    let select = |parameter, among| {
        format!(
            "select: {{parameter: {parameter}, among: {among}, mode: online, segment: 2, objective: td-error}}"
        )
    };
    assert_eq!(
        run(&format!("learner: {{use: n-step-td, alpha: 1}}, {}", select("n", "[1, 9]"))),
        [1.0, 1.0, 3.0, 2.0, 1.0, 1.0]
    );
    // With λ = 0, 0, 0.5, 0.5, 0, 0, every error is 1 and a weight is the sum of its trace.
    assert_eq!(
        run(&format!("learner: {{use: td-lambda, alpha: 1}}, {}", select("lambda", "[0, 0.5]"))),
        [1.0, 1.75, 1.5, 1.0, 1.0, 1.0]
    );
}

#[test]
fn a_segments_return_error_is_credited_to_the_choice_before_it() {
    let lab = Lab::new();
    lab.write("log.csv", "state,reward,next_state,terminated\n0,4,0,1\n0,4,0,1\n0,4,0,1");
    let study = lab.run_with("{episodes: 3, environment: {use: trajectory, file: log.csv}, learner: td-lambda, select: {parameter: alpha, among: [0.25, 1], mode: online}, strategy: faulty-strategy, sinks: jsonl}", &faulty());
    let losses =
        Vec::from_iter(study.events("diagnostic").iter().map(|event| event["values"].to_string()));
    assert_eq!(losses, ["[]", "[0.0,9.0]", "[1.0,0.0]"]);
}

#[test]
fn any_adjustable_parameter_can_be_chosen_and_the_search_is_streamed() {
    for (parameter, among) in [
        ("lambda", "{from: 0, to: 0.95, step: 0.05}"),
        ("alpha", "{from: 0.01, to: 3, points: 16, scale: log}"),
    ] {
        let other = if parameter == "alpha" { "lambda: 0.5" } else { "alpha: 0.3" };
        let study = Lab::new().run(&format!("{{runs: 4, steps: 2000, environment: continuing-random-walk, learner: {{use: differential-td-lambda, eta: 0.03, {other}}}, measure: {{every: 200}}, select: {{parameter: {parameter}, among: {among}, budget: 600, objective: return-error}}, strategy: [race, sdpsa, {{use: ocba, paired: true}}, {{use: equal, paired: true}}], sinks: jsonl}}"));
        let figures = study.table("strategies.csv");
        assert!(figures.numbers("regret").iter().all(|&it| it < 8.0), "{figures:?}");
        assert_eq!(figures.with("label", "ocba").number("steps"), 600.0 * 2000.0);
        let candidates = if parameter == "alpha" { 16.0 } else { 20.0 };
        assert_eq!(figures.with("label", "equal").number("trials") % candidates, 0.0);
        assert_eq!(study.events("recommendation").len(), 4 * 4 * 101);
        for name in ["n", "Y", "allocation"] {
            assert!(study.events("diagnostic").iter().any(|event| event["name"] == name), "{name}");
        }
    }
}

#[test]
fn n_can_be_chosen_on_a_log() {
    let lab = Lab::new();
    lab.write("log.csv", data("walk-episodes.csv"));
    let common = "environment: {use: trajectory, file: log.csv}";
    let errors =
        lab.run(&format!("{{{common}, learner: {{use: n-step-td, n: [1, 4, 16]}}}}")).summary();
    let chosen = lab.run(&format!("{{{common}, learner: n-step-td, select: {{parameter: n, among: [1, 4, 16], budget: 3}}, strategy: equal}}"));
    lab.run(&format!("{{{common}, learner: n-step-td, select: {{parameter: n, among: [1, 4], mode: online}}, strategy: race}}"));
    lab.tdlab("run s.yaml --set strategy=ocba --set select.mode=trials --set select.budget=20")
        .fails(0, &["shared equally"]);
    assert_eq!(
        chosen.summary().number("mean"),
        errors.numbers("mean").into_iter().fold(f64::MAX, f64::min)
    );
}

#[test]
fn a_search_that_cannot_be_made_says_why() {
    for (select, strategy, mentions) in [
        (
            "parameter: n, among: [1, 2], mode: online, objective: rmse",
            "ocba",
            &["ocba", "mode: trials"][..],
        ),
        (
            "parameter: n, among: [1, 2], mode: online, segment: 5",
            "race",
            &["whole episodes", "held-out-error"],
        ),
        ("parameter: initial, among: [1, 2], budget: 9", "race", &["no adjustable parameter"]),
        ("parameter: n, among: [0, 2], budget: 9", "race", &["select.among[0]", "from 1"]),
        ("parameter: n, among: [1, 2], budget: 9", "{use: fixed-n, n: 3}", &["select.among"]),
        ("parameter: n, among: [1, 2]", "race", &["select.budget"]),
    ] {
        Lab::new().refuses(
            &walk(&format!("steps: 99, select: {{{select}}}, strategy: {strategy}")),
            mentions,
        );
    }
}

#[test]
fn sdpsa_recovers_from_a_first_trial_that_blows_up() {
    let select = "{parameter: alpha, among: [0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 2, 4], budget: 60}";
    let study = Lab::new().run(&format!("{{runs: 100, episodes: 10, environment: random-walk, learner: {{use: td-lambda, lambda: 0.9}}, select: {select}, strategy: {{use: sdpsa, start: [1.5, 4]}}}}"));
    let figures = study.table("strategies.csv");
    assert!(figures.numbers("regret").iter().all(|&it| it < 3.0), "{figures:?}");
}
