//! The event stream as JSON Lines, readable while the study goes on.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use crate::engine::{Event, RunId, Shard, Sink, Stage};
use crate::plugins::loader::Message;
use crate::results::Manifest;

pub struct Jsonl<'a> {
    manifest: &'a Manifest,
    stage: Stage,
    file: fs_err::File,
    lines: Vec<u8>,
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
        Ok(Self { manifest, stage, file, lines: Vec::new(), done: 0.0 })
    }

    fn write(&mut self, event: &str, run: Option<RunId>, fields: Json) -> Result<()> {
        #[derive(Serialize)]
        struct Line<'a> {
            event: &'a str,
            stage: Stage,
            #[serde(flatten)]
            run: Option<Run<'a>>,
            #[serde(flatten)]
            fields: Json,
        }
        #[derive(Serialize)]
        struct Run<'a> {
            label: &'a str,
            parameters: Map<String, Json>,
            run: u64,
        }
        let manifest = self.manifest;
        let run = run.map(|RunId { configuration, run }| {
            let row = &manifest.configurations[configuration];
            let selected =
                manifest.protocol.selection.as_ref().map(|selection| &selection.parameter);
            let columns =
                manifest.columns.iter().zip(&row.values).filter(|(_, value)| !value.is_null());
            let shown =
                columns.filter(|(column, _)| column.swept || Some(&column.parameter) == selected);
            Run {
                label: &row.label,
                parameters: shown
                    .map(|(column, value)| (column.name.clone(), value.clone()))
                    .collect(),
                run,
            }
        });
        serde_json::to_writer(&mut self.lines, &Line { event, stage: self.stage, run, fields })?;
        self.lines.push(b'\n');
        Ok(())
    }

    /// JSON has no infinity, so a diverged value is null.
    fn by_metric(&self, value: impl Fn(usize) -> f64) -> Json {
        self.manifest
            .protocol
            .metrics
            .iter()
            .enumerate()
            .map(|(at, metric)| (metric.name(), value(at)))
            .collect()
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
        for event in batch.iter() {
            match event {
                Event::Progress(runs) => {
                    self.done += runs;
                    self.write("progress", None, json!({"runs": self.done}))
                }
                Event::Measured { run, at, values } => self.write(
                    "measurement",
                    Some(*run),
                    json!({"time": at, "metrics": self.by_metric(|at| values[at])}),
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
                    let means = self
                        .by_metric(|at| record.score(at, self.manifest.protocol.metrics.len()).0);
                    self.write(
                        "run",
                        Some(record.id),
                        json!({"metrics": means, "reward_rate": record.reward_rate}),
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
