//! Studies whose right answer is known, and which a careless comparison gets wrong.

use statrs::statistics::Statistics;

use crate::support::*;

fn headlines(study: &Study) -> Vec<String> {
    let page = study.read("report.html");
    let paragraphs = page.split("<p class=\"headline\">").skip(1);
    paragraphs.map(|rest| rest.split("</p>").next().unwrap().to_owned()).collect()
}

fn choosing_n(alphas: &str, strategies: &str) -> String {
    format!(
        "{{runs: 30, episodes: 10, environment: random-walk, learner: {{use: n-step-td, alpha: {alphas}}}, measure: {{metrics: rmse}}, select: {{parameter: n, among: {{from: 1, to: 32}}, budget: 400}}, strategy: [{strategies}]}}"
    )
}

#[test]
fn a_setting_at_which_all_blow_up_has_no_say_overall() {
    let overall = |alphas| {
        let study = Lab::new().run(&choosing_n(alphas, "{use: fixed-n, n: 4}, race"));
        study.table("comparison.csv").with("problem", "overall").numbers("mean")
    };
    assert_close(&overall("[0.2, 0.4, 2.5]"), &overall("[0.2, 0.4]"), 1e-12);
}

#[test]
fn strategies_are_compared_at_each_setting_and_overall_in_any_order() {
    let lab = Lab::new();
    let study = lab.run(&choosing_n("[0.2, 0.4, 0.6]", "{use: fixed-n, n: 4}, race, ocba"));
    let table = study.table("comparison.csv");
    let fixed = table.with("label", "fixed-n");
    assert_eq!(fixed.texts("problem")[..2], ["overall", "random-walk alpha=0.2"]);
    assert_eq!(fixed.texts("verdict"), ["worse", "worse", "tied", "worse"]);
    assert_eq!(table.with("problem", "random-walk alpha=0.4").texts("rank"), ["1", "1", "3"]);
    assert_eq!(fixed.texts("trials_to_1_percent"), ["inf", "inf", "0", "inf"]);
    let answers = headlines(&study);
    assert_mentions(&answers[0], &["Overall", "race has the lowest", "fixed-n never"]);
    assert_mentions(&answers[2], &["fixed-n and race tie"]);

    // The cost is where the figure of regret comes down to 1% for good.
    let regrets = study.table("figures/regret-alpha-0.6.csv").with("series", "race");
    let last_far = regrets.numbers("regret, %").iter().rposition(|&regret| regret > 1.0).unwrap();
    let race = study.table("strategies.csv").with("label", "race").with("alpha", 0.6);
    assert_eq!(race.number("trials_to_1_percent"), regrets.numbers("trials")[last_far + 1]);
    assert_eq!(race.texts("error")[0], table.with("label", "race").texts("mean")[3]);

    let reversed = lab.run(&choosing_n("[0.6, 0.4, 0.2]", "ocba, race, {use: fixed-n, n: 4}"));
    assert_eq!(headlines(&reversed), answers);
    for column in ["problem", "rank", "label", "baseline", "verdict"] {
        assert_eq!(reversed.table("comparison.csv").texts(column), table.texts(column));
    }
}

#[test]
fn a_strategys_own_sweep_is_tuned_at_each_setting_and_reported_on_fresh_searches() {
    let study = Lab::new().run(&choosing_n(
        "[0.2, 0.6]",
        "{use: fixed-n, n: [2, 8]}, {use: fixed-n, n: 4, label: four}",
    ));
    let tuned = study.table("comparison.csv").with("label", "fixed-n");
    assert_eq!(tuned.texts("settings"), ["", "n=8", "n=2"]);
    assert_eq!(tuned.texts("streams"), ["fresh"; 3]);
    assert_eq!(tuned.texts("verdict"), ["best"; 3]);
}

