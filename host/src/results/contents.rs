//! What was kept of the runs in a file. A run's key covers only what it learned, so that a
//! scenario that measures it differently can still find it.

use itertools::Itertools;

use crate::format::Manifest;
use crate::metrics::Metric;
use crate::record::{Record, Stage};
use crate::scenario::Output;

const WEIGHTS: &str = "weights";

#[derive(Clone)]
pub struct Contents {
    pub metrics: Vec<Metric>,
    pub has_weights: bool,
}

impl Contents {
    pub fn wanted(manifest: &Manifest, stage: Stage) -> Self {
        let protocol = &manifest.protocol;
        Self {
            metrics: protocol.metrics.clone(),
            has_weights: stage == Stage::Study && protocol.outputs.contains(&Output::Weights),
        }
    }

    /// Such as `rmse td-error weights`.
    pub fn to_note(&self) -> String {
        let metrics = self.metrics.iter().map(|metric| metric.stored_name());
        metrics.chain(self.has_weights.then(|| WEIGHTS.to_owned())).join(" ")
    }

    pub fn from_note(note: &str) -> Self {
        Self {
            metrics: note.split(' ').filter_map(Metric::from_stored_name).collect(),
            has_weights: note.split(' ').contains(&WEIGHTS),
        }
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.is_covered_by([self].into_iter())
    }

    pub fn is_covered_by<'a>(&self, mut parts: impl Iterator<Item = &'a Self> + Clone) -> bool {
        let has_metric = |metric| parts.clone().any(|part| part.metrics.contains(metric));
        self.metrics.iter().all(has_metric)
            && (!self.has_weights || parts.any(|part| part.has_weights))
    }

    pub fn shared_with(&self, other: &Self) -> Self {
        let metrics = self.metrics.iter().filter(|metric| other.metrics.contains(metric));
        Self {
            metrics: metrics.copied().collect(),
            has_weights: self.has_weights && other.has_weights,
        }
    }

    /// Whether a run would have ended as it did with only these metrics. One that diverged by a
    /// metric that is now dropped would have gone on.
    pub fn would_diverge_alike(&self, record: &Record) -> bool {
        let is_kept = |name| self.metrics.iter().any(|metric| metric.name() == name);
        record.diverged_by.as_ref().is_none_or(|names| names.split(' ').any(is_kept))
    }
}
