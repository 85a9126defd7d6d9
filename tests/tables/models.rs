//! Models as other tools write them, with their policies and features.

use crate::support::*;

const HEADER: &str = "state,action,probability,next_state,reward,terminated\n";
/// Three states in a row from 1, and then the terminal state 4.
const FROM_ONE: &str = "1,1,1,2,1,0\n2,1,1,3,1,0\n3,1,1,4,1,1";
const FROM_ZERO: &str = "0,0,1,1,1,0\n1,0,1,2,1,0\n2,0,1,3,1,1";

fn with_model(rows: &str) -> Lab {
    let lab = Lab::new();
    lab.write("m.csv", format!("{HEADER}{rows}"));
    lab
}

fn scenario(options: &str, rest: &str) -> String {
    format!("{{environment: {{use: finite-mdp, file: m.csv, {options}}}, {rest}}}")
}

fn fitting(features: &str) -> String {
    let rest = "runs: 1, episodes: 3, learner: {use: lstd-lambda, epsilon: 1e-12}, sinks: weights";
    scenario("", &format!("{rest}, features: {features}"))
}

#[test]
fn any_header_loads_by_its_spelling_or_by_a_mapping() {
    let lab = Lab::new();
    for (header, columns) in [
        ("s,a,p,sp,r,done", "{}"),
        ("S,A,Prob,S',R,Terminal", "{}"),
        ("From,Action,Probability,To,Rewards,is_terminal", "{}"),
        ("obs,act,chance,NextObs,rew,terminals", "{}"),
        (
            "a,b,c,d,e,f",
            "{state: a, action: b, probability: c, next_state: d, reward: e, terminated: f}",
        ),
        (
            "0,1,2,3,4,5",
            "{state: 0, action: 1, probability: 2, Next-State: 3, reward: 4, terminated: 5}",
        ),
        (
            "next_state,action,p,state,Pay (€),over",
            "{state: next_state, next_state: state, reward: Pay (€), terminated: over}",
        ),
    ] {
        lab.write("m.csv", format!("{header}\n{FROM_ZERO}"));
        let solution = lab.solve(&scenario(&format!("columns: {columns}"), ""));
        assert_eq!(solution.numbers("value"), [3.0, 2.0, 1.0], "{header}");
    }
    for (header, columns, mentions) in [
        ("s,a,p,sp,r,over", "{}", &["columns: {terminated: over}", "ignore: [over]"][..]),
        ("s,a,p,sp,r,is_start", "{}", &["where episodes start"]),
        ("s,a,p,sp,r,done", "{s: state}", &["`s`", "{state: s}"]),
        ("s,a,p,sp,r,done", "{reward: pay}", &["`pay`", "the file does not"]),
        ("s,a,p,sp,r,done", "{reward: [r, p]}", &["only one column"]),
        ("s,a,p,sp,r,done", "{reward: r, ignore: r}", &["`r` twice"]),
        ("s,obs,p,sp,r,a", "{}", &["`s` or `obs`", "{state: NAME}"]),
    ] {
        lab.write("m.csv", format!("{header}\n{FROM_ZERO}"));
        let rest = "episodes: 1, learner: td-lambda";
        lab.refuses(&scenario(&format!("columns: {columns}"), rest), mentions);
    }
}