#[test]
fn the_same_algorithm_under_two_names_ties_in_any_order() {
    let lab = Lab::new();
    // With α = 0 nothing is learned, so every n ties within that sweep too.
    let run = |learners: &str| {
        lab.run(&format!("{{episodes: 10, environment: random-walk, learner: [{learners}]}}"))
    };
    let forwards = run(
        "td-lambda, {use: n-step-td, n: 1}, {use: n-step-td, label: idle, alpha: 0, n: [2, 3]}",
    );
    let backwards = run(
        "{use: n-step-td, label: idle, alpha: 0, n: [3, 2]}, {use: n-step-td, n: 1}, td-lambda",
    );
    let table = forwards.table("comparison.csv");
    assert_eq!(table.texts("rank"), ["1", "1", "3"]);
    assert_eq!(table.texts("verdict"), ["tied", "tied", "worse"]);
    assert_eq!(table.texts("runners_up"), ["", "", "n=3"]);
    assert_eq!(headlines(&forwards), headlines(&backwards));
}

#[test]
fn a_learner_that_explodes_is_worse_and_shown_as_blown_up() {
    let lab = Lab::new();
    let study = lab
        .run("{steps: 5000, environment: baird, learner: [td-lambda, {use: tdc, alpha: 0.005}]}");
    let exploding = study.table("comparison.csv").with("label", "td-lambda");
    assert_eq!(exploding.texts("verdict"), ["worse"]);
    assert_eq!(
        ["blown_up", "diverged", "share_won"].map(|name| exploding.number(name)),
        [50.0, 0.0, 0.0]
    );
    assert!(exploding.number("low") > 1e20 && exploding.number("difference_low") > 1e20);
    assert_mentions(&headlines(&study)[0], &["td-lambda blew up in 50 of 50 runs"]);

    let alone =
        lab.run("{steps: 5000, environment: baird, learner: {use: td-lambda, alpha: [0.05, 0.1]}}");
    assert_eq!(alone.table("comparison.csv").texts("verdict"), ["blown up"]);
    assert_eq!(alone.stdout.matches("50 blown up").count(), 3, "{}", alone.stdout);
}

#[test]
fn a_heavy_tail_does_not_hide_that_an_entry_loses_every_run() {
    let study = Lab::new().run("{runs: 100, episodes: 50, environment: random-walk, learner: [{use: td-lambda, alpha: 0.1, label: td0}, {use: td-lambda, alpha: 0.1, lambda: 1, label: td1}]}");
    let wild = study.table("comparison.csv").with("label", "td1");
    assert_eq!(wild.texts("verdict"), ["worse"]);
    assert!(wild.number("low") > 0.0 && wild.number("difference_low") > 0.0);
    assert!(wild.number("median") < 1e-6 * wild.number("mean") && wild.number("share_won") == 0.0);
    assert_mentions(&study.stdout, &["median", "runs won against td0"]);
}

#[test]
fn an_entry_that_wins_most_runs_but_has_catastrophes_is_not_better() {
    // The value is 1. One episode in 20 pays 1,000 more or less, which only `bold` believes.
    let lab = Lab::new();
    lab.write("m.csv", "state,action,probability,next_state,reward,terminated\n0,0,0.95,0,1,1\n0,0,0.025,0,1001,1\n0,0,0.025,0,-999,1");
    let study = lab.run("{runs: 200, episodes: 1, environment: {use: finite-mdp, file: m.csv}, learner: [{use: td-lambda, label: bold, alpha: 1}, {use: td-lambda, label: idle, alpha: 0}]}");
    let against_idle = lab.tdlab(&format!("compare {} --baseline idle --format csv", study.name));
    let bold = Rows::parse(&against_idle.ok()).with("label", "bold");
    assert!(bold.number("share_won") > 0.85 && bold.number("rank") == 2.0, "{bold:?}");
    assert_ne!(bold.texts("verdict"), ["better"]);
    assert_mentions(&headlines(&study)[0], &["idle has the lowest", "loses the rest by more"]);
}

