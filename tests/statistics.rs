//! Intervals, paired differences and warnings, against the same things worked out here.

use serde_json::Value;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use crate::support::*;

fn walk(rest: &str) -> String {
    format!(
        "{{episodes: 10, environment: random-walk, measure: {{metrics: rmse, every: 10}}, {rest}}}"
    )
}

#[test]
fn differences_are_paired_and_corrected_by_holms_method() {
    // These differences are not skewed, and the scores only upwards, so Student's formulas apply.
    let lab = Lab::new();
    let entries = [("base", 0.3), ("near", 0.249), ("far", 0.9), ("fair", 0.22)]
        .map(|(label, alpha)| format!("{{use: n-step-td, n: 4, label: {label}, alpha: {alpha}}}"));
    let study =
        lab.run(&walk(&format!("runs: 40, sinks: curves-csv, learner: [{}]", entries.join(", "))));
    let table = Rows::parse(
        &lab.tdlab(&format!("compare {} --baseline base --format csv", study.name)).ok(),
    );
    let (scores, t) = (
        |label| study.table("curves.csv").with("label", label).numbers("value"),
        StudentsT::new(0.0, 1.0, 39.0).unwrap(),
    );
    let summarise = |values: &[f64]| (values.mean(), values.std_dev() / 40_f64.sqrt());

    let (mean, error) = summarise(&scores("base"));
    assert_close(
        &["mean", "low"].map(|it| table.with("label", "base").number(it)),
        &[mean, mean - 2.022690920036761 * error],
        1e-10,
    );
    let mut tests = ["near", "far", "fair"].map(|label| {
        let (mean, error) = summarise(&Vec::from_iter(
            scores(label).iter().zip(scores("base")).map(|(a, b)| a - b),
        ));
        (2.0 * t.sf((mean / error).abs()), mean, table.with("label", label))
    });
    tests.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut adjusted = 0.0_f64;
    for ((p, mean, row), left) in tests.iter().zip([3.0, 2.0, 1.0]) {
        adjusted = adjusted.max(p * left).min(1.0);
        assert_close(
            &[row.number("difference"), row.number("p_holm") / adjusted],
            &[*mean, 1.0],
            1e-9,
        );
        let spans_zero =
            row.number("difference_low") <= 0.0 && row.number("difference_high") >= 0.0;
        assert_eq!(
            [spans_zero, row.texts("verdict") == ["not distinguished"]],
            [adjusted > 0.05; 2]
        );
    }
    assert!(tests[0].0 < 1e-6 && adjusted > 0.05, "{tests:?}");
}

#[test]
fn fresh_runs_give_honest_intervals_for_the_winner_of_equal_settings() {
    // An episode has 40 stages after its start. At each it draws a height of ±1 or 0, and is paid
    // the change in height. So the n-step return from the start is the height at stage n, and with
    // α = 1 that becomes the start's weight. Only the start has a feature, so the settings of n are
    // equal in the mean and independent: each has an error of 1 there with chance 1/2.
    const STAGES: i32 = 40;
    let lab = Lab::new();
    let state = |stage: i32, height: i32| if stage == 0 { 0 } else { 3 * stage - 1 + height };
    let mut model = "state,action,probability,next_state,reward,terminated\n".to_owned();
    for (stage, height) in std::iter::once((0, 0)).chain(itertools::iproduct!(1..=STAGES, -1..=1)) {
        let from = state(stage, height);
        if stage == STAGES {
            model += &format!("{from},0,1,0,{},true\n", -height);
            continue;
        }
        for (chance, next) in [(0.25, -1), (0.5, 0), (0.25, 1)] {
            let to = state(stage + 1, next);
            model += &format!("{from},0,{chance},{to},{},false\n", next - height);
        }
    }
    lab.write("m.csv", model).write("f.csv", "1\n".to_owned() + &"0\n".repeat(3 * STAGES as usize));
    // The other stages are predicted as 0, and so have a mean squared error of 1/2 each.
    let truth = (20.0_f64 / 41.0).sqrt().midpoint((21.0_f64 / 41.0).sqrt());
    let (repeats, mut fresh, mut own) = (150, 0, 0);
    for seed in 0..repeats {
        let study = lab.run(&format!("{{seed: {seed}, runs: 50, episodes: 1, gamma: 1, environment: {{use: finite-mdp, file: m.csv}}, features: {{use: file, file: f.csv}}, learner: {{use: n-step-td, alpha: 1, n: {{from: 1, to: {STAGES}}}}}}}"));
        let reported = study.table("comparison.csv");
        fresh += i32::from((reported.number("low")..reported.number("high")).contains(&truth));
        let winner =
            study.summary().with("n", reported.texts("settings")[0].trim_start_matches("n="));
        own += i32::from((winner.number("mean") - truth).abs() < 2.01 * winner.number("stderr"));
    }
    println!("of {repeats}, fresh intervals covered {fresh} and the winners' own {own}");
    assert!(fresh >= 132 && own < 75);
}

