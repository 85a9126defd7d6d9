//! The event stream as JSON Lines, readable while the study goes on.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use io_close::Close;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value as Json, json};

use crate::engine::{Event, Shard, Sink};
use crate::format::{Manifest, StoredConfiguration};
use crate::metrics::Metric;
use crate::plugins::loader::Message;
use crate::record::{Record, RunId, Stage};
use crate::results::{EVENTS, SHARD_EVENTS};

const LONGEST_LINE: u64 = 1 << 20;

pub struct Jsonl<'a> {
    manifest: &'a Manifest,
    stage: Stage,
    /// `None` once it is closed.
    file: Option<fs_err::File>,
    lines: Vec<u8>,
    /// By configuration, once they have been needed.
    parameters: Vec<Option<Box<Map<String, Json>>>>,
    done: f64,
}

impl<'a> Jsonl<'a> {
    pub fn new(folder: &Path, manifest: &'a Manifest, stage: Stage, shard: Shard) -> Result<Self> {
        let path = match shard {
            Shard::WHOLE => folder.join(EVENTS),
            Shard { index, count } => {
                folder.join(SHARD_EVENTS).join(format!("shard-{index}-of-{count}.jsonl"))
            }
        };
        fs_err::create_dir_all(path.parent().unwrap_or(folder))?;
        // It may also be a pipe that the user has put there.
        if path.is_file() {
            drop_torn_line(&path)?;
        }
        let file = fs_err::OpenOptions::new().append(true).create(true).open(path)?;
        let parameters = vec![None; manifest.configurations.len()];
        Ok(Self { manifest, stage, file: Some(file), lines: Vec::new(), parameters, done: 0.0 })
    }

    fn write_event(&mut self, event: &Event) -> Result<()> {
        match event {
            Event::Progress(runs) => {
                self.done += runs;
                self.write("progress", None, json!({"runs": self.done}))
            }
            Event::Measured { run, time, values } => {
                let metrics = ByMetric { metrics: &self.manifest.protocol.metrics, values };
                self.write("measurement", Some(*run), Measurement { time: *time, metrics })
            }
            Event::Recommended { point, candidate } => {
                let fields =
                    json!({"budget": point.spent, "value": self.manifest.candidate(*candidate)});
                self.write("recommendation", Some(point.run), fields)
            }
            Event::PluginMessage {
                point, message: Message::Diagnostic { name, values }, ..
            } => {
                let spent = point.map(|point| point.spent);
                let fields = json!({"budget": spent, "name": name, "values": values});
                self.write("diagnostic", point.map(|point| point.run), fields)
            }
            Event::PluginMessage { message: Message::Log { plugin, level, text }, .. } => {
                self.write("log", None, json!({"plugin": plugin, "level": level, "message": text}))
            }
            Event::Failed { run, reason } => {
                self.write("failure", Some(*run), json!({"reason": reason}))
            }
            Event::Finished(record) => self.write_record(record),
        }
    }

    fn write_record(&mut self, record: &Record) -> Result<()> {
        let run = Some(record.id);
        if let Some(time) = record.diverged_at {
            self.write("divergence", run, json!({"time": time}))?;
        }
        if let Some(search) = &record.search {
            let fields = json!({"selected": self.manifest.candidate(search.selected), "trials": search.trials, "steps": search.steps});
            self.write("selection", run, fields)?;
        }
        let metrics = &self.manifest.protocol.metrics;
        let means = Vec::from_iter((0..metrics.len()).map(|metric| record.scores.of(metric).mean));
        let scores = ByMetric { metrics, values: &means };
        self.write("run", run, json!({"metrics": scores, "reward_rate": record.reward_rate}))
    }

    fn write(&mut self, event: &str, run: Option<RunId>, fields: impl Serialize) -> Result<()> {
        let manifest = self.manifest;
        let run = run.map(|RunId { configuration, run }| {
            let row = &manifest.configurations[configuration];
            let parameters = self.parameters[configuration]
                .get_or_insert_with(|| Box::new(parameters(manifest, row)));
            RunFields { label: &row.label, parameters, configuration: row.key.to_string(), run }
        });
        serde_json::to_writer(
            &mut self.lines,
            &Line { event, stage: self.stage.into(), run, fields },
        )?;
        self.lines.push(b'\n');
        Ok(())
    }
}

/// The parameters that are swept or selected.
fn parameters(manifest: &Manifest, row: &StoredConfiguration) -> Map<String, Json> {
    let axes = || manifest.protocol.selection.iter().flat_map(|selection| &selection.grid.axes);
    let columns = manifest.columns.iter().zip(&row.values).filter(|(_, value)| !value.is_null());
    let shown = columns
        .filter(|(column, _)| column.swept || axes().any(|axis| axis.name == column.parameter));
    shown.map(|(column, value)| (column.name.clone(), value.clone())).collect()
}

#[derive(Serialize)]
struct Line<'a, Fields> {
    event: &'a str,
    stage: &'static str,
    #[serde(flatten)]
    run: Option<RunFields<'a>>,
    #[serde(flatten)]
    fields: Fields,
}

#[derive(Serialize)]
struct RunFields<'a> {
    label: &'a str,
    parameters: &'a Map<String, Json>,
    /// The key, which tells this scenario's runs from an earlier one's.
    configuration: String,
    run: u64,
}

/// Most lines are these, so they are written without building a tree.
#[derive(Serialize)]
struct Measurement<'a> {
    time: u64,
    metrics: ByMetric<'a>,
}

/// JSON has no infinity, so a diverged value is null.
struct ByMetric<'a> {
    metrics: &'a [Metric],
    values: &'a [f64],
}

impl Serialize for ByMetric<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.metrics.iter().map(|metric| metric.name()).zip(self.values))
    }
}

/// A kill can leave half a line, which would spoil the next one too.
fn drop_torn_line(path: &Path) -> Result<()> {
    let mut file = fs_err::File::open(path)?;
    let mut tail = Vec::new();
    let start = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LONGEST_LINE)))?;
    file.take(LONGEST_LINE).read_to_end(&mut tail)?;
    let whole = tail.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    if whole < tail.len() {
        fs_err::OpenOptions::new().write(true).open(path)?.set_len(start + whole as u64)?;
    }
    Ok(())
}

impl Sink for Jsonl<'_> {
    fn take(&mut self, batch: &Arc<Vec<Event>>) -> Result<()> {
        batch.iter().try_for_each(|event| self.write_event(event))?;
        if let Some(file) = &mut self.file {
            file.write_all(&self.lines)?;
        }
        self.lines.clear();
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        let Some(file) = self.file.take() else { return Ok(()) };
        let (file, path) = file.into_parts();
        file.close().with_context(|| format!("cannot write {}", path.display()))
    }

    fn wants_detail(&self) -> bool {
        true
    }
}
