//! One thread's work: it takes jobs from the queue, and finds the culprits of those that fail.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Error, Result};
use itertools::Itertools;
use tdlab_plugin_api::abi;

use super::context::Context;
use super::events::Event;
use super::jobs::{Job, Work};
use super::outbox::{Outbox, Stopped};
use super::search::Search;
use super::sweep::{self, KeptBanks};
use super::{online, trials};
use crate::plan::arena_width;
use crate::plugins::loader::{Message, listen};
use crate::protocol::Mode;
use crate::record::{Record, RunId};

/// Does jobs until there are no more, and holds only the task of those at hand. `share` is about how
/// many runs of them are this thread's.
pub(super) fn take_jobs<'a>(
    work: &Work<'a>,
    jobs: impl Iterator<Item = Job>,
    share: u64,
    new_outbox: impl Fn() -> Outbox<'a>,
    has_spare_thread: bool,
) {
    let plan = work.plan;
    let mut jobs = jobs.peekable();
    while !work.stop.load(Relaxed)
        && let Some(situation) = jobs.peek().map(|job| job.situation(plan))
    {
        let alike = jobs.peeking_take_while(|job| job.situation(plan) == situation);
        match plan.task(situation) {
            Ok(task) => {
                let context = Context::new(work, &task, new_outbox(), has_spare_thread);
                Worker::new(context).work(alike, share);
            }
            // Building it may have been broken off by a request to stop.
            Err(_) if work.stop.load(Relaxed) => {}
            Err(error) => fail_all(alike, &error, new_outbox()),
        }
    }
}

fn fail_all(jobs: impl Iterator<Item = Job>, error: &Error, mut outbox: Outbox<'_>) {
    for Job { run, banks } in jobs {
        for configuration in banks.into_iter().flatten() {
            outbox.push_failure(RunId { configuration, run }, error);
        }
    }
    outbox.flush();
}

/// Does the jobs of one task.
pub(super) struct Worker<'a> {
    context: Context<'a>,
    kept: KeptBanks,
    has_reported_a_failure: bool,
}

impl<'a> Worker<'a> {
    pub fn new(context: Context<'a>) -> Self {
        Self { context, kept: KeptBanks::default(), has_reported_a_failure: false }
    }

    /// `share` is about how many runs of the jobs are this worker's.
    pub fn work(mut self, jobs: impl Iterator<Item = Job>, share: u64) {
        listen(self.context.outbox.listener(), || {
            let plan = self.context.plan;
            let mut jobs = jobs.peekable();
            while let Some(job) = jobs.next() {
                let first = job.first_id();
                let attempted = if plan.plays_in_lockstep(first.configuration) {
                    let can_join = |next: &Job| {
                        plan.can_share_an_arena(first.configuration, next.first_id().configuration)
                    };
                    let later = jobs.peeking_take_while(can_join).map(|job| job.first_id());
                    let learner = plan.configurations[first.configuration].learner.plugin;
                    let width = arena_width(learner, self.context.task, &plan.protocol, share);
                    self.attempt_together(std::iter::once(first).chain(later), width)
                } else {
                    self.attempt(&job)
                };
                if attempted.is_err() {
                    break;
                }
            }
            self.finish();
        });
    }

    /// Sends what is left, with anything that the banks say as they are destroyed.
    fn finish(mut self) {
        drop(self.kept);
        self.context.outbox.forward_messages(None);
        self.context.outbox.flush();
    }

    /// If the job fails, each half is tried alone, until only the configurations at fault are left.
    fn attempt(&mut self, job: &Job) -> Result<(), Stopped> {
        self.context.outbox.speak_of(job.banks.iter().flatten().copied());
        match self.run(job) {
            Ok(records) => {
                // They are stored together or not at all, so a resumed study forms the same banks.
                self.context.outbox.push_together(records.into_iter().map(Event::Finished));
            }
            Err(error) if self.is_stopped(&error) => return Err(Stopped),
            Err(error) if job.lanes() == 1 => self.report_failure(job.first_id(), &error),
            Err(error) => {
                job.halves().iter().try_for_each(|half| self.attempt(half))?;
                self.report_if_blameless(job.first_id(), &error);
            }
        }
        self.context.outbox.checkpoint(0)
    }

    /// Makes runs of control in one arena. If that fails, those that were under way are tried alone.
    fn attempt_together(
        &mut self,
        ids: impl Iterator<Item = RunId>,
        width: usize,
    ) -> Result<(), Stopped> {
        let mut unfinished = BTreeSet::new();
        let Err(error) = sweep::run_in_lockstep(&mut self.context, ids, width, &mut unfinished)
        else {
            return Ok(());
        };
        if self.is_stopped(&error) {
            return Err(Stopped);
        }
        let Some(&first) = unfinished.first() else { return Ok(()) };
        if width == 1 {
            self.report_failure(first, &error);
        } else {
            for id in unfinished {
                self.attempt_together(std::iter::once(id), 1)?;
            }
            self.report_if_blameless(first, &error);
        }
        self.context.outbox.checkpoint(0)
    }

    fn run(&mut self, job: &Job) -> Result<Vec<Record>> {
        let context = &mut self.context;
        let id = job.first_id();
        let configuration = &context.plan.configurations[id.configuration];
        let (Some(strategy), Some(selection)) =
            (&configuration.strategy, &context.plan.protocol.selection)
        else {
            return sweep::run(context, job, &mut self.kept);
        };
        let setup = context.setups.of(id);
        let search = Search::new(id, &setup, selection, &configuration.learner, strategy)?;
        let record = match selection.mode {
            Mode::Trials => trials::run(context, search)?,
            Mode::Online { segment } => online::run(context, search, segment)?,
        };
        Ok(vec![record])
    }

    /// A request to stop may break off a plugin's call, which is no fault of the plugin's.
    fn is_stopped(&mut self, error: &Error) -> bool {
        error.is::<Stopped>() || self.context.outbox.checkpoint(0).is_err()
    }

    fn report_failure(&mut self, id: RunId, error: &Error) {
        self.context.outbox.push_failure(id, error);
        self.has_reported_a_failure = true;
    }

    /// After the parts of a failed bank have been tried alone.
    fn report_if_blameless(&mut self, id: RunId, error: &Error) {
        if !self.has_reported_a_failure {
            let message = Message::Log {
                plugin: self.context.plan.configurations[id.configuration].learner.plugin.name,
                level: abi::WARNING,
                text: format!(
                    "a bank failed, though none of its configurations fails alone: {error:#}"
                ),
            };
            self.context.outbox.push_message(None, message);
        }
        self.has_reported_a_failure = true;
    }
}
