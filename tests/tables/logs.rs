//! Logs as people keep them give the weights of the plain log, or a message with the remedy.

use itertools::Itertools;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use tdlab_plugin_api::Generator;

use crate::support::*;

const HEADER: &str = "state,reward,next_state,terminated,truncated";
const TIME_LIMIT: usize = 12;

type Cells<'a> = &'a dyn Fn(&Step) -> String;

#[derive(Clone, Copy)]
struct Step {
    episode: usize,
    time: usize,
    state: i32,
    reward: f64,
    next: i32,
    terminated: bool,
    truncated: bool,
}

impl Step {
    fn ends(&self) -> bool {
        self.terminated || self.truncated
    }

    fn moved(&self) -> String {
        format!("{},{},{}", self.state, self.reward, self.next)
    }

    fn plain(&self) -> String {
        format!("{},{},{}", self.moved(), self.terminated, self.truncated)
    }
}

/// Whole episodes of a walk on 0 to 6 from 3, which pays only on leaving to the right.
fn walk(seed: u64, episodes: usize) -> Vec<Step> {
    let mut generator = Generator::seed_from_u64(seed);
    let mut steps: Vec<Step> = Vec::new();
    for episode in 0..episodes {
        let mut state = 3;
        for time in 0.. {
            let next = state + if generator.random() { 1 } else { -1 };
            let terminated = !(0..7).contains(&next);
            let truncated = !terminated && time + 1 == TIME_LIMIT;
            let reward = f64::from(next == 7);
            steps.push(Step { episode, time, state, reward, next, terminated, truncated });
            state = next;
            if terminated || truncated {
                break;
            }
        }
    }
    steps
}

fn table(header: &str, steps: &[Step], row: impl FnMut(&Step) -> String) -> String {
    format!("{header}\n{}\n", steps.iter().map(row).join("\n"))
}

fn scenario(options: &str) -> String {
    format!(
        "gamma: 0.9\nlearner: {{use: td-lambda, lambda: 0.8, alpha: 0.1, initial: 0.5}}\nsinks: weights\n\
         environment: {{use: trajectory, file: log.csv, {options}}}"
    )
}

#[track_caller]
fn weights(log: &str, options: &str) -> Vec<f64> {
    Lab::new().write("log.csv", log).run(&scenario(options)).weights()
}

#[track_caller]
fn refuses(log: &str, options: &str, mentions: &[&str]) {
    Lab::new().write("log.csv", log).refuses(&scenario(options), mentions);
}

fn plain_weights(steps: &[Step]) -> Vec<f64> {
    weights(&table(HEADER, steps, Step::plain), "")
}

/// As a vector environment would log it, with a row for each reset.
fn with_reset_rows(steps: &[Step]) -> Vec<Step> {
    let reset = |last: &Step| Step {
        state: last.next,
        next: 3,
        reward: 0.0,
        terminated: false,
        truncated: false,
        ..*last
    };
    steps
        .iter()
        .flat_map(|step| [*step].into_iter().chain(step.ends().then(|| reset(step))))
        .collect()
}

