//! Finished runs: counted at once towards the summary, and stored as Parquet a file at a time.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use tdlab_plugin_api::abi::WARNING;

use crate::engine::{Event, Sink};
use crate::plugins::loader::Message;
use crate::results::{Claim, Ledger, Store, notes};

/// Files start small enough for their runs to be in the cache still, and grow with their number.
const FILE_BYTES: usize = 2 << 20;
const FILES_OF_A_SIZE: usize = 16;
const LARGEST_FILE: usize = 32 << 20;
/// A kill loses the runs that are still waiting. So that a long study does not leave a vast number
/// of files, they wait for a share of the time so far, within bounds.
const WAITS_IN_ELAPSED: u32 = 20;
const SHORTEST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// A plugin may word each run's warning differently.
const MOST_WARNINGS: usize = 20;

pub struct Recorder<'a> {
    store: Store<'a>,
    claim: Claim,
    ledger: &'a mut Ledger,
    waiting: Vec<Arc<Vec<Event>>>,
    bytes: usize,
    warnings: HashSet<String>,
    began: Instant,
    written: Instant,
}

impl<'a> Recorder<'a> {
    pub fn new(store: Store<'a>, ledger: &'a mut Ledger) -> Result<Self> {
        store.open()?;
        Ok(Self {
            claim: Claim::of(store.root, store.manifest),
            store,
            ledger,
            waiting: Vec::new(),
            bytes: 0,
            warnings: HashSet::new(),
            began: Instant::now(),
            written: Instant::now(),
        })
    }
}

impl Sink for Recorder<'_> {
    fn take(&mut self, batch: &Arc<Vec<Event>>) -> Result<()> {
        let Store { root, manifest, .. } = self.store;
        let mut has_records = false;
        for event in batch.iter() {
            match event {
                Event::Finished(record) => has_records |= self.ledger.add(manifest, record),
                Event::Failed { run, reason } => {
                    let failure = &mut self.ledger.tallies[run.configuration].failure;
                    if failure.replace(reason.clone()).is_none() {
                        notes::note_failure(root, manifest, run.configuration, reason)?;
                    }
                }
                Event::PluginMessage {
                    configurations,
                    message: Message::Log { plugin, level: WARNING, text },
                    ..
                } => {
                    let warning = format!("{plugin}: {text}");
                    if self.warnings.len() < MOST_WARNINGS && self.warnings.insert(warning.clone())
                    {
                        notes::note_warning(root, manifest, configurations, warning)?;
                    }
                }
                _ => {}
            }
        }
        if has_records {
            self.bytes += batch.iter().map(Event::bytes).sum::<usize>();
            self.waiting.push(batch.clone());
        }
        Ok(())
    }

    fn tick(&mut self) -> Result<()> {
        let wait = (self.began.elapsed() / WAITS_IN_ELAPSED).clamp(SHORTEST_WAIT, LONGEST_WAIT);
        let file_bytes = FILE_BYTES * (1 + self.ledger.files.len() / FILES_OF_A_SIZE);
        let is_full = self.bytes >= file_bytes.min(LARGEST_FILE);
        if is_full || self.written.elapsed() >= wait { self.close() } else { Ok(()) }
    }

    fn close(&mut self) -> Result<()> {
        let waiting = std::mem::take(&mut self.waiting);
        if !waiting.is_empty() {
            let events = waiting.iter().flat_map(|batch| batch.iter());
            let records = events.filter_map(|event| {
                if let Event::Finished(record) = event { Some(record) } else { None }
            });
            let path = self.store.write(&records.collect::<Vec<_>>(), &[], &self.claim)?;
            self.ledger.files.insert(path);
            self.bytes = 0;
            self.written = Instant::now();
        }
        Ok(())
    }
}
