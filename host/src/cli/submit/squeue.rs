//! Asking Slurm which tasks of an array are still to end.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::sbatch::Job;

pub(super) struct Task {
    pub index: usize,
    pub state: String,
}

impl Task {
    pub fn has_started(&self) -> bool {
        self.state != "PENDING"
    }

    /// Whether it was cancelled or is over, and only has to be cleared away.
    pub fn is_ending(&self) -> bool {
        self.state == "COMPLETING"
    }

    /// Other lines, such as a cluster's heading, give nothing.
    fn from_line(line: &str) -> Option<Self> {
        let (index, state) = line.split_whitespace().collect_tuple()?;
        Some(Self { index: index.parse().ok()?, state: state.to_owned() })
    }
}

pub(super) fn tasks(job: &Job) -> Result<Vec<Task>> {
    let mut squeue = Command::new("squeue");
    squeue.args(["--noheader", "--all", "--array", "--format=%K %T"]);
    squeue.arg(format!("--jobs={}", job.number)).args(job.cluster_option());
    // The user's own filters could hide the job.
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("SQUEUE_") || name == "SLURM_CLUSTERS" {
            squeue.env_remove(name);
        }
    }
    let output = squeue.output().context("cannot run squeue")?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    // Slurm forgets a job some minutes after its end.
    let is_forgotten = stderr.contains("Invalid job id");
    ensure!(output.status.success() || is_forgotten, "squeue failed: {}", stderr.trim());
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(Task::from_line).collect())
}