#[test]
fn a_start_may_be_a_distribution_over_any_names() {
    let lab = with_model("Hall,go,1,x,1,1\n-1,go,1,x,2,1\n\"(0, 1)\",go,1,x,3,1\ncafé,go,1,x,4,1");
    let start = "start: {Hall: 1/2, -1: 0.25, '(0,1)': 25%, cafe\u{301}: 0, x: 0}";
    let solution = lab.solve(&scenario(start, ""));
    assert_eq!(solution.texts("state"), ["-1", "Hall", "(0, 1)"]);
    assert_eq!(solution.numbers("weight"), [0.25, 0.5, 0.25]);

    // The manifest's scenario holds the mapping too.
    let study = lab.run(&scenario(start, "runs: 2, episodes: 5, learner: td-lambda"));
    let manifest: serde_json::Value = serde_json::from_str(&study.read("manifest.json")).unwrap();
    assert_eq!(
        lab.run(&manifest["scenario"].to_string()).read("summary.csv"),
        study.read("summary.csv")
    );

    let lab = with_model(FROM_ZERO);
    for (start, mention) in [
        ("[1.0, 0.0]", "looks like probabilities"),
        ("[0, 1, 0]", "looks like probabilities"),
        ("{0: 0.5, 1: 0.4}", "sum to 0.9"),
        ("{0: 2, 1: -1}", "no probability"),
        ("{7: 1}", "no state `7`"),
    ] {
        lab.refuses(&scenario(&format!("start: {start}"), "episodes: 1, learner: tdc"), &[mention]);
    }
    assert_eq!(lab.solve(&scenario("start: [1, 0]", "")).numbers("weight"), [0.2, 0.4, 0.4]);
}

#[test]
fn features_find_their_states_however_they_are_numbered() {
    let absorbing = "0,0,1,1,1,0\n1,0,1,2,1,0\n2,0,1,3,1,0\n3,0,1,3,0,0";
    let between_ends = "1,0,1,2,1,0\n2,0,1,3,1,0\n3,0,0.5,4,1,1\n3,0,0.5,0,1,1";
    for (model, features) in [
        (FROM_ZERO, "x\n6\n4\n2\n0"),
        (FROM_ZERO, "state,x\n3,\n2,2\n0,6\n1,4"),
        (FROM_ONE, "x\n6\n4\n2"),
        (FROM_ONE, "\"state\" \"x\"\n1 [6]\n2 [4]\n3 [2]"),
        (FROM_ONE, "state,x\n1,6\n2,4\n3,2\n4,0"),
        (absorbing, "x\n6\n4\n2"),
        (absorbing, "x\n6\n4\n2\n0"),
        (between_ends, "x\n6\n4\n2"),
        (between_ends, "x\n0\n6\n4\n2\n0"),
    ] {
        let lab = with_model(model);
        let start = if model == between_ends { "--set environment.start=1" } else { "" };
        let study =
            lab.write("f.csv", features).run_with(&fitting("{use: file, file: f.csv}"), start);
        assert_close(&study.weights(), &[0.5], 1e-9);
    }
    for (model, features, mention) in [
        (FROM_ONE, "x\n6\n4\n2\n0", "from 0 or from 1"),
        (FROM_ONE, "state,x\n0,6\n1,4\n2,2", "state 3 has no row"),
        (FROM_ZERO, "state,x\n1,6\n2,4\n3,2", "state 0 has no row"),
        (FROM_ZERO, "item_id,x\n2,2\n0,6\n1,4", "{state: item_id}"),
        (FROM_ZERO, "x,k\n2,2\n6,0\n4,1", "`k` could say which state"),
        (FROM_ZERO, "x,cell\n6,0\n4,1\n2,2", "`cell` could say which state"),
        (FROM_ZERO, "k,x\n0,6\n1,4\n2,2", "`k` could say which state"),
    ] {
        with_model(model)
            .write("f.csv", features)
            .refuses(&fitting("{use: file, file: f.csv}"), &[mention]);
    }
    let lab = with_model(FROM_ZERO);
    for columns in ["{state: k}", "{ignore: k}", "{features: x}"] {
        let features = format!("{{use: file, file: f.csv, columns: {columns}}}");
        assert_close(
            &lab.write("f.csv", "k,x\n0,6\n1,4\n2,2").run(&fitting(&features)).weights(),
            &[0.5],
            1e-9,
        );
    }
    let grouped =
        |model| with_model(model).run(&fitting("{use: aggregation, groups: 2}")).weights();
    assert_eq!(grouped(FROM_ONE), grouped(FROM_ZERO));
}

