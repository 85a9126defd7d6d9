//! Which runs are done, and each configuration's totals: a bit for a run, and no more.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::exact::{ExactSum, Moments};
use super::{Detail, Manifest, Store};
use crate::engine::{Record, RunId, Stage};

/// A set of runs.
#[derive(Clone)]
pub struct Done {
    /// The first bit of each configuration, and then the end.
    firsts: Vec<u64>,
    bits: Vec<u64>,
}

impl Done {
    pub(super) fn new(manifest: &Manifest) -> Self {
        let mut firsts = vec![0];
        (0..manifest.configurations.len())
            .for_each(|index| firsts.push(firsts[index] + manifest.runs(index)));
        Self { bits: vec![0; firsts[firsts.len() - 1].div_ceil(64) as usize], firsts }
    }

    /// A run's place in the order of configurations, and of runs within them.
    fn position(&self, id: RunId) -> u64 {
        self.firsts[id.configuration] + id.run
    }

    pub fn contains(&self, id: RunId) -> bool {
        let position = self.position(id);
        self.bits[position as usize / 64] >> (position % 64) & 1 == 1
    }

    /// Returns whether it is new.
    pub(super) fn insert(&mut self, id: RunId) -> bool {
        let (position, is_new) = (self.position(id), !self.contains(id));
        self.bits[position as usize / 64] |= 1 << (position % 64);
        is_new
    }
}

/// One configuration's totals.
#[derive(Clone, Default)]
pub struct Tally {
    pub runs: u64,
    pub diverged: u64,
    /// Why a run of it failed, if one did.
    pub failure: Option<String>,
    /// For each metric, over the runs that did not diverge: their means, and their final values.
    scores: Vec<(Moments, ExactSum)>,
    /// With a strategy: how often each candidate was chosen, and the sums of what it cost.
    pub chosen: Vec<u64>,
    pub trials: u64,
    pub steps: u64,
    pub seconds: f64,
}

impl Tally {
    /// Infinite if any run diverged, and NaN if there is no run.
    pub fn mean(&self, metric: usize) -> f64 {
        self.unless_diverged(metric, f64::INFINITY, |score| score.0.mean())
    }

    pub fn standard_error(&self, metric: usize) -> f64 {
        self.unless_diverged(metric, f64::NAN, |score| score.0.standard_error())
    }

    pub fn last(&self, metric: usize) -> f64 {
        self.unless_diverged(metric, f64::INFINITY, |score| score.1.value() / self.runs as f64)
    }

    fn unless_diverged(
        &self,
        metric: usize,
        diverged: f64,
        value: impl Fn(&(Moments, ExactSum)) -> f64,
    ) -> f64 {
        if self.diverged > 0 { diverged } else { self.scores.get(metric).map_or(f64::NAN, value) }
    }
}

pub struct Ledger {
    pub done: Done,
    pub tallies: Vec<Tally>,
    /// The files whose runs are counted here.
    pub files: HashSet<PathBuf>,
    /// Whether a file repeats a run, is damaged, or has the labels of an earlier scenario.
    pub is_untidy: bool,
}

impl Ledger {
    pub fn empty(manifest: &Manifest) -> Self {
        let tallies = vec![Tally::default(); manifest.configurations.len()];
        Self { done: Done::new(manifest), tallies, files: HashSet::new(), is_untidy: false }
    }

    pub fn load(folder: &Path, manifest: &Manifest, stages: &[Stage]) -> Result<Self> {
        let mut ledger = Self::empty(manifest);
        for &stage in stages {
            ledger.catch_up(&Store::new(folder, manifest, stage))?;
        }
        for (configuration, reason) in Store::new(folder, manifest, Stage::Study).failures()? {
            ledger.tallies[configuration].failure = Some(reason);
        }
        Ok(ledger)
    }

    /// Counts the files that it has not seen yet, such as other shards'.
    pub fn catch_up(&mut self, store: &Store<'_>) -> Result<()> {
        let mut seen = std::mem::take(&mut self.files);
        store.scan(&mut seen, Detail::Scores, |path, content| {
            match content {
                Ok(content) => {
                    let new = content
                        .records
                        .iter()
                        .filter(|record| self.add(store.manifest, record))
                        .count();
                    self.is_untidy |= content.is_stale || new < content.records.len();
                }
                Err(error) => {
                    store.warn_of_damage(path, &error);
                    self.is_untidy = true;
                }
            }
            Ok(())
        })?;
        self.files = seen;
        Ok(())
    }

    /// Returns whether the run is new.
    pub fn add(&mut self, manifest: &Manifest, record: &Record) -> bool {
        if !self.done.insert(record.id) {
            return false;
        }
        let (tally, metrics) =
            (&mut self.tallies[record.id.configuration], manifest.protocol.metrics.len());
        tally.runs += 1;
        tally.diverged += u64::from(record.diverged_at.is_some());
        if record.diverged_at.is_none() {
            tally.scores.resize_with(metrics, Default::default);
            for (metric, (means, finals)) in tally.scores.iter_mut().enumerate() {
                let (mean, last, _) = record.score(metric, metrics);
                means.add(mean);
                finals.add(last);
            }
        }
        if let Some((search, selection)) =
            record.search.as_ref().zip(manifest.protocol.selection.as_ref())
        {
            tally.chosen.resize(selection.candidates.len(), 0);
            tally.chosen[selection.position(search.selected)] += 1;
            (tally.trials, tally.steps) =
                (tally.trials + search.trials, tally.steps + search.steps);
            tally.seconds += search.seconds;
        }
        true
    }
}
