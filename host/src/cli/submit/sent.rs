//! Notes of the arrays that were sent, so that no shard is in the queue twice.

use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::sbatch::Job;
use super::squeue::{self, Task};
use crate::{files, text};

const NOTE_ENDING: &str = ".array.json";

#[derive(Serialize, Deserialize)]
pub(super) struct Array {
    pub job: Job,
    /// The parts that the study was cut into.
    pub shards: u32,
    /// Tells whether the folder's scenario has changed since.
    pub manifest_hash: String,
}

impl Array {
    pub fn note(&self, folder: &Path) -> Result<()> {
        let name = text::file_name(&self.job.to_string()) + NOTE_ENDING;
        files::write_bytes(&folder.join(name), serde_json::to_vec(self)?)
    }
}

/// An array with tasks that are waiting or running.
pub(super) struct Queued {
    pub array: Array,
    tasks: Vec<Task>,
}

impl Queued {
    /// The shards that it will do of the present scenario. A task reads that when it starts.
    pub fn shards_covered(&self, manifest_hash: &str) -> impl Iterator<Item = usize> {
        let is_same_scenario = self.array.manifest_hash == manifest_hash;
        let covering =
            self.tasks.iter().filter(move |task| is_same_scenario || !task.has_started());
        covering.map(|task| task.index)
    }
}

/// The arrays noted in `folder` that Slurm still has. Slurm uses numbers again, so the notes of
/// the others are removed.
pub(super) fn still_queued(folder: &Path) -> Result<Vec<Queued>> {
    let mut queued = Vec::new();
    for note in files::listed(folder)? {
        if !note.to_string_lossy().ends_with(NOTE_ENDING) {
            continue;
        }
        let doubt = || {
            format!(
                "cannot tell if the job in {} has ended; if it has, remove that file",
                note.display()
            )
        };
        let array: Array = serde_json::from_slice(&fs_err::read(&note)?).with_context(doubt)?;
        let mut tasks = squeue::tasks(&array.job).with_context(doubt)?;
        tasks.retain(|task| !task.is_ending());
        if tasks.is_empty() {
            files::remove(&note)?;
        } else {
            queued.push(Queued { array, tasks });
        }
    }
    Ok(queued)
}
