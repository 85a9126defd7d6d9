//! Right answers without a model: on logs, with time limits, and on chains that mix slowly.

use crate::support::*;

const ON_LOG: &str = "environment: {use: trajectory, file: log.csv}";

fn best_by(study: &Study, metric: &str, column: &str) -> String {
    let rows = study.summary().with("metric", metric);
    let means = rows.numbers("mean");
    let best = (0..means.len()).min_by(|&a, &b| means[a].total_cmp(&means[b])).unwrap();
    rows.texts(column)[best].to_owned()
}

/// One state that costs 1 a step and ends with a chance of 1/50, in episodes cut at 30 steps.
fn time_limited_log() -> String {
    Mdp::one_state(0.02).limited(30).log(u64::MAX, 150, 1)
}

#[test]
fn under_average_reward_value_errors_leave_out_the_offset() {
    let study = Lab::new().run(
        "{runs: 5, steps: 20000, environment: {use: random-mdp, states: 10},
          learner: {use: differential-td-lambda, alpha: 0, initial: [0, 100]},
          measure: {metrics: [rmsve, rmse]}}",
    );
    for metric in ["rmsve", "rmse"] {
        let means = study.summary().with("metric", metric).numbers("mean");
        assert_close(&means[..1], &means[1..], 1e-9);
    }
}

#[test]
fn a_short_log_is_ranked_by_accuracy_and_owns_its_doubt() {
    let lab = Lab::new();
    let study = lab.write("log.csv", data("walk-ten-episodes.csv")).run(&format!(
        "{{{ON_LOG}, learner: {{use: n-step-td, n: [1, 4, 16], alpha: [0, 0.01, 0.1, 0.4]}}}}"
    ));
    // Against the walk's true values, these two have errors of 0.246 and 0.245; the next has 0.351.
    let verdict = study.table("comparison.csv");
    let second = verdict.texts("runners_up")[0].split("; ").next().unwrap();
    let mut best_two = [verdict.texts("settings")[0], second];
    best_two.sort();
    assert_eq!(best_two, ["alpha=0.1 n=16", "alpha=0.4 n=4"]);
    assert_mentions(&study.stdout, &["held-out-error", "The data cannot tell"]);
}

#[test]
fn a_log_in_which_nothing_terminates_is_a_continuing_problem() {
    let lab = Lab::new();
    lab.write("log.csv", Mdp::walk(5, false).limited(20).log(4000, u64::MAX, 1));
    lab.refuses(&format!("{{{ON_LOG}, learner: td-lambda}}"), &["average-reward", "gamma"]);
    lab.refuses(&format!("{{{ON_LOG}, gamma: 1, learner: td-lambda}}"), &["continuing"]);
    lab.run(&format!("{{{ON_LOG}, gamma: 0.9, episodes: 10, learner: monte-carlo}}"));
    let study = lab.run(&format!(
        "{{{ON_LOG}, learner: {{use: differential-td-lambda, alpha: [0, 0.05], eta: 0.01}},
          measure: {{metrics: [held-out-error, return-error]}}}}"
    ));
    for metric in ["held-out-error", "return-error"] {
        assert_eq!(best_by(&study, metric, "alpha"), "0.05");
    }
}

#[test]
fn truncated_episodes_of_a_log_count() {
    // The value is -50, and that of the episodes that end in time is about -10.
    let lab = Lab::new();
    let study = lab.write("log.csv", time_limited_log()).run(&format!(
        "{{{ON_LOG}, learner: {{use: td-lambda, alpha: 0, initial: [-10, -25, -50, -100]}},
          measure: {{metrics: [return-error, held-out-error, smoothed-return-error]}}}}"
    ));
    for metric in ["return-error", "held-out-error", "smoothed-return-error"] {
        assert_eq!(best_by(&study, metric, "initial"), "-50", "{metric}");
    }
}

