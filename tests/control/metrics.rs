//! `return`, `reward` and `policy-regret`, on problems whose answers can be worked out by hand.

use crate::support::*;

const HEADER: &str = "state,action,probability,reward,next_state,terminated\n";

/// A learner that learns nothing, so that it acts at random and all its actions tie.
const RANDOM: &str = "learner: {use: q-learning, alpha: 0}";

fn on_table(rows: &str, rest: &str) -> Study {
    Lab::new()
        .write("m.csv", format!("{HEADER}{rows}"))
        .run(&format!("{{environment: {{use: finite-mdp, file: m.csv}}, {rest}}}"))
}

fn mean(study: &Study, metric: &str) -> f64 {
    study.summary().with("metric", metric).number("mean")
}

#[test]
fn returns_are_undiscounted_and_pooled_over_the_episodes_that_ended() {
    let chain = "0,0,1,1,1,false\n1,0,1,2,2,false\n2,0,1,4,0,true\n";
    let scores = |rest: &str| {
        let study = on_table(
            chain,
            &format!(
                "gamma: 0.5, {RANDOM}, {rest}, measure: {{metrics: [return, reward], every: 2}}"
            ),
        );
        [mean(&study, "return"), mean(&study, "reward")]
    };
    assert_eq!(scores("episodes: 5"), [7.0, 7.0 / 3.0]);
    assert_close(&scores("steps: 8"), &[7.0, 17.0 / 8.0], 1e-15);
    assert_eq!(scores("episodes: 5, max_episode_steps: 2"), [3.0, 1.5]);
    assert_eq!(scores("episodes: 5, max_episode_steps: 3"), [7.0, 7.0 / 3.0]);
}

#[test]
fn a_run_in_which_no_episode_ends_is_neither_dropped_nor_a_winner() {
    // Few runs find the end, and those that do may get less than those that do not.
    for [stay, end] in [[0, -5], [0, 0], [0, -1]] {
        let table = format!(
            "0,0,1,{stay},0,false\n0,1,1,0,1,false\n1,0,1,0,0,false\n1,1,0.01,{end},0,true\n1,1,0.99,0,0,false\n"
        );
        let study = on_table(
            &table,
            "runs: 200, steps: 30, gamma: 0.9, sinks: curves-csv, learner: {use: q-learning, epsilon: 1}, measure: {every: 30}",
        );
        let summary = study.summary();
        assert_eq!([summary.number("runs"), summary.number("diverged")], [200.0, 0.0]);
        let returns = study.table("curves.csv").numbers("value");
        let floor = 30.0 * f64::from(end) - 1.0;
        let ended = returns.iter().filter(|&&score| score >= f64::from(end)).count();
        assert!(
            (1..50).contains(&ended)
                && returns.iter().filter(|&&score| score == floor).count() == 200 - ended
        );
        assert_mentions(&study.stdout, &["no episode ended"]);
    }
    let car = Lab::new().run("{runs: 10, steps: 3000, environment: mountain-car, learner: {use: sarsa-lambda, lambda: 0.9, alpha: [0, 0.05]}}");
    assert_mentions(car.table("comparison.csv").texts("settings")[0], &["alpha=0.05"]);
}

#[test]
fn a_run_that_lasts_where_lasting_pays_gets_its_rewards() {
    let table = "0,0,0.999999,1,0,false\n0,0,0.000001,0,0,true\n";
    let study = on_table(table, &format!("runs: 5, steps: 100, gamma: 0.9, {RANDOM}"));
    assert_eq!(mean(&study, "return"), 100.0);
    assert!(!study.stdout.contains("no episode ended"));
}

#[test]
fn an_unfinished_episode_counts_if_it_takes_most_of_the_run() {
    // Half of the episodes end at once with 0. The rest never end, and pay -1 a step.
    let table = "0,0,0.5,0,0,true\n0,0,0.5,-1,1,false\n1,0,1,-1,1,false\n";
    let rest = format!(
        "runs: 40, steps: 100, gamma: 0.9, {RANDOM}, sinks: curves-csv, measure: {{every: 100}}"
    );
    let returns = on_table(table, &rest).table("curves.csv").numbers("value");
    let after = |ended: u32| -f64::from(100 - ended) / f64::from(ended + 1);
    let possible: Vec<f64> = (1..50).map(after).chain([-101.0]).collect();
    assert!(returns.iter().all(|score| possible.contains(score)), "{returns:?}");
    assert!(returns.contains(&after(1)));
}

#[test]
fn a_warning_of_every_run_is_logged_once() {
    let lab = Lab::new();
    lab.write("s.yaml", "{runs: 20, steps: 50, environment: mountain-car, learner: q-learning}");
    assert_eq!(lab.tdlab("run s.yaml").stderr.matches("no episode ended").count(), 1);
}

