//! Small cases worked by hand, and problems that have no right answer.

use crate::support::*;

const LOG: &str = "state,reward,next_state,terminated,truncated\n";

fn weights_after(log: &str, rest: &str) -> Vec<f64> {
    let scenario = format!(
        "{{environment: {{use: trajectory, file: log.csv, states: 3}}, sinks: weights, {rest}}}"
    );
    Lab::new().write("log.csv", format!("{LOG}{log}")).run(&scenario).weights()
}

#[test]
fn truncation_bootstraps_and_termination_does_not() {
    let after = |flags| {
        weights_after(
            &format!("0,1,1,0,0\n1,1,2,{flags}"),
            "gamma: 0.5, learner: {use: n-step-td, n: 3, alpha: 1, initial: 10}",
        )
    };
    assert_eq!(after("0,1"), [1.0 + 0.5 + 0.25 * 10.0, 1.0 + 0.5 * 10.0, 10.0]);
    assert_eq!(after("1,0"), [1.5, 1.0, 10.0]);
    assert_eq!(after("1,1"), [1.5, 1.0, 10.0]);
}

#[test]
fn the_last_reward_is_credited_before_the_trace_is_cleared() {
    for learner in ["td-lambda, lambda: 1", "true-online-td-lambda, lambda: 1", "monte-carlo"] {
        let weights = weights_after(
            "0,0,1,0,0\n1,1,2,1,0",
            &format!("gamma: 0.9, learner: {{use: {learner}, alpha: 0.1}}"),
        );
        assert_close(&weights, &[0.09, 0.1, 0.0], 1e-15);
    }
}

#[test]
fn a_trace_does_not_outlive_its_episode() {
    for (learner, flags) in itertools::iproduct!(
        ["td-lambda", "true-online-td-lambda", "emphatic-td", "tdc"],
        ["1,0", "0,1"]
    ) {
        let weights = weights_after(
            &format!("0,0,2,{flags}\n1,1,2,1,0"),
            &format!("learner: {{use: {learner}, lambda: 1, alpha: 0.5}}"),
        );
        assert_eq!(weights, [0.0, 0.5, 0.0], "{learner}");
    }
}

#[test]
fn a_replacing_trace_stays_at_one() {
    let after = |trace| {
        weights_after(
            "0,0,0,0,0\n0,1,0,1,0",
            &format!("learner: {{use: td-lambda, lambda: 1, alpha: 0.25, trace: {trace}}}"),
        )[0]
    };
    assert_eq!([after("accumulating"), after("replacing")], [0.5, 0.25]);
}

#[test]
fn step_sizes_follow_their_schedules() {
    // With α = 1, 1/2, 1/3, a weight is the mean of its targets.
    let log = "0,3,0,1,0\n0,6,0,1,0\n0,12,0,1,0";
    assert_close(
        &weights_after(log, "learner: {use: td-lambda, alpha: 1, alpha_offset: 1}")[..1],
        &[7.0],
        1e-15,
    );
    let rooted = weights_after(
        log,
        "learner: {use: td-lambda, alpha: 1, alpha_offset: 1, alpha_power: 0.5}",
    );
    let second = 3.0 + 3.0 / 2_f64.sqrt();
    assert_close(&rooted[..1], &[second + (12.0 - second) / 3_f64.sqrt()], 1e-15);
    assert_eq!(
        weights_after(log, "learner: {use: td-lambda, alpha: 1, alpha_decay: 0.5}")[0],
        4.5 + 7.5 / 4.0
    );
}

#[test]
fn model_free_errors_are_pooled_over_steps() {
    // Returns 4, 4, 4 against predictions of 0; then 1 against 2 for state 1, learned by α = 0.5.
    let lab = Lab::new();
    lab.write("log.csv", format!("{LOG}0,0,2,0,0\n2,0,1,0,0\n1,4,0,1,0\n1,1,0,1,0"));
    for length in ["episodes: 2", "steps: 4"] {
        let summary = lab.run(&format!("{{{length}, environment: {{use: trajectory, file: log.csv}}, learner: {{use: n-step-td, alpha: 0.5}}, measure: {{metrics: [return-error, td-error]}}}}")).summary();
        assert_eq!(summary.numbers("mean"), [(3.0 * 16.0 + 1.0) / 4.0, (16.0 + 1.0) / 4.0]);
        assert_eq!(summary.numbers("final"), [1.0, 1.0]);
    }
}

