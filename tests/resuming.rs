//! Long studies: the same bytes however they are cut up, and nothing lost or mixed.

use std::fs;
use std::time::Duration;

use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use tdlab_plugin_api::Generator;

use crate::support::*;

const SWEEP: &str = "{runs: 7, steps: 3000, environment: {use: random-walk, states: [5, 19]}, learner: [{use: td-lambda, alpha: [0.1, 0.3], lambda: [0, 0.5, 0.9]}, {use: n-step-td, n: [1, 2, 8]}], sinks: weights}";
const SEARCH: &str = "{runs: 7, episodes: 5, environment: random-walk, learner: {use: n-step-td, alpha: [0.2, 0.4]}, select: {parameter: n, among: [1, 2, 4, 8], budget: 60, reference_runs: 20}, strategy: [sdpsa, race], sinks: weights}";

#[track_caller]
fn assert_same(lab: &Lab, folder: &str, expected: &Study) {
    for file in ["summary.csv", "comparison.csv", "weights.csv", "selections.csv"]
        .into_iter()
        .filter(|it| expected.folder.join(it).exists())
    {
        assert!(
            lab.read(&format!("{folder}/{file}")) == expected.read(file),
            "{file} differs in {folder}"
        );
    }
    assert_eq!(lab.stored_rows(folder), lab.stored_rows(&expected.name));
}

#[test]
fn threads_and_shards_change_no_byte() {
    for scenario in [
        SWEEP,
        SEARCH,
        "{runs: 1, steps: 2e6, environment: two-loop, learner: differential-td-lambda, measure: {metrics: [rmse, return-error]}}",
    ] {
        let lab = Lab::new();
        let expected = lab.run_with(scenario, "--threads 1");
        lab.tdlab("run s.yaml --out threads --threads 5").ok();
        assert_same(&lab, "threads", &expected);

        let mut shards =
            Vec::from_iter((0..5).map(|shard| format!("run s.yaml --shard {shard}/5")));
        shards.shuffle(&mut Generator::seed_from_u64(1));
        shards.iter().for_each(|shard| _ = lab.tdlab(&format!("{shard} --out in-turn")).ok());
        // Two different cuts at once do some runs twice.
        shards.extend((0..2).map(|shard| format!("run s.yaml --shard {shard}/2")));
        let children =
            Vec::from_iter(shards.iter().map(|shard| lab.spawn(&format!("{shard} --out at-once"))));
        assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
        for folder in ["in-turn", "at-once"] {
            lab.tdlab(&format!("report {folder}")).ok();
            assert_same(&lab, folder, &expected);
        }
    }
}

#[test]
fn a_report_says_which_runs_are_missing() {
    let lab = Lab::new();
    lab.write("s.yaml", SWEEP).tdlab("run s.yaml --out o --shard 3/7").ok();
    lab.tdlab("report o").fails(1, &["108 runs missing"]);
    assert_eq!(Rows::parse(&lab.read("o/summary.csv")).numbers("runs"), [1.0; 18]);
    assert_mentions(&lab.tdlab("status o").ok(), &["18 done, 108 missing"]);
    assert_mentions(
        &lab.tdlab("run s.yaml --out o --dry-run").ok(),
        &["configurations 18", "already done 18", "to do 108", "time", "memory", "disk"],
    );
    lab.tdlab("run s.yaml --out unwritten --dry-run").ok();
    assert!(!lab.path("unwritten").exists());
}

#[test]
fn a_study_killed_at_random_moments_goes_on_to_the_same_bytes() {
    let mut generator = Generator::seed_from_u64(2);
    for scenario in [
        SWEEP.replace("runs: 7, steps: 3000", "runs: 400, steps: 30000"),
        SEARCH.replace("runs: 7", "runs: 500"),
    ] {
        let lab = Lab::new();
        let expected = lab.run(&scenario);
        // One kill surely comes between the first stored run and the last.
        let mut child = lab.spawn("run s.yaml --out killed --threads 1");
        eventually(|| lab.stored_rows("killed") > 0);
        child.kill().unwrap();
        child.wait().unwrap();
        let kept = lab.stored_rows("killed");
        assert!(kept < lab.stored_rows(&expected.name), "the kill came after the study's end");
        assert_mentions(&lab.tdlab("status killed").ok(), &[&format!(" {kept} done")]);

        for longest in (1..=20).map(|round| 30 * round) {
            let mut child = lab.spawn("run s.yaml --out killed --threads 1");
            std::thread::sleep(Duration::from_millis(generator.random_range(0..longest)));
            child.kill().unwrap();
            child.wait().unwrap();
        }
        lab.tdlab("run s.yaml --out killed").ok();
        assert_same(&lab, "killed", &expected);
    }
}

#[cfg(unix)]
#[test]
fn a_signal_stops_a_study_promptly_and_keeps_finished_runs() {
    for signal in ["-INT", "-TERM"] {
        let lab = Lab::new();
        lab.write(
            "s.yaml",
            "{runs: 1e6, steps: 3e6, environment: random-walk, learner: td-lambda, sinks: jsonl}",
        );
        let child = lab.spawn("run s.yaml --out o");
        let finished = || {
            fs::read_to_string(lab.path("o/events.jsonl"))
                .unwrap_or_default()
                .matches("\"event\":\"run\"")
                .count() as i64
        };
        eventually(|| finished() > 0);
        Ended::of(lab.program("sh").args(["-c", &format!("kill {signal} {}", child.id())])).ok();
        let output = child.wait_with_output().unwrap();
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &["the same command goes on"]);
        assert_eq!((output.status.code(), lab.stored_rows("o")), (Some(1), finished()));
    }
}