#[test]
fn a_policy_finds_its_actions() {
    let value = |rows: &str, policy: &str| {
        let lab = with_model(rows);
        lab.write("p.csv", "where,do,w\n0,-1.0,0.8\n0,np.int64(1),0.2\nend,,\n");
        lab.solve(&scenario("", &format!("policy: {{target: {policy}}}"))).number("value")
    };
    let signed = "0,1,1,end,10,1\n0,-1,1,end,0,1";
    assert_eq!(
        value(signed, "{file: p.csv, columns: {state: where, action: do, probability: w}}"),
        2.0
    );
    assert_eq!(value("0,0.5,1,end,10,1\n0,0.25,1,end,0,1", "[0.8, 0.2]"), 2.0);
    assert_eq!(value("0,5,1,end,10,1\n0,2,1,end,0,1", "[0.8, 0.2]"), 2.0);

    let lab = with_model("0,0,1,1,0,0\n1,0,1,2,0,1\n1,1,1,2,7,1");
    lab.write("p.csv", ",action\n0,0\n1,1");
    assert_eq!(lab.solve(&scenario("", "policy: {target: p.csv}")).numbers("value"), [7.0, 7.0]);

    let lab = with_model("0,right,1,end,10,1\n0,left,1,end,0,1");
    lab.write("s.yaml", scenario("", "policy: {target: [0.8, 0.2]}"));
    lab.tdlab("solve s.yaml").fails(0, &["order of actions: right, left"]);
}

#[test]
fn a_loop_that_pays_nothing_ends_episodes_only_if_all_can_end() {
    let lab = Lab::new();
    let header = "state,action,probability,next_state,reward\n";
    let solve =
        |rows: &str, rest| lab.write("m.csv", format!("{header}{rows}")).solve(&scenario("", rest));
    assert_eq!(
        solve("0,0,0.5,1,4\n0,0,0.5,2,0\n1,0,1,1,0\n1,1,1,1,0\n2,0,1,2,0", "").number("value"),
        2.0
    );
    // Staying put is only one of this state's actions.
    assert_eq!(solve("0,0,1,0,0\n0,1,1,0,2", "gamma: 0.5").number("value"), 2.0);
    // Nothing leads to state 1, so this is still a problem of average reward.
    assert_eq!(solve("0,0,1,0,3\n1,0,1,1,0", "").number("value"), 0.0);
    let with_paying_loop = solve("0,0,0.5,1,1\n0,0,0.5,2,1\n1,0,1,1,0\n2,0,1,2,1", "gamma: 0.5");
    assert_eq!(with_paying_loop.numbers("value"), [1.5, 0.0, 2.0]);
    assert_eq!(with_paying_loop.texts("weight"), [""; 3]);

    let measured = scenario("", "gamma: 0.5, steps: 9, learner: td-lambda");
    lab.write("m.csv", format!("{header}0,0,1,1,1\n1,0,1,1,1"))
        .refuses(&measured, &["state 1 is absorbing"]);
}

#[test]
fn weights_carry_the_names_of_states_and_actions() {
    let lab = with_model("=a,go,1,b,1,0\nb,go,1,end,2,1\nb,stop,1,end,0,1");
    let run = |rest: &str| {
        lab.run(&scenario("", &format!("runs: 1, episodes: 2, sinks: weights, {rest}")))
            .table("weights.csv")
    };
    assert_eq!(run("learner: td-lambda").texts("state"), ["'=a", "b"]);
    let control = run("learner: q-learning");
    assert_eq!(control.texts("state"), ["'=a", "'=a", "b", "b"]);
    assert_eq!(control.texts("action_name"), ["go", "stop", "go", "stop"]);
    assert!(!run("learner: td-lambda, features: random-binary").0[0].contains_key("state"));
}