#[test]
fn folders_are_paired_only_if_their_problems_are_equal() {
    let lab = Lab::new();
    let (swept, single) = (
        lab.run(&walk("learner: {use: n-step-td, alpha: [0.2, 0.4]}")),
        lab.run(&walk("learner: tdc")),
    );
    let again = lab.run(&walk("runs: 60, learner: tdc"));
    let compare = |a: &Study, b: &Study, format: &str| {
        lab.tdlab(&format!("compare {} {} --format {format}", a.name, b.name))
    };
    assert_mentions(
        &compare(&swept, &single, "table").ok(),
        &["unpaired", "unequal budgets", "reported on fresh ones"],
    );
    let json: Value = serde_json::from_str(&compare(&single, &again, "json").ok()).unwrap();
    assert_eq!(json["entries"][1]["difference"], 0.0);
    assert_eq!(json["entries"][1]["verdict"], "not distinguished");
    for (other, key) in [("seed: 1", "`seed`"), ("gamma: 0.9", "`gamma`")] {
        compare(&single, &lab.run(&walk(&format!("{other}, learner: tdc"))), "table")
            .fails(2, &["problems differ", key]);
    }
    lab.tdlab(&format!("compare {} --baseline tcd", single.name)).fails(2, &["`tcd`", "tdc"]);
}

#[test]
fn weak_comparisons_are_warned_of() {
    let stdout = Lab::new()
        .run(&walk(
            "runs: 29, learner: {use: td-lambda, alpha: [0.001, 0.002, 0.003], lambda: [0, 0.5, 1]}",
        ))
        .stdout;
    assert_mentions(&stdout, &["under 30", "edge of its grid", "td-lambda (alpha=0.003)."]);
    assert!(
        !Lab::new()
            .run(&walk("runs: 30, learner: {use: n-step-td, n: 4, alpha: [0.01, 0.3, 1]}"))
            .stdout
            .contains("Warning")
    );
}

