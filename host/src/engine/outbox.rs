//! A worker's end of the channel, which gathers events into batches.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;

use super::events::{Event, SearchPoint};
use crate::plugins::loader::Message;
use crate::record::RunId;

const BATCH_BYTES: usize = 1 << 18;
const BATCH_WAIT: Duration = Duration::from_millis(50);
/// Reading the clock costs as much as ten steps, so it is read only after this many.
const STEPS_BETWEEN_CLOCKS: usize = 256;
/// What a checkpoint counts for in steps, beside the steps that came before it.
const CHECKPOINT_STEPS: usize = 16;

/// The error with which a worker leaves its job when the study is told to stop.
#[derive(Debug)]
pub(super) struct Stopped;

impl std::fmt::Display for Stopped {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("stopped")
    }
}

impl std::error::Error for Stopped {}

/// The batch that a worker is gathering. It is shared, so that the finished runs in it can be
/// stored if the worker never comes back from a plugin.
#[derive(Clone, Default)]
pub(super) struct Unsent(Arc<Mutex<Vec<Event>>>);

impl Unsent {
    /// Takes the events as a whole batch, which ends with the progress made.
    pub fn take(&self, progress: f64) -> Vec<Event> {
        let mut batch = std::mem::take(&mut *self.events());
        batch.push(Event::Progress(progress));
        batch
    }

    fn events(&self) -> MutexGuard<'_, Vec<Event>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) struct Outbox<'a> {
    sender: Sender<Vec<Event>>,
    stop: &'a AtomicBool,
    /// Whether a sink wants measurements and diagnostics as they happen.
    pub is_detailed: bool,
    /// What plugins have said on this thread, and is not yet an event.
    messages: Rc<RefCell<Vec<Message>>>,
    /// Those of the job at hand.
    configurations: Vec<usize>,
    unsent: Unsent,
    batch_bytes: usize,
    progress: f64,
    steps_since_clock: usize,
    last_sent: Instant,
}

impl<'a> Outbox<'a> {
    pub fn new(sender: Sender<Vec<Event>>, stop: &'a AtomicBool, is_detailed: bool) -> Self {
        Self {
            sender,
            stop,
            is_detailed,
            messages: Rc::default(),
            configurations: Vec::new(),
            unsent: Unsent::default(),
            batch_bytes: 0,
            progress: 0.0,
            steps_since_clock: 0,
            last_sent: Instant::now(),
        }
    }

    /// Has it gather its batches where another thread can reach them.
    pub fn gathering_in(self, unsent: Unsent) -> Self {
        Self { unsent, ..self }
    }

    pub fn push(&mut self, event: Event) {
        self.push_together([event]);
    }

    /// Adds events that must be in one batch.
    pub fn push_together(&mut self, events: impl IntoIterator<Item = Event>) {
        let counted = events.into_iter().inspect(|event| self.batch_bytes += event.bytes());
        self.unsent.events().extend(counted);
        if self.batch_bytes >= BATCH_BYTES {
            self.flush();
        }
    }

    pub fn push_failure(&mut self, run: RunId, error: &anyhow::Error) {
        self.push(Event::Failed { run, reason: format!("{error:#}") });
        self.add_progress(1.0);
    }

    pub fn add_progress(&mut self, runs: f64) {
        self.progress += runs;
    }

    /// A listener that keeps plugins' messages for [`forward_messages`](Self::forward_messages).
    pub fn listener(&self) -> impl Fn(Message) + 'static {
        let messages = self.messages.clone();
        move |message| messages.borrow_mut().push(message)
    }

    pub fn forward_messages(&mut self, point: Option<SearchPoint>) {
        for message in self.messages.take() {
            self.push_message(point, message);
        }
    }

    pub fn push_message(&mut self, point: Option<SearchPoint>, message: Message) {
        let configurations = self.configurations.clone();
        self.push(Event::PluginMessage { configurations, point, message });
    }

    /// Notes which configurations the messages from now on are about.
    pub fn speak_of(&mut self, configurations: impl IntoIterator<Item = usize>) {
        self.configurations.clear();
        self.configurations.extend(configurations);
    }

    /// Called after each piece of work: sends what has waited long enough, and obeys a stop.
    pub fn checkpoint(&mut self, steps: usize) -> Result<(), Stopped> {
        self.forward_messages(None);
        self.steps_since_clock += steps + CHECKPOINT_STEPS;
        if self.steps_since_clock >= STEPS_BETWEEN_CLOCKS {
            self.steps_since_clock = 0;
            if self.last_sent.elapsed() >= BATCH_WAIT {
                self.flush();
            }
        }
        if self.stop.load(Relaxed) { Err(Stopped) } else { Ok(()) }
    }

    /// Blocks while the channel is full, so a slow sink slows the study and nothing is dropped.
    pub fn flush(&mut self) {
        let batch = self.unsent.take(std::mem::take(&mut self.progress));
        if self.sender.send(batch).is_err() {
            self.stop.store(true, Relaxed);
        }
        self.batch_bytes = 0;
        self.last_sent = Instant::now();
    }
}