#[test]
fn return_error_agrees_with_the_true_error_under_slow_mixing_and_time_limits() {
    for (scenario, truth) in [
        (
            "runs: 8, steps: 400000, environment: {use: continuing-random-walk, states: 101},
             learner: {use: differential-td-lambda, eta: 0.001, lambda: 0.9, alpha: [0.001, 0.01, 0.03, 0.1]}",
            "rmsve-tvr",
        ),
        (
            "episodes: 100, max_episode_steps: 700, environment: {use: grid-world, size: 12},
             learner: {use: td-lambda, lambda: 0.5, alpha: [0, 0.01, 0.03, 0.1, 0.3]}",
            "rmsve",
        ),
        (
            "episodes: 100, environment: random-walk, policy: {behaviour: [0.55, 0.45]},
             learner: {use: td-lambda, lambda: 0.5, alpha: [0, 0.01, 0.2, 0.9]}",
            "rmsve",
        ),
    ] {
        let study =
            Lab::new().run(&format!("{{{scenario}, measure: {{metrics: [return-error, {truth}]}}}}"));
        assert_eq!(best_by(&study, "return-error", "alpha"), best_by(&study, truth, "alpha"));
    }
}

#[test]
fn online_selection_works_on_a_chain_that_mixes_slowly() {
    let study = Lab::new().run(
        "{runs: 8, steps: 400000, environment: {use: continuing-random-walk, states: 101},
          learner: {use: differential-td-lambda, eta: 0.001, lambda: 0.9}, strategy: race,
          select: {parameter: alpha, among: [0.001, 0.003, 0.01, 0.03, 0.1], mode: online}}",
    );
    assert!(study.table("strategies.csv").number("regret") < 5.0);
}

#[test]
fn runs_and_trials_draw_on_the_whole_log() {
    // Each episode is one step that pays its own number, which a learner with α = 1 remembers.
    let lab = Lab::new();
    let rows = String::from_iter((0..100).map(|episode| format!("0,{episode},0,1\n")));
    lab.write("log.csv", format!("state,reward,next_state,terminated\n{rows}"));
    let common = format!("{ON_LOG}, episodes: 10, runs: 200");
    let study =
        lab.run(&format!("{{{common}, learner: {{use: td-lambda, alpha: 1}}, sinks: weights}}"));
    let last_episodes = study.weights();
    assert_eq!(last_episodes[0], 9.0);
    assert!(
        (1..10)
            .all(|tenth| last_episodes.iter().any(|&it| (it / 10.0).floor() == f64::from(tenth)))
    );
    // 200 runs of a log with room for 10 are worth fewer than 10.
    let stated = study.table("comparison.csv").number("stderr");
    assert!(stated > 4.0 * study.summary().number("stderr"));
    assert_mentions(&study.stdout, &["room for 10"]);

    lab.write("log.csv", time_limited_log());
    let study = lab.run(&format!(
        "{{{ON_LOG}, episodes: 10, runs: 30, gamma: 0.9, learner: {{use: n-step-td, alpha: 0.1}},
          select: {{parameter: n, among: {{from: 1, to: 8}}, budget: 16}}, strategy: equal}}"
    ));
    let searches = study.table("strategies.csv");
    assert!(searches.number("chose_best") < 1.0 && searches.number("regret_stderr") > 0.0);
}

#[test]
fn on_a_log_equal_entries_are_seldom_called_different() {
    // The value is -5, so predictions that stay 1 above it and 1 below it are equally wrong.
    let lab = Lab::new();
    let scenario = format!(
        "{{{ON_LOG}, learner: [{{use: td-lambda, alpha: 0, initial: -4}}, {{use: td-lambda, alpha: 0, initial: -6}}, {{use: td-lambda, alpha: 0, initial: 0}}]}}"
    );
    let mut alarms = 0;
    for seed in 0..60 {
        lab.write("log.csv", Mdp::one_state(0.2).log(u64::MAX, 200, seed));
        let verdicts = lab.run(&scenario).table("comparison.csv");
        alarms += u32::from(verdicts.texts("verdict")[1] == "worse");
        assert_eq!(verdicts.texts("verdict")[2], "worse");
    }
    assert!(alarms <= 6, "{alarms}");
}

