//! Where each random stream comes from.

use xxhash_rust::xxh3::xxh3_64;

/// The parts of a study. Each is stored in a folder of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    /// The scenario's own runs.
    Study,
    /// Every candidate of a selection held fixed, on the study's streams.
    Reference,
    /// The winners again, on streams that had no part in picking them.
    Fresh,
}

/// The identity of one stream of experience and the features that go with it.
#[derive(Clone, Copy)]
pub(super) struct Seeds([u64; 4]);

impl Seeds {
    pub fn of_run(seed: u64, stage: Stage, run: u64) -> Self {
        Self([seed, u64::from(stage == Stage::Fresh), run, 0])
    }

    /// A stream for a trial within this run, unlike the run's own.
    pub fn of_trial(self, stream: u32) -> Self {
        let [seed, stage, run, _] = self.0;
        Self([seed, stage, run, u64::from(stream) + 1])
    }

    pub fn experience(self) -> u64 {
        self.derive(0)
    }

    pub fn features(self) -> u64 {
        self.derive(1)
    }

    pub fn strategy(self) -> u64 {
        self.derive(2)
    }

    /// Hashed and not added, so that run 1 of seed 0 is not run 0 of seed 1.
    fn derive(self, purpose: u64) -> u64 {
        let [seed, stage, run, stream] = self.0;
        xxh3_64([seed, stage, run, stream, purpose].map(u64::to_le_bytes).as_flattened())
    }
}
