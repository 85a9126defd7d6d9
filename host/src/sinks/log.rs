//! Events as lines in the `tracing` log.

use std::collections::HashSet;
use std::sync::Arc;

use anyhow::Result;
use tdlab_plugin_api::abi;
use tracing::Level;

use crate::engine::{Event, SearchPoint, Sink};
use crate::format::Manifest;
use crate::plugins::loader::Message;
use crate::record::RunId;

/// A sweep of a broken plugin would otherwise bury the terminal.
const FAILURES_SHOWN: usize = 20;

pub struct Log<'a> {
    manifest: &'a Manifest,
    failed: HashSet<usize>,
    reasons: HashSet<String>,
    /// Each is shown once, as every run may give the same.
    warnings: HashSet<(&'static str, String)>,
}

impl<'a> Log<'a> {
    pub fn new(manifest: &'a Manifest) -> Self {
        Self { manifest, failed: HashSet::new(), reasons: HashSet::new(), warnings: HashSet::new() }
    }

    fn show(&mut self, message: &Message) {
        if let Message::Log { plugin, level: abi::WARNING, text } = message
            && !self.warnings.insert((plugin, text.clone()))
        {
            return;
        }
        message.trace();
    }

    fn name(&self, id: RunId) -> String {
        format!("{}, run {}", self.manifest.title(id.configuration), id.run)
    }
}

impl Sink for Log<'_> {
    fn take(&mut self, batch: &Arc<Vec<Event>>) -> Result<()> {
        for event in batch.iter() {
            match event {
                Event::Progress(_) => {}
                Event::PluginMessage { message, .. } => self.show(message),
                Event::Measured { run, time, values } => {
                    tracing::trace!("{}: {values:?} at {time}", self.name(*run))
                }
                Event::Recommended { point: SearchPoint { run, spent }, candidate } => {
                    let value = self.manifest.candidate(*candidate);
                    tracing::trace!("{}: recommends {value} at {spent}", self.name(*run))
                }
                Event::Finished(record) => match (record.diverged_at, &record.search) {
                    (Some(at), _) => tracing::debug!("{}: diverged by {at}", self.name(record.id)),
                    (None, Some(search)) => {
                        let value = self.manifest.candidate(search.selected);
                        tracing::debug!("{}: selected {value}", self.name(record.id))
                    }
                    (None, None) => {
                        let score = record.scores.of(0).mean;
                        tracing::trace!("{}: scored {score}", self.name(record.id))
                    }
                },
                Event::Failed { run, reason } => {
                    if self.failed.insert(run.configuration) && self.failed.len() <= FAILURES_SHOWN
                    {
                        // A traceback is shown once.
                        let is_new = self.reasons.insert(reason.clone());
                        let shown =
                            if is_new { reason } else { reason.lines().next().unwrap_or_default() };
                        tracing::error!("{} failed: {shown}", self.name(*run));
                    }
                }
            }
        }
        Ok(())
    }

    fn wants_detail(&self) -> bool {
        tracing::enabled!(Level::TRACE)
    }
}
