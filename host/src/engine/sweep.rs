//! Schedules a sweep: a job's banks go through one run together or, for control, many jobs in lockstep.

use std::cell::RefCell;
use std::collections::BTreeSet;

use anyhow::Result;

use super::context::Context;
use super::events::Event;
use super::jobs::Job;
use super::lockstep::{self, Entrant};
use super::run::Run;
use super::setup::RunSetup;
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
    let setup = RunSetup { progress: job.lanes() as f64, ..context.setups.of(job.first_id()) };
    let mut run = Run::new(setup, &context.buffers)?;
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

/// Sends each run's record as it ends, since none depends on another. If this fails, `unfinished`
/// has the runs that were under way.
pub(super) fn run_in_lockstep(
    context: &mut Context<'_>,
    ids: impl Iterator<Item = RunId>,
    width: usize,
    unfinished: &mut BTreeSet<RunId>,
) -> Result<()> {
    let Context { plan, outbox, buffers, setups, .. } = context;
    // Should this plugin crash the thread, the last one's work is safe.
    outbox.flush();
    let unfinished = RefCell::new(unfinished);
    let entrants = ids.map(|id| {
        unfinished.borrow_mut().insert(id);
        let learner = plan.configurations[id.configuration].learner.clone();
        Entrant { setup: setups.of(id), learner, id, is_trial: false }
    });
    lockstep::play(entrants, width, buffers, outbox, |_, mut run, outbox| {
        for record in run.finish()? {
            unfinished.borrow_mut().remove(&record.id);
            outbox.push(Event::Finished(record));
        }
        Ok(())
    })
}
