//! A diverged run is a result: counted, kept, and never the winner.

use crate::support::*;

#[test]
fn a_configuration_with_any_diverged_run_cannot_win() {
    // One reward in 100 is so large that any learning from it counts as divergence.
    let lab = Lab::new();
    lab.write("m.csv", "state,action,probability,next_state,reward,terminated\n0,0,0.99,0,1,1\n0,0,0.005,0,1e110,1\n0,0,0.005,0,-1e110,1");
    let study = lab.run("{runs: 30, episodes: 10, environment: {use: finite-mdp, file: m.csv}, learner: {use: td-lambda, alpha: [1e30, 0.5, 0], initial: 5}, sinks: [jsonl, curves-csv]}");
    let summary = study.summary();
    let diverged = summary.numbers("diverged");
    assert!(
        diverged[0] == 30.0 && (1.0..9.0).contains(&diverged[1]) && diverged[2] == 0.0,
        "{diverged:?}"
    );
    assert_eq!(summary.texts("mean")[..2], ["inf", "inf"]);
    assert_eq!(summary.numbers("runs"), [30.0; 3]);
    assert_eq!(study.table("comparison.csv").texts("settings"), ["alpha=0"]);
    assert_mentions(&study.stdout, &["30 diverged", &format!("30, {} diverged", diverged[1])]);
    assert_eq!(study.events("divergence").len() as f64, diverged[0] + diverged[1]);
    assert_eq!(study.table("curves.csv").0.len(), 3 * 30 * 10);

    let before = study.read("summary.csv");
    lab.tdlab(&format!("report {}", study.name)).ok();
    assert_eq!(study.read("summary.csv"), before);
}

#[test]
fn an_error_that_is_merely_large_is_reported_as_it_is() {
    let summary = Lab::new()
        .run("{runs: 5, steps: 20000, environment: baird, learner: {use: td-lambda, alpha: 0.01}}")
        .summary();
    assert_eq!(summary.number("diverged"), 0.0);
    assert!((1e10..1e100).contains(&summary.number("final")));
}

#[test]
fn a_study_in_which_everything_diverges_still_ends_well() {
    let study = Lab::new().run(
        "{runs: 2, steps: 9000, environment: baird, learner: {use: td-lambda, alpha: [0.5, 1]}}",
    );
    assert_eq!(study.table("comparison.csv").texts("verdict"), ["diverged"]);
}