proptest! {
    #![proptest_config(seeded(6))]

    #[test]
    fn every_way_to_mark_the_ends_gives_the_same_weights(seed: u64) {
        let steps = walk(seed, 40);
        let expected = plain_weights(&steps);
        let forms: [(&str, Cells, &str); 8] = [
            ("obs,r,obs_next,done,TimeLimit.truncated", &|it| format!("{},{},{}", it.moved(), it.ends(), it.truncated), ""),
            ("s,r,sp,done,truncated", &|it| format!("{},{},{}", it.moved(), it.ends(), it.truncated), "columns: {terminated: done}"),
            ("s,r,s2,terminal,done", &|it| format!("{},{},{}", it.moved(), it.terminated, it.ends()), ""),
            ("observations,rewards,next_observations,terminals,timeouts", &Step::plain, ""),
            ("ep,s,r,ns,terminated", &|it| format!("e{},{},{}", it.episode, it.moved(), it.terminated), "unmarked_ends: truncated, time_limit: 12"),
            ("t,s,r,s_,truncated", &|it| format!("{},{},{}", it.time, it.moved(), it.truncated), "unmarked_ends: terminated"),
            ("s,r,sp,terminated,truncated,final_obs", &|it| {
                let last = if it.ends() { it.next.to_string() } else { String::new() };
                format!("{},{last}", Step { next: if it.ends() { 3 } else { it.next }, ..*it }.plain())
            }, ""),
            ("timestamp,note,seed,s,r,sp,terminated,truncated,won", &|it| {
                format!("{}.5,fine,42,{},{}", it.time % 2, it.plain(), it.reward)
            }, ""),
        ];
        for (header, row, options) in forms {
            prop_assert_eq!(&weights(&table(header, &steps, row), options), &expected, "{}", header);
        }
        prop_assert_eq!(&plain_weights(&with_reset_rows(&steps)), &expected);
    }

    #[test]
    fn environments_in_turn_are_learned_from_one_after_another(seed: u64) {
        // Each is cut off in the middle of an episode.
        let tracks = [0, 1, 2].map(|env| walk(seed ^ env, 20)[..75].to_vec());
        let mut joined = tracks.concat();
        for last in [74, 149] {
            joined[last].truncated = !joined[last].terminated;
        }
        for tracks in [tracks.clone(), tracks.map(|track| with_reset_rows(&track))] {
            let rows = (0..150).cartesian_product(0..3);
            let mut rows = rows.filter_map(|(at, env)| Some(format!("{env},{}", tracks[env].get(at)?.plain())));
            let log = format!("env_id,{HEADER}\n{}", rows.join("\n"));
            prop_assert_eq!(weights(&log, ""), plain_weights(&joined));
            refuses(&log.replace("env_id", "note"), "", &["take turns", "{env: NAME}"]);
        }
    }
}

#[test]
fn a_reset_observation_in_a_truncated_row_is_left_out() {
    let steps = walk(1, 60);
    let same_step =
        |step: &Step| Step { next: if step.ends() { 3 } else { step.next }, ..*step }.plain();
    let cut_sooner = steps.iter().filter(|step| !step.truncated).map(|step| Step {
        truncated: step.time + 2 == TIME_LIMIT && is_truncated(&steps, step.episode),
        ..*step
    });
    let log = table(HEADER, &steps, same_step);
    assert_eq!(weights(&log, ""), plain_weights(&cut_sooner.collect_vec()));
    assert_ne!(weights(&log, "autoreset: none"), weights(&log, ""));
    let lab = Lab::new();
    lab.write("log.csv", log).write("s.yaml", scenario(""));
    lab.tdlab("run s.yaml").fails(0, &["reset observation", "autoreset: none"]);

    // One process that was cut into pieces loses nothing.
    let rows = (0..300)
        .map(|at| format!("{},{},{},0,{}", at % 7, at % 3 + 1, (at + 1) % 7, at % 20 == 19));
    let pieces = format!("{HEADER}\n{}", rows.format("\n"));
    assert_eq!(weights(&pieces, ""), weights(&pieces, "autoreset: none"));
}

fn is_truncated(steps: &[Step], episode: usize) -> bool {
    steps.iter().any(|step| step.episode == episode && step.truncated)
}

#[test]
fn a_column_that_could_change_the_answer_is_never_passed_over() {
    let steps = walk(2, 40);
    let columns: [(&str, Cells, &str); 8] = [
        ("over", &|it| it.ends().to_string(), "{terminated: over}"),
        ("not_done", &|it| u8::from(!it.ends()).to_string(), "true just where"),
        ("status", &|it| if it.ends() { "done" } else { "running" }.into(), "ends of episodes"),
        ("game", &|it| format!("g{}", it.episode), "{episode: game}"),
        ("k", &|it| it.time.to_string(), "{step: k}"),
        ("w", &|it| if it.next > it.state { "0" } else { "2" }.into(), "{rho: w}"),
        ("log_mu", &|_| "-0.69".into(), "logarithm"),
        ("log_prob", &|_| "-0.69".into(), "behaviour_probability"),
    ];
    // Nothing else shows that it has episodes.
    let seamless = |it: &Step| Step { next: if it.ends() { 3 } else { it.next }, ..*it }.moved();
    let expected = weights(&table("s,r,sp", &steps, seamless), "");
    for (name, cell, remedy) in columns {
        let log =
            table(&format!("s,r,sp,{name}"), &steps, |it| format!("{},{}", seamless(it), cell(it)));
        refuses(&log, "", &[remedy, &format!("ignore: [{name}]")]);
        assert_eq!(weights(&log, &format!("columns: {{ignore: {name}}}")), expected);
    }
    let mut row = 0;
    let log = table("s,r,sp,iteration,end_time,gamma,epsilon,Notes,td", &steps, |it| {
        row += 1;
        format!(
            "{},{row},12:00:{:02},0.99,{},\"the end\",-{}",
            seamless(it),
            row / 50,
            1.0 / f64::from(row),
            it.state
        )
    });
    let lab = Lab::new();
    let ended =
        lab.write("log.csv", &log).write("s.yaml", scenario("")).tdlab("run s.yaml").fails(0, &[]);
    assert!(!ended.stderr.contains("column"), "{}", ended.stderr);
    assert_eq!(weights(&log, ""), expected);
}