#[test]
fn labels_stay_text_in_every_format_and_tables_fit_100_columns() {
    let lab = Lab::new();
    let labels = ["=1+1", "a_b & 5%", "</script><b>", "[x](y) | \\e[31m", &"long ".repeat(40)];
    let entries = labels.map(|label| {
        format!(
            "{{use: tdc, label: \"{label}\", alpha: [0.1, 0.2], beta: [0.1, 0.2], lambda: [0, 1]}}"
        )
    });
    let study = lab.run(&walk(&format!("learner: [{}], sinks: [weights]", entries.join(", "))));
    assert!(
        study.stdout.lines().all(|line| line.chars().count() <= 100 && !line.contains('\u{1b}')),
        "{}",
        study.stdout
    );
    let format = |name: &str| lab.tdlab(&format!("compare {} --format {name}", study.name)).ok();
    assert_mentions(&format("latex"), &["\\toprule", "a\\_b \\& 5\\%", "\\textless{}/script"]);
    assert_mentions(&format("markdown"), &["&lt;/script>", "[x]\\(y) \\|"]);
    assert_eq!(format("csv"), study.read("comparison.csv"));
    for file in files_in(&study.folder)
        .into_iter()
        .chain(files_in(study.folder.join("figures")))
        .filter(|it| it.is_file())
    {
        let text = std::fs::read_to_string(&file).unwrap();
        match file.extension().unwrap().to_str().unwrap() {
            "csv" => assert!(!text.contains("\n=") && !text.contains(",="), "{file:?}"),
            "svg" | "html" => assert!(
                !text.contains("<b>") && !text.contains("b & 5") && !text.contains('\u{1b}'),
                "{file:?}"
            ),
            _ => {}
        }
    }
    assert!(study.summary().texts("label").contains(&"'=1+1"));
}

#[test]
fn repeats_of_one_log_are_no_measure_of_chance() {
    let lab = Lab::new();
    lab.write("log.csv", data("walk-episodes.csv"));
    let study = lab
        .run("{runs: 3, environment: {use: trajectory, file: log.csv}, learner: [td-lambda, tdc], measure: {metrics: return-error}}");
    let second = study.table("comparison.csv").with("rank", 2);
    assert!(second.number("difference") > 0.0);
    assert_eq!(
        ["low", "difference_low", "p_holm", "verdict"].map(|it| second.texts(it)[0]),
        ["", "", "", "untested"]
    );
}

#[test]
fn problems_are_ranked_and_drawn_apart() {
    let study = Lab::new().run("{runs: 3, episodes: 5, gamma: [0.5, 1], environment: {use: random-walk, states: [5, 19]}, learner: {use: td-lambda, alpha: [0.1, 0.2]}}");
    let firsts = study
        .stdout
        .lines()
        .filter(|line| line.trim_start().starts_with("1 ") && !line.contains("alpha="));
    assert_eq!(firsts.count(), 4, "{}", study.stdout);
    assert_mentions(
        &study.read("figures/sensitivity-states.svg"),
        &["td-lambda gamma=0.5", "td-lambda gamma=1"],
    );
}

#[test]
fn the_best_of_many_entries_is_drawn_and_its_interval_allows_for_the_choice() {
    let lab = Lab::new();
    let entries =
        Vec::from_iter((1..=13).map(|it| {
            format!("{{use: td-lambda, label: e{it}, alpha: {}}}", f64::from(it) / 100.0)
        }));
    let study = lab.run(&walk(&format!(
        "learner: [{}, {{use: td-lambda, label: wild, alpha: 1e99}}]",
        entries.join(", ")
    )));
    assert_mentions(&study.read("figures/curves-rmse.csv"), &["e13"]);
    assert_mentions(
        &study.read("report.html"),
        &["Hidden to make room: e1 and wild", "choice among 13"],
    );
    lab.tdlab(&format!("compare {} --baseline wild", study.name)).fails(2, &["`wild`", "diverged"]);
}

#[test]
fn a_fresh_run_that_fails_fails_the_study() {
    // A run fails if its only episode is cut, as about one in three is.
    let lab = Lab::new();
    lab.write("s.yaml", "{runs: 1, episodes: 1, max_episode_steps: 110, environment: random-walk, learner: {use: td-lambda, alpha: [0.1, 0.2]}, measure: {metrics: [rmse, return-error]}}");
    let mut seen = 0;
    for seed in 0..20 {
        let ended = lab.tdlab(&format!("run s.yaml --out {seed} --set seed={seed}"));
        assert_eq!(ended.code == Some(0), !ended.stderr.contains("failed"), "{}", ended.stderr);
        seen += usize::from(ended.stderr.contains("1 fresh run of the winners failed"));
    }
    assert!(seen > 0);
}