#[test]
fn where_the_data_cannot_tell_nothing_is_ranked_and_the_weights_are_given() {
    let never_repeats = String::from_iter((0..400).map(|step| {
        let state = step + step / 10;
        format!("{state},1,{},{},{},1\n", state + 1, step == 9, step % 10 == 9)
    }));
    let one_action = Mdp::one_state(0.2).log(500, u64::MAX, 1).replace(",1\n", ",0.5\n");
    for (log, reason) in [
        (Mdp::walk(19, true).log(u64::MAX, 2, 1), "too short"),
        (format!("state,reward,next_state,terminated,truncated,rho\n{never_repeats}"), "cut off"),
        (Mdp::one_state(0.2).log(500, u64::MAX, 1).replace(",-1,", ",0,"), "every reward"),
        (one_action, "lacks 50% of what the target policy would do"),
    ] {
        let lab = Lab::new();
        let study = lab.write("log.csv", log).run(&format!(
            "{{{ON_LOG}, learner: [{{use: td-lambda, alpha: [0.1, 0.2], initial: 1}}, lstd-lambda], sinks: weights}}"
        ));
        let verdicts = study.table("comparison.csv");
        assert_eq!(verdicts.texts("verdict"), ["cannot tell"; 2], "{reason}");
        assert_eq!(verdicts.texts("rank"), [""; 2]);
        assert_mentions(&study.stdout, &["cannot tell", reason]);
        assert_mentions(&study.read("report.html"), &[reason]);
        assert!(study.weights().iter().any(|&weight| weight != 0.0 && weight != 1.0));
    }
}

#[test]
fn states_that_are_seldom_seen_are_judged_by_the_target_policys_values() {
    // Under the behaviour policy they are worth -4.
    for seed in 1..=3 {
        let lab = Lab::new();
        lab.write("log.csv", Mdp::even_odds(1000).off_policy(0.7).log(5000, u64::MAX, seed));
        let study = lab.run(&format!(
            "{{{ON_LOG}, gamma: 0.9, learner: {{use: td-lambda, alpha: 0, initial: [-4, -3, -2, 0, 2]}}}}"
        ));
        assert_eq!(study.table("comparison.csv").texts("settings"), ["initial=0"]);
    }
}

#[test]
fn lstd_runs_on_an_off_policy_log() {
    let lab = Lab::new();
    let rows = "0,1,1,1,0.625\n".repeat(4) + "0,0,1,1,2.5\n";
    lab.write("log.csv", format!("state,reward,next_state,terminated,rho\n{rows}"));
    let study = lab.run(&format!(
        "{{{ON_LOG}, gamma: 0.5, learner: {{use: lstd-lambda, epsilon: 1e-9}}, sinks: weights}}"
    ));
    assert_close(&study.weights(), &[0.5], 1e-8);
}

#[test]
fn a_state_that_hides_something_is_judged_by_its_returns() {
    // A cue, a corridor that looks the same after either cue, and the reward that the cue foretold.
    let lab = Lab::new();
    let episode = |number: u32| {
        let cue = number.count_ones() % 2;
        format!("{cue},0,2,0\n2,{},0,1\n", 2.0 * f64::from(cue) - 1.0)
    };
    let rows = String::from_iter((0..1000).map(episode));
    lab.write("log.csv", format!("state,reward,next_state,terminated\n{rows}"));
    let study =
        lab.run(&format!("{{{ON_LOG}, learner: {{use: td-lambda, alpha: 0.05, lambda: [0, 1]}}}}"));
    assert_eq!(study.table("comparison.csv").texts("settings"), ["lambda=1"]);
}

#[test]
fn warnings_are_stored_and_shown_later() {
    let lab = Lab::new();
    lab.write("log.csv", "state,reward,next_state,terminated\n<note>,1,1,1\n<NOTE>,1,1,1");
    let study = lab.run_with(
        &format!("{{{ON_LOG}, learner: {{use: faulty-learner, fault: chatty}}}}"),
        &faulty(),
    );
    let compared = lab.tdlab(&format!("compare {}", study.name)).ok();
    assert_mentions(&compared, &["<note>", "hello from the plugin"]);
    std::fs::remove_file(lab.path("log.csv")).unwrap();
    lab.tdlab(&format!("report {}", study.name)).ok();
    assert_mentions(&study.read("report.html"), &["&lt;note&gt;", "hello from the plugin"]);
}