#[test]
fn advice_is_never_to_corrupt_the_log() {
    let two_at_once = "episode,s,r,sp\n0,0,0,1\n1,0,0,1\n0,1,1,2\n1,1,1,2";
    refuses(two_at_once, "unmarked_ends: terminated", &["log.csv:4", "{env: \"episode\"}"]);
    refuses(two_at_once, "columns: {env: episode}", &["unmarked_ends"]);
    assert_eq!(
        weights(two_at_once, "columns: {env: episode}, unmarked_ends: terminated"),
        weights("s,r,sp,terminated\n0,0,1,0\n1,1,2,1\n0,0,1,0\n1,1,2,1", "")
    );
    refuses(
        "episode,s,r,sp\n0,0,0,1\n0,2,1,3",
        "unmarked_ends: terminated",
        &["log.csv:3", "missing"],
    );
    let done = "s,r,sp,done\n0,0,1,0\n1,1,2,1";
    refuses(done, "unmarked_ends: truncated", &["`done` does not say", "longest has 2"]);
    refuses(done, "time_limit: 3", &["longest episode has 2"]);
    refuses(&done.replace("done", "terminal"), "time_limit: 2", &["{done: NAME}"]);
    refuses(
        "s,r,sp,terminal,limit_hit\n0,0,1,0,0\n1,1,2,1,1",
        "",
        &["{truncated: limit_hit}", "to `done`"],
    );
    refuses("s,r,sp\n0,(1.5),0", "", &["log.csv:2", "a number"]);
    refuses("s,r,sp,propensity\n0,1,0,0.5", "", &["`target_probability`", "ignore"]);
    refuses("s,r,sp,pi,mu\n0,1,0,0.5,0", "", &["log.csv:2", "above 0"]);
    refuses("s,r,sp,terminated\n0,1,1,1\n0,1,0,0", "autoreset: next-step", &["log.csv:3", "pays"]);
}

#[test]
fn one_state_has_one_number_however_it_is_spelt() {
    let log = |spellings: &[&str]| {
        let rows = spellings
            .iter()
            .tuple_windows()
            .map(|(state, next)| format!("\"{state}\",1,\"{next}\""));
        format!("s,r,sp\n{}", rows.format("\n"))
    };
    let names = |spellings: &[&str]| {
        let study = Lab::new().write("log.csv", log(spellings)).run(&scenario(""));
        study.table("weights.csv").texts("state").join(" | ")
    };
    let numbers = weights(&log(&["2", "0", "2", "1", "2", "0", "2"]), "");
    assert_eq!(
        weights(
            &log(&[
                "2.0",
                "[0]",
                "np.int64(2)",
                "tensor(1)",
                "array([2], dtype=int32)",
                "-0",
                "(2,)"
            ]),
            ""
        ),
        numbers
    );
    assert_eq!(
        names(&["(0,1)", "[0 1]", "(1, False)", "array([1., 0.])", "(np.int8(0), np.True_)"]),
        "(0,1) | (1, False)"
    );
    assert_eq!(names(&["((1, 2), (3,))", "((1,), (2, 3))"]), "((1, 2), (3,)) | ((1,), (2, 3))");
    assert_eq!(names(&["1", "-2", "0", "−2", "10"]), "-2 | 0 | 1 | 10");
    assert_eq!(
        names(&["9007199254740993", "9007199254740992"]),
        "9007199254740992 | 9007199254740993"
    );
    assert_eq!(names(&["home", "2", "0"]), "0 | 1 | 2 | home");
    for odd in ["1O", "n/a", "None", "", "nan", "1.5"] {
        refuses(&log(&["0", "1", odd, "2"]), "", &["log.csv:3", "the state is"]);
    }
    refuses(&log(&["[0.1 ... 0.2]", "[0.3 ... 0.2]"]), "", &["log.csv:2", "left out"]);
}

