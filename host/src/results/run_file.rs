//! The columns of a Parquet file of runs.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use parquet::file::metadata::KeyValue;

use super::codec::{self, Cells, Decoder};
use super::contents::Contents;
use crate::files;
use crate::format::{ColumnKind, Manifest, StoredConfiguration};
use crate::metrics::Metric;
use crate::protocol::Selection;
use crate::record::{Record, RunId, Scores, SearchRecord};

/// A hash of what a file takes from the manifest: its labels and parameter columns.
const HEADINGS: &str = "tdlab.headings";
/// Its [`Contents`]. A file of format 1 has no such note.
const CONTENTS: &str = "tdlab.contents";
/// If it is a copy of archived runs, the hashes of the files that they came from.
const SOURCES: &str = "tdlab.sources";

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

    fn headings(&self, manifest: &Manifest) -> String {
        let rows = self.distinct.iter().sorted_by_key(|it| it.key);
        let rows = rows.map(|it| (it.key, &it.label, &it.values)).collect_vec();
        let columns =
            manifest.columns.iter().map(|column| (&column.name, column.kind)).collect_vec();
        let has_searches = manifest.protocol.selection.is_some();
        let all = (rows, columns, has_searches, manifest.has_recording());
        files::hash(&serde_json::to_vec(&all).expect("it has no maps"))
    }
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
    let varied = run_columns(manifest, records);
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
            add(
                &format!("{name}_replicates"),
                lists(&|record| record.scores.of(position).replicates),
            );
        }
    }
    add("diverged_at", integers(&|record| record.diverged_at));
    let cause = |record: &&Record| record.diverged_by.as_deref().map(Into::into);
    add("diverged_by", Cells::Texts(records.iter().map(cause).collect()));
    add("reward_rate", reals(&|record| record.reward_rate));
    add("weights", lists(&|record| &record.weights));
    add("values", lists(&|record| &record.values));
    if let Some(selection) = &manifest.protocol.selection {
        fn search(record: &Record) -> Option<&SearchRecord> {
            record.search.as_deref()
        }
        let grid = &selection.grid;
        for (axis, name) in selection.columns("selected").iter().enumerate() {
            add(
                name,
                reals(&|record| {
                    search(record).map_or(f64::NAN, |it| grid.value(it.selected, axis))
                }),
            );
        }
        add("trials", integers(&|record| search(record).map(|it| it.trials)));
        add("steps", integers(&|record| search(record).map(|it| it.steps)));
        add("seconds", reals(&|record| search(record).map_or(f64::NAN, |it| it.seconds)));
        for (axis, name) in selection.columns("path").iter().enumerate() {
            let path = |record: &&Record| {
                let candidates = search(record).map_or(&[][..], |it| &it.path);
                candidates.iter().map(|&candidate| grid.value(candidate, axis)).collect()
            };
            add(name, Cells::Lists(records.iter().map(path).collect()));
        }
        add("allocation", lists(&|record| search(record).map_or(&[], |it| &it.allocation)));
    }
    columns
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
        for (key, run) in self.0.integers("configuration")?.into_iter().zip(self.0.integers("run")?)
        {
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
        let headings =
            || Configurations::of(manifest, ids.iter().flatten().copied()).headings(manifest);
        Ok(self.0.note(CONTENTS) == Some(&wanted.to_note())
            && !ids.contains(&None)
            && self.0.note(HEADINGS) == Some(&headings()))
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
        let has_columns =
            |it: &&Selection| it.columns("selected").iter().all(|name| self.file.has_column(name));
        let Some(selection) = selection.filter(has_columns) else {
            return Ok(vec![None; self.file.rows()]);
        };
        // Both are by parameter, and then by row.
        let selected: Vec<_> =
            selection.columns("selected").iter().map(|name| self.file.reals(name)).try_collect()?;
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
