//! A stream, read in chunks.

use anyhow::Result;
use tdlab_plugin_api::abi::{self, Transition};

use crate::limits;
use crate::problem::{Problem, Stream, StreamId};
use crate::scenario::{Length, Unit};

/// The steps read at once. A return that goes past them is finished by the counted model.
const CHUNK_STEPS: usize = 4096;
/// With no discount and no end, a return's noise grows with its length, so it is cut sooner.
const AVERAGE_REWARD_CHUNK_STEPS: usize = 256;

pub(super) struct Reader<'a> {
    stream: Stream<'a>,
    buffer: Vec<Transition>,
    pub steps: u64,
    most_steps: u64,
}

impl<'a> Reader<'a> {
    pub fn new(problem: &'a Problem, id: StreamId, most_steps: u64) -> Result<Self> {
        let chunk_steps =
            if problem.gamma.is_some() { CHUNK_STEPS } else { AVERAGE_REWARD_CHUNK_STEPS };
        let buffer = vec![Transition::default(); chunk_steps];
        Ok(Self { stream: problem.open(id)?, buffer, steps: 0, most_steps })
    }

    pub fn read(&mut self, length: Length, mut visit: impl FnMut(&[Transition])) -> Result<()> {
        let mut remaining = length.count;
        let mut episode_steps = 0;
        while remaining > 0 && self.steps < self.most_steps {
            let mut room = self.buffer.len();
            let mut episodes = u64::MAX;
            match length.unit {
                Unit::Steps => room = room.min(remaining as usize),
                Unit::Episodes => episodes = remaining,
            }
            let room = (room as u64).min(self.most_steps - self.steps) as usize;
            let written = self.stream.fill(&mut self.buffer[..room], episodes)?;
            anyhow::ensure!(written > 0, "the environment's experience ran out");
            let steps = &self.buffer[..written];
            visit(steps);
            self.steps += written as u64;
            let completed = match length.unit {
                Unit::Steps => written,
                Unit::Episodes => {
                    steps.iter().filter(|step| step.ending != abi::CONTINUING).count()
                }
            };
            remaining = remaining.saturating_sub(completed as u64);
            episode_steps = if completed > 0 { 0 } else { episode_steps + written };
            limits::check_episode(episode_steps as u64)?;
        }
        Ok(())
    }
}
