//! A plugin author's way: new, build, check, run.

use std::path::Path;

use crate::support::*;

fn cargo(lab: &Lab, folder: &str, arguments: &[&str]) {
    let mut cargo = lab.program(env!("CARGO"));
    cargo.current_dir(lab.path(folder)).args(arguments).env("CARGO_NET_OFFLINE", "true");
    Ended::of(cargo.env("CARGO_TARGET_DIR", Path::new(SCRATCH).join("authoring"))).ok();
}

fn built(name: &str) -> String {
    shlex::try_quote(&format!("{SCRATCH}/authoring/release/{}", library_name(name)))
        .unwrap()
        .into_owned()
}

fn lines_of_code(text: &str) -> usize {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("//")).count()
}

#[test]
fn each_template_is_short_and_passes_its_own_test_and_c_equals_rust() {
    let lab = Lab::new();
    for kind in ["learner", "control", "strategy", "environment", "continuous"] {
        assert_mentions(
            &lab.tdlab(&format!("plugin new {kind} new-{kind}")).ok(),
            &["cargo build --no-default-features", "tdlab plugin check", "--plugins target/debug"],
        );
        assert!(lines_of_code(&lab.read(&format!("new-{kind}/src/lib.rs"))) <= 40, "{kind}");
        // One folder for all of them, so that the SDK is built once.
        for file in ["src/lib.rs", "tests/check.rs", "Cargo.toml", "scenario.yaml"] {
            lab.write(&format!("new-learner/{file}"), lab.read(&format!("new-{kind}/{file}")));
        }
        cargo(&lab, "new-learner", &["test", "--release"]);
    }
    lab.tdlab("plugin new learner in-c --lang c").ok();
    Ended::of(
        lab.program("make").args(["-C", "in-c", "test", "CFLAGS=-Werror"]).env("TDLAB", TDLAB),
    )
    .ok();
    let learners = ["in-c", "new-learner"].map(|name| {
        format!("{{use: {name}, alpha: [0.01, 0.02], lambda: [0, 0.7], reward_scale: 2}}")
    });
    let scenario = format!(
        "{{runs: 3, steps: 2000, environment: collision, learner: [{}], measure: {{metrics: [rmsve, td-error]}}}}",
        learners.join(", ")
    );
    let summary = lab
        .run_with(&scenario, &format!("--plugins in-c/build --plugins {}", built("new-learner")))
        .summary();
    assert_close(
        &summary.with("label", "in-c").numbers("mean"),
        &summary.with("label", "new-learner").numbers("mean"),
        1e-12,
    );

    let tutorial = std::fs::read_to_string(format!("{ROOT}/docs/writing-plugins.md")).unwrap();
    lab.write("new-learner/src/lib.rs", crate::docs::blocks(&tutorial, "rust").concat());
    let [prediction, control] = crate::docs::blocks(&tutorial, "yaml")[..] else {
        panic!("two scenarios")
    };
    lab.write("new-learner/scenario.yaml", prediction);
    cargo(&lab, "new-learner", &["test", "--release"]);
    cargo(&lab, "new-learner", &["build", "--no-default-features"]);
    let release = built("new-continuous");
    let development = release.replace("/authoring/release/", "/authoring/debug/");
    lab.tdlab(&format!("plugin check {development}")).ok();
    let sweep = "{runs: 3, episodes: 20, environment: gambler, features: [tabular, fourier], learner: [
        {use: emphatic-beta, alpha: [0.01, 0.02], lambda: [0, 0.5]}, {use: clipped-n-step, alpha: 0.01, n: [1, 2, 5]}, scaled-td]}";
    for scenario in [sweep, control] {
        let means = |library| {
            lab.run_with(scenario, &format!("--plugins {library}")).summary().numbers("mean")
        };
        assert_close(&means(&development), &means(&release), 1e-9);
    }
    // Every way of playing a fair game wins about half the time.
    let summary =
        lab.run_with(control, &format!("--plugins {}", built("new-continuous"))).summary();
    assert_close(&summary.numbers("mean"), &[0.5; 2], 0.06);
}

#[test]
fn new_never_overwrites_or_repeats_a_name() {
    let lab = Lab::new();
    lab.write("mine/notes", "keep").tdlab("plugin new learner mine").fails(2, &["exists"]);
    lab.tdlab("plugin new learner tdc").fails(2, &["already"]);
    lab.tdlab("plugin new learner ../up").fails(2, &["letters"]);
}

#[test]
fn every_bundled_plugin_passes_its_checks() {
    let lab = Lab::new();
    lab.write("m.csv", data("frozen-lake.csv")).write("t.csv", data("walk-episodes.csv"));
    for name in
        lab.tdlab("plugin list").ok().lines().map(|line| line.split_whitespace().nth(1).unwrap())
    {
        let set = [("finite-mdp", "--set file=m.csv"), ("trajectory", "--set file=t.csv")]
            .into_iter()
            .find(|it| it.0 == name);
        let report = lab.tdlab(&format!("plugin check {name} {}", set.unwrap_or_default().1)).ok();
        assert!(report.matches("  ok  ").count() >= 6, "{report}");
    }
}
