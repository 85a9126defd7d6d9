//! A stream of experience, sampled a chunk at a time and handed out in pieces.

use anyhow::{Result, bail};
use crossbeam_channel::{Receiver, Sender};
use tdlab_plugin_api::abi::{self, Transition};

use crate::limits;
use crate::problem::Stream;
use crate::scenario::{Length, Unit};

/// The steps sampled at once: few enough to stay in the cache while each bank reads them.
const CHUNK: usize = 1024;
/// The steps that a sampling thread hands over at once: enough to make the handover cheap.
const HANDOVER: usize = 8192;

/// Transitions, of which the first so many are valid.
type Filled = Result<(Vec<Transition>, usize)>;

pub(super) enum Supply<'a> {
    Direct(Stream<'a>),
    /// From another thread, which gets the buffers back.
    Ahead(Receiver<Filled>, Sender<Vec<Transition>>),
}

impl<'a> Supply<'a> {
    /// A supply, and the work for the thread that fills it. That ends when the supply is dropped.
    pub fn ahead(mut source: Stream<'a>) -> (Self, impl FnOnce() + Send + 'a) {
        let ((send_full, full), (send_empty, empty)) =
            (crossbeam_channel::bounded(4), crossbeam_channel::unbounded());
        let sample = move || {
            loop {
                let mut buffer: Vec<Transition> = empty.try_recv().unwrap_or_default();
                buffer.resize(HANDOVER, Transition::default());
                let filled = source.fill(&mut buffer, u64::MAX).map(|count| (buffer, count));
                let failed = filled.is_err();
                if send_full.send(filled).is_err() || failed {
                    return;
                }
            }
        };
        (Self::Ahead(full, send_empty), sample)
    }
}

pub(super) struct Feed<'a> {
    supply: Supply<'a>,
    buffer: &'a mut Vec<Transition>,
    /// The part of the buffer that has not been handed out.
    start: usize,
    end: usize,
    /// What the run still has to take, so that little more than that is sampled.
    left: Length,
}

impl<'a> Feed<'a> {
    pub fn new(supply: Supply<'a>, buffer: &'a mut Vec<Transition>, length: Length) -> Self {
        Self { supply, buffer, start: 0, end: 0, left: length }
    }

    /// The next piece, of at most `units` of the run's unit and `most_steps` steps, with the
    /// number of units that it completes.
    pub fn take(&mut self, units: u64, most_steps: usize) -> Result<(&[Transition], u64)> {
        if self.start == self.end && !self.sample()? {
            bail!("the environment's experience ran out before the run's end");
        }
        let ready = &self.buffer[self.start..self.end.min(self.start.saturating_add(most_steps))];
        let (steps, completed) = match self.left.unit {
            Unit::Steps => (ready.len().min(units as usize), units.min(ready.len() as u64)),
            Unit::Episodes => {
                let ends =
                    ready.iter().enumerate().filter(|(_, step)| step.ending != abi::CONTINUING);
                let (last, count) =
                    ends.take(units as usize).fold((0, 0), |(_, count), (at, _)| (at, count + 1));
                (if count == units { last + 1 } else { ready.len() }, count)
            }
        };
        self.start += steps;
        self.left.count -= completed;
        Ok((&ready[..steps], completed))
    }

    /// The coming steps, up to the end of an episode or `most_steps`, without taking them.
    pub fn peek(&mut self, most_steps: usize) -> Result<&[Transition]> {
        let mut seen = 0;
        loop {
            let limit = (self.end - self.start).min(most_steps);
            let unseen = &self.buffer[self.start + seen..self.start + limit];
            let end = unseen.iter().position(|step| step.ending != abi::CONTINUING);
            seen = end.map_or(limit, |end| seen + end + 1);
            limits::HELD_STEPS.check(seen as f64)?;
            if end.is_some() || seen == most_steps || !self.sample()? {
                return Ok(&self.buffer[self.start..self.start + seen]);
            }
        }
    }

    /// Adds to the buffer. False at the end of a recording.
    fn sample(&mut self) -> Result<bool> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        let added = match &mut self.supply {
            Supply::Direct(source) => {
                let (steps, episodes) = match self.left.unit {
                    Unit::Steps => (self.left.count.clamp(64, CHUNK as u64) as usize, u64::MAX),
                    Unit::Episodes => (CHUNK, self.left.count.max(1)),
                };
                self.buffer.resize(self.buffer.len().max(self.end + steps), Transition::default());
                source.fill(&mut self.buffer[self.end..self.end + steps], episodes)?
            }
            Supply::Ahead(full, empty) => {
                let (mut filled, count) = full.recv()??;
                if self.end == 0 {
                    std::mem::swap(self.buffer, &mut filled);
                } else {
                    self.buffer.splice(self.end.., filled[..count].iter().copied());
                }
                // The thread is gone only after it has sent an error, which comes next.
                let _ = empty.send(filled);
                count
            }
        };
        self.end += added;
        Ok(added > 0)
    }
}
