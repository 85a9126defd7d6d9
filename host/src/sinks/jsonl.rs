//! The event stream as JSON Lines, readable while the study goes on.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value as Json, json};

use crate::engine::{Event, RunId, Shard, Sink, Stage};
use crate::metric::Metric;
use crate::plugins::loader::Message;
use crate::results::{Manifest, Row};

pub struct Jsonl<'a> {
    manifest: &'a Manifest,
    stage: Stage,
    file: fs_err::File,
    lines: Vec<u8>,
    /// By configuration, once they have been needed.
    parameters: Vec<Option<Box<Map<String, Json>>>>,
    done: f64,
}

impl<'a> Jsonl<'a> {
    pub fn new(folder: &Path, manifest: &'a Manifest, stage: Stage, shard: Shard) -> Result<Self> {
        let path = match shard {
            Shard::WHOLE => folder.join("events.jsonl"),
            Shard { index, count } => {
                folder.join("events").join(format!("shard-{index}-of-{count}.jsonl"))
            }
        };
        fs_err::create_dir_all(path.parent().unwrap_or(folder))?;
        // It may also be a pipe that the user has put there.
        if path.is_file() {
            drop_torn_line(&mut fs_err::OpenOptions::new().read(true).write(true).open(&path)?)?;
        }
        let file = fs_err::OpenOptions::new().append(true).create(true).open(path)?;
        let parameters = vec![None; manifest.configurations.len()];
        Ok(Self { manifest, stage, file, lines: Vec::new(), parameters, done: 0.0 })
    }

    fn write(&mut self, event: &str, run: Option<RunId>, fields: impl Serialize) -> Result<()> {
        let manifest = self.manifest;
        let run = run.map(|RunId { configuration, run }| {
            let row = &manifest.configurations[configuration];
            let parameters = self.parameters[configuration]
                .get_or_insert_with(|| Box::new(parameters(manifest, row)));
            Run { label: &row.label, parameters, run }
        });
        serde_json::to_writer(&mut self.lines, &Line { event, stage: self.stage, run, fields })?;
        self.lines.push(b'\n');
        Ok(())
    }
}

/// The parameters that are swept or selected.
fn parameters(manifest: &Manifest, row: &Row) -> Map<String, Json> {
    let selected = manifest.protocol.selection.as_ref().map(|selection| &selection.parameter);
    let columns = manifest.columns.iter().zip(&row.values).filter(|(_, value)| !value.is_null());
    let shown = columns.filter(|(column, _)| column.swept || Some(&column.parameter) == selected);
    shown.map(|(column, value)| (column.name.clone(), value.clone())).collect()
}

#[derive(Serialize)]
struct Line<'a, Fields> {
    event: &'a str,
    stage: Stage,
    #[serde(flatten)]
    run: Option<Run<'a>>,
    #[serde(flatten)]
    fields: Fields,
}

#[derive(Serialize)]
struct Run<'a> {
    label: &'a str,
    parameters: &'a Map<String, Json>,
    run: u64,
}

/// Most lines are these, so they are written without building a tree.
#[derive(Serialize)]
struct Measurement<'a> {
    time: u64,
    metrics: ByMetric<'a>,
}

/// JSON has no infinity, so a diverged value is null.
struct ByMetric<'a>(&'a [Metric], &'a [f64]);

impl Serialize for ByMetric<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(self.1))
    }
}

/// A kill can leave half a line, which would spoil the next one too.
fn drop_torn_line(file: &mut fs_err::File) -> Result<()> {
    let mut tail = Vec::new();
    let start = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(1 << 20)))?;
    file.take(1 << 20).read_to_end(&mut tail)?;
    let whole = tail.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    Ok(if whole < tail.len() { file.set_len(start + whole as u64) } else { Ok(()) }?)
}

impl Sink for Jsonl<'_> {
    fn take(&mut self, batch: &Arc<Vec<Event>>) -> Result<()> {
        let metrics = &self.manifest.protocol.metrics;
        for event in batch.iter() {
            match event {
                Event::Progress(runs) => {
                    self.done += runs;
                    self.write("progress", None, json!({"runs": self.done}))
                }
                Event::Measured { run, at, values } => self.write(
                    "measurement",
                    Some(*run),
                    Measurement { time: *at, metrics: ByMetric(metrics, values) },
                ),
                Event::Recommended { run, spent, value } => self.write(
                    "recommendation",
                    Some(*run),
                    json!({"budget": spent, "value": value}),
                ),
                Event::Said { search, message: Message::Diagnostic { name, values } } => {
                    let fields =
                        json!({"budget": search.map(|it| it.1), "name": name, "values": values});
                    self.write("diagnostic", search.map(|it| it.0), fields)
                }
                Event::Said { message: Message::Log { plugin, level, text }, .. } => self.write(
                    "log",
                    None,
                    json!({"plugin": plugin, "level": level, "message": text}),
                ),
                Event::Failed { run, reason } => {
                    self.write("failure", Some(*run), json!({"reason": reason}))
                }
                Event::Finished(record) => {
                    if let Some(at) = record.diverged_at {
                        self.write("divergence", Some(record.id), json!({"time": at}))?;
                    }
                    if let Some(search) = &record.search {
                        let fields = json!({"selected": search.selected, "trials": search.trials, "steps": search.steps});
                        self.write("selection", Some(record.id), fields)?;
                    }
                    let means = Vec::from_iter(
                        (0..metrics.len()).map(|at| record.score(at, metrics.len()).0),
                    );
                    self.write(
                        "run",
                        Some(record.id),
                        json!({"metrics": ByMetric(metrics, &means), "reward_rate": record.reward_rate}),
                    )
                }
            }?;
        }
        self.file.write_all(&self.lines)?;
        self.lines.clear();
        Ok(())
    }

    fn wants_detail(&self) -> bool {
        true
    }
}
