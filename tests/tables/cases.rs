//! One small input for each kind of file that people have published, from `tests/data/tables`.

use crate::support::*;

enum Expected {
    Values(&'static [f64]),
    Visits(&'static [f64]),
    Weights(&'static [f64]),
    /// What the refusal mentions, and the weights after each remedy.
    Refusal(&'static [&'static str], &'static [(&'static str, &'static [f64])]),
}
use Expected::*;

#[rustfmt::skip]
const CASES: [(&str, Expected); 22] = [
    ("absorbing-goal-gamma-1", Values(&[-2.0, -1.0])),
    ("accent-two-encodings", Values(&[3.0])),
    ("autoreset-same-step", Weights(&[8.0, 0.0])),
    ("continuous-observations", Refusal(&["log.csv:2", "features: tiles"], &[])),
    ("dense-zero-action", Values(&[2.0])),
    ("done-includes-time-limit", Refusal(&["`terminated`", "`truncated`", "time limit"], &[
        ("columns={truncated: done}", &[4.0, 6.0, 10.0]),
        ("columns={terminated: done}", &[1.5, 1.0]),
        ("time_limit=2", &[4.0, 6.0, 10.0]),
    ])),
    ("episode-column", Refusal(&["log.csv:4", "`episode`", "unmarked_ends"], &[
        ("unmarked_ends=terminated", &[0.5, 1.0]),
        ("unmarked_ends=truncated", &[0.625, 1.25]),
    ])),
    ("feature-id-column", Weights(&[1.0])),
    ("log-interleaved-envs", Weights(&[0.5, 1.0])),
    ("lstd-off-policy-log", Weights(&[0.5])),
    ("mdp-other-column-names", Values(&[4.0, 2.0])),
    ("missing-column-unnamed", Values(&[4.0])),
    ("numpy-repr-state", Weights(&[8.0, 0.0])),
    ("one-based-actions", Values(&[3.0])),
    ("policy-has-terminal-row", Values(&[3.0])),
    ("propensity-columns", Weights(&[0.5])),
    ("ratio-other-name", Refusal(&["columns: {rho: is_weight}", "ignore"], &[
        ("columns={rho: is_weight}", &[0.5]),
        ("columns={ignore: is_weight}", &[1.0]),
    ])),
    ("signed-actions-policy-list", Values(&[1.5])),
    ("square-transition-matrix", Refusal(&["matrix", "one row for each transition"], &[])),
    ("start-distribution", Visits(&[0.75, 0.25])),
    ("sweep-values-key", Refusal(&["`alpha: [a, b]`"], &[])),
    ("tiny-negative-probability", Values(&[2.0])),
];

#[test]
fn every_case_gives_its_right_result() {
    assert_eq!(files_in(format!("{ROOT}/tests/data/tables")).len(), CASES.len());
    for (name, expected) in CASES {
        let lab = Lab::new();
        let scenario = format!("{ROOT}/tests/data/tables/{name}/scenario.yaml");
        let solved =
            |column| Rows::parse(&lab.tdlab(&format!("solve {scenario}")).ok()).numbers(column);
        let run = |options: &str| lab.tdlab(&format!("run {scenario} --out out {options}"));
        let weights = |options: &str| {
            run(options).ok();
            Rows::parse(&lab.read("out/weights.csv")).numbers("value")
        };
        println!("{name}");
        match expected {
            Values(values) => assert_close(&solved("value"), values, 1e-15),
            Visits(visits) => assert_close(&solved("weight"), visits, 1e-15),
            Weights(values) => assert_close(&weights(""), values, 1e-9),
            Refusal(mentions, remedies) => {
                run("").fails(2, mentions);
                for (remedy, values) in remedies {
                    assert_close(&weights(&format!("--set 'environment.{remedy}'")), values, 1e-9);
                }
            }
        }
    }
}
