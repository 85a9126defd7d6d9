//! Experience under a fixed policy: one stream, sampled once, that every bank learns from.

use std::cell::RefMut;

use anyhow::{Result, bail};
use tdlab_plugin_api::abi::{self, Transition};

use super::sampling_thread::SamplingThread;
use super::{Amount, Experience, Origin, RunBank, active};
use crate::limits;
use crate::problem::{Probabilities, Problem, Stream, StreamId};
use crate::scenario::{Length, Unit};

/// The steps sampled at once: few enough to stay in the cache while each bank reads them.
const CHUNK_STEPS: usize = 1024;
/// Looking past the run's end would otherwise sample a step at a time.
const FEWEST_STEPS: usize = 64;

enum Sampling<'a> {
    Here(Stream<'a>),
    Ahead(SamplingThread),
}

pub(super) struct SharedStream<'a> {
    sampling: Sampling<'a>,
    buffer: RefMut<'a, Vec<Transition>>,
    /// `buffer[start..end]` is sampled and not yet learned from.
    start: usize,
    end: usize,
    /// What the run still needs, so that little more than that is sampled.
    remaining: Length,
    /// The steps since an episode last ended. Counted only if the run waits for episodes to end,
    /// and no model promises that they will.
    episode_steps: Option<u64>,
    problem: &'a Problem,
    stream: StreamId,
    /// Opened when a bank first needs it, which is at the run's start.
    probabilities: Option<Probabilities<'a>>,
    /// Those of the steps being learned from.
    behaviour: Vec<f64>,
}

impl<'a> SharedStream<'a> {
    pub fn new(origin: &Origin<'a>, buffer: RefMut<'a, Vec<Transition>>) -> Result<Self> {
        let problem = &origin.task.problem;
        let sampling = if origin.has_spare_thread {
            Sampling::Ahead(SamplingThread::start(problem.clone(), origin.stream.clone()))
        } else {
            Sampling::Here(problem.open(origin.stream.clone())?)
        };
        let may_never_end = origin.length.unit == Unit::Episodes && problem.truth.is_none();
        Ok(Self {
            sampling,
            buffer,
            start: 0,
            end: 0,
            remaining: origin.length,
            episode_steps: may_never_end.then_some(0),
            problem,
            stream: origin.stream.clone(),
            probabilities: None,
            behaviour: Vec::new(),
        })
    }

    /// As much of what is sampled as `most` allows.
    fn ready(&self, most: Amount) -> Amount {
        let steps = (self.end - self.start).min(most.steps);
        if self.remaining.unit == Unit::Steps {
            let units = most.units.min(steps as u64);
            return Amount { steps: units as usize, units };
        }
        let mut episodes = 0;
        for (position, step) in self.buffer[self.start..][..steps].iter().enumerate() {
            episodes += u64::from(step.ending != abi::CONTINUING);
            if episodes == most.units {
                return Amount { steps: position + 1, units: episodes };
            }
        }
        Amount { steps, units: episodes }
    }

    /// Adds to the buffer. Returns false at the end of a recording.
    fn sample(&mut self) -> Result<bool> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            self.end -= self.start;
            self.start = 0;
        }
        let added = match &mut self.sampling {
            Sampling::Here(stream) => {
                let Length { unit, count } = self.remaining;
                let (steps, episodes) = match unit {
                    Unit::Steps => ((count as usize).clamp(FEWEST_STEPS, CHUNK_STEPS), u64::MAX),
                    Unit::Episodes => (CHUNK_STEPS, count.max(1)),
                };
                if self.buffer.len() < self.end + steps {
                    self.buffer.resize(self.end + steps, Transition::default());
                }
                stream.fill(&mut self.buffer[self.end..][..steps], episodes)?
            }
            Sampling::Ahead(thread) => {
                let mut filled = thread.receive()?;
                if self.end == 0 {
                    std::mem::swap(&mut *self.buffer, &mut filled.buffer);
                } else {
                    self.buffer.truncate(self.end);
                    self.buffer.extend_from_slice(&filled.buffer[..filled.steps]);
                }
                thread.recycle(filled.buffer);
                filled.steps
            }
        };
        self.end += added;
        Ok(added > 0)
    }
}

impl Experience for SharedStream<'_> {
    fn advance(&mut self, banks: &mut [RunBank], most: Amount) -> Result<Option<Amount>> {
        if self.start == self.end && !self.sample()? {
            bail!("the environment's experience ran out before the run's end");
        }
        let amount = self.ready(most);
        let transitions = &self.buffer[self.start..][..amount.steps];
        if self.probabilities.is_none()
            && banks.iter().any(|bank| bank.learners.need_probabilities())
        {
            self.probabilities = Some(Probabilities::new(self.problem, &self.stream));
        }
        if let Some(probabilities) = &mut self.probabilities {
            probabilities.fill(transitions, &mut self.behaviour);
        }
        for RunBank { learners, .. } in active(banks) {
            learners.bank()?.learn(transitions, &self.behaviour)?;
        }
        self.start += amount.steps;
        self.remaining.count -= amount.units;
        if let Some(steps) = &mut self.episode_steps {
            *steps = if amount.units > 0 { 0 } else { *steps + amount.steps as u64 };
            limits::check_episode(*steps)?;
        }
        Ok(Some(amount))
    }

    fn peek(&mut self, most_steps: usize) -> Result<&[Transition]> {
        let mut seen = 0;
        loop {
            let sampled = (self.end - self.start).min(most_steps);
            let unseen = &self.buffer[self.start + seen..self.start + sampled];
            let last_step = unseen.iter().position(|step| step.ending != abi::CONTINUING);
            seen = last_step.map_or(sampled, |position| seen + position + 1);
            limits::HELD_STEPS.check(seen as f64)?;
            if last_step.is_some() || seen == most_steps || !self.sample()? {
                return Ok(&self.buffer[self.start..][..seen]);
            }
        }
    }
}
