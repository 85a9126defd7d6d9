//! Reading stored results by another ranking than their scenario's.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;

use super::plan_for_fresh_runs;
use super::stages::{self, Resources, Reuse};
use crate::error::refuse;
use crate::format::Manifest;
use crate::metrics::Metric;
use crate::plugins::Registry;
use crate::results::{self, Results};
use crate::scenario::{SHARE_OF_RUN, is_share_of_run};

/// What to change of a folder's own ranking, for one command. The default changes nothing.
#[derive(Clone, Default)]
pub struct Reranking {
    pub metric: Option<String>,
    pub last: Option<f64>,
}

impl Reranking {
    /// The folder's manifest, with this ranking in place of its own.
    pub(super) fn read_manifest(&self, folder: &Path) -> Result<Manifest> {
        let mut manifest = results::read_manifest(folder)?;
        let protocol = &mut manifest.protocol;
        if let Some(name) = &self.metric {
            let stored = protocol.metrics.iter().filter(|metric| !metric.is_own_curve());
            let named = Metric::named(name);
            let Some(&metric) = stored.clone().find(|&&metric| Some(metric) == named) else {
                refuse!(
                    "{} can be ranked by {}, and not by `{name}`; to measure more, add to \
                     `measure.metrics` and run the scenario again",
                    folder.display(),
                    stored.format(" or ")
                );
            };
            protocol.ranking.metric = metric;
        }
        if let Some(last) = self.last {
            if !is_share_of_run(last) {
                refuse!("--last: expected {SHARE_OF_RUN}, found {last}");
            }
            protocol.ranking.last = last;
        }
        Ok(manifest)
    }

    pub fn changes_nothing(&self) -> bool {
        self.metric.is_none() && self.last.is_none()
    }

    /// Opens a folder, and gives the new winners their fresh runs.
    pub fn open(
        &self,
        folder: &Path,
        plugins: &Registry,
        resources: &mut Resources<'_>,
    ) -> Result<Results> {
        if self.changes_nothing() {
            return Results::open(folder);
        }
        let results = Results::with_manifest(folder, self.read_manifest(folder)?)?;
        if let Some(plan) = plan_for_fresh_runs(&results, plugins) {
            stages::run_winners(Some(&plan), &results, resources, &mut Reuse::default())?;
        }
        Ok(results)
    }
}
