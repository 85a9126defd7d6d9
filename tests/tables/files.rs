//! CSV files as people save them, and faulty ones.

use itertools::Itertools;
use proptest::prelude::*;

use crate::support::*;

const MDP: &str = "state,action,probability,next_state,reward,terminated
0,0,0.5,1,1.5,false
0,0,0.5,1,-0.25,false
0,1,1,2,0,false
1,0,0.25,0,2,true
1,0,0.75,2,0,false
1,1,1,0,0,false
2,0,1,0,1,true
2,1,1,1,0.5,false
3,0,1,3,9,false
";
const LOG: &str = "state,reward,next_state,terminated,rho\n0,0.5,1,false,1.25\n1,1,2,true,0.5\n2,-1.5,0,false,1\n0,2,0,true,1\n";
const POLICY: &str = "state,action,probability\n0,0,0.25\n0,1,0.75\n1,0,1\n2,0,0.5\n2,1,0.5\n";
const FEATURES: &str = "a,b\n1,0.5\n-0.25,1\n0,2\n1,1\n";

const MODELLED: &str = "{runs: 2, episodes: 20, environment: {use: finite-mdp, file: mdp.csv}, policy: {target: policy.csv}, features: {use: file, file: features.csv}, learner: td-lambda}";
const LOGGED: &str = "{environment: {use: trajectory, file: log.csv}, learner: td-lambda}";
const FILES: [(&str, &str, &str); 4] = [
    ("mdp.csv", MDP, MODELLED),
    ("log.csv", LOG, LOGGED),
    ("policy.csv", POLICY, MODELLED),
    ("features.csv", FEATURES, MODELLED),
];

fn lab() -> Lab {
    let lab = Lab::new();
    FILES.iter().for_each(|(name, text, _)| _ = lab.write(name, text));
    lab
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    for (name, text, scenario) in FILES {
        let (lab, (header, body)) = (lab(), text.split_once('\n').unwrap());
        let expected = lab.run(scenario).read("summary.csv");
        let lines = |edit: &dyn Fn(usize, &str) -> String| {
            text.lines().enumerate().map(|(at, line)| edit(at, line)).join("\n")
        };
        let forms = [
            text.replace("true", "TRUE").replace("false", "False"),
            text.replace("true", "1").replace("false", "0.0"),
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', "\n\n,,\n"),
            text.replace(',', ";").replace('.', ","),
            text.replace(',', "\t"),
            text.replace(',', ", "),
            format!("\u{feff}{text}"),
            format!("{}\n{body}", header.to_uppercase().replace('_', " ")),
            format!("My table\n\n{text}"),
            lines(&|at, line| {
                if at == 0 { format!(",{line}") } else { format!("{},{line}", at - 1) }
            }),
            lines(&|_, line| line.split(',').rev().join(",")),
            lines(&|_, line| line.split(',').map(|cell| format!("\"{cell}\"")).join(",")),
            lines(&|_, line| format!("{line},,")),
            lines(&|at, line| {
                format!("{line},{}", if at == 0 { "remarks" } else { "\"two,\nlines\"" })
            }),
            format!("# {text}"),
            lines(&|at, line| format!("{line},{}", if at == 0 { "remarks" } else { "fine" })),
            lines(&|_, line| {
                line.split(',')
                    .map(|cell| {
                        cell.parse::<f64>().map_or(cell.to_owned(), |it| format!("{it:.6e}"))
                    })
                    .join(",")
            }),
        ];
        let utf16 =
            format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
        for form in forms.map(String::into_bytes).into_iter().chain([utf16]) {
            assert_eq!(
                lab.write(name, &form).run(scenario).read("summary.csv"),
                expected,
                "{}",
                String::from_utf8_lossy(&form)
            );
        }
    }
}

#[test]
fn features_need_no_header_and_may_name_their_states() {
    let lab = lab();
    let expected = lab.run(MODELLED).read("summary.csv");
    for form in [
        &FEATURES[4..],
        &FEATURES[4..].replace(',', " "),
        "0,1\n1.0,0.5\n-0.25,1.0\n0.0,2.0\n1.0,1.0",
        "# state_id,a,b\n0,1,0.5\n1,-0.25,1\n2,0,2\n3,1,1",
        "state,a,b\n3,1,1\n1,-0.25,1\n0,1,0.5\n2,0,2",
    ] {
        assert_eq!(
            lab.write("features.csv", form).run(MODELLED).read("summary.csv"),
            expected,
            "{form}"
        );
    }
}

