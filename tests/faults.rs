//! Broken plugins: `plugin check` finds each fault, and in a study each stays small.

use crate::abi::C_LEARNER;
use crate::support::*;

fn scenario(fault: &str) -> String {
    format!(
        "{{runs: 3, episodes: 20, environment: random-walk, learner: {{use: faulty-learner, fault: {fault}, level: [1, 2, 5, 3, 6, 4]}}}}"
    )
}

#[test]
fn every_check_fails_on_a_plugin_that_is_broken_in_that_way() {
    let check = |kind: &str, fault: &str, options: &str| {
        Lab::new().tdlab(&format!(
            "plugin check faulty-{kind} {} --set fault={fault} {options}",
            faulty()
        ))
    };
    for kind in ["learner", "returns", "control", "environment", "continuous", "strategy"] {
        check(kind, "none", "").ok();
    }
    let report = check("learner", "only-continuing", "").ok();
    assert_mentions(&report, &["ok parameters", "ok lanes", "endings skipped"]);
    for (kind, fault, name, detail) in [
        ("learner", "panic", "parameters", "level=9"),
        ("learner", "crash", "parameters", "SIGABRT"),
        ("learner", "exit", "parameters", "called exit"),
        ("learner", "unrepeatable", "repeatability", "second run"),
        ("learner", "global", "instances", "another bank"),
        ("learner", "first-lane", "lanes", "lane 1 of 5"),
        ("learner", "changed-by-reading", "chunks", "chunks of 1"),
        ("learner", "bootstraps-at-termination", "endings", "terminal step"),
        ("learner", "stops-at-truncation", "endings", "truncated"),
        ("learner", "trace-outlives-episode", "traces", "next episode"),
        ("returns", "learns-when-not-due", "lanes", "of 19"),
        ("control", "panic", "parameters", "level=9"),
        ("control", "any-action", "actions", "does not offer"),
        ("control", "forgets-a-field", "repeatability", "second run"),
        ("control", "global", "instances", "another bank"),
        ("control", "first-lane", "lanes", "of 8"),
        ("control", "bootstraps-at-termination", "endings", "terminal step"),
        ("control", "stops-at-truncation", "endings", "truncated"),
        ("control", "learns-at-starts", "endings", "between one episode and the next"),
        ("control", "trace-outlives-episode", "endings", "next episode"),
        ("control", "late", "speed", "too late"),
        ("continuous", "global", "copies", "lane 0 of 11"),
        ("continuous", "wrong-units", "ranges", "number 1"),
        ("continuous", "nan", "parameters", "not finite"),
        ("continuous", "empty-range", "parameters", "finite range"),
        ("continuous", "policy", "parameters", "sum to"),
        ("environment", "unrepeatable", "copies", "lane 0 of 11"),
        ("environment", "bound", "parameters", "exit=1"),
        ("environment", "unrepeatable", "repeatability", "same seed"),
        ("environment", "unrepeatable", "chunks", "small chunks"),
        ("environment", "global", "instances", "another stream"),
        ("environment", "not-continuing", "endings", "an episode ended"),
        ("environment", "off-model", "model", "chance of"),
        ("strategy", "bound", "parameters", "hold=0"),
        ("strategy", "unrepeatable", "repeatability", "same seed"),
        ("strategy", "global", "instances", "another search"),
        ("strategy", "overspends", "budget", "left in the budget"),
        ("strategy", "value-as-index", "budget", "index"),
        ("strategy", "dead-slot", "budget", "slot 1"),
    ] {
        let report = check(kind, fault, "").fails(1, &["failed"]).stdout;
        let line = report.lines().find(|line| line.contains(&format!("FAILED  {name}")));
        assert!(
            line.is_some_and(|line| line.contains(detail)
                && (line.contains("panicked") || report.contains("Likely cause"))),
            "{kind} {fault}:\n{report}"
        );
    }
    assert_mentions(
        &check("learner", "hang", "--time-limit 2").fails(1, &[]).stdout,
        &["FAILED speed it did not finish in 2 seconds"],
    );

    assert_mentions(&check("learner", "none", "--set alpha=1e300").stdout, &["lanes skipped"]);

    let lab = Lab::new();
    let library = lab.compile("c", &C_LEARNER.replace("adjust, destroy,", "ignore, destroy,").replace("static const TDLAB_LearnerTable", "static TDLAB_Status ignore(TDLAB_Opaque *h, TDLAB_Slice_Value v) { return TDLAB_OK; }\nstatic const TDLAB_LearnerTable"));
    assert_mentions(
        &lab.tdlab(&format!("plugin check {library}")).fails(1, &[]).stdout,
        &["FAILED parameters when alpha is adjusted"],
    );
}

