//! The report: its figures as files. `tests/browser` has the page itself.

use crate::support::*;

const SWEEP: &str = "{runs: 5, steps: 3000, environment: continuing-random-walk, learner: {use: differential-td-lambda, label: '</script><b>', alpha: [0.1, 0.5, 9], eta: [0.001, 0.01, 0.1, 1], lambda: [0, 0.9]}}";

#[test]
fn every_figure_is_a_file_with_its_data_and_report_rebuilds_them() {
    let lab = Lab::new();
    let study = lab.run(SWEEP);
    let (page, figures) = (study.read("report.html"), files_in(study.folder.join("figures")));
    for name in [
        "curves-rmsve-tvr",
        "sensitivity-eta",
        "family-eta-alpha",
        "heat-map-alpha-lambda",
        "values",
    ] {
        assert!(
            study.read(&format!("figures/{name}.svg")).starts_with("<svg") && page.contains(name)
        );
    }
    let (drawn, summary) = (study.table("figures/sensitivity-alpha-tuned.csv"), study.summary());
    let best = summary.with("alpha", 0.5).numbers("mean").into_iter().fold(f64::MAX, f64::min);
    assert_eq!(
        drawn.with("series", "</script><b>").with("alpha", 0.5).number("mean rmsve-tvr"),
        best
    );
    assert!(study.read("figures/sensitivity-alpha.svg").contains("diverged"));

    std::fs::remove_dir_all(study.folder.join("figures")).unwrap();
    lab.tdlab(&format!("report {}", study.name)).ok();
    assert_eq!(
        (study.read("report.html"), files_in(study.folder.join("figures"))),
        (page, figures)
    );
}

#[test]
fn a_search_has_figures_of_its_path_regret_and_budget() {
    let study = Lab::new().run("{runs: 9, episodes: 10, environment: random-walk, learner: n-step-td, select: {parameter: n, among: [1, 8, 64, 512], budget: 200}, strategy: [equal, {use: sdpsa, start: 1}]}");
    let figure = |name: &str, label: &str| {
        study.table(&format!("figures/{name}-n-step-td.csv")).with("series", label)
    };
    assert_eq!(figure("allocation", "equal").numbers("share of the budget, %"), [25.0; 4]);
    assert_eq!(figure("path", "sdpsa").with("trials", 0).number("recommended n"), 1.0);
    let regret = study.table("strategies.csv").with("label", "sdpsa").number("regret");
    assert_close(
        &figure("regret", "sdpsa").with("trials", 200).numbers("regret, %"),
        &[regret],
        1e-9,
    );
}

#[test]
fn the_figure_of_values_has_the_names_of_the_states() {
    let lab = Lab::new();
    lab.write("m.csv", "state,action,probability,next_state,reward,terminated\nhome,0,1,road,1,0\nroad,0,1,end,2,1\n");
    let study = lab.run(
        "{runs: 2, episodes: 5, environment: {use: finite-mdp, file: m.csv}, learner: td-lambda}",
    );
    let truth = study.table("figures/values.csv").with("series", "true values");
    assert_eq!(truth.texts("state"), ["home", "road"]);
    assert_eq!(truth.numbers("value"), [3.0, 2.0]);
}

#[test]
fn a_random_search_is_drawn_as_dots() {
    let study = Lab::new().run("{runs: 2, episodes: 3, environment: random-walk, learner: {use: td-lambda, samples: 25, alpha: {from: 0, to: 0.5}, lambda: {from: 0, to: 1}}}");
    assert_eq!(study.table("figures/sensitivity-alpha.csv").0.len(), 25);
    assert_eq!(study.read("figures/heat-map-alpha-lambda.svg").matches("</circle>").count(), 25);
}

#[test]
fn a_figure_across_problems_has_the_rankings_means_and_only_the_problems_with_that_parameter() {
    let study = Lab::new().run("{runs: 4, steps: 200, learner: {use: td-lambda, alpha: [0.05, 0.5]}, problems: [
        {label: walk, environment: {use: random-walk, states: [5, 9]}}, {label: chain, environment: boyan-chain, gamma: [0.5, 0.9]}]}");
    let drawn = study.table("figures/sensitivity-states.csv");
    assert_eq!(drawn.with("settings", "problem=walk").numbers("states"), [5.0, 9.0]);
    let ranked = study.table("comparison.csv").with("problem", "walk states=9").number("mean");
    assert_eq!(drawn.with("states", 9).number("mean rmsve"), ranked);
    assert!(!study.read("figures/sensitivity-states.svg").contains("chain"));
}

#[test]
fn a_diverged_entry_has_the_worst_return_in_every_table() {
    let study = Lab::new().run("{runs: 2, steps: 3000, gamma: [0.9, 1], environment: cliff-walking, learner: [q-learning, {use: q-lambda, alpha: 1000, lambda: 1}]}");
    let infinities = study.stdout.split_whitespace().filter(|word| word.ends_with("inf"));
    let infinities: Vec<_> = infinities.collect();
    assert!(infinities.len() >= 4 && infinities.iter().all(|&it| it == "-inf"), "{}", study.stdout);
}

#[test]
fn a_figures_words_fit_what_it_has() {
    let lab = Lab::new();
    let random = lab.run("{runs: 1, steps: 200, environment: random-walk, rank: {last: 0.1}, learner: {use: td-lambda, samples: 9, alpha: {from: 0.01, to: 0.5}, lambda: {from: 0, to: 1}}}");
    let page = random.read("report.html");
    assert_mentions(&page, &["parameters as they were drawn", "ranked by rmsve over the last 10%"]);
    assert!(!page.contains("Bars or bands") && !page.contains("A point has only the runs"));

    let sparse = lab.run("{runs: 4, steps: 3000, environment: cliff-walking, learner: q-learning}");
    assert_mentions(&sparse.read("report.html"), &["Bars or bands", "A point has only the runs"]);
}
