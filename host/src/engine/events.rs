//! What the engine tells the sinks, and how a worker gathers it into batches.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossbeam_channel::Sender;

use crate::plugins::loader::Message;

const BATCH_BYTES: usize = 1 << 18;
const BATCH_WAIT: Duration = Duration::from_millis(50);

pub enum Event {
    /// Runs done since the last such event, in fractions of a run too.
    Progress(f64),
    /// A value for each metric. Sent only if a sink wants detail.
    Measured {
        run: RunId,
        at: u64,
        values: Vec<f64>,
    },
    /// A strategy's choice after `spent` of its budget. Sent only if a sink wants detail.
    Recommended {
        run: RunId,
        spent: u64,
        value: f64,
    },
    /// From a plugin, with the run and the budget spent if it is a strategy's.
    Said {
        search: Option<(RunId, u64)>,
        message: Message,
    },
    Finished(Record),
    Failed {
        run: RunId,
        reason: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunId {
    pub configuration: usize,
    pub run: u64,
}

/// All that is kept of one finished run.
#[derive(Clone)]
pub struct Record {
    pub id: RunId,
    /// The step or episode of the measurement that found it diverged.
    pub diverged_at: Option<u64>,
    /// For each metric in turn: the mean, the final value, and then the curve.
    pub scores: Vec<f64>,
    /// The last estimate; NaN if the learner has none.
    pub reward_rate: f64,
    /// The last weights, if the scenario asks for them.
    pub weights: Vec<f64>,
    /// The last predictions for a sample of states, in runs that the report draws.
    pub values: Vec<f64>,
    pub search: Option<Box<Search>>,
}

/// What a strategy did in one run.
#[derive(Clone, Default)]
pub struct Search {
    pub selected: f64,
    /// Trials or, online, segments summed over the living learners.
    pub trials: u64,
    /// Steps of experience, summed over trials or living learners.
    pub steps: u64,
    pub seconds: f64,
    /// The recommendation at each of the selection's marks.
    pub path: Vec<f64>,
    /// The trials that each candidate got.
    pub allocation: Vec<f64>,
}

impl Record {
    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        let search = self.search.as_ref().map_or(0, |it| it.path.len() + it.allocation.len());
        size_of::<Self>()
            + 8 * (self.scores.len() + self.weights.len() + self.values.len() + search)
    }

    /// One metric's mean, final value and curve, out of `metrics`.
    pub fn score(&self, metric: usize, metrics: usize) -> (f64, f64, &[f64]) {
        let size = self.scores.len() / metrics;
        let score = &self.scores[metric * size..][..size];
        (score[0], score[1], &score[2..])
    }
}

impl Event {
    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        if let Self::Finished(record) = self { record.bytes() } else { 2 * size_of::<Self>() }
    }
}

/// The error with which a worker leaves its job when the study is told to stop.
#[derive(Debug)]
pub struct Stopped;

impl std::fmt::Display for Stopped {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("stopped")
    }
}

impl std::error::Error for Stopped {}

/// A worker's end of the channel.
pub(super) struct Outbox<'a> {
    sender: Sender<Vec<Event>>,
    stop: &'a AtomicBool,
    /// Whether a sink wants measurements and diagnostics as they happen.
    pub detailed: bool,
    /// What plugins have said on this thread since it was last emptied.
    pub inbox: Rc<RefCell<Vec<Message>>>,
    batch: Vec<Event>,
    bytes: usize,
    progress: f64,
    /// Work since the clock was last read, in steps: reading it costs as much as ten of them.
    unclocked: usize,
    sent: Instant,
}

impl<'a> Outbox<'a> {
    pub fn new(sender: Sender<Vec<Event>>, stop: &'a AtomicBool, detailed: bool) -> Self {
        let (inbox, batch, sent) = (Rc::default(), Vec::new(), Instant::now());
        Self { sender, stop, detailed, inbox, batch, bytes: 0, progress: 0.0, unclocked: 0, sent }
    }

    pub fn push(&mut self, event: Event) {
        self.push_together([event]);
    }

    /// Adds events that must be in one batch.
    pub fn push_together(&mut self, events: impl IntoIterator<Item = Event>) {
        self.batch.extend(events.into_iter().inspect(|event| self.bytes += event.bytes()));
        if self.bytes >= BATCH_BYTES {
            self.flush();
        }
    }

    pub fn add_progress(&mut self, runs: f64) {
        self.progress += runs;
    }

    /// Passes on what plugins have said.
    pub fn forward(&mut self, search: Option<(RunId, u64)>) {
        for message in self.inbox.take() {
            self.push(Event::Said { search, message });
        }
    }

    /// Called between pieces of work: sends what has waited long enough, and obeys a stop.
    pub fn pulse(&mut self, steps: usize) -> Result<()> {
        self.forward(None);
        self.unclocked += steps + 16;
        if self.unclocked >= 256 {
            self.unclocked = 0;
            if self.sent.elapsed() >= BATCH_WAIT {
                self.flush();
            }
        }
        if self.stop.load(Relaxed) { Err(Stopped.into()) } else { Ok(()) }
    }

    /// Blocks while the channel is full, so a slow sink slows the study and nothing is dropped.
    pub fn flush(&mut self) {
        self.batch.push(Event::Progress(std::mem::take(&mut self.progress)));
        if self.sender.send(std::mem::take(&mut self.batch)).is_err() {
            self.stop.store(true, Relaxed);
        }
        (self.bytes, self.sent) = (0, Instant::now());
    }
}