fn aggregated(groups: &str, metric: &str) -> String {
    format!(
        "{{episodes: 100, environment: random-walk, features: {{use: aggregation, groups: {groups}}}, learner: {{use: td-lambda, alpha: [0.001, 0.01, 0.1]}}, measure: {{metrics: {metric}}}}}"
    )
}

#[test]
fn each_set_of_features_is_ranked_apart() {
    let table = Lab::new().run(&aggregated("[1, 19]", "[rmspbe, rmsve]")).table("comparison.csv");
    assert_eq!(table.texts("problem"), ["random-walk groups=1", "random-walk groups=19"]);
    assert_eq!(table.texts("settings"), ["alpha=0.001", "alpha=0.1"]);
    assert_eq!(table.texts("streams"), ["fresh"; 2]);
}

#[test]
fn folders_with_different_features_compete_only_by_a_metric_that_is_free_of_them() {
    let lab = Lab::new();
    for (metric, ranks) in [("rmspbe", ["1", "1"]), ("rmsve", ["1", "2"])] {
        let [coarse, fine] = ["1", "19"].map(|groups| lab.run(&aggregated(groups, metric)).name);
        let table = Rows::parse(&lab.tdlab(&format!("compare {coarse} {fine} --format csv")).ok());
        assert_eq!(table.texts("rank"), ranks);
        let problems = table.texts("problem");
        assert_eq!(problems[0] == problems[1], metric == "rmsve");
    }
}

#[test]
fn the_standard_error_of_regret_matches_its_spread_over_seeds() {
    let lab = Lab::new();
    let scenario = "{episodes: 10, environment: random-walk, learner: {use: n-step-td, alpha: 0.2}, select: {parameter: n, among: {from: 1, to: 32}, budget: 64}, strategy: [race, {use: fixed-n, n: 4}]}";
    let table =
        |seed| lab.run_with(scenario, &format!("--set seed={seed}")).table("strategies.csv");
    let all = Rows((1..=30).flat_map(|seed| table(seed).0).collect());
    for label in ["race", "fixed-n"] {
        let spread = all.with("label", label).numbers("regret").std_dev();
        let stated = all.with("label", label).numbers("regret_stderr").quadratic_mean();
        println!("{label}: the spread is {spread}, and the stated error {stated}");
        assert!((0.65..1.5).contains(&(stated / spread)), "{label}: {stated} against {spread}");
    }
}

#[test]
fn the_runners_up_are_those_that_paired_runs_cannot_tell_from_the_winner() {
    // The error is least near α = 0.4, and flat there.
    let study = Lab::new().run("{episodes: 10, environment: random-walk, learner: {use: n-step-td, n: 4, alpha: [0.05, 0.38, 0.39, 0.4, 0.41, 0.9]}, measure: {metrics: rmse}}");
    let row = study.table("comparison.csv");
    let runners_up = Vec::from_iter(row.texts("runners_up")[0].split("; "));
    let near = ["alpha=0.38", "alpha=0.39", "alpha=0.4", "alpha=0.41"];
    assert!(runners_up.iter().all(|settings| near.contains(settings)), "{runners_up:?}");
    assert!(!runners_up.contains(&row.texts("settings")[0]));
    assert_mentions(&study.stdout, &["cannot tell", runners_up[0]]);
}

#[test]
fn runners_up_are_found_in_a_study_too_large_to_keep_its_scores_in_memory() {
    // With α = 0 every n is the same, and any other α here makes things far worse.
    let study = Lab::new().run("{runs: 40100, episodes: 1, environment: {use: random-walk, states: 3}, learner: {use: n-step-td, n: [1, 2], alpha: [0, {from: 11, to: 59, step: 1}]}}");
    let row = study.table("comparison.csv");
    assert_eq!(
        [row.texts("settings"), row.texts("runners_up")],
        [["alpha=0 n=1"], ["alpha=0 n=2"]]
    );
}
