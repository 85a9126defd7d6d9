//! Several problems in a scenario. Each must give what it gives in a scenario of its own.

use itertools::Itertools;

use crate::support::*;

const COMMON: &str = "runs: 3, steps: 300, learner: {use: td-lambda, alpha: 0.05}";

fn mean_alone(problem: &str) -> f64 {
    Lab::new().run(&format!("{{{COMMON}, {problem}}}")).summary().number("mean")
}

#[test]
fn each_problem_has_its_own_keys_with_the_top_level_as_the_default() {
    let lab = Lab::new();
    let study = lab.run(&format!(
        "{{{COMMON}, environment: {{use: random-walk, states: 5}}, gamma: 0.9, problems: [
            {{label: plain}},
            {{label: skewed, policy: {{target: [1/4, 3/4]}}, features: dependent}},
            {{label: short, max_episode_steps: 3, gamma: 0.5}},
            {{environment: boyan-chain}}]}}"
    ));
    let walk = "environment: {use: random-walk, states: 5}";
    for (label, alone) in [
        ("plain", format!("{walk}, gamma: 0.9")),
        (
            "skewed",
            format!("{walk}, gamma: 0.9, policy: {{target: [0.25, 0.75]}}, features: dependent"),
        ),
        ("short", format!("{walk}, gamma: 0.5, max_episode_steps: 3")),
        ("boyan-chain", "environment: boyan-chain, gamma: 0.9".to_owned()),
    ] {
        assert_eq!(study.summary().with("problem", label).number("mean"), mean_alone(&alone));
        assert_eq!(study.table("comparison.csv").with("problem", label).0.len(), 1);
    }
    assert_mentions(&lab.tdlab(&format!("run {}", study.name)).ok(), &["computed 0 runs"]);
    lab.tdlab("run s.yaml --set gamma=null --set problems.3.environment=two-loop")
        .fails(2, &["average-reward", "(on two-loop)"]);
    lab.tdlab("solve s.yaml").fails(2, &["several problems"]);
    lab.refuses(
        &format!(
            "{{{COMMON}, problems: [{{environment: baird}},\n{{environment: baird, gamma: 1}}]}}"
        ),
        &["s.yaml:2: problems[1].gamma"],
    );
    lab.refuses(
        &format!("{{{COMMON}, problems: [{{label: a}}]}}"),
        &["problems[0]", "`environment`"],
    );
}

#[test]
fn a_problem_that_is_added_leaves_the_others_runs_stored() {
    let lab = Lab::new();
    let study = lab.run(&format!("{{{COMMON}, environment: random-walk}}"));
    let list = "[random-walk, {use: random-walk, states: 5}, boyan-chain]";
    lab.write("s.yaml", format!("{{{COMMON}, environment: {list}}}"));
    let output = lab.tdlab(&format!("run s.yaml --out {}", study.name)).ok();
    assert_mentions(&output, &["Reused 3 stored runs, and computed 6 runs"]);
    assert_eq!(
        study.summary().texts("problem"),
        ["random-walk states=19", "random-walk states=5", "boyan-chain"]
    );
}

#[test]
fn policies_and_kinds_of_features_can_be_swept() {
    let lab = Lab::new();
    let study = lab.run(&format!(
        "{{{COMMON}, environment: random-walk, features: [tabular, {{use: fourier, count: [2, 3]}}], \
         policy: {{behaviour: [[0.5, 0.5], [0.4, 0.6]]}}}}"
    ));
    let alone = "environment: random-walk, features: {use: fourier, count: 3}, policy: {behaviour: [0.4, 0.6]}";
    let row =
        study.summary().with("behaviour", "[0.4,0.6]").with("features", "fourier").with("count", 3);
    assert_eq!(row.number("mean"), mean_alone(alone));
    assert_eq!(study.table("comparison.csv").texts("problem").into_iter().unique().count(), 6);
    assert_mentions(&lab.tdlab(&format!("run {}", study.name)).ok(), &["computed 0 runs"]);
}

#[test]
fn a_learner_with_features_of_its_own_is_ranked_with_the_rest() {
    let scenario = "{runs: 3, steps: 300, environment: random-walk, measure: {metrics: [rmsve, rmspbe]}, \
        learner: [{use: td-lambda, alpha: 0.05}, {use: td-lambda, alpha: 0.05, features: {use: fourier, count: [2, 3]}}]}";
    let lab = Lab::new();
    let study = lab.run(scenario);
    let own = study.summary().with("metric", "rmsve").with("features", "fourier(count=3)");
    assert_eq!(
        own.number("mean"),
        mean_alone("environment: random-walk, features: {use: fourier, count: 3}")
    );
    let comparison = study.table("comparison.csv");
    assert_eq!(comparison.texts("problem"), ["random-walk"; 2]);
    assert_eq!(comparison.texts("streams"), ["fresh"; 2]);
    assert_mentions(&lab.tdlab(&format!("run {}", study.name)).ok(), &["computed 0 runs"]);

    let reranked = lab.tdlab(&format!("compare {} --metric rmspbe --format csv", study.name)).ok();
    assert_eq!(Rows::parse(&reranked).texts("rank"), [""; 2]);
    lab.refuses(
        &scenario.replace("[rmsve, rmspbe]", "rmspbe"),
        &["learner[1].features", "depends on"],
    );
}

#[test]
fn control_takes_several_problems_and_a_metric_that_suits_them_all() {
    let study = Lab::new().run(
        "{runs: 5, steps: 2000, gamma: 0.95, environment: [cliff-walking, river-swim], learner: [expected-sarsa, q-learning]}",
    );
    assert_eq!(study.summary().texts("metric"), ["reward"; 4]);
    assert_eq!(study.table("overall.csv").0.len(), 2);
}

#[test]
fn the_five_state_walk_has_the_features_of_sutton_and_others() {
    let [half, third] = [0.5_f64.sqrt(), (1.0_f64 / 3.0).sqrt()];
    let dependent =
        [[1.0, 0.0, 0.0], [half, half, 0.0], [third; 3], [0.0, half, half], [0.0, 0.0, 1.0]];
    let inverted =
        (0..5).map(|state| (0..5).map(|at| if at == state { 0.0 } else { 0.5 }).join(","));
    let dependent = dependent.iter().map(|row| row.iter().join(","));
    for (kind, table) in [
        ("inverted", format!("a,b,c,d,e\n{}", inverted.format("\n"))),
        ("dependent", format!("a,b,c\n{}", dependent.format("\n"))),
    ] {
        let lab = Lab::new();
        lab.write("x.csv", table);
        let [ours, theirs] = [kind, "{use: file, file: x.csv}"].map(|features| {
            let walk = "environment: {use: random-walk, states: 5}";
            lab.run(&format!("{{{COMMON}, {walk}, features: {features}, sinks: weights}}"))
                .weights()
        });
        assert_close(&ours, &theirs, 1e-12);
    }
}
