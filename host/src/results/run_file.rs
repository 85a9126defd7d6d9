//! The columns of a Parquet file of runs.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use parquet::file::metadata::KeyValue;

use super::codec::{self, Cells, Decoder};
use crate::files;
use crate::format::{ColumnKind, Manifest, StoredConfiguration};
use crate::record::{Record, RunId, Scores, SearchRecord};

/// How much of each run to read.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Without curves, weights or the other long lists.
    Scores,
    Whole,
}

/// A file's runs, but for those that the manifest does not list.
pub struct Content {
    pub records: Vec<Record>,
    /// Whether its labels or parameter columns are those of an earlier scenario.
    pub is_stale: bool,
    /// Whether the manifest lists all its runs. If not, a newer scenario wrote it.
    pub is_known: bool,
}

type NamedCells<'a> = (String, Cells<'a>);

/// The configurations of some records. A cell is worked out once for each, and then repeated.
struct Configurations<'a> {
    distinct: Vec<&'a StoredConfiguration>,
    /// Each record's position in `distinct`.
    positions: Vec<usize>,
}

impl<'a> Configurations<'a> {
    fn of<'r>(manifest: &'a Manifest, records: impl IntoIterator<Item = &'r Record>) -> Self {
        let mut distinct = Vec::new();
        let mut positions = Vec::new();
        let mut position_of = vec![None; manifest.configurations.len()];
        for record in records {
            let index = record.id.configuration;
            positions.push(*position_of[index].get_or_insert_with(|| {
                distinct.push(&manifest.configurations[index]);
                distinct.len() - 1
            }));
        }
        Self { distinct, positions }
    }

    fn cells<T: Clone>(&self, cell: impl Fn(&StoredConfiguration) -> T) -> Vec<T> {
        let cells = self.distinct.iter().map(|configuration| cell(configuration)).collect_vec();
        self.positions.iter().map(|&position| cells[position].clone()).collect()
    }

    fn texts(&self, text: impl Fn(&StoredConfiguration) -> Option<String>) -> Cells<'static> {
        Cells::Texts(self.cells(|configuration| Some(text(configuration)?.into_bytes().into())))
    }

    /// A hash of what a file takes from the manifest.
    fn headings(&self, manifest: &Manifest) -> KeyValue {
        let labels = self.distinct.iter().map(|it| (it.key, &it.label)).sorted().collect_vec();
        let columns = manifest.columns.iter().map(|column| (&column.name, column.kind));
        let text = serde_json::to_vec(&(labels, columns.collect_vec())).expect("it has no maps");
        KeyValue::new("tdlab.headings".to_owned(), files::hash(&text))
    }
}

pub(super) fn encode(
    manifest: &Manifest,
    records: &[&Record],
    out: impl Write + Send,
) -> Result<()> {
    let configurations = Configurations::of(manifest, records.iter().copied());
    let mut repetitive = configuration_columns(manifest, &configurations);
    let status = |record: &&Record| {
        let status = if record.diverged_at.is_some() { "diverged" } else { "ok" };
        Some(bytes::Bytes::from(status).into())
    };
    repetitive.push(("status".to_owned(), Cells::Texts(records.iter().map(status).collect())));
    let varied = run_columns(manifest, records);
    codec::encode(repetitive, varied, configurations.headings(manifest), out)
}

fn configuration_columns(
    manifest: &Manifest,
    configurations: &Configurations<'_>,
) -> Vec<NamedCells<'static>> {
    let mut columns = vec![
        ("label".to_owned(), configurations.texts(|it| Some(it.label.clone()))),
        ("learner".to_owned(), configurations.texts(|it| Some(it.learner.clone()))),
        ("strategy".to_owned(), configurations.texts(|it| it.strategy.clone())),
    ];
    for (at, column) in manifest.columns.iter().enumerate() {
        let cells = match column.kind {
            ColumnKind::Integer => {
                Cells::Integers(configurations.cells(|it| it.values[at].as_i64()))
            }
            ColumnKind::Real => {
                Cells::Reals(configurations.cells(|it| it.values[at].as_f64().unwrap_or(f64::NAN)))
            }
            ColumnKind::Flag => Cells::Flags(configurations.cells(|it| it.values[at].as_bool())),
            ColumnKind::Text => {
                configurations.texts(|it| (!it.values[at].is_null()).then(|| it.show(at)))
            }
        };
        columns.push((column.name.clone(), cells));
    }
    let keys = Cells::Integers(configurations.cells(|it| Some(it.key as i64)));
    columns.push(("configuration".to_owned(), keys));
    columns
}

