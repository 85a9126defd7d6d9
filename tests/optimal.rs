//! `solve --optimal`, against published optima and against trying every policy.

use std::fmt::Write;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use tdlab_plugin_api::Generator;

use crate::support::*;

const HEADER: &str = "state,action,probability,next_state,reward,terminated\n";

fn solve(lab: &Lab, scenario: &str, options: &str) -> Ended {
    lab.write("s.yaml", scenario).tdlab(&format!("solve s.yaml {options}"))
}

fn rate(ended: &Ended) -> f64 {
    ended.stderr.trim().strip_prefix("reward rate: ").unwrap().parse().unwrap()
}

#[test]
fn the_textbook_problems_have_their_known_optima() {
    let lab = Lab::new();
    for (name, start, value, action) in
        [("cliff-walking", 36, -13.0, "0"), ("windy-gridworld", 30, -15.0, "1")]
    {
        let rows = Rows::parse(&solve(&lab, &format!("environment: {name}"), "--optimal").ok());
        let start = rows.with("state", start);
        assert_eq!((start.number("value"), start.texts("action")), (value, vec![action]));
    }
    for (name, options, known) in [
        ("access-control", "--optimal", 2.747642),
        ("access-control", "", 1.698242),
        ("river-swim", "--optimal", 0.428622),
        ("two-loop", "--optimal", 0.4),
    ] {
        let found = rate(&solve(&lab, &format!("environment: {name}"), options));
        assert!((found - known).abs() < 5e-7, "{name}: {found}");
    }
    // Gymnasium's cliff under the uniform policy.
    let uniform = lab.solve("{environment: cliff-walking, gamma: 0.99}").with("state", 36);
    assert_close(&[uniform.number("value")], &[-1072.236026683], 1e-11);
}

/// Four states on a ring. Action 0 may move on, and action 1 goes anywhere, so that some policies
/// have several recurrent classes. With `ends`, action 0 may end the episode, and every step costs.
fn random_table(generator: &mut Generator, ends: bool) -> String {
    let mut table = HEADER.to_owned();
    for state in 0..4 {
        let mut reward = || generator.random_range(0..4) - if ends { 4 } else { 0 };
        let rewards = [reward(), reward(), reward()];
        let others = [generator.random_range(0..4), generator.random_range(0..4)];
        writeln!(table, "{state},0,0.5,{},{},0", (state + 1) % 4, rewards[0]).unwrap();
        writeln!(table, "{state},0,0.5,{},{},{ends}", others[0], rewards[1]).unwrap();
        writeln!(table, "{state},1,1,{},{},0", others[1], rewards[2]).unwrap();
    }
    table
}

#[test]
fn no_policy_does_better_and_the_printed_one_does_as_well() {
    let mut generator = Generator::seed_from_u64(1);
    for (gamma, ends) in [("0.9", false), ("1", true), ("null", false)].repeat(6) {
        let lab = Lab::new();
        lab.write("m.csv", random_table(&mut generator, ends));
        let problem = format!(
            "gamma: {gamma}, environment: {{use: finite-mdp, file: m.csv, start: [0, 1, 2, 3]}}"
        );
        let scores = |ended: Ended| {
            if gamma == "null" {
                vec![rate(&ended)]
            } else {
                Rows::parse(&ended.ok()).numbers("value")
            }
        };
        // `None` for a policy that has no values.
        let evaluate = |actions: &[&str]| {
            let rows =
                actions.iter().enumerate().map(|(state, action)| format!("{state},{action},1\n"));
            lab.write("p.csv", format!("state,action,probability\n{}", rows.format("")));
            let ended = solve(&lab, &format!("{{{problem}, policy: {{target: p.csv}}}}"), "");
            (!ended.stdout.is_empty()).then(|| scores(ended))
        };
        let solved = solve(&lab, &format!("{{{problem}}}"), "--optimal");
        let printed = Rows::parse(&solved.stdout);
        let optimum = scores(solved);
        assert_close(&evaluate(&printed.texts("action")).unwrap(), &optimum, 1e-12);
        for actions in [["0", "1"]; 4].into_iter().multi_cartesian_product() {
            for (other, best) in evaluate(&actions).unwrap_or_default().iter().zip(&optimum) {
                assert!(*other <= best + 1e-12, "{actions:?} in\n{}", lab.read("m.csv"));
            }
        }
    }
}

#[test]
fn a_free_loop_is_not_taken_and_actions_that_are_not_offered_are_not_named() {
    let lab = Lab::new();
    lab.write("m.csv", format!("{HEADER}a,wait,1,a,0,0\na,=go,1,b,0,0\nb,leave,1,b,1,1\n"));
    let scenario = "environment: {use: finite-mdp, file: m.csv, start: a}";
    assert_eq!(
        solve(&lab, scenario, "--optimal").ok(),
        "state,value,action\na,1,'=go\nb,1,leave\n"
    );
}

#[test]
fn a_problem_with_no_optimum_is_refused() {
    let lab = Lab::new();
    for (rows, cause) in [
        ("0,0,1,0,1,0\n0,1,1,0,0,1\n", "gather rewards for ever"),
        ("0,0,1,0,2,0\n0,1,1,1,0,0\n1,0,1,1,1,0\n", "no policy leads from state 1 to state 0"),
    ] {
        lab.write("m.csv", format!("{HEADER}{rows}"));
        solve(&lab, "environment: {use: finite-mdp, file: m.csv}", "--optimal").fails(2, &[cause]);
    }
    solve(&lab, "environment: mountain-car", "--optimal").fails(2, &["no model"]);
}
