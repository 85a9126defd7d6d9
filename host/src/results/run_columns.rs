//! Writing runs as the columns of a Parquet file.

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use itertools::Itertools;
use parquet::file::metadata::KeyValue;

use super::codec::{self, Cells};
use super::contents::Contents;
use crate::files;
use crate::format::{ColumnKind, Manifest, StoredConfiguration};
use crate::protocol::Selection;
use crate::record::{Record, RunId, SearchRecord};

/// A hash of what a file takes from the manifest: its labels and parameter columns.
pub(super) const HEADINGS: &str = "tdlab.headings";
/// Its [`Contents`]. A file of format 1 has no such note.
pub(super) const CONTENTS: &str = "tdlab.contents";
/// If it is a copy of archived runs, the hashes of the files that they came from.
pub(super) const SOURCES: &str = "tdlab.sources";

type NamedCells<'a> = (String, Cells<'a>);

/// The configurations of some records. A cell is worked out once for each, and then repeated.
struct Configurations<'a> {
    distinct: Vec<&'a StoredConfiguration>,
    /// Each record's position in `distinct`.
    positions: Vec<usize>,
}

impl<'a> Configurations<'a> {
    fn of(manifest: &'a Manifest, ids: impl Iterator<Item = RunId>) -> Self {
        let mut distinct = Vec::new();
        let mut positions = Vec::new();
        let mut position_of = vec![None; manifest.configurations.len()];
        for id in ids {
            let index = id.configuration;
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

    fn parameter(&self, column: usize, kind: ColumnKind) -> Cells<'static> {
        match kind {
            ColumnKind::Integer => Cells::Integers(self.cells(|row| row.values[column].as_i64())),
            ColumnKind::Real => {
                Cells::Reals(self.cells(|row| row.values[column].as_f64().unwrap_or(f64::NAN)))
            }
            ColumnKind::Flag => Cells::Flags(self.cells(|row| row.values[column].as_bool())),
            ColumnKind::Text => {
                self.texts(|row| (!row.values[column].is_null()).then(|| row.show(column)))
            }
        }
    }

    fn headings(&self, manifest: &Manifest) -> String {
        let rows = self.distinct.iter().sorted_by_key(|row| row.key);
        let rows = rows.map(|row| (row.key, &row.label, &row.values)).collect_vec();
        let columns =
            manifest.columns.iter().map(|column| (&column.name, column.kind)).collect_vec();
        let has_searches = manifest.protocol.selection.is_some();
        let all = (rows, columns, has_searches, manifest.has_recording());
        files::hash(&serde_json::to_vec(&all).expect("it has no maps"))
    }
}

/// The note [`HEADINGS`] of a file of these runs.
pub(super) fn headings(manifest: &Manifest, ids: impl Iterator<Item = RunId>) -> String {
    Configurations::of(manifest, ids).headings(manifest)
}

pub(super) fn encode(
    manifest: &Manifest,
    records: &[&Record],
    contents: &Contents,
    sources: &[String],
    out: impl Write + Send,
) -> Result<()> {
    let configurations = Configurations::of(manifest, records.iter().map(|record| record.id));
    let mut repetitive = configuration_columns(manifest, &configurations);
    let status = |record: &&Record| {
        let status = if record.diverged_at.is_some() { "diverged" } else { "ok" };
        Some(bytes::Bytes::from(status).into())
    };
    repetitive.push(("status".to_owned(), Cells::Texts(records.iter().map(status).collect())));
    let mut varied = run_columns(manifest, records);
    if let Some(selection) = &manifest.protocol.selection {
        varied.extend(search_columns(selection, records));
    }
    let notes = vec![
        KeyValue::new(HEADINGS.to_owned(), configurations.headings(manifest)),
        KeyValue::new(CONTENTS.to_owned(), contents.to_note()),
        KeyValue::new(SOURCES.to_owned(), sources.join(" ")),
    ];
    codec::encode(repetitive, varied, notes, out)
}

fn configuration_columns(
    manifest: &Manifest,
    configurations: &Configurations<'_>,
) -> Vec<NamedCells<'static>> {
    let mut columns = vec![
        ("label".to_owned(), configurations.texts(|row| Some(row.label.clone()))),
        ("learner".to_owned(), configurations.texts(|row| Some(row.learner.clone()))),
        ("strategy".to_owned(), configurations.texts(|row| row.strategy.clone())),
    ];
    for (position, column) in manifest.columns.iter().enumerate() {
        let cells = configurations.parameter(position, column.kind);
        columns.push((column.name.clone(), cells));
    }
    let keys = Cells::Integers(configurations.cells(|row| Some(row.key as i64)));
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
        Cells::Lists(records.iter().map(|record| cell(record).into()).collect())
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
            let replicates = lists(&|record| record.scores.of(position).replicates);
            add(&format!("{name}_replicates"), replicates);
        }
    }
    add("diverged_at", integers(&|record| record.diverged_at));
    let cause = |record: &&Record| record.diverged_by.as_deref().map(Into::into);
    add("diverged_by", Cells::Texts(records.iter().map(cause).collect()));
    add("reward_rate", reals(&|record| record.reward_rate));
    add("weights", lists(&|record| &record.weights));
    add("values", lists(&|record| &record.values));
    columns
}

fn search_columns<'a>(selection: &Selection, records: &[&'a Record]) -> Vec<NamedCells<'a>> {
    let searches = records.iter().map(|record| record.search.as_deref()).collect_vec();
    let integers = |cell: &dyn Fn(&SearchRecord) -> u64| {
        Cells::Integers(searches.iter().map(|&search| Some(cell(search?) as i64)).collect())
    };
    let reals = |cell: &dyn Fn(&SearchRecord) -> f64| {
        Cells::Reals(searches.iter().map(|search| search.map_or(f64::NAN, cell)).collect())
    };
    let lists = |cell: &dyn Fn(&'a SearchRecord) -> Cow<'a, [f64]>| {
        Cells::Lists(searches.iter().map(|search| search.map_or_default(cell)).collect())
    };
    let grid = &selection.grid;
    let mut columns = Vec::new();
    let mut add = |name: &str, cells| columns.push((name.to_owned(), cells));
    for (axis, name) in selection.columns("selected").iter().enumerate() {
        add(name, reals(&|search| grid.value(search.selected, axis)));
    }
    add("trials", integers(&|search| search.trials));
    add("steps", integers(&|search| search.steps));
    add("seconds", reals(&|search| search.seconds));
    for (axis, name) in selection.columns("path").iter().enumerate() {
        let value = |&candidate: &usize| grid.value(candidate, axis);
        add(name, lists(&|search| search.path.iter().map(value).collect()));
    }
    add("allocation", lists(&|search| Cow::Borrowed(&search.allocation)));
    columns
}
