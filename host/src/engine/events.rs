//! What the engine tells the sinks.

use std::sync::Arc;

use anyhow::Result;

use crate::format::Manifest;
use crate::plugins::loader::Message;
use crate::record::{Record, RunId, Stage};

/// Takes the stream of events. Every sink sees every batch, in the same order, on one thread.
/// An error from any of these stops the study and fails it.
pub trait Sink {
    /// Called before each stage that has any runs to do, with their number.
    fn open(&mut self, _manifest: &Manifest, _stage: Stage, _runs: u64) -> Result<()> {
        Ok(())
    }

    fn take(&mut self, batch: &Arc<Vec<Event>>) -> Result<()>;

    /// Called after each batch, and now and then while none comes.
    fn tick(&mut self) -> Result<()> {
        Ok(())
    }

    /// Called after each stage, even if the study was stopped or another sink failed.
    fn close(&mut self) -> Result<()> {
        Ok(())
    }

    /// Whether it wants measurements, recommendations and diagnostics as they happen.
    fn wants_detail(&self) -> bool {
        false
    }
}

pub enum Event {
    /// Runs done since the last such event, in fractions of a run too. It ends each batch.
    Progress(f64),
    /// A value for each metric. Sent only if a sink wants detail.
    Measured {
        run: RunId,
        time: u64,
        values: Vec<f64>,
    },
    /// A strategy's present choice. Sent only if a sink wants detail.
    Recommended {
        point: SearchPoint,
        /// Its number in the selection's grid.
        candidate: usize,
    },
    /// A log line or a diagnostic from a plugin; if from a strategy, with how far it has come.
    PluginMessage {
        /// Those of the job that was running.
        configurations: Vec<usize>,
        point: Option<SearchPoint>,
        message: Message,
    },
    Finished(Record),
    Failed {
        run: RunId,
        reason: String,
    },
}

/// A moment in a strategy's search.
#[derive(Clone, Copy)]
pub struct SearchPoint {
    pub run: RunId,
    /// The part of the budget that is spent.
    pub spent: u64,
}

impl Event {
    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Finished(record) => record.bytes(),
            _ => 2 * size_of::<Self>(),
        }
    }
}
