//! The columns of a file of runs.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use parquet::file::metadata::KeyValue;

use super::codec::{self, Cells, Decoder};
use super::columns::Kind;
use super::{Detail, Manifest, Row};
use crate::engine::{Record, RunId, Search};
use crate::files;
use crate::metric::Metric;

/// A file's runs, but for those that the manifest does not list.
pub struct Content {
    pub records: Vec<Record>,
    /// Whether its labels or parameter columns are those of an earlier scenario.
    pub is_stale: bool,
    /// Whether the manifest lists all its runs. If not, a newer scenario wrote it.
    pub is_known: bool,
}

/// A name that needs no quotes in SQL or Python.
pub(super) fn column_name(metric: Metric) -> String {
    metric.name().replace('-', "_")
}

/// The configurations that some records have, and each record's place among them.
fn distinct<'a>(
    manifest: &Manifest,
    records: impl Iterator<Item = &'a Record>,
) -> (Vec<&Row>, Vec<usize>) {
    let (mut rows, mut counts) = (Vec::new(), vec![0; manifest.configurations.len()]);
    let place = |record: &Record| {
        let count = &mut counts[record.id.configuration];
        if *count == 0 {
            rows.push(&manifest.configurations[record.id.configuration]);
            *count = rows.len();
        }
        *count - 1
    };
    let places = records.map(place).collect();
    (rows, places)
}

/// A hash of what a file takes from the manifest.
fn headings(manifest: &Manifest, rows: &[&Row]) -> KeyValue {
    let rows = rows.iter().map(|row| (row.key, &row.label)).sorted().collect_vec();
    let columns = manifest.columns.iter().map(|column| (&column.name, column.kind));
    let text = serde_json::to_vec(&(rows, columns.collect_vec())).expect("it has no maps");
    KeyValue::new("tdlab.headings".to_owned(), files::hash(&text))
}

pub(super) fn encode(
    manifest: &Manifest,
    records: &[&Record],
    out: impl std::io::Write + Send,
) -> Result<()> {
    let (rows, places) = distinct(manifest, records.iter().copied());
    fn spread<T: Clone>(rows: &[&Row], places: &[usize], cell: impl Fn(&Row) -> T) -> Vec<T> {
        let cells = rows.iter().map(|row| cell(row)).collect_vec();
        places.iter().map(|&place| cells[place].clone()).collect()
    }
    let texts = |text: &dyn Fn(&Row) -> Option<String>| {
        Cells::Texts(spread(&rows, &places, |row| Some(text(row)?.into_bytes().into())))
    };
    let integers = |value: &dyn Fn(&Record) -> Option<u64>| {
        Cells::Integers(records.iter().map(|it| Some(value(it)? as i64)).collect())
    };
    let reals =
        |value: &dyn Fn(&Record) -> f64| Cells::Reals(records.iter().map(|it| value(it)).collect());
    let lists = |list: &dyn Fn(&Record) -> &[f64]| {
        Cells::Lists(records.iter().map(|it| list(it)).collect())
    };

    let mut repetitive = vec![
        ("label".to_owned(), texts(&|row| Some(row.label.clone()))),
        ("learner".to_owned(), texts(&|row| Some(row.learner.clone()))),
        ("strategy".to_owned(), texts(&|row| row.strategy.clone())),
    ];
    for (at, column) in manifest.columns.iter().enumerate() {
        let cells = match column.kind {
            Kind::Integer => Cells::Integers(spread(&rows, &places, |row| row.values[at].as_i64())),
            Kind::Real => Cells::Reals(spread(&rows, &places, |row| {
                row.values[at].as_f64().unwrap_or(f64::NAN)
            })),
            Kind::Flag => Cells::Flags(spread(&rows, &places, |row| row.values[at].as_bool())),
            Kind::Text => texts(&|row| (!row.values[at].is_null()).then(|| row.show(at))),
        };
        repetitive.push((column.name.clone(), cells));
    }
    let status = |record: &&Record| {
        bytes::Bytes::from(if record.diverged_at.is_some() { "diverged" } else { "ok" })
    };
    repetitive.extend([
        (
            "configuration".to_owned(),
            Cells::Integers(spread(&rows, &places, |row| Some(row.key as i64))),
        ),
        (
            "status".to_owned(),
            Cells::Texts(records.iter().map(|it| Some(status(it).into())).collect()),
        ),
    ]);

    let mut varied = vec![("run".to_owned(), integers(&|it| Some(it.id.run)))];
    let metrics = &manifest.protocol.metrics;
    for (at, name) in metrics.iter().copied().map(column_name).enumerate() {
        varied.push((name.clone(), reals(&|it| it.score(at, metrics.len()).0)));
        varied.push((name.clone() + "_final", reals(&|it| it.score(at, metrics.len()).1)));
        varied.push((name + "_curve", lists(&|it| it.score(at, metrics.len()).2)));
    }
    let mut add = |name: &str, cells| varied.push((name.to_owned(), cells));
    add("diverged_at", integers(&|it| it.diverged_at));
    add("reward_rate", reals(&|it| it.reward_rate));
    add("weights", lists(&|it| &it.weights));
    add("values", lists(&|it| &it.values));
    if manifest.protocol.selection.is_some() {
        add("selected", reals(&|it| it.search.as_ref().map_or(f64::NAN, |it| it.selected)));
        add("trials", integers(&|it| it.search.as_ref().map(|it| it.trials)));
        add("steps", integers(&|it| it.search.as_ref().map(|it| it.steps)));
        add("seconds", reals(&|it| it.search.as_ref().map_or(f64::NAN, |it| it.seconds)));
        add("path", lists(&|it| it.search.as_ref().map_or(&[], |it| &it.path)));
        add("allocation", lists(&|it| it.search.as_ref().map_or(&[], |it| &it.allocation)));
    }
    codec::encode(repetitive, varied, headings(manifest, &rows), out)
}

