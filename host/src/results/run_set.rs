//! A set of runs, in a bit for each.

use fixedbitset::FixedBitSet;

use crate::format::Manifest;
use crate::record::RunId;

#[derive(Clone)]
pub struct RunSet {
    /// The bit of each configuration's first run.
    first_bits: Vec<usize>,
    bits: FixedBitSet,
}

impl RunSet {
    /// An empty set, with room for the manifest's runs.
    pub(super) fn new(manifest: &Manifest) -> Self {
        let mut first_bits = Vec::new();
        let mut runs = 0;
        for configuration in 0..manifest.configurations.len() {
            first_bits.push(runs);
            runs += manifest.runs(configuration) as usize;
        }
        Self { first_bits, bits: FixedBitSet::with_capacity(runs) }
    }

    pub fn contains(&self, id: RunId) -> bool {
        self.bits.contains(self.bit(id))
    }

    /// Returns whether it is new.
    pub(super) fn insert(&mut self, id: RunId) -> bool {
        !self.bits.put(self.bit(id))
    }

    fn bit(&self, id: RunId) -> usize {
        self.first_bits[id.configuration] + id.run as usize
    }
}
