//! `tdlab submit`: shards as a Slurm job array. Slurm does all the scheduling.

mod options;
mod sbatch;
mod sender;
mod sent;
mod squeue;

use std::collections::HashSet;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use itertools::Itertools;
use options::Options;
use sender::{SLURM_FOLDER, Sender};
use sent::{Array, Queued};

use super::run::StudyArgs;
use super::{print, progress};
use crate::error::refuse;
use crate::files;
use crate::format::Manifest;

#[derive(Args)]
#[command(
    after_help = "Example:\n  tdlab submit study.yaml --shards 50 --at-once 10 -- --time=2:00:00 --cpus-per-task=8"
)]
pub(super) struct Submit {
    #[command(flatten)]
    study: StudyArgs,
    /// The parts to cut the study into
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4_000_000))]
    shards: u32,
    /// Let at most this many of the shards sent run at a time
    #[arg(long, value_name = "N")]
    at_once: Option<NonZeroU32>,
    /// Passed on to sbatch
    #[arg(last = true, value_name = "SBATCH_OPTIONS")]
    options: Vec<String>,
}

impl Submit {
    pub fn execute(&self, program: &Path, places: &[PathBuf]) -> Result<()> {
        let options = Options::read(&self.options)?;
        let study = progress::showing(|| self.study.plan(places, false))?;
        // The queue is read before the folder, so that a shard that ends between is not sent again.
        let queued = sent::still_queued(&study.folder().join(SLURM_FOLDER))?;
        self.check_count(&queued)?;
        let backlog = study.backlog(self.shards as usize)?;
        let sender = Sender::new(&backlog, program, places, options)?;

        let manifest_hash = files::hash(&fs_err::read(backlog.folder.join(Manifest::FILE))?);
        let covered: HashSet<usize> =
            queued.iter().flat_map(|queued| queued.shards_covered(&manifest_hash)).collect();
        let (left_alone, due): (Vec<usize>, Vec<usize>) =
            backlog.unfinished_shards.iter().partition(|shard| covered.contains(shard));
        let mut jobs = queued.into_iter().map(|queued| queued.array.job).collect_vec();
        let count = self.shards;
        if !left_alone.is_empty() {
            let jobs = jobs.iter().join(", ");
            print(format!(
                "Still queued or running: {} of {count} shards, in {jobs}.\n",
                left_alone.len()
            ))?;
        }
        if !due.is_empty() {
            let job = sender.send_shards(&due, count, self.at_once, jobs.last())?;
            print(format!("Submitted {} of {count} shards as {job}.\n", due.len()))?;
            let array = Array { job, shards: count, manifest_hash };
            array.note(&sender.logs)?;
            jobs.push(array.job);
        }
        sender.send_report(&jobs)
    }

    /// Shards of different counts overlap, so there would be no telling which to leave out.
    fn check_count(&self, queued: &[Queued]) -> Result<()> {
        if let Some(other) = queued.iter().find(|queued| queued.array.shards != self.shards) {
            let Array { job, shards, .. } = &other.array;
            let scancel =
                job.cluster_option().into_iter().chain([job.number.to_string()]).join(" ");
            refuse!(
                "{job} is still queued or running, with the study cut into {shards} shards; \
                 pass --shards {shards}, or first cancel it with: scancel {scancel}"
            );
        }
        Ok(())
    }
}