#[test]
fn return_error_is_the_squared_value_error_plus_a_constant() {
    let lab = Lab::new();
    for (problem, learner) in [
        ("gamma: 0.9, environment: two-loop", "td-lambda"),
        ("environment: {use: random-mdp, states: 5}", "differential-td-lambda"),
    ] {
        let metric = if learner == "td-lambda" { "rmsve" } else { "rmsve-tvr" };
        let summary = lab.run(&format!("{{{problem}, runs: 20, steps: 2e5, learner: {{use: {learner}, alpha: [0, 0.002]}}, measure: {{metrics: [{metric}, return-error], horizon: 80}}}}")).summary();
        let [value, returns] =
            [metric, "return-error"].map(|metric| summary.with("metric", metric).numbers("final"));
        let returns = if learner == "td-lambda" {
            returns
        } else {
            summary.with("metric", "return-error").numbers("mean")
        };
        let ratio = (returns[0] - returns[1]) / (value[0].powi(2) - value[1].powi(2));
        assert!((ratio - 1.0).abs() < 0.1, "{learner}: {ratio}");
    }
}

#[test]
fn return_error_is_least_for_the_true_values() {
    // Predictions are held at a multiple of the truth, and a parabola gives the best multiple.
    let lab = Lab::new();
    lab.write("f.csv", String::from_iter((-9..=9).map(|at| format!("{}\n", f64::from(at) / 10.0))));
    let scenario = |problem: &str, learner: &str| {
        format!(
            "{{runs: 4000, {problem}, features: {{use: file, file: f.csv}}, learner: {{use: {learner}, alpha: 0, initial: [0, 1, 2]}}, measure: {{metrics: return-error, every: 300}}}}"
        )
    };
    let least_at = |means: &[f64]| {
        1.0 + (means[0] - means[2]) / (2.0 * (means[0] - 2.0 * means[1] + means[2]))
    };
    let best_multiple = |problem: &str| {
        least_at(&lab.run(&scenario(problem, "differential-td-lambda")).summary().numbers("mean"))
    };
    assert_close(&[best_multiple("steps: 300, environment: continuing-random-walk")], &[1.0], 0.08);

    // Episodes that end in time are the short ones, whose returns are not a fair sample.
    let cut = scenario("steps: 4000, environment: random-walk, max_episode_steps: 40", "td-lambda");
    let means = lab.run_with(&cut, "--set runs=300").summary().numbers("mean");
    assert_close(&[least_at(&means)], &[1.0], 0.08);

    // These values depend mostly on the phase in a period of five steps.
    lab.write("f.csv", "-0.2\n-1.4\n-1.1\n-0.8\n-0.5\n0.6\n0.9\n1.2\n1.5");
    assert_close(&[best_multiple("steps: 300, environment: two-loop")], &[1.0], 0.03);
}

#[test]
fn a_step_is_scored_however_its_episode_ends() {
    // State 0 pays 1 and ends, or leads to state 1, which pays nothing until the limit cuts it.
    let lab = Lab::new();
    lab.write("m.csv", "state,action,probability,next_state,reward,terminated\n0,0,0.5,1,0,0\n0,0,0.5,2,0,0\n1,0,1,1,0,0\n2,0,1,0,1,1");
    let study = lab.run("{runs: 1, episodes: 4000, gamma: 0.5, max_episode_steps: 4, environment: {use: finite-mdp, file: m.csv}, learner: {use: td-lambda, alpha: 0}, measure: {metrics: return-error}}");
    // An episode has the returns 1/2 and 1, or else four of 0.
    assert_close(&[study.summary().number("mean")], &[1.25 / 6.0], 0.01);
}

