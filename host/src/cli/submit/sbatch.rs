//! Handing one script to sbatch, and reading which job it became.

use std::fmt;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    pub number: u64,
    /// Slurm names it only if it was asked to choose one.
    pub cluster: Option<String>,
}

impl Job {
    /// Reads `41` or `41;cluster`. A site's wrapper may add lines, or answer in sbatch's long form.
    fn from_answer(answer: &str) -> Option<Self> {
        answer.lines().rev().find_map(|line| {
            let line = line.trim().trim_start_matches("Submitted batch job ");
            let parts = line.split_once(';').or_else(|| line.split_once(" on cluster "));
            let (number, cluster) = parts.unwrap_or((line, ""));
            let cluster = (!cluster.is_empty()).then(|| cluster.to_owned());
            Some(Self { number: number.parse().ok()?, cluster })
        })
    }

    /// What points any Slurm command at this job's cluster.
    pub fn cluster_option(&self) -> Option<String> {
        self.cluster.as_ref().map(|cluster| format!("--clusters={cluster}"))
    }
}

impl fmt::Display for Job {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "job {}", self.number)?;
        self.cluster.iter().try_for_each(|cluster| write!(formatter, " on {cluster}"))
    }
}

pub(super) struct Script {
    /// A command for the shell.
    pub line: String,
    pub name: String,
    pub log: PathBuf,
}

impl Script {
    /// Of two equal options, sbatch takes the later. So these override the name and the log.
    pub fn submit(&self, options: &[String]) -> Result<Job> {
        let (job, ending) = self.run_sbatch(options)?;
        ensure!(ending.success(), "sbatch failed ({ending}), though it named {job}");
        Ok(job)
    }

    /// Also returns how the job ended.
    pub fn submit_and_wait(&self, options: &[String]) -> Result<(Job, ExitStatus)> {
        self.run_sbatch(&[&["--wait".to_owned()], options].concat())
    }

    fn run_sbatch(&self, options: &[String]) -> Result<(Job, ExitStatus)> {
        let mut script = tempfile::tempfile()?;
        write!(script, "#!/bin/sh\nexec {}\n", self.line)?;
        script.rewind()?;
        let mut sbatch = Command::new("sbatch");
        sbatch.args(["--parsable", "--job-name", &self.name, "--output"]).arg(&self.log);
        sbatch.args(options).stdin(script);
        // These would make the report an array, and have sbatch wait for the shards.
        sbatch.env_remove("SBATCH_ARRAY_INX").env_remove("SBATCH_WAIT");
        let output = sbatch.output().context("cannot run sbatch; is Slurm installed here?")?;
        let stdout = String::from_utf8_lossy(&output.stdout);
        let stderr = String::from_utf8_lossy(&output.stderr);
        let Some(job) = Job::from_answer(&stdout) else {
            let said = format!("{stderr}{stdout}");
            bail!("sbatch submitted no job ({}): {}", output.status, said.trim());
        };
        stderr.lines().for_each(|line| tracing::warn!("{line}"));
        Ok((job, output.status))
    }
}