#[test]
fn states_and_actions_may_have_names() {
    let lab = Lab::new();
    lab.write("m.csv", "state,action,probability,next_state,reward,terminated\nhall,go,1,café,1,no\ncafé,stay,0.333,café,0,no\ncafé,stay,0.333,out,3,yes\ncafé,stay,0.333,out,5,yes\n=x,go,1,hall,0,no");
    let solution = lab.solve("environment: {use: finite-mdp, file: m.csv, start: [hall, =x]}");
    assert_eq!(solution.texts("state"), ["hall", "café", "'=x"]);
    assert_close(&solution.numbers("value"), &[5.0, 4.0, 5.0], 1e-15);
    // Names have no order for features to go by.
    let with = |features| {
        format!(
            "{{episodes: 1, environment: {{use: finite-mdp, file: m.csv}}, features: {features}, learner: tdc}}"
        )
    };
    lab.refuses(&with("fourier"), &["names", "hall"]);
    lab.write("f.csv", "1\n2\n3").refuses(&with("{use: file, file: f.csv}"), &["`state` column"]);
}

#[test]
fn a_faulty_table_is_refused_with_its_cause() {
    for (file, from, to, mentions) in [
        (0, "0.75", "0.65", &["state 1, action 0", "0.9"][..]),
        (0, "1.5", "1,5", &["mdp.csv:2", "comma"]),
        (0, "-0.25", "n/a", &["mdp.csv:3", "reward", "n/a"]),
        (0, "terminated", "episode_end", &["`episode_end`", "`terminated`"]),
        (0, "terminated", "termnated", &["`termnated`", "`terminated`"]),
        (0, "0,1,1,2", "0,1,0.99,2", &["state 0, action 1", "0.99"]),
        (1, "rho", "importance_weight", &["`importance_weight`", "`rho`"]),
        (1, "0,0.5,1,", "0,0.5,nan,", &["log.csv:3", "previous row"]),
        (1, "0,0.5,1,", "0.13,0.5,1,", &["log.csv:2", "discrete"]),
        (
            1,
            "rho\n0,0.5,1,false,1.25",
            "rho,remarks\n0,0.5,1,false,1.25,\"a",
            &["log.csv:2", "quotation"],
        ),
        (0, "\n0,", "\n4,", &["mdp.csv", "no rows for state 0"]),
        (3, FEATURES, "0,1\n0.5,1.0\n1.0,1.0\n2.0,1.0", &["looks like a header"]),
        (3, "a,b", "0,1", &["one row too many"]),
        (3, FEATURES, ",a\n3,1\n2,1\n1,0\n0,1", &["order of their index"]),
        (
            0,
            "next_state",
            "goal",
            &["no column is called `next_state`;", "probability, goal, reward"],
        ),
        (0, MDP, "from,calm,windy\ncalm,0.75,0.25\nwindy,0.5,0.5", &["matrix", "reward"]),
        (0, MDP, "0.2 0.3 0.5\n0 0 1\n1 0 0", &["matrix"]),
        (0, MDP, "x,y,pay\n0,1,1\n1,0,0", &["no header has the columns"]),
        (0, "0,1,1,2", "0,1,-0.001,2", &["mdp.csv:4", "from 0 to 1"]),
        (1, "terminated", "done", &["`done`", "`terminated`", "`truncated`", "time limit"]),
        (2, "probability", "w", &["policy.csv", "`w`", "`probability`"]),
        (2, POLICY, "state,action\n0,0\n0,1", &["state 0 has several actions", "`probability`"]),
        (0, "2,1,1,1,", "2,1,1,4,", &["state 4", "no moves"]),
        (0, "0,1,1,2,", "0,1,1,99999999999,", &["99999999999"]),
        (1, "1,1,2,true", "\n0,1,2,true", &["log.csv:4", "previous row"]),
        (1, "1.25", "-1", &["log.csv:2", "rho"]),
        (1, "0.5,1,false", "0.5,1,maybe", &["log.csv:2", "true, false"]),
        (2, "1,0,1\n", "", &["state 1", "no action"]),
        (2, "1,0,1", "7,0,1", &["policy.csv:4", "from 0 to 3"]),
        (3, "1,0.5", "1,n/a", &["features.csv:2", "n/a"]),
        (3, "0,2\n", "", &["features.csv", "4 states", "3 rows"]),
    ] {
        let (name, text, scenario) = FILES[file];
        lab().write(name, text.replace(from, to)).refuses(scenario, mentions);
    }
    lab().write("mdp.csv", b"state\xe9").refuses(MODELLED, &["UTF-8"]);
}

