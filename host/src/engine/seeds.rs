//! Where each random stream comes from.

use xxhash_rust::xxh3::xxh3_64;

use crate::problem::{Problem, StreamId};
use crate::record::Stage;
use crate::scenario::Length;

/// The identity of one stream of experience, and of the other random choices that go with it.
#[derive(Clone, Copy)]
pub(super) struct Seeds {
    scenario: u64,
    is_fresh: bool,
    run: u64,
    /// 0 for the run's own stream; its trials' count from 1.
    stream: u64,
}

/// These numbers are hashed into the seeds, so they never change.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Experience = 0,
    Features = 1,
    Strategy = 2,
    HeldOut = 3,
    Actions = 4,
}

impl Seeds {
    pub fn of_run(scenario: u64, stage: Stage, run: u64) -> Self {
        Self { scenario, is_fresh: stage == Stage::Fresh, run, stream: 0 }
    }

    /// A stream for a trial within this run, unlike the run's own.
    pub fn of_trial(self, stream: u32) -> Self {
        Self { stream: u64::from(stream) + 1, ..self }
    }

    pub fn is_first(self) -> bool {
        self.run == 0 && self.stream == 0
    }

    /// Run 0 replays a recording from its start. Other runs, and trials, may start anywhere.
    pub fn stream(self, problem: &Problem, length: Length) -> StreamId {
        let seed = self.seed(Purpose::Experience);
        let recording = problem.recording.as_ref().filter(|_| !self.is_first());
        let first_step = recording.map_or(0, |recording| recording.random_start(length, seed));
        StreamId { seed, first_step, tape: None }
    }

    /// Hashed and not added, so that run 1 of seed 0 is not run 0 of seed 1.
    pub fn seed(self, purpose: Purpose) -> u64 {
        let parts = [self.scenario, self.is_fresh.into(), self.run, self.stream, purpose as u64];
        xxh3_64(parts.map(u64::to_le_bytes).as_flattened())
    }
}
