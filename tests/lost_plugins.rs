//! Plugins that never come back: they exit, crash or hang.

use std::os::unix::process::ExitStatusExt;
use std::process::Child;
use std::time::{Duration, Instant};

use crate::abi::C_LEARNER;
use crate::support::*;

const EXIT: &str = "exit(0);";
const CRASH: &str = "abort();";
const HANG: &str = "fclose(fopen(\"reached\", \"w\")); for (;;) pause();";
const SLOW: &str = "fclose(fopen(\"reached\", \"w\")); usleep(300000);";

const LOADING: &str = "tdlab_library(const TDLAB_Host *given) {";
const PLANNING: &str = "TDLAB_Opaque **handle) {";
const RUNNING: &str = "learn(TDLAB_Opaque *handle, TDLAB_Slice_Transition steps) {";

/// A scenario, and a learner that runs `code` at the start of a function.
fn lab_with(function: &str, code: &str) -> Lab {
    assert!(C_LEARNER.contains(function));
    let learner = C_LEARNER.replace(function, &format!("{function} {code}"));
    let lab = Lab::new();
    lab.compile(
        "lost",
        &format!("#include <pthread.h>\n#include <stdio.h>\n#include <unistd.h>\n{learner}"),
    );
    lab.write("s.yaml", "{runs: 99, steps: 1, environment: random-walk, learner: my-plugin}");
    lab
}

/// A run is one step, so five are over when this strikes, and too quickly to have been sent on.
fn in_sixth_run(code: &str) -> Lab {
    lab_with(RUNNING, &format!("static int calls; if (++calls == 6) {{ {code} }}"))
}

fn assert_five_runs_kept(lab: &Lab) {
    assert_mentions(&lab.tdlab("status results/s").ok(), &["runs 5 done, 94 missing"]);
}

/// Starts tdlab, and signals it once the plugin has been reached.
fn signalled(lab: &Lab, line: &str, signal: &str) -> Child {
    let child = lab.spawn(&format!("{line} --plugins plugins"));
    eventually(|| lab.path("reached").exists());
    send(lab, &child, signal);
    child
}

fn send(lab: &Lab, child: &Child, signal: &str) {
    Ended::of(lab.program("sh").args(["-c", &format!("kill -{signal} {}", child.id())])).ok();
}

/// Kills a child that does not end by itself.
fn ending(mut child: Child) -> Ended {
    let began = Instant::now();
    eventually(|| child.try_wait().unwrap().is_some() || began.elapsed().as_secs() > 30);
    child.kill().unwrap();
    let output = child.wait_with_output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    Ended { code: output.status.code(), stdout: String::new(), stderr }
}

#[test]
fn a_plugin_that_exits_is_named_wherever_it_does() {
    for (function, culprit) in
        [(LOADING, "the library"), (PLANNING, "`my-plugin`"), (RUNNING, "`my-plugin`")]
    {
        let lab = lab_with(function, EXIT);
        // With many threads, several are inside `exit` at once.
        for options in ["--threads 16", "--dry-run"] {
            lab.tdlab(&format!("run s.yaml --plugins plugins {options}"))
                .fails(1, &[culprit, &library_name("lost"), "called exit"]);
        }
    }
}

#[test]
fn an_exit_from_a_plugins_own_thread_is_a_failure_too() {
    let code =
        "pthread_t thread; pthread_create(&thread, NULL, (void *(*)(void *))exit, NULL); pause();";
    let lab = in_sixth_run(code);
    lab.tdlab("run s.yaml --plugins plugins --threads 1").fails(1, &["a plugin", "called exit"]);
    assert_five_runs_kept(&lab);
}

#[test]
fn the_runs_just_before_an_exit_or_a_crash_are_kept() {
    for (code, message) in [(EXIT, "called exit"), (CRASH, "SIGABRT")] {
        let lab = in_sixth_run(code);
        lab.tdlab("run s.yaml --plugins plugins --threads 1")
            .fails(1, &["`my-plugin`", message, "finished runs are kept"]);
        assert_five_runs_kept(&lab);
    }
}

#[test]
fn a_hung_plugin_is_named_after_a_signal_and_finished_runs_are_kept() {
    let cases = [
        (in_sixth_run(HANG), "run s.yaml --threads 1", "TERM"),
        (in_sixth_run(HANG), "run s.yaml --threads 1", "INT"),
        (lab_with(RUNNING, HANG), "run s.yaml --dry-run", "TERM"),
        (lab_with(PLANNING, HANG), "run s.yaml", "INT"),
        (lab_with(LOADING, HANG), "plugin list", "TERM"),
    ];
    // All at once, so that the grace passes only once.
    let children = cases.each_ref().map(|(lab, line, signal)| signalled(lab, line, signal));
    for ended in children.map(ending) {
        ended.fails(1, &[&library_name("lost"), "did not return"]);
    }
    assert_five_runs_kept(&cases[0].0);
    assert_five_runs_kept(&cases[1].0);
}

#[test]
fn a_second_ctrl_c_does_not_wait_for_a_hung_plugin() {
    let lab = lab_with(RUNNING, HANG);
    let child = signalled(&lab, "run s.yaml", "INT");
    // Two signals that are pending together count as one.
    std::thread::sleep(Duration::from_millis(300));
    send(&lab, &child, "INT");
    assert_eq!(ending(child).fails(1, &[]).stderr, "");
}

#[test]
fn a_slow_plugin_is_not_blamed_for_a_stop() {
    let lab = lab_with(RUNNING, SLOW);
    let ended = ending(signalled(&lab, "run s.yaml", "TERM")).fails(1, &["error: stopped"]);
    assert!(!ended.stderr.contains("my-plugin"));
}

#[test]
fn a_signal_ends_a_command_that_has_nothing_to_save() {
    let lab = lab_with(LOADING, "fclose(fopen(\"reached\", \"w\"));");
    // Reading a pipe that nobody writes to stands for any long wait in the host.
    Ended::of(lab.program("mkfifo").arg("pipe.csv")).ok();
    lab.write("s.yaml", "{environment: {use: trajectory, file: pipe.csv}, learner: td-lambda}");
    let mut child = signalled(&lab, "run s.yaml", "TERM");
    eventually(|| child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
}

#[cfg(target_os = "linux")]
#[test]
fn a_library_with_a_missing_symbol_is_skipped_at_load() {
    let lab = lab_with(RUNNING, "extern void no_such_function(void); no_such_function();");
    lab.tdlab("run s.yaml --plugins plugins")
        .fails(2, &["skipped", &library_name("lost"), "no_such_function"]);
    lab.tdlab("run s.yaml --plugins plugins --set learner=td-lambda").ok();
}