#[test]
fn an_optional_setting_holds_for_the_entries_that_give_it_and_no_others() {
    for (problem, learner) in [("baird", "td-lambda"), ("cliff-walking", "q-learning")] {
        let scores = |entries: &str| {
            let scenario =
                format!("{{runs: 2, steps: 3000, environment: {problem}, learner: [{entries}]}}");
            Lab::new().run(&scenario).summary().numbers("mean")
        };
        let unset = format!("{{use: {learner}, alpha: 0.01, label: unset}}");
        let set = format!("{{use: {learner}, alpha: 0.01, label: set, initial: 5}}");
        let [unset_alone, set_alone] = [&unset, &set].map(|entry| scores(entry)[0]);
        assert_ne!(unset_alone, set_alone);
        assert_eq!(scores(&format!("{unset}, {set}")), [unset_alone, set_alone]);
        assert_eq!(scores(&format!("{set}, {unset}")), [set_alone, unset_alone]);
    }
}

#[test]
fn every_seed_and_run_has_its_own_stream() {
    let scores = |seed| {
        Lab::new().run(&format!("{{seed: {seed}, runs: 4, episodes: 9, environment: random-walk, learner: td-lambda, sinks: weights}}")).weights()
    };
    let all = [scores(0), scores(1)].concat();
    assert!(itertools::Itertools::all_unique(&mut all.chunks(19).map(|run| format!("{run:?}"))));
}

#[test]
fn problems_without_an_answer_are_refused() {
    let lab = Lab::new();
    lab.write("split.csv", "state,action,probability,next_state,reward\n0,0,0.5,1,0\n0,0,0.5,2,0\n1,0,1,1,1\n2,0,1,2,0");
    let refuses =
        |rest: &str, mentions: &[&str]| lab.refuses(&format!("{{steps: 10, {rest}}}"), mentions);
    refuses(
        "environment: grid-world, policy: {target: [1, 0, 0, 0]}, learner: td-lambda",
        &["never ends"],
    );
    refuses("environment: two-loop, gamma: 1, learner: td-lambda", &["gamma", "continuing"]);
    refuses(
        "environment: {use: finite-mdp, file: split.csv}, learner: differential-td-lambda",
        &["recurrent classes"],
    );
    refuses(
        "environment: random-walk, policy: {behaviour: [1, 0]}, learner: td-lambda",
        &["never takes action 1 in state 0"],
    );
}

#[test]
fn the_wrong_kind_of_learner_or_metric_is_refused_by_name() {
    for (rest, mentions) in [
        ("environment: two-loop, learner: n-step-td", ["n-step-td", "average-reward"]),
        (
            "environment: random-walk, learner: differential-td-lambda",
            ["differential-td-lambda", "episodic"],
        ),
        (
            "environment: baird, learner: true-online-td-lambda",
            ["true-online-td-lambda", "off-policy"],
        ),
        (
            "environment: two-loop, policy: {behavior: [0.7, 0.3]}, learner: average-cost-td-lambda",
            ["average-cost-td-lambda", "off-policy"],
        ),
        ("environment: baird, learner: monte-carlo", ["monte-carlo", "episode"]),
        (
            "environment: baird, learner: {use: td-lambda, trace: replacing}",
            ["td-lambda", "0 or 1"],
        ),
        (
            "environment: mountain-car, learner: tdc, measure: {metrics: rmse}",
            ["rmse", "needs a model"],
        ),
        (
            "environment: baird, learner: emphatic-td, measure: {metrics: fixed-point-error}",
            ["emphatic-td", "fixed point"],
        ),
        (
            "environment: baird, learner: lstd-lambda, measure: {metrics: td-error}",
            ["lstd-lambda", "td-error"],
        ),
    ] {
        Lab::new().refuses(&format!("{{steps: 10, {rest}}}"), &mentions);
    }
}

#[test]
fn a_simulator_without_a_model_can_be_learned() {
    let summary = Lab::new().run("{runs: 3, episodes: 200, environment: mountain-car, learner: {use: td-lambda, alpha: [0, 0.01], lambda: 0.9}}").summary();
    assert_eq!(summary.texts("metric"), ["held-out-error"; 2]);
    assert!(summary.numbers("final")[1] < 0.4 * summary.numbers("final")[0], "{summary:?}");
}