#[test]
fn an_endless_episode_is_truncated_by_default_with_a_warning() {
    let study = on_table(
        "0,0,1,-1,0,false\n0,1,1,-1,1,false\n1,0,1,1,1,false\n2,0,1,0,0,true\n",
        &format!("runs: 2, episodes: 2, {RANDOM}"),
    );
    assert!((99_900.0..100_000.0).contains(&mean(&study, "return")));
    assert_mentions(&study.stdout, &["100000 steps", "max_episode_steps"]);
}

#[test]
fn the_regret_of_ties_is_that_of_the_uniform_policy() {
    let lab = Lab::new();
    let regret = |problem: &str, learner: &str| {
        mean(&lab.run(&format!("{{runs: 1, steps: 9, {problem}, learner: {{use: {learner}, alpha: 0}}, measure: {{metrics: policy-regret}}}}")), "policy-regret")
    };
    assert_close(
        &[regret("environment: access-control", "differential-q-learning")],
        &[2.747642 - 1.698242],
        1e-6,
    );
    for problem in ["environment: cliff-walking", "environment: cliff-walking, gamma: 0.9"] {
        let uniform = lab.solve(&format!("{{{problem}}}")).with("state", 36).number("value");
        let best = Rows::parse(&lab.tdlab("solve s.yaml --optimal").ok())
            .with("state", 36)
            .number("value");
        assert_close(&[regret(problem, "q-learning")], &[best - uniform], 1e-13);
    }
}

#[test]
fn q_learning_finds_the_best_path_and_sarsa_a_safer_one() {
    let summary = Lab::new()
        .run("{runs: 20, episodes: 3000, environment: cliff-walking, learner: [{use: q-learning, alpha: 0.5}, {use: expected-sarsa, alpha: 0.5}], measure: {metrics: policy-regret}}")
        .summary();
    assert_eq!(summary.numbers("final"), [0.0, 2.0]);
}

#[test]
fn a_greedy_policy_that_never_ends_gets_a_bad_score() {
    // Learning is so slow that staying still looks better than paying 1 to end.
    for (stay, limit, regret) in
        [("0", "", 1.0), ("-0.0001", "", 9.0), ("-0.0001", "max_episode_steps: 5e4,", 4.0)]
    {
        let learner = "learner: {use: q-learning, alpha: 0.001, epsilon: 1}";
        let rest =
            format!("runs: 5, steps: 60, {limit} {learner}, measure: {{metrics: policy-regret}}");
        let study = on_table(&format!("0,0,1,{stay},0,false\n0,1,1,-1,0,true\n"), &rest);
        assert_mentions(&study.stdout, &["never end"]);
        let summary = study.summary();
        assert_close(&[summary.number("final"), summary.number("diverged")], &[regret, 0.0], 1e-12);
    }
}

#[test]
fn a_greedy_policy_may_have_several_recurrent_classes() {
    // The start leads to one of two loops, which pay 1 and 3 a step. Leaving one costs so much that
    // the learner stays, though the best policy leaves the poorer.
    let table = "0,0,0.25,0,1,false\n0,0,0.75,0,2,false\n1,0,1,1,1,false\n1,1,1,-1000,0,false\n2,0,1,2,3,false\n2,1,1,-1000,0,false\n3,0,1,4,2,false\n";
    let rest = "runs: 3, steps: 500, learner: {use: differential-q-learning, alpha: 0.001, eta: 0, epsilon: 1}, measure: {metrics: policy-regret}";
    assert_close(
        &[on_table(table, rest).summary().number("final")],
        &[3.0 - (0.25 * 1.0 + 0.75 * 3.0)],
        1e-12,
    );
}

#[test]
fn actions_that_a_state_does_not_offer_are_never_taken() {
    // Each state offers two of seven actions, and all of those pay 1.
    let rows: String = (0..7)
        .map(|state| {
            format!(
                "{state},{state},1,1,{},false\n{state},{},1,1,{},false\n",
                (state + 1) % 7,
                (state + 3) % 7,
                (state + 2) % 7
            )
        })
        .collect();
    let learners = super::DISCOUNTED.map(|name| format!("{{use: {name}, initial: 50}}")).join(", ");
    let summary = on_table(&rows, &format!("runs: 9, steps: 500, gamma: 0.9, learner: [{learners}], measure: {{metrics: [reward, policy-regret]}}")).summary();
    assert_eq!(summary.with("metric", "reward").numbers("mean"), [1.0; 9]);
    assert_eq!(summary.with("metric", "policy-regret").numbers("mean"), [0.0; 9]);
}

#[test]
fn a_learner_that_diverges_stops_at_once_and_spares_its_neighbours() {
    let scenario = |alphas: &str| {
        format!(
            "{{runs: 8, episodes: 300, environment: mountain-car, learner: {{use: sarsa-lambda, lambda: 0.9, alpha: {alphas}}}}}"
        )
    };
    let lab = Lab::new();
    let summary = lab.run(&scenario("[0.02, 5]")).summary();
    assert_eq!(summary.numbers("diverged"), [0.0, 8.0]);
    assert_eq!(summary.texts("mean")[1], "-inf");
    assert_eq!(summary.texts("mean")[0], lab.run(&scenario("0.02")).summary().texts("mean")[0]);
}