pub(super) fn decode(manifest: &Manifest, bytes: Vec<u8>, detail: Detail) -> Result<Content> {
    let file = Decoder::new(bytes)?;
    let lists = |name: &str| {
        if detail == Detail::Whole { file.lists(name) } else { Ok(vec![Vec::new(); file.rows()]) }
    };
    let mut scores = vec![Vec::new(); file.rows()];
    for name in manifest.protocol.metrics.iter().copied().map(column_name) {
        let columns = (
            file.reals(&name)?,
            file.reals(&format!("{name}_final"))?,
            lists(&format!("{name}_curve"))?,
        );
        for (scores, mean, last, curve) in
            itertools::izip!(&mut scores, columns.0, columns.1, columns.2)
        {
            ensure!(
                detail == Detail::Scores || curve.len() == manifest.protocol.points(),
                "a curve has the wrong length"
            );
            scores.extend([mean, last].into_iter().chain(curve));
        }
    }
    let searches = match manifest.protocol.selection {
        None => vec![None; file.rows()],
        Some(_) => {
            let costs = (file.integers("trials")?, file.integers("steps")?, file.reals("seconds")?);
            let all = itertools::izip!(
                file.reals("selected")?,
                costs.0,
                costs.1,
                costs.2,
                lists("path")?,
                lists("allocation")?
            );
            let search = |(selected, trials, steps, seconds, path, allocation): (
                _,
                Option<i64>,
                Option<i64>,
                _,
                _,
                _,
            )| {
                Some(Box::new(Search {
                    selected,
                    trials: trials? as u64,
                    steps: steps? as u64,
                    seconds,
                    path,
                    allocation,
                }))
            };
            all.map(search).collect()
        }
    };
    let ids = file.integers("configuration")?.into_iter().zip(file.integers("run")?);
    let ends = file.integers("diverged_at")?.into_iter().zip(file.reals("reward_rate")?);
    let mut records = Vec::with_capacity(file.rows());
    for ((key, run), (diverged_at, reward_rate), scores, weights, values, search) in
        itertools::izip!(ids, ends, scores, lists("weights")?, lists("values")?, searches)
    {
        let (key, run) = key.zip(run).context("a row has no configuration or run")?;
        let listed =
            manifest.position(key as u64).filter(|&index| (run as u64) < manifest.runs(index));
        records.extend(listed.map(|configuration| {
            let (id, diverged_at) =
                (RunId { configuration, run: run as u64 }, diverged_at.map(|it| it as u64));
            Record { id, diverged_at, scores, reward_rate, weights, values, search }
        }));
    }
    let is_known = records.len() == file.rows();
    Ok(Content {
        is_stale: is_known
            && !file.has_note(&headings(manifest, &distinct(manifest, records.iter()).0)),
        is_known,
        records,
    })
}
