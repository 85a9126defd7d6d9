//! Scenario files as people type and save them, and as they get them wrong.

use itertools::Itertools;
use proptest::prelude::*;

use crate::support::*;

const PLAIN: &str = "runs: 2
steps: 1000
environment: random-walk
learner:
  use: n-step-td
  alpha: 0.5
  alpha_decay: 0.999
  n: 2
";

#[test]
fn other_spellings_give_the_same_result() {
    let lab = Lab::new();
    let expected = lab.run(PLAIN).read("summary.csv");
    let respelt = [
        ("0.5", "5e-1"),
        ("0.5", "\"0.5\""),
        ("0.5", ".5"),
        ("1000", "1e3"),
        ("1000", "1_000"),
        ("n: 2", "n: 2.0"),
        ("n-step-td", "N_Step_TD"),
        ("alpha_decay", "alpha-decay"),
        ("runs", "Runs"),
        (" ", "\u{a0}"),
        ("\n", "\r\n"),
        ("runs", "---\nruns"),
        ("runs", "\u{feff}runs"),
        ("random-walk", "{use: random-walk}"),
        ("learner:\n", "x-common: &common {n: 9, use: n-step-td}\nlearner:\n  <<: *common\n"),
    ];
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{PLAIN}").encode_utf16().flat_map(order).collect_vec()
    };
    let files = respelt.iter().map(|(from, to)| PLAIN.replace(from, to).into_bytes());
    for file in files.chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]) {
        lab.write("t.yaml", &file).tdlab("run t.yaml --out t --overwrite").ok();
        assert_eq!(lab.read("t/summary.csv"), expected, "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn a_mistake_is_refused_with_its_file_line_and_key() {
    for (from, to, mentions) in [
        ("1000", "1.5", &["s.yaml:2: steps:", "whole number"][..]),
        ("n: 2", "n: 0", &["s.yaml:8: learner.n:", "from 1 to"]),
        ("0.999", "1.2", &["s.yaml:7: learner.alpha_decay:", "up to 1"]),
        ("0.5", ".nan", &["s.yaml:6: learner.alpha:", "0 or more"]),
        ("0.5", "[]", &["s.yaml:6: learner.alpha:", "empty list"]),
        ("0.5", "0,5", &["s.yaml:6: learner.alpha:", "with a point"]),
        ("0.5", "\n    - 0.1\n    - -1", &["s.yaml:8: learner.alpha[1]:"]),
        ("0.5", "{from: 0, to: 1}", &["s.yaml:6:", "`step` or `points`"]),
        ("alpha:", "alhpa:", &["s.yaml:6: learner.alhpa:", "did you mean `alpha`"]),
        ("steps", "step", &["s.yaml:2: step:", "did you mean `steps`"]),
        ("n-step-td", "n-stpe-td", &["s.yaml:5: learner.use:", "did you mean `n-step-td`"]),
        ("n-step-td", "ocba", &["s.yaml:5:", "strategy"]),
        ("n: 2", "n: 2\n  alpha: 1", &["s.yaml:9:", "`alpha` is given twice"]),
        ("n: 2", "n: 2\n  alpha-decay: 1", &["s.yaml:9:", "given twice"]),
        ("  n: 2", "\tn: 2", &["s.yaml:8:", "tab"]),
        (
            "learner:\n",
            "x-a: &a {initial: x}\nlearner:\n  <<: *a\n",
            &["s.yaml:4: learner.initial:"],
        ),
        ("steps: 1000\n", "", &["`steps` or `episodes`"]),
        (
            "runs: 2",
            "select: {parameter: alpha, among: [1], budget: 1}\nstrategy: SDSPA",
            &["s.yaml:2: strategy:", "did you mean `sdpsa`"],
        ),
    ] {
        Lab::new().refuses(&PLAIN.replace(from, to), mentions);
    }
}

#[test]
fn set_changes_values_and_is_named_in_errors() {
    let lab = Lab::new();
    let two = "{runs: 1, steps: 9, environment: random-walk, learner: [n-step-td, {use: td-lambda, alpha: 0.3}]}";
    let summary = lab
        .run_with(
            two,
            "--set learner.lambda=[0,1] --set learner.0.alpha=[0.2] --set environment.states=[5]",
        )
        .summary();
    assert_eq!(
        [summary.texts("lambda"), summary.texts("alpha"), summary.texts("states")],
        [["", "0", "1"], ["0.2", "0.3", "0.3"], ["5"; 3]]
    );
    lab.tdlab("run s.yaml --set learner.lamda=0.9").fails(2, &["--set learner.lamda=0.9"]);
    lab.tdlab("run s.yaml --set learner.1.lamda=0.9").fails(2, &["did you mean `lambda`"]);
    lab.tdlab("run s.yaml --set runs").fails(2, &["KEY=VALUE"]);
}

#[test]
fn ranges_include_both_ends_and_give_plain_decimals() {
    for (range, expected) in [
        ("{from: 0.1, to: 0.4, step: 0.1}", "0.1 0.2 0.3 0.4"),
        ("{from: 0.001, to: 1, points: 4, scale: log}", "0.001 0.01 0.1 1"),
        ("{from: 0.3, to: -0.3, step: 0.1}", "0.3 0.2 0.1 0 -0.1 -0.2 -0.3"),
        ("{from: 0, to: 1, step: 0.4}", "0 0.4 0.8 1"),
        ("[5, {from: 0, to: 1, points: 3}, 1]", "5 0 0.5 1"),
    ] {
        let summary = Lab::new().run(&format!("{PLAIN}  initial: {range}")).summary();
        assert_eq!(summary.texts("initial").join(" "), expected);
    }
}

#[test]
fn labels_are_text_and_are_made_distinct() {
    let learners = "[{use: tdc, label: no}, {use: tdc, label: 1.10}, {use: n-step-td, n: 2}, {use: n-step-td, n: 4}, gtd2, gtd2]";
    let summary = Lab::new()
        .run(&format!("{{runs: 1, steps: 9, environment: random-walk, learner: {learners}}}"))
        .summary();
    assert_eq!(
        summary.texts("label"),
        ["no", "1.10", "n-step-td n=2", "n-step-td n=4", "gtd2", "gtd2 #2"]
    );
}

#[test]
fn swept_parameters_that_share_a_name_are_qualified() {
    let study = Lab::new().run("{runs: 1, steps: 9, gamma: [0.5, 0.9], environment: {use: random-mdp, gamma: [0.1], seed: [1, 2]}, learner: tdc}");
    assert!(study.read("summary.csv").starts_with("label,learner,strategy,scenario.gamma,seed,environment.gamma,metric,mean,stderr,final,runs,diverged\n"));
}

#[test]
fn a_name_cannot_lead_out_of_the_results_folder() {
    let lab = Lab::new();
    lab.write("s.yaml", format!("name: ../x\n{PLAIN}")).tdlab("run s.yaml").ok();
    assert!(lab.path("results/x/summary.csv").exists() && !lab.path("x").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn what_is_past_a_limit_is_refused_within_caps_on_memory_and_time() {
    let aliases = (0..12)
        .map(|level| {
            format!(
                "x-{}: &a{} [{}]\n",
                level + 1,
                level + 1,
                vec![format!("*a{level}"); 9].join(",")
            )
        })
        .join("");
    let sweep = "{from: 0.0001, to: 1, points: 10000}";
    for scenario in [
        format!("x-0: &a0 [1]\n{aliases}{PLAIN}"),
        format!("x-0: &a [{}]\nx-1: [{}]", "1,".repeat(100_000), "*a,".repeat(100_000)),
        format!("name: {}{}", "[".repeat(10_000), "]".repeat(10_000)),
        format!("name: {}", "{a: ".repeat(200_000)),
        format!("name:\n{}x", "- ".repeat(10_000)),
        format!("{PLAIN}{}", "# padding\n".repeat(200_000)),
        format!("{}  initial: {sweep}", PLAIN.replace("0.5", sweep).replace("0.999", sweep)),
        PLAIN.replace("0.5", "{from: 0, to: 1, step: 1e-12}"),
        PLAIN.replace("random-walk", "{use: random-walk, states: 1e12}"),
        PLAIN.replace("random-walk", "{use: random-mdp, states: 1e7, actions: 1e6}"),
        PLAIN.replace("random-walk", "grid-world\nfeatures: {use: fourier, count: 1e6}"),
        PLAIN.replace("runs: 2", "runs: 1e12"),
        PLAIN.replace("1000", "1e12\nmeasure: {every: 1}"),
    ] {
        let lab = Lab::new();
        let capped = ["-c", "ulimit -v 1000000 -t 5; exec \"$0\" run s.yaml", TDLAB];
        Ended::of(lab.write("s.yaml", scenario).program("bash").args(capped)).fails(2, &["limit"]);
    }
}

const RICH: &str = "{seed: 1, runs: 2, episodes: 3, gamma: 0.9, max_episode_steps: 20, environment: {use: random-mdp, states: 5, actions: 2, successors: 2}, features: {use: tiles, tilings: 2, tiles: 3}, policy: {target: [0.5, 0.5]}, learner: [{use: n-step-td, alpha: {from: 0.1, to: 0.3, points: 2, scale: log}}], measure: {metrics: [rmsve, rmspbe], every: 1}, select: {parameter: n, among: [1, 2, 3], budget: 9, reference_runs: 2}, strategy: [{use: sdpsa, start: 2, delta: 1}, ocba, race], sinks: [weights]}";

#[test]
fn return_error_scores_episodes_that_are_all_cut_short() {
    let study = Lab::new().run(&RICH.replace("rmspbe", "return-error"));
    let scores = study.summary().with("metric", "return-error").numbers("mean");
    assert!(!scores.is_empty());
    assert!(scores.iter().all(|score| score.is_finite()), "{scores:?}");
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn any_scenario_gives_a_result_or_a_clear_refusal(edits in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&[
        "0", "1", "2", "-1", "7", "0.5", "1e-320", "1e308", ".inf", "~", "true", "[]", "{}", "[1, 2]", "[[0]]", "''", "é", "*a", "!x y", "{from: 3, to: 1}",
        "steps", "lambda", "alpha", "initial", "label", "mode: online, segment", "objective: td-error, budget", "fourier", "random-binary", "return-error", "held-out-error", "smoothed-return-error", "fixed-point-error", "equal", "lstd-lambda",
    ][..])), 1..3)) {
        let mut words = RICH.split_inclusive([' ', '[', '{']).map(str::to_owned).collect_vec();
        for (position, word) in edits {
            let old = position.get_mut(&mut words);
            *old = word.to_owned() + old.trim_start_matches(|it: char| it.is_alphanumeric() || "-._".contains(it));
        }
        let ended = Lab::new().write("s.yaml", words.concat()).tdlab("run s.yaml");
        let is_clear = ended.code == Some(0) || ended.code == Some(2) && ended.stderr.contains("s.yaml") || ended.stderr.contains("nothing to measure");
        prop_assert!(is_clear && !ended.stderr.contains("panicked"), "{}\n{}", words.concat(), ended.stderr);
    }
}

#[test]
fn a_value_is_never_dropped_or_rounded_unseen() {
    let lab = Lab::new();
    let study = lab.run("{seed: 1_234_567_890_123_456_789, runs: 1, steps: 1, environment: random-walk, learner: tdc}");
    assert_mentions(&study.read("manifest.json"), &["1234567890123456789"]);
    lab.tdlab("run s.yaml --set learner.alpha=7 --set learner.alpha=null --out default").ok();
    assert_eq!(lab.read("default/summary.csv"), study.read("summary.csv"));
    lab.tdlab("run s.yaml --set seed=").fails(2, &["value is missing", "seed=null"]);
    lab.refuses(
        "{gamma: 0.5, steps: 1, environment: {use: random-mdp, gamma: [0.9, 0.99]}, learner: tdc}",
        &["gamma", "override"],
    );
}
