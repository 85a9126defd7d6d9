//! Rough sizes of a plan, in bytes.

use super::{Plan, most_lanes};
use crate::scenario::Output;

/// The program, and runs on their way to a file.
const BASE: u64 = 64 << 20;

pub struct Size {
    /// Memory that all threads share.
    pub shared: u64,
    pub per_thread: u64,
    /// Disk.
    pub per_run: u64,
}

impl Plan {
    pub fn size(&self) -> Size {
        let protocol = &self.protocol;
        let measurements = (protocol.points() * protocol.metrics.len()) as u64;
        let mut size = Size {
            shared: BASE + 2000 * self.configurations.len() as u64,
            per_thread: 0,
            per_run: 0,
        };
        for task in self.situations.iter().map(|situation| &situation.task) {
            let outcomes = task.problem.description().model.outcomes.get().len() as u64;
            let entries = task.features.example().features.table().values.get().len() as u64;
            let (states, features) = (u64::from(task.shape.states), u64::from(task.shape.features));
            // The model, its sampler, its chains and their factors.
            size.shared += 300 * outcomes + 12 * entries + 100 * states;
            let lanes = (2 * most_lanes(task, protocol)).min(self.configurations.len()) as u64;
            size.per_thread =
                size.per_thread.max(8 * lanes * (2 * features + states + 2 * measurements));
            // A number takes 8 bytes in Parquet, and a line of text in CSV or JSON.
            let bytes =
                |sink: Output, each: u64| if protocol.sinks.contains(&sink) { each } else { 0 };
            let curves =
                measurements * (8 + bytes(Output::CurvesCsv, 70) + bytes(Output::Jsonl, 180));
            let search = protocol
                .selection
                .as_ref()
                .map_or(0, |it| 8 * (it.marks(protocol).len() + it.candidates.len()) as u64);
            size.per_run =
                size.per_run.max(32 + curves + search + features * bytes(Output::Weights, 68));
        }
        size
    }
}
