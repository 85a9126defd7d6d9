//! Reading a Parquet file of runs.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;

use super::codec::Decoder;
use super::contents::Contents;
use super::run_columns::{CONTENTS, HEADINGS, SOURCES, headings};
use crate::files;
use crate::format::Manifest;
use crate::metrics::Metric;
use crate::protocol::Selection;
use crate::record::{Record, RunId, Scores, SearchRecord};

/// How much of each run to read.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Without curves, weights or the other long lists.
    Scores,
    Whole,
}

impl Detail {
    /// Ranking by a part of the run needs the curves.
    pub fn for_ranking(manifest: &Manifest) -> Self {
        if manifest.protocol.ranking.is_whole() { Self::Scores } else { Self::Whole }
    }
}

pub(super) struct RunFile(Decoder);

impl RunFile {
    /// `None` if it is gone, and an inner error if it is damaged.
    pub fn read(path: &Path) -> Result<Option<Result<Self>>> {
        let Some(bytes) = files::read(path)? else { return Ok(None) };
        if path.file_stem() != Some(files::hash(&bytes).as_ref()) {
            return Ok(Some(Err(anyhow!("its hash is not its name"))));
        }
        Ok(Some(Decoder::new(bytes::Bytes::from(bytes)).map(Self)))
    }

    /// Like [`read`](Self::read), but it reads only what is asked for, and may not notice damage.
    pub fn open_unchecked(path: &Path) -> Result<Option<Result<Self>>> {
        let file = files::unless_gone(|| fs_err::File::open(path))?;
        Ok(file.map(|file| Decoder::new(file.into_file()).map(Self)))
    }

    pub fn contents(&self) -> Option<Contents> {
        self.0.note(CONTENTS).map(Contents::from_note)
    }

    pub fn sources(&self) -> Vec<String> {
        self.0.note(SOURCES).unwrap_or_default().split_whitespace().map(str::to_owned).collect()
    }

    /// Each row's run; `None` where the manifest does not list it.
    pub fn ids(&self, manifest: &Manifest) -> Result<Vec<Option<RunId>>> {
        let mut ids = Vec::with_capacity(self.0.rows());
        let keys = self.0.integers("configuration")?;
        let runs = self.0.integers("run")?;
        for (key, run) in keys.into_iter().zip(runs) {
            let key = key.context("a row has no configuration")? as u64;
            let run = run.context("a row has no run")? as u64;
            let listed = manifest.position(key).filter(|&position| run < manifest.runs(position));
            ids.push(listed.map(|configuration| RunId { configuration, run }));
        }
        Ok(ids)
    }

    /// Whether it is just as this manifest would have it written.
    pub fn fits(&self, manifest: &Manifest, wanted: &Contents) -> Result<bool> {
        if manifest.format == 1 {
            return Ok(self.contents().is_none());
        }
        let ids = self.ids(manifest)?;
        if self.0.note(CONTENTS) != Some(&wanted.to_note()) || ids.contains(&None) {
            return Ok(false);
        }
        Ok(self.0.note(HEADINGS) == Some(&headings(manifest, ids.into_iter().flatten())))
    }

    /// The runs that the manifest lists, with only these contents.
    pub fn records(
        &self,
        manifest: &Manifest,
        contents: &Contents,
        detail: Detail,
    ) -> Result<Vec<Record>> {
        let file = &self.0;
        let reader = Reader { file, detail };
        let no_lists = || vec![Vec::new(); file.rows()];
        let has_causes = file.has_column("diverged_by");
        let rows = itertools::izip!(
            self.ids(manifest)?,
            file.integers("diverged_at")?,
            if has_causes { file.texts("diverged_by")? } else { vec![None; file.rows()] },
            file.reals("reward_rate")?,
            reader.scores(manifest, &contents.metrics)?,
            if contents.has_weights { reader.lists("weights")? } else { no_lists() },
            reader.lists("values")?,
            reader.searches(manifest.protocol.selection.as_ref())?,
        );
        let mut records = Vec::with_capacity(file.rows());
        for (id, diverged_at, diverged_by, reward_rate, scores, weights, values, search) in rows {
            let Some(id) = id else { continue };
            let diverged_at = diverged_at.map(|time| time as u64);
            records.push(Record {
                id,
                diverged_at,
                diverged_by,
                scores,
                reward_rate,
                weights,
                values,
                search,
            });
        }
        Ok(records)
    }
}

struct Reader<'a> {
    file: &'a Decoder,
    detail: Detail,
}

impl Reader<'_> {
    fn lists(&self, name: &str) -> Result<Vec<Vec<f64>>> {
        match self.detail {
            Detail::Scores => Ok(vec![Vec::new(); self.file.rows()]),
            Detail::Whole => self.file.lists(name),
        }
    }

    fn scores(&self, manifest: &Manifest, metrics: &[Metric]) -> Result<Vec<Scores>> {
        let points = if self.detail == Detail::Whole { manifest.protocol.points() } else { 0 };
        let rows = (0..self.file.rows()).map(|_| Scores::with_capacity(metrics.len(), points));
        let mut rows = rows.collect_vec();
        for (position, metric) in metrics.iter().enumerate() {
            let name = metric.column_name();
            let means = self.file.reals(&name)?;
            let lasts = self.file.reals(&format!("{name}_final"))?;
            let curves = self.lists(&format!("{name}_curve"))?;
            for (scores, mean, last, curve) in itertools::izip!(&mut rows, means, lasts, curves) {
                ensure!(curve.len() == points, "a curve has the wrong length");
                scores.push(mean, last, curve);
            }
            let name = format!("{name}_replicates");
            if self.file.has_column(&name) {
                for (scores, replicates) in rows.iter_mut().zip(self.file.lists(&name)?) {
                    scores.set_replicates(position, replicates);
                }
            }
        }
        Ok(rows)
    }

    fn searches(&self, selection: Option<&Selection>) -> Result<Vec<Option<Box<SearchRecord>>>> {
        let no_searches = || Ok(vec![None; self.file.rows()]);
        let Some(selection) = selection else { return no_searches() };
        let selected_columns = selection.columns("selected");
        if !selected_columns.iter().all(|name| self.file.has_column(name)) {
            return no_searches();
        }
        // Both are by parameter, and then by row.
        let selected: Vec<_> =
            selected_columns.iter().map(|name| self.file.reals(name)).try_collect()?;
        let paths: Vec<_> =
            selection.columns("path").iter().map(|name| self.lists(name)).try_collect()?;
        let path = |row: usize| {
            let marks = paths.iter().map(|rows| rows[row].len()).min().unwrap_or(0);
            let values = |mark: usize| paths.iter().map(move |rows| rows[row][mark]);
            (0..marks).map(|mark| selection.candidate_with(values(mark))).collect()
        };
        let rows = itertools::izip!(
            0..,
            self.file.integers("trials")?,
            self.file.integers("steps")?,
            self.file.reals("seconds")?,
            self.lists("allocation")?,
        );
        let searches = rows.map(|(row, trials, steps, seconds, allocation)| {
            Some(Box::new(SearchRecord {
                trials: trials? as u64,
                steps: steps? as u64,
                selected: selection.candidate_with(selected.iter().map(|rows| rows[row])),
                seconds,
                path: path(row),
                allocation,
            }))
        });
        Ok(searches.collect())
    }
}
