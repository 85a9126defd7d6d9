//! `tdlab submit`, with a stand-in for sbatch and with a real Slurm.

use std::os::unix::fs::PermissionsExt;

use crate::support::*;

#[test]
fn sbatch_gets_the_unfinished_shards_and_scripts_that_keep_text_as_text() {
    let lab = Lab::new();
    lab.write("bin/sbatch", "#!/bin/sh\nn=$(ls | grep -c '^job-')\necho \"$@\" > arguments-$n\ncat > job-$n\necho \"4$n;cluster\"");
    std::fs::set_permissions(lab.path("bin/sbatch"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", lab.path("bin").display(), std::env::var("PATH").unwrap());
    let expected = lab.run("{name: \"a\\n#SBATCH --x\", runs: 5, episodes: 9, environment: random-walk, learner: {use: tdc, alpha: [0.1, 0.2]}}");
    let folder = "it's $(touch hacked) 5%";
    lab.tdlab(&format!("run s.yaml --shard 2/5 --out {}", shlex::try_quote(folder).unwrap())).ok();
    let submit = || {
        Ended::of(
            lab.command("submit s.yaml --shards 5 --out")
                .args([folder, "--", "--time=5", "-a", "0-4"])
                .env("PATH", &path),
        )
    };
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

    let submitted = lab.tdlab("submit s.yaml --shards 4 --out o -- --hold").ok();
    let jobs = Vec::from_iter(
        submitted.split("as job ").skip(1).map(|rest| rest.split('.').next().unwrap()),
    );
    slurm("scancel", &[&format!("{}_2", jobs[0])]);
    jobs.iter().for_each(|job| _ = slurm("scontrol", &["release", job]));
    wait();
    assert_mentions(&lab.read(&format!("o/slurm/report-{}.log", jobs[1])), &["4 runs missing"]);

    assert_mentions(
        &lab.tdlab("submit s.yaml --shards 4 --out o").ok(),
        &["Submitted 1 of 4 shards"],
    );
    wait();
    for file in ["summary.csv", "comparison.csv"] {
        assert_eq!(lab.read(&format!("o/{file}")), expected.read(file));
    }
    lab.tdlab("submit s.yaml --shards 2000 --out big --set runs=2000")
        .fails(1, &["Invalid job array specification"]);
}
