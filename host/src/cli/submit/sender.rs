//! A study's two jobs: the array of shards, and the report that follows it.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf, absolute};

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::options::Options;
use super::sbatch::{Job, Script};
use crate::cli::print;
use crate::study::Backlog;
use crate::text::{self, quoted};

/// The part of a results folder that holds jobs' logs and numbers.
pub(super) const SLURM_FOLDER: &str = "slurm";

/// What a study's jobs have in common.
pub(super) struct Sender<'a> {
    backlog: &'a Backlog,
    program: &'a Path,
    /// Jobs go on from the folder, so later edits to the scenario's file cannot reach them.
    arguments: String,
    pub logs: PathBuf,
    options: Options,
}

impl<'a> Sender<'a> {
    pub fn new(
        backlog: &'a Backlog,
        program: &'a Path,
        places: &[PathBuf],
        options: Options,
    ) -> Result<Self> {
        let folder = absolute(&backlog.folder)?;
        let mut arguments = format!("{} --quiet", quoted(&folder));
        for place in places {
            arguments += &format!(" --plugins {}", quoted(absolute(place)?));
        }
        let logs = folder.join(SLURM_FOLDER);
        fs_err::create_dir_all(&logs)?;
        Ok(Self { backlog, program, arguments, logs, options })
    }

    /// They go to the cluster of an `earlier` job, so that one report can wait for both.
    pub fn send_shards(
        &self,
        shards: &[usize],
        count: u32,
        at_once: Option<NonZeroU32>,
        earlier: Option<&Job>,
    ) -> Result<Job> {
        // The count is written out: an array that is resubmitted in part has a smaller one.
        let command = format!("run {} --shard \"$SLURM_ARRAY_TASK_ID\"/{count}", self.arguments);
        let throttle = at_once.map_or_default(|most| format!("%{most}"));
        let mut options = vec![format!("--array={}{throttle}", as_ranges(shards))];
        options.extend_from_slice(&self.options.passed_on);
        options.extend(earlier.and_then(Job::cluster_option));
        self.script(&command, "", "shard-%a-%A.log").submit(&options)
    }

    pub fn send_report(&self, after: &[Job]) -> Result<()> {
        let command = format!("report {}", self.arguments);
        let script = self.script(&command, "-report", "report-%j.log");
        let options = [self.options.passed_on.clone(), waiting_for(after)].concat();
        let status = format!("tdlab status {}", quoted(&self.backlog.folder));
        if !self.options.waits {
            let job = script.submit(&options)?;
            return print(format!("Submitted the report as {job}. Follow it with: {status}\n"));
        }
        print(format!("Waiting for the report. Follow it with: {status}\n"))?;
        let (job, ending) = script.submit_and_wait(&options)?;
        let logs = self.logs.display();
        ensure!(ending.success(), "the report, {job}, failed ({ending}); see the logs in {logs}");
        print(format!("The report, {job}, is done.\n"))
    }

    fn script(&self, command: &str, name_ending: &str, log_pattern: &str) -> Script {
        let logs = self.logs.to_string_lossy().replace('%', "%%");
        Script {
            line: format!("{} {command}", quoted(self.program)),
            name: text::file_name(&self.backlog.name) + name_ending,
            log: Path::new(&logs).join(log_pattern),
        }
    }
}

/// The options with which a job starts after these, whatever their outcome, so that a report can
/// say what is missing. A job's number has a meaning only on its own cluster.
fn waiting_for(jobs: &[Job]) -> Vec<String> {
    let Some(latest) = jobs.last() else { return Vec::new() };
    let (near, far): (Vec<&Job>, Vec<&Job>) =
        jobs.iter().partition(|job| job.cluster == latest.cluster);
    for job in far {
        tracing::warn!("the report cannot wait for {job}, which is on another cluster");
    }
    let numbers = near.iter().map(|job| job.number).join(":");
    latest
        .cluster_option()
        .into_iter()
        .chain([format!("--dependency=afterany:{numbers}")])
        .collect()
}

/// 0, 1, 2, 5 as `0-2,5`.
fn as_ranges(indices: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    indices.chunk_by(|a, b| a + 1 == *b).map(range).join(",")
}
