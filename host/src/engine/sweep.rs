//! Schedules a sweep: a job's banks go through one run together.

use anyhow::Result;

use super::context::Context;
use super::jobs::Job;
use super::run::{Run, RunSetup};
use crate::plugins::loader::Bank;
use crate::record::{Record, RunId};

/// The last job's banks, which the next run of the same configurations resets and uses again.
#[derive(Default)]
pub(super) struct KeptBanks {
    configurations: Vec<Vec<usize>>,
    banks: Vec<Bank>,
}

pub(super) fn run(
    context: &mut Context<'_>,
    job: &Job,
    kept: &mut KeptBanks,
) -> Result<Vec<Record>> {
    // Taken, so that a bank that fails is not used again.
    let KeptBanks { mut configurations, mut banks } = std::mem::take(kept);
    if configurations != job.banks {
        // Should the next plugin crash this thread, the last one's work is safe.
        context.outbox.flush();
        banks.clear();
        for lanes in &job.banks {
            banks.push(context.plan.bank(lanes)?);
        }
        configurations.clone_from(&job.banks);
    }
    let setup = RunSetup { progress: job.lanes() as f64, ..context.setup(job.first_id()) };
    let mut run = Run::new(setup, &mut context.buffers)?;
    for (slot, (bank, lanes)) in banks.into_iter().zip(&job.banks).enumerate() {
        let ids = lanes.iter().map(|&configuration| RunId { configuration, run: job.run });
        run.join(slot, bank)?;
        run.score(slot, lanes.len(), ids.collect());
    }
    run.play(&mut context.outbox)?;
    let records = run.finish()?;
    *kept = KeptBanks { configurations, banks: run.into_banks().collect() };
    Ok(records)
}