#[cfg(unix)]
#[test]
fn a_sink_that_cannot_write_fails_the_study_and_tears_nothing() {
    let lab = Lab::new();
    let expected = lab.run(SWEEP);
    let full = ["-c", "trap '' XFSZ; ulimit -f 40; exec \"$0\" run s.yaml --out o", TDLAB];
    Ended::of(lab.program("bash").args(full)).fails(1, &["cannot write"]);
    lab.tdlab("run s.yaml --out o").ok();
    assert_same(&lab, "o", &expected);
}

#[cfg(unix)]
#[test]
fn a_slow_sink_slows_the_study_and_drops_nothing() {
    let lab = Lab::new();
    lab.write("s.yaml", "{runs: 3000, steps: 100, environment: random-walk, learner: td-lambda}");
    // The log's pipe fills while nobody reads it.
    let mut child = lab.spawn("run s.yaml --out o -vvv");
    std::thread::sleep(Duration::from_millis(700));
    assert!(child.try_wait().unwrap().is_none());
    let log = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert_eq!((log.matches("] at ").count(), lab.stored_rows("o")), (300_000, 3000));
}

#[test]
fn an_extended_study_runs_only_what_is_missing() {
    let lab = Lab::new();
    let first = lab.run(SWEEP);
    let before = files_in(first.folder.join("runs"));
    let wider = SWEEP.replace("[0.1, 0.3]", "[0.05, 0.1, 0.3]").replace("runs: 7", "runs: 9");
    let expected = lab.run(&wider);
    let log = lab.tdlab(&format!("run s.yaml --out {} -v", first.name)).fails(0, &[]).stderr;
    assert_mentions(&log, &[&format!("study: {} runs to do", 24 * 9 - 18 * 7)]);
    assert!(before.iter().all(|file| file.exists()));
    assert_close(&first.summary().numbers("mean"), &expected.summary().numbers("mean"), 1e-12);

    // A new label or learner changes the stored files' columns, and no stored run is done again.
    let renamed = wider.replace("{use: n-step-td,", "tdc, {label: renamed, use: n-step-td,");
    lab.write("s.yaml", renamed)
        .tdlab(&format!("run s.yaml --out {} -v", first.name))
        .fails(0, &["study: 18 runs to do"]);
    assert_eq!(lab.stored_rows(&first.name), 26 * 9);
    assert!(
        files_in(first.folder.join("runs"))
            .iter()
            .all(|file| fs::read(file).unwrap().windows(4).any(|it| it == b"beta"))
    );
}

#[test]
fn nothing_stale_is_left_beside_new_results() {
    let lab = Lab::new();
    lab.write("s.yaml", "{runs: 2, steps: 9, environment: random-walk, learner: {use: td-lambda, alpha: [0.1, 0.2], lambda: [0, 0.5, 1]}, sinks: curves-csv}");
    lab.tdlab("run s.yaml --out o").ok();
    let wider = "--set sinks=null --set learner.alpha=[0.1,0.2,0.3,0.4]";
    lab.tdlab(&format!("run s.yaml --out o {wider}")).ok();
    lab.tdlab(&format!("run s.yaml --out new {wider}")).ok();
    let names = |folder| {
        Vec::from_iter(
            files_in(lab.path(folder)).iter().map(|it| it.file_name().unwrap().to_owned()),
        )
    };
    assert_eq!(names("o/figures"), names("new/figures"));
    assert!(!lab.path("o/curves.csv").exists());
}

#[test]
fn a_damaged_file_is_named_and_redone() {
    let lab = Lab::new();
    let expected = lab.run(SWEEP);
    lab.tdlab("run s.yaml --out o").ok();
    let damages: [fn(&mut Vec<u8>); 2] = [|bytes| bytes[9000] ^= 1, |bytes| bytes.truncate(100)];
    for damage in damages {
        let file = files_in(lab.path("o/runs"))
            .into_iter()
            .max_by_key(|it| it.metadata().unwrap().len())
            .unwrap();
        let (mut bytes, name) =
            (fs::read(&file).unwrap(), file.file_name().unwrap().to_str().unwrap());
        damage(&mut bytes);
        fs::write(&file, bytes).unwrap();
        assert!(!lab.tdlab("status o").fails(0, &[name, "damaged"]).stdout.contains(" 0 missing"));
        lab.tdlab("run s.yaml --out o").fails(0, &[name]);
        assert_same(&lab, "o", &expected);
    }
    fs::write(&files_in(lab.path("o/fresh"))[0], "torn").unwrap();
    lab.tdlab("compare o").fails(0, &["fresh", "damaged"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_million_runs_and_a_long_run_fit_in_little_memory() {
    let lab = Lab::new();
    lab.write(
        "s.yaml",
        "{runs: 1e6, episodes: 2, environment: {use: random-walk, states: 3}, learner: td-lambda}",
    );
    let capped = |line: &str| {
        Ended::of(lab.program("bash").args([
            "-c",
            &format!("ulimit -d 250000; exec \"$0\" {line}"),
            TDLAB,
        ]))
        .ok()
    };
    capped("run s.yaml --out o --shard 0/2 --threads 2");
    assert_mentions(&capped("status o"), &["500000 done, 500000 missing"]);
    capped("run s.yaml --out o --threads 2");
    assert!(lab.stored_rows("o") == 1_000_000 && files_in(lab.path("o/runs")).len() < 200);
    capped(
        "run s.yaml --out long --threads 2 --set runs=1 --set episodes=5e6 --set measure.metrics=return-error",
    );
}
