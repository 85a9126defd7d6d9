//! `tdlab submit`, with stand-ins for sbatch and squeue, and with a real Slurm.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::*;

/// It numbers jobs from 40 and keeps each one's arguments and script. Like the real one, it is
/// silent under `--quiet`, names the cluster if given one, and under `--wait` ends as the job does.
const SBATCH: &str = r#"#!/bin/sh
n=$(ls | grep -c '^job-')
echo "$@" $SBATCH_ARRAY_INX $SBATCH_WAIT > arguments-$n
cat > job-$n
case " $* " in
  *" --quiet "* | *" -Q "*) ;;
  *" --clusters="*) echo "4 hours of credit left"; echo "4$n;west" ;;
  *) echo "4$n" ;;
esac
case " $* " in *" --wait "*) exit ${JOB_STATUS:-0} ;; esac"#;

/// It prints the file `queue-JOB`, and knows no job that has none.
const SQUEUE: &str = r#"#!/bin/sh
echo "$@" $SQUEUE_STATES > asked
for word; do case $word in --jobs=*) job=${word#--jobs=} ;; esac; done
cat queue-$job 2>/dev/null || { echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1; }"#;

fn mocked_lab() -> Lab {
    let lab = Lab::new();
    for (file, script) in [("bin/sbatch", SBATCH), ("bin/squeue", SQUEUE)] {
        lab.write(file, script);
        std::fs::set_permissions(lab.path(file), PermissionsExt::from_mode(0o755)).unwrap();
    }
    lab.write("s.yaml", "{runs: 5, episodes: 9, environment: random-walk, learner: tdc}");
    lab
}

/// `tdlab submit`, which finds the stand-ins first.
fn submit(lab: &Lab, arguments: &str) -> Command {
    let path = format!("{}:{}", lab.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = lab.command(&format!("submit s.yaml {arguments}"));
    command.env("PATH", path);
    command
}

/// What sbatch was given for a job, after its name and log.
fn options(lab: &Lab, job: usize) -> String {
    lab.read(&format!("arguments-{job}")).split_once(".log").unwrap().1.trim().to_owned()
}

#[test]
fn sbatch_gets_the_unfinished_shards_and_scripts_that_keep_text_as_text() {
    let lab = mocked_lab();
    let expected = lab.run("{name: \"a\\n#SBATCH --x\", runs: 5, episodes: 9, environment: random-walk, learner: {use: tdc, alpha: [0.1, 0.2]}}");
    let folder = "it's $(touch hacked) 5%";
    lab.tdlab(&format!("run s.yaml --shard 2/5 --out {}", shlex::try_quote(folder).unwrap())).ok();
    let submit = || Ended::of(submit(&lab, "--shards 5 --out").args([folder, "--", "--time=5"]));
    submit().ok();
    assert_mentions(&lab.read("arguments-0"), &["--array=0-1,3-4 --time=5", "5%%/slurm"]);
    assert!(
        lab.read("arguments-1").ends_with("--time=5 --dependency=afterany:40\n")
            && !lab.read("job-0").contains("#SBATCH")
    );

    // As Slurm would run an array that was resubmitted in part, after the scenario's file has gone.
    std::fs::rename(lab.path("s.yaml"), lab.path("kept.yaml")).unwrap();
    for (job, task) in
        [("job-0", "4"), ("job-0", "0"), ("job-0", "3"), ("job-0", "1"), ("job-1", "")]
    {
        Ended::of(
            lab.program("sh")
                .arg(job)
                .env("SLURM_ARRAY_TASK_ID", task)
                .env("SLURM_ARRAY_TASK_COUNT", "2"),
        )
        .ok();
    }
    assert_eq!(lab.read(&format!("{folder}/summary.csv")), expected.read("summary.csv"));
    assert!(!lab.path("hacked").exists());

    lab.write("s.yaml", lab.read("kept.yaml"))
        .write("bin/sbatch", "#!/bin/sh\necho 'error: no such partition' >&2\nexit 1");
    submit().fails(1, &["no such partition"]);
    let granted =
        Ended::of(lab.command("run s.yaml --dry-run").env("SLURM_CPUS_PER_TASK", "1")).ok();
    assert_mentions(&granted, &["on 1 thread"]);
}

#[test]
fn every_spelling_of_quiet_and_wait_is_understood() {
    for (given, passed_on, waits) in [
        ("--quiet --qos=low", "--qos=low", false),
        ("--qui -Q -H", "-H", false),
        ("-HQt5 -J -Quiet", "-Ht5 -J -Quiet", false),
        ("--wait-all-nodes=1 -pWa", "--wait-all-nodes=1 -pWa", false),
        ("--wait -k -Q", "-k", true),
        ("-QWt 5", "-t 5", true),
    ] {
        let lab = mocked_lab();
        Ended::of(&mut submit(&lab, &format!("--shards 5 -- {given}"))).ok();
        assert_eq!(options(&lab, 0), format!("--array=0-4 {passed_on}"));
        let wait = if waits { "--wait " } else { "" };
        assert_eq!(options(&lab, 1), format!("{wait}{passed_on} --dependency=afterany:40"));
    }
}

#[test]
fn variables_do_not_bend_the_jobs_and_a_failed_wait_names_the_report() {
    let lab = mocked_lab();
    let variables = [("SBATCH_WAIT", "1"), ("SBATCH_ARRAY_INX", "0-9"), ("JOB_STATUS", "1")];
    Ended::of(submit(&lab, "--shards 5 --at-once 2").envs(variables))
        .fails(1, &["the report, job 41, failed", "results/s/slurm"]);
    assert_eq!(options(&lab, 0), "--array=0-4%2");
    assert_eq!(options(&lab, 1), "--wait --dependency=afterany:40");
}

#[test]
fn options_that_would_replace_the_work_are_refused() {
    let lab = mocked_lab();
    for array in ["--array=0-9%2", "--array 0-9", "--arr=1", "-a 1", "-a1", "-Ha1"] {
        Ended::of(&mut submit(&lab, &format!("--shards 5 -- {array}"))).fails(2, &["--at-once"]);
    }
    Ended::of(&mut submit(&lab, "--shards 5 -- --wrap=true")).fails(2, &["--wrap"]);
    assert!(!lab.path("job-0").exists() && !lab.path("results").exists());
}

#[test]
fn queued_shards_are_not_sent_again_and_the_report_waits_for_them() {
    let lab = mocked_lab();
    let send = |arguments: &str| Ended::of(submit(&lab, arguments).env("SQUEUE_STATES", "FAILED"));
    assert_mentions(&send("--shards 5 -- --clusters=east,west").ok(), &["job 40 on west"]);
    assert!(options(&lab, 1).ends_with("--clusters=west --dependency=afterany:40"));

    lab.write("queue-40", "CLUSTER: west\n0 COMPLETING\n1 RUNNING\n3 PENDING\n");
    send("--shards 4").fails(2, &["--shards 5", "scancel --clusters=west 40"]);
    assert_mentions(&send("--shards 5").ok(), &["running: 2 of 5", "Submitted 3 of 5"]);
    assert!(lab.read("asked").ends_with("--jobs=40 --clusters=west\n"));
    assert_eq!(options(&lab, 2), "--array=0,2,4 --clusters=west");
    assert_eq!(options(&lab, 3), "--clusters=west --dependency=afterany:40:42");

    lab.write("queue-42", "0 PENDING\n2 PENDING\n4 PENDING\n");
    send("--shards 5").ok();
    assert_eq!(options(&lab, 4), options(&lab, 3));

    // The task that is running knows nothing of the new runs.
    send("--shards 5 --set runs=10").ok();
    assert_eq!(options(&lab, 5), "--array=1 --clusters=west");

    // Slurm has finished two arrays, and forgotten the third.
    lab.write("queue-40", "").write("queue-42", "");
    send("--shards 2 --set runs=10").ok();
    assert_eq!(options(&lab, 7), "--array=0-1");
    assert_eq!(options(&lab, 8), "--dependency=afterany:47");

    lab.write("bin/squeue", "#!/bin/sh\necho 'Unable to contact slurm controller' >&2\nexit 1");
    send("--shards 2 --set runs=10").fails(1, &["job-47", "Unable to contact"]);
    assert!(!lab.path("job-9").exists());
}

#[test]
fn on_real_slurm_a_cancelled_task_is_resubmitted() {
    // Never merely because sbatch exists: that could be someone's shared cluster.
    if std::env::var_os("TDLAB_TEST_SLURM").is_none() {
        return announce_skip("the test on a real Slurm: run it with .ci/with-slurm");
    }
    let lab = Lab::new();
    let expected = lab.run("{runs: 8, steps: 1e6, environment: random-walk, learner: {use: td-lambda, alpha: [0.1, 0.2]}}");
    let slurm =
        |program: &str, arguments: &[&str]| Ended::of(lab.program(program).args(arguments)).ok();
    let wait = || eventually(|| slurm("squeue", &["--noheader"]).is_empty());

    let send = |options: &str| lab.tdlab(&format!("submit s.yaml --out o {options}"));
    let jobs_in = |printed: &str| -> Vec<String> {
        let rests = printed.split("as job ").skip(1);
        rests.map(|rest| rest.split('.').next().unwrap().to_owned()).collect()
    };

    let first = jobs_in(&send("--shards 4 --at-once 1 -- --hold --quiet").ok());
    assert_mentions(&slurm("scontrol", &["show", "job", &first[0]]), &["ArrayTaskThrottle=1"]);
    slurm("scancel", &[&format!("{}_[1-2]", first[0])]);
    send("--shards 3").fails(2, &["--shards 4"]);
    let printed = send("--shards 4 -- -HQ").ok();
    assert_mentions(&printed, &["running: 2 of 4", "Submitted 2 of 4"]);
    let second = jobs_in(&printed);
    let awaited = slurm("squeue", &["--noheader", "--format=%E", "--jobs", &second[1]]);
    assert_mentions(
        &awaited,
        &[&format!("afterany:{}", first[0]), &format!("afterany:{}", second[0])],
    );

    slurm("scancel", &[&format!("{}_2", second[0]), &first[1]]);
    for job in [&first[0], &second[0], &second[1]] {
        slurm("scontrol", &["release", job]);
    }
    wait();
    assert_mentions(&lab.read(&format!("o/slurm/report-{}.log", second[1])), &["4 runs missing"]);

    assert_mentions(&send("--shards 4 -- --wait").ok(), &["Submitted 1 of 4 shards", "is done"]);
    for file in ["summary.csv", "comparison.csv"] {
        assert_eq!(lab.read(&format!("o/{file}")), expected.read(file));
    }
    lab.tdlab("submit s.yaml --shards 2000 --out big --set runs=2000")
        .fails(1, &["Invalid job array specification"]);
    lab.write("bad.yaml", "{runs: 1, episodes: 2, environment: random-walk, learner: {use: faulty-learner, fault: exit}}");
    lab.tdlab(&format!("submit bad.yaml --shards 1 {} -- -W", faulty()))
        .fails(1, &["the report, job", "failed"]);
}
