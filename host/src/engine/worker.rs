//! One thread's work: it takes jobs from the queue, and finds the culprits of those that fail.

use anyhow::Result;
use tdlab_plugin_api::abi;

use super::context::Context;
use super::events::Event;
use super::jobs::{Job, Queue, Work};
use super::outbox::{Outbox, Stopped};
use super::search::Search;
use super::sweep::{self, KeptBanks};
use super::{online, trials};
use crate::plugins::loader::{Message, listen};
use crate::protocol::Mode;
use crate::record::Record;

pub(super) struct Worker<'a> {
    context: Context<'a>,
    kept: KeptBanks,
    has_reported_a_failure: bool,
}

impl<'a> Worker<'a> {
    pub fn new(work: &Work<'a>, outbox: Outbox<'a>, has_spare_thread: bool) -> Self {
        Self {
            context: Context::new(work, outbox, has_spare_thread),
            kept: KeptBanks::default(),
            has_reported_a_failure: false,
        }
    }

    pub fn work(mut self, queue: &Queue<'_>) {
        listen(self.context.outbox.listener(), || {
            while let Some(job) = queue.take() {
                if self.attempt(&job).is_err() {
                    break;
                }
            }
            self.finish();
        });
    }

    /// Sends what is left, with anything that the banks say as they are destroyed.
    pub fn finish(mut self) {
        drop(self.kept);
        self.context.outbox.forward_messages(None);
        self.context.outbox.flush();
    }

    pub fn attempt(&mut self, job: &Job) -> Result<(), Stopped> {
        self.context.outbox.begin_job(job);
        match self.run(job) {
            Ok(records) => {
                // They are stored together or not at all, so a resumed study forms the same banks.
                self.context.outbox.push_together(records.into_iter().map(Event::Finished));
            }
            Err(error) if error.is::<Stopped>() => return Err(Stopped),
            Err(error) => self.find_culprits(job, format!("{error:#}"))?,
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
        let setup = context.setup(id);
        let search = Search::new(id, &setup, selection, &configuration.learner, strategy)?;
        let record = match selection.mode {
            Mode::Trials => trials::run(context, search)?,
            Mode::Online { segment } => online::run(context, search, segment)?,
        };
        Ok(vec![record])
    }

    /// Tries each half of a failed job alone, until only the configurations at fault are left.
    fn find_culprits(&mut self, job: &Job, reason: String) -> Result<(), Stopped> {
        let id = job.first_id();
        if job.lanes() == 1 {
            self.context.outbox.push(Event::Failed { run: id, reason });
            self.context.outbox.add_progress(1.0);
        } else {
            for half in job.halves() {
                self.attempt(&half)?;
            }
            if !self.has_reported_a_failure {
                let message = Message::Log {
                    plugin: self.context.plan.configurations[id.configuration].learner.plugin.name,
                    level: abi::WARNING,
                    text: format!(
                        "a bank failed, though none of its configurations fails alone: {reason}"
                    ),
                };
                self.context.outbox.push_message(None, message);
            }
        }
        self.has_reported_a_failure = true;
        Ok(())
    }
}
