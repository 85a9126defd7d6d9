//! Rough sizes of a plan, in bytes.

use super::{Plan, arena_width, most_lanes};
use crate::plugins::Kind;
use crate::scenario::Output;

/// The program, and runs on their way to a file.
const BASE: u64 = 64 << 20;
const CONFIGURATION: u64 = 2000;
/// The model, its sampler, its chains and their factors.
const OUTCOME: u64 = 300;
const STATE: u64 = 100;
const FEATURE_ENTRY: u64 = 12;
/// In memory, and in Parquet.
const NUMBER: u64 = 8;
/// A run's row in Parquet, but for its lists.
const RUN: u64 = 32;
/// A line of `curves.csv`, of `events.jsonl` and of `weights.csv`.
const CURVE_LINE: u64 = 70;
const EVENT_LINE: u64 = 180;
const WEIGHT_LINE: u64 = 68;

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
            shared: BASE + CONFIGURATION * self.configurations.len() as u64,
            per_thread: 0,
            per_run: 0,
        };
        let mut learners = self.plugins();
        learners.retain(|plugin| plugin.kind == Kind::Learner);
        for task in self.situations.iter().map(|situation| &situation.task) {
            let outcomes = task.problem.description().model.outcomes.get().len() as u64;
            let entries = task.features.example().features.table().values.get().len() as u64;
            let states = u64::from(task.shape.states);
            let features = task.weight_count() as u64;
            size.shared += OUTCOME * outcomes + FEATURE_ENTRY * entries + STATE * states;
            let lanes_of = |learner| {
                if self.is_control() {
                    let runs = protocol.runs * self.configurations.len() as u64;
                    arena_width(learner, task, protocol, runs)
                } else {
                    (2 * most_lanes(learner, task, protocol)).min(self.configurations.len())
                }
            };
            let lanes = learners.iter().copied().map(lanes_of).max().unwrap_or(0) as u64;
            size.per_thread =
                size.per_thread.max(NUMBER * lanes * (2 * features + states + 2 * measurements));
            let bytes =
                |sink: Output, each: u64| if protocol.outputs.contains(&sink) { each } else { 0 };
            let curves = measurements
                * (NUMBER
                    + bytes(Output::CurvesCsv, CURVE_LINE)
                    + bytes(Output::Jsonl, EVENT_LINE));
            let search = protocol.selection.as_ref().map_or(0, |it| {
                NUMBER * (it.marks(protocol).len() * it.grid.axes.len() + it.grid.count()) as u64
            });
            size.per_run = size
                .per_run
                .max(RUN + curves + search + features * bytes(Output::Weights, WEIGHT_LINE));
        }
        size
    }
}