#[test]
fn ordinary_ways_to_write_probabilities_give_the_exact_values() {
    let lab = Lab::new();
    let value = |rows: &str, rest: &str| {
        lab.write("m.csv", format!("state,action,probability,next_state,reward,terminated\n{rows}"))
            .solve(&format!(
                "{{gamma: 0.5, environment: {{use: finite-mdp, file: m.csv}}, {rest}}}"
            ))
            .number("value")
    };
    // The last is 1 - 0.9 - 0.1 in floating point.
    let remainder = value("0,0,0.9,1,1,1\n0,0,0.1,1,11,1\n0,0,-2.7755575615628914e-17,1,0,1", "");
    let dense = value("0,0,1,0,1,0\n0,1,0,0,7,0", "");
    lab.write("p.csv", "state,action\n0,0.5");
    let deterministic = value("0,0.25,1,1,0,1\n0,0.5,1,1,4,1", "policy: {target: p.csv}");
    assert_close(&[remainder, dense, deterministic], &[2.0, 2.0, 4.0], 1e-15);
}

#[test]
fn a_sweep_written_as_in_other_tools_is_shown_how() {
    for (key, values) in [("alpha", "[0.1, 0.2]"), ("trace", "[accumulating, replacing]")] {
        Lab::new().refuses(
            &format!("{{episodes: 1, environment: random-walk, learner: {{use: td-lambda, {key}: {{values: {values}}}}}}}"),
            &[&format!("`{key}: [a, b]`")],
        );
    }
}

#[test]
fn a_files_kind_follows_from_its_values() {
    let lab = lab();
    lab.write("log.csv", "state,reward,next_state,terminated,rho\n0,1,1,0,1\n1,0,0,0,1")
        .run(&LOGGED.replace("td-lambda", "average-cost-td-lambda"));
    lab.refuses(LOGGED, &["average-reward"]);
}

#[test]
fn a_logs_actions_may_be_anything() {
    let rows = (0..200).map(|at| format!("{at},0,{},0.{at}1\n", at + 1)).join("");
    let scenario = "{gamma: 0.5, environment: {use: trajectory, file: log.csv, states: 1e6}, learner: td-lambda}";
    let study =
        lab().write("log.csv", format!("state,reward,next_state,action\n{rows}")).run(scenario);
    assert_eq!(study.summary().number("mean"), 0.0);
}

#[test]
fn a_model_with_numbers_and_names_starts_in_state_0() {
    let lab = Lab::new();
    lab.write(
        "m.csv",
        "state,action,probability,next_state,reward,terminated\nlast,0,1,0,1,1\n0,0,1,last,2,0",
    );
    assert_eq!(
        lab.solve("environment: {use: finite-mdp, file: m.csv}").numbers("value"),
        [3.0, 1.0]
    );
}

#[test]
fn paths_are_relative_to_the_scenario() {
    let lab = Lab::new();
    let stdout =
        lab.write("deep/log.csv", LOG).write("deep/s.yaml", LOGGED).tdlab("run deep/s.yaml").ok();
    assert_mentions(&stdout, &["held-out-error", "logged trajectory has no fresh runs"]);
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn any_table_gives_a_result_or_a_clear_refusal(file in 0..4_usize, edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4_usize, prop::sample::select(&[
        "", "0", "1", "5", "-", ",", ";", "\t", "\n", "\r", "\"", " ", "é", "\u{feff}", "nan", "e308", "e-320", "99999", "1/0", "%", "true", "state",
    ][..])), 1..4)) {
        let (name, text, scenario) = FILES[file];
        let mut text = text.chars().collect_vec();
        for (position, removed, added) in edits {
            let start = position.index(text.len());
            text.splice(start..text.len().min(start + removed), added.chars());
        }
        let text = String::from_iter(text);
        let ended = lab().write(name, &text).write("s.yaml", scenario).tdlab("run s.yaml");
        prop_assert!(matches!(ended.code, Some(0 | 2)) && !ended.stderr.contains("panicked"), "{text:?}\n{}", ended.stderr);
    }
}