#[test]
fn a_panic_fails_only_the_configurations_that_cause_it() {
    for fault in ["panic", "panic-in-constructor"] {
        let lab = Lab::new();
        lab.write("s.yaml", scenario(fault))
            .tdlab(&format!("run s.yaml --out o {}", faulty()))
            .fails(1, &["level=5", "level=6", "panicked at", "6 runs failed"]);
        let summary = Rows::parse(&lab.read("o/summary.csv"));
        assert_eq!(summary.numbers("runs"), [3.0, 3.0, 0.0, 3.0, 0.0, 3.0]);
        assert_eq!(
            summary.texts("mean")[0],
            lab.run_with(&scenario("none"), &faulty()).summary().texts("mean")[0]
        );
        assert_mentions(
            &lab.tdlab("status o").ok(),
            &["12 done, 0 missing, 0 diverged, 6 failed", "panicked"],
        );
    }
}

#[test]
fn a_control_learner_that_panics_fails_only_the_configurations_that_cause_it() {
    let lab = Lab::new();
    let scenario = |fault: &str| {
        format!(
            "{{runs: 9, episodes: 5, environment: cliff-walking, learner: {{use: faulty-control, fault: {fault}, level: [1, 5, 2]}}}}"
        )
    };
    lab.write("s.yaml", scenario("panic"))
        .tdlab(&format!("run s.yaml --out o {}", faulty()))
        .fails(1, &["level=5", "panicked at", "9 runs failed"]);
    let summary = Rows::parse(&lab.read("o/summary.csv"));
    assert_eq!(summary.numbers("runs"), [9.0, 0.0, 9.0]);
    assert_eq!(
        summary.texts("mean")[2],
        lab.run_with(&scenario("none"), &faulty()).summary().texts("mean")[2]
    );
}

#[test]
fn a_panic_in_drop_and_a_log_line_reach_the_user() {
    let lab = Lab::new();
    for (fault, message) in
        [("panic-in-drop", "no drop today"), ("chatty", "faulty-learner: hello from the plugin")]
    {
        let ended = lab.write("s.yaml", scenario(fault)).tdlab(&format!(
            "run s.yaml --out {fault} --set runs=1 --set sinks=jsonl {}",
            faulty()
        ));
        assert_mentions(&ended.fails(0, &[message]).stdout, &["rank"]);
    }
    assert!(lab.read("chatty/events.jsonl").contains("hello from the plugin"));
}

#[cfg(unix)]
#[test]
fn a_crash_names_the_plugin_and_keeps_finished_work() {
    let lab = Lab::new();
    let library = lab.compile(
        "c",
        &C_LEARNER.replace(
            "    Lane *lane = &bank->lane[k];\n    double discount",
            "    Lane *lane = NULL;\n    double discount",
        ),
    );
    lab.write(
        "s.yaml",
        "{runs: 40, steps: 1e6, environment: random-walk, learner: [td-lambda, my-plugin]}",
    );
    lab.tdlab("run s.yaml --out o --threads 2 --set runs=2 --plugins plugins")
        .fails(1, &["my-plugin", &library, "SIGSEGV", "finished runs are kept"]);
    assert!(!lab.tdlab("status o").ok().contains("\n0 done"));
}

#[test]
fn numbers_that_a_plugin_hands_back_are_checked() {
    for (fault, message) in [
        ("model-state", "next: 3"),
        ("model-sum", "sum to 0.9"),
        ("sampled-state", "state 9"),
        ("sampled-reward", "NaN"),
    ] {
        let lab = Lab::new();
        lab.write("s.yaml", format!("{{steps: 50, environment: {{use: faulty-environment, fault: {fault}}}, learner: td-lambda}}"));
        lab.tdlab(&format!("run s.yaml {}", faulty())).fails(1, &["faulty-environment", message]);
    }
}