#[test]
fn observations_may_be_in_one_column_or_several() {
    let points =
        (0..41).map(|at| [f64::from(at).sin(), f64::from(at * at % 17) / 4.0]).collect_vec();
    let log = |header: &str, write: &dyn Fn([f64; 2]) -> String| {
        let rows = points
            .iter()
            .tuple_windows()
            .map(|(&a, &b)| format!("{},{},{}", write(a), a[0], write(b)));
        format!("{header}\n{}", rows.format("\n"))
    };
    let scenario =
        |options: &str, features: &str| format!("{}\nfeatures: {features}", scenario(options));
    let fourier = "{use: fourier, count: 2}";
    let run = |log: String, options: &str| {
        Lab::new().write("log.csv", log).run(&scenario(options, fourier)).weights()
    };

    // TD(0.8) on the features 1, cos πy, cos πx and cos π(x + y), with y cut off at 2.
    let features = |[x, y]: [f64; 2]| {
        let [x, y] = [(x + 1.0) / 2.0, (y / 2.0).min(1.0)];
        [0.0, y, x, x + y].map(|turns| (std::f64::consts::PI * turns).cos())
    };
    let (mut expected, mut trace) = ([0.5; 4], [0.0; 4]);
    for (&state, &next) in points.iter().tuple_windows() {
        let value = |point| features(point).iter().zip(expected).map(|(x, w)| x * w).sum::<f64>();
        let delta = state[0] + 0.9 * value(next) - value(state);
        for at in 0..4 {
            trace[at] = 0.72 * trace[at] + features(state)[at];
            expected[at] += 0.1 * delta * trace[at];
        }
    }
    let ranges = "low: [-1, 0], high: [1, 2]";
    let apart = |[x, y]: [f64; 2]| format!("{x},{y}");
    for (log, columns) in [
        (log("obs,r,next_obs", &|[x, y]| format!("[ {x}  {y}]")), ""),
        (log("obs,r,next_obs", &|[x, y]| format!("\"array([{x},\n  {y}], dtype=float32)\"")), ""),
        (log("obs_0,obs_1,r,next_obs_0,next_obs_1", &apart), ""),
        (log("obs_x,obs_v,q,r,next_obs_x,next_obs_v,next_q", &|[x, y]| format!("{x},{y},-1")), ""),
        (log("x,v,r,x_next,v_next", &apart), ""),
        (log("a,b,r,c,d", &apart), "columns: {state: [a, b], next_state: [c, d]}"),
    ] {
        assert_close(&run(log, &format!("{ranges}, {columns}")), &expected, 1e-12);
    }
    let lab = Lab::new();
    lab.write("log.csv", log("x,v,r,x_next,v_next", &apart));
    lab.refuses(&scenario("", "tabular"), &["log.csv:2", "tiles"]);
    lab.refuses(&scenario("low: [0]", fourier), &["`low` needs 2"]);
    lab.write("log.csv", log("s,v,r,next_s,next_v", &apart))
        .refuses(&scenario("", fourier), &["`s` may or may not be part of the state"]);
    for (header, doubtful) in
        [("x,v,r,next_x,next_velocity", "`v`"), ("x,value,r,next_x,next_value", "`value`")]
    {
        lab.write("log.csv", log(header, &apart))
            .refuses(&scenario("", fourier), &[doubtful, "part of the state"]);
    }
    lab.write("log.csv", "s,r,sp\n[0.5 1],0,[0.5 1 2]")
        .refuses(&scenario("", fourier), &["log.csv:2", "2 numbers"]);
}