fn run_columns<'a>(manifest: &Manifest, records: &[&'a Record]) -> Vec<NamedCells<'a>> {
    let integers = |cell: &dyn Fn(&Record) -> Option<u64>| {
        Cells::Integers(records.iter().map(|record| Some(cell(record)? as i64)).collect())
    };
    let reals = |cell: &dyn Fn(&Record) -> f64| {
        Cells::Reals(records.iter().map(|record| cell(record)).collect())
    };
    let lists = |cell: &dyn Fn(&Record) -> &[f64]| {
        Cells::Lists(records.iter().map(|record| cell(record)).collect())
    };
    let mut columns = Vec::new();
    let mut add = |name: &str, cells| columns.push((name.to_owned(), cells));
    add("run", integers(&|record| Some(record.id.run)));
    for (position, metric) in manifest.protocol.metrics.iter().enumerate() {
        let name = metric.column_name();
        add(&name, reals(&|record| record.scores.of(position).mean));
        add(&format!("{name}_final"), reals(&|record| record.scores.of(position).last));
        add(&format!("{name}_curve"), lists(&|record| record.scores.of(position).curve));
        if manifest.has_recording() {
            add(
                &format!("{name}_replicates"),
                lists(&|record| record.scores.of(position).replicates),
            );
        }
    }
    add("diverged_at", integers(&|record| record.diverged_at));
    add("reward_rate", reals(&|record| record.reward_rate));
    add("weights", lists(&|record| &record.weights));
    add("values", lists(&|record| &record.values));
    if manifest.protocol.selection.is_some() {
        fn search(record: &Record) -> Option<&SearchRecord> {
            record.search.as_deref()
        }
        add("selected", reals(&|record| search(record).map_or(f64::NAN, |it| it.selected)));
        add("trials", integers(&|record| search(record).map(|it| it.trials)));
        add("steps", integers(&|record| search(record).map(|it| it.steps)));
        add("seconds", reals(&|record| search(record).map_or(f64::NAN, |it| it.seconds)));
        add("path", lists(&|record| search(record).map_or(&[], |it| &it.path)));
        add("allocation", lists(&|record| search(record).map_or(&[], |it| &it.allocation)));
    }
    columns
}

pub(super) fn decode(manifest: &Manifest, bytes: Vec<u8>, detail: Detail) -> Result<Content> {
    let reader = Reader { file: Decoder::new(bytes)?, detail };
    let file = &reader.file;
    let rows = itertools::izip!(
        file.integers("configuration")?,
        file.integers("run")?,
        file.integers("diverged_at")?,
        file.reals("reward_rate")?,
        reader.scores(manifest)?,
        reader.lists("weights")?,
        reader.lists("values")?,
        reader.searches(manifest)?,
    );
    let mut records = Vec::with_capacity(file.rows());
    for (key, run, diverged_at, reward_rate, scores, weights, values, search) in rows {
        let key = key.context("a row has no configuration")? as u64;
        let run = run.context("a row has no run")? as u64;
        if let Some(configuration) = manifest.position(key)
            && run < manifest.runs(configuration)
        {
            let id = RunId { configuration, run };
            let diverged_at = diverged_at.map(|time| time as u64);
            records.push(Record { id, diverged_at, scores, reward_rate, weights, values, search });
        }
    }
    let is_known = records.len() == file.rows();
    let headings = Configurations::of(manifest, &records).headings(manifest);
    Ok(Content { records, is_known, is_stale: is_known && !file.has_note(&headings) })
}

struct Reader {
    file: Decoder,
    detail: Detail,
}

impl Reader {
    fn lists(&self, name: &str) -> Result<Vec<Vec<f64>>> {
        match self.detail {
            Detail::Scores => Ok(vec![Vec::new(); self.file.rows()]),
            Detail::Whole => self.file.lists(name),
        }
    }

    fn scores(&self, manifest: &Manifest) -> Result<Vec<Scores>> {
        let metrics = &manifest.protocol.metrics;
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

    fn searches(&self, manifest: &Manifest) -> Result<Vec<Option<Box<SearchRecord>>>> {
        if manifest.protocol.selection.is_none() {
            return Ok(vec![None; self.file.rows()]);
        }
        let rows = itertools::izip!(
            self.file.reals("selected")?,
            self.file.integers("trials")?,
            self.file.integers("steps")?,
            self.file.reals("seconds")?,
            self.lists("path")?,
            self.lists("allocation")?,
        );
        let searches = rows.map(|(selected, trials, steps, seconds, path, allocation)| {
            let trials = trials? as u64;
            let steps = steps? as u64;
            Some(Box::new(SearchRecord { selected, trials, steps, seconds, path, allocation }))
        });
        Ok(searches.collect())
    }
}
