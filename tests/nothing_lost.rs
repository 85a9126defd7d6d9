//! Nothing is lost or mixed: not a user's files, not by two runs at once, and not when writes fail.

use crate::support::*;

const SWEEP: &str = "{runs: 3, episodes: 5, environment: random-walk, learner: {use: td-lambda, alpha: [0.1, 0.2]}}";

#[test]
fn a_users_files_are_never_removed_or_replaced() {
    let lab = Lab::new();
    let run = |options: &str| lab.tdlab(&format!("run s.yaml --out o {options}"));
    lab.write("s.yaml", SWEEP);
    run("").ok();
    let mine = [
        "o/weights.csv",
        "o/curves.csv",
        "o/selections.csv",
        "o/events.jsonl",
        "o/figures/paper.svg",
        "o/figures/curves-rmsve.svg",
        "o/figures/curves-rmse.csv",
        "o/runs/merged.parquet",
        "o/failures/notes.txt",
    ];
    for file in mine {
        lab.write(file, "mine");
    }
    for options in ["", "--overwrite", "--set measure.metrics=rmse", "--overwrite --set seed=1"] {
        run(options).ok();
    }
    lab.tdlab("prune o").ok();
    for (sink, file) in
        [("weights", "weights.csv"), ("curves-csv", "curves.csv"), ("jsonl", "events.jsonl")]
    {
        run(&format!("--overwrite --set sinks={sink}")).fails(2, &[file, "did not write"]);
    }
    assert_eq!(mine.map(|file| lab.read(file)), ["mine"; 9]);

    for (edit, options) in [("first", ""), ("second", "--set seed=2")] {
        lab.write("o/summary.csv", edit);
        run(options).fails(0, &["summary.csv is not as tdlab wrote it"]);
    }
    assert_eq!(
        [lab.read("o/summary-edited.csv"), lab.read("o/summary-edited-2.csv")],
        ["first", "second"]
    );

    for file in ["summary.csv", "manifest.json", "runs/log.txt", "claims/1.json"] {
        let lab = Lab::new();
        lab.write("s.yaml", SWEEP).write(&format!("o/{file}"), "{}");
        lab.tdlab("run s.yaml --out o --overwrite").fails(2, &["tdlab"]);
        assert_eq!(contents(&lab.path("o")).into_values().collect::<Vec<_>>(), [b"{}"]);
    }
}

#[test]
fn overwrite_discards_every_run_and_tdlabs_own_tables() {
    let lab = Lab::new();
    lab.write("s.yaml", SWEEP).tdlab("run s.yaml --out o --set sinks=[weights,jsonl]").ok();
    lab.tdlab("run s.yaml --out o --set seed=1").ok();
    assert_eq!(reused_and_computed(&lab.tdlab("run s.yaml --out o --overwrite").ok()), (0, 9));
    for gone in ["o/weights.csv", "o/events.jsonl", "o/archive"] {
        assert!(!lab.path(gone).exists(), "{gone}");
    }
}

#[test]
fn a_run_whose_folder_is_taken_stops_and_loses_nothing() {
    for options in ["--set seed=1", "--overwrite"] {
        let lab = Lab::new();
        lab.write("s.yaml", SWEEP);
        let long = "run s.yaml --out o --threads 1 --set runs=1e6 --set episodes=2000";
        let first = lab.spawn(long);
        eventually(|| lab.stored_rows("o") > 0);
        lab.tdlab(&format!("run s.yaml --out o {options}")).ok();
        let output = first.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert_mentions(&String::from_utf8_lossy(&output.stderr), &["another run has taken"]);
        lab.tdlab(&format!("run s.yaml --out new {options}")).ok();
        lab.assert_shows_the_same("o", "new");
        assert!(!lab.tdlab(&format!("{long} --dry-run")).ok().contains("already done    0\n"));
    }
}

#[test]
fn of_two_scenarios_started_at_once_the_folder_shows_one() {
    let lab = Lab::new();
    lab.write("s.yaml", SWEEP);
    for seed in [1, 2] {
        lab.tdlab(&format!("run s.yaml --out seed-{seed} --set seed={seed}")).ok();
    }
    for round in 0..10 {
        let children =
            [1, 2].map(|seed| lab.spawn(&format!("run s.yaml --out {round} --set seed={seed}")));
        let codes = children.map(|mut child| child.wait().unwrap().code());
        let manifest: serde_json::Value =
            serde_json::from_str(&lab.read(&format!("{round}/manifest.json"))).unwrap();
        let shown = manifest["protocol"]["seed"].as_u64().unwrap();
        assert_eq!(codes[shown as usize - 1], Some(0));
        lab.assert_shows_the_same(&round.to_string(), &format!("seed-{shown}"));
    }
}

/// Fails each call of one kind in turn, on a file system that has no hard links. `check` gets each
/// ending, in a lab whose folder `shared-disk` held `before`'s results.
#[cfg(target_os = "linux")]
fn fail_each(kind: &str, before: &str, command: &str, check: impl Fn(&Lab, Ended)) {
    let lab = Lab::new();
    let library = lab.path(&lab.compile("failing", include_str!("plugins/failing_files.c")));
    lab.write("s.yaml", SWEEP).tdlab(&format!("run s.yaml --out before {before}")).ok();
    let start = contents(&lab.path("before"));
    for number in 1.. {
        let _ = std::fs::remove_dir_all(lab.path("shared-disk"));
        for (path, bytes) in &start {
            lab.write(&format!("shared-disk/{}", path.display()), bytes);
        }
        let mut failing = lab.command(command);
        failing
            .env("LD_PRELOAD", &library)
            .env("FAIL_UNDER", "shared-disk")
            .env("FAIL_NOTE", "failed");
        let ended = Ended::of(failing.env("FAIL_CALL", kind).env("FAIL_AT", number.to_string()));
        if std::fs::remove_file(lab.path("failed")).is_err() {
            ended.ok();
            assert!(number > 3, "{kind} was hardly called");
            return;
        }
        check(&lab, ended);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn any_write_close_or_rename_that_fails_fails_the_run_and_loses_nothing() {
    let edited = "--set learner.alpha=[0.2,0.3] --set sinks=[jsonl,curves-csv]";
    for kind in ["write", "close", "rename"] {
        for options in [edited, "", "--overwrite"] {
            let command = format!("run s.yaml --out shared-disk {options}");
            fail_each(kind, "", &command, |lab, ended| {
                ended.fails(1, &["shared-disk"]);
                // A table is whole, or not there.
                for (path, bytes) in contents(&lab.path("shared-disk")) {
                    assert!(!bytes.is_empty() || path.ends_with("events.jsonl"), "{path:?}");
                }
                let (_, computed) =
                    reused_and_computed(&lab.tdlab("run s.yaml --out shared-disk").ok());
                assert!(computed == 0 || options == "--overwrite");
                lab.assert_shows_the_same("shared-disk", "before");
                let figures = |folder: &str| contents(&lab.path(folder).join("figures"));
                assert!(figures("shared-disk") == figures("before"));
            });
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_stale_file_handle_does_not_kill_a_shard() {
    let shard = "run s.yaml --out shared-disk --shard 0/1";
    fail_each("open", "--set runs=4", shard, |_, ended| {
        assert_eq!(reused_and_computed(&ended.ok()), (6, 0));
    });
}
