//! A thread that samples a stream ahead of the thread that learns from it.

use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender};
use tdlab_plugin_api::abi::Transition;

use crate::plugins::loader::{self, Message};
use crate::problem::{Problem, StreamId};

/// The steps handed over at once: enough to make the handover cheap.
const HANDOVER_STEPS: usize = 8192;
const BUFFERS_AHEAD: usize = 4;

pub(super) struct Filled {
    pub buffer: Vec<Transition>,
    /// How many of the buffer's first transitions are valid.
    pub steps: usize,
}

pub(super) struct SamplingThread {
    filled: Receiver<Result<Filled>>,
    emptied: Sender<Vec<Transition>>,
    /// What the environment says on that thread.
    messages: Receiver<Message>,
    thread: Option<JoinHandle<()>>,
}

impl SamplingThread {
    pub fn start(problem: Arc<Problem>, id: StreamId) -> Self {
        let (send_filled, filled) = crossbeam_channel::bounded(BUFFERS_AHEAD);
        let (emptied, take_emptied) = crossbeam_channel::unbounded();
        let (send_message, messages) = crossbeam_channel::unbounded();
        let thread = std::thread::spawn(move || {
            // If a send fails the run is over, and nobody needs to know.
            let listener = move |message| drop(send_message.send(message));
            let sampled =
                loader::listen(listener, || sample(&problem, id, &send_filled, &take_emptied));
            if let Err(error) = sampled {
                let _ = send_filled.send(Err(error));
            }
        });
        Self { filled, emptied, messages, thread: Some(thread) }
    }

    pub fn receive(&self) -> Result<Filled> {
        let filled = self.filled.recv();
        self.messages.try_iter().for_each(loader::deliver);
        filled.context("the sampling thread has ended")?
    }

    /// Gives a buffer back to be filled again.
    pub fn recycle(&self, buffer: Vec<Transition>) {
        // The thread is gone only after it has sent an error, which comes next.
        let _ = self.emptied.send(buffer);
    }
}

impl Drop for SamplingThread {
    fn drop(&mut self) {
        // The thread ends when its next buffer finds no receiver.
        self.filled = crossbeam_channel::never();
        if let Some(thread) = self.thread.take() {
            // A panic there has already failed `receive`.
            let _ = thread.join();
        }
    }
}

fn sample(
    problem: &Problem,
    id: StreamId,
    filled: &Sender<Result<Filled>>,
    emptied: &Receiver<Vec<Transition>>,
) -> Result<()> {
    let mut stream = problem.open(id)?;
    loop {
        let mut buffer = emptied.try_recv().unwrap_or_default();
        buffer.resize(HANDOVER_STEPS, Transition::default());
        let steps = stream.fill(&mut buffer, u64::MAX)?;
        if filled.send(Ok(Filled { buffer, steps })).is_err() {
            return Ok(());
        }
    }
}
