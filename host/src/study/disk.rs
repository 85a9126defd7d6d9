//! Roughly what a study writes, in bytes.

use crate::engine::RUNS_WITH_VALUES;
use crate::format::Manifest;
use crate::plan::Plan;
use crate::record::Stage;
use crate::scenario::Output;

/// In Parquet, which is not compressed.
const NUMBER: usize = size_of::<f64>();
/// Beside its lists, a run's row has its number and a few more cells, and a search has its costs.
const RUN_CELLS: usize = 2;
const METRIC_CELLS: usize = 2;
const SEARCH_CELLS: usize = 4;
/// A line of `curves.csv`, of `events.jsonl` and of `weights.csv`.
const CURVE_LINE: usize = 70;
const EVENT_LINE: usize = 180;
const WEIGHT_LINE: usize = 60;
/// The report's script and styles, and the frames of its figures.
const REPORT: usize = 130_000;
/// A point of a curve, and a configuration's score, in all the tables and figures that have it.
const POINT: usize = 150;
const SCORE: usize = 600;
/// The report draws about so many points at most.
const MOST_POINTS: usize = 25_000;

pub(super) struct Disk<'a> {
    pub plan: &'a Plan,
    pub manifest: &'a Manifest,
}

impl Disk<'_> {
    /// For a run of one of these configurations.
    pub fn mean_run_bytes(&self, stage: Stage, configurations: &[usize]) -> f64 {
        let bytes =
            |&index: &usize| self.stored_bytes(stage, index) + self.text_bytes(stage, index);
        configurations.iter().map(bytes).sum::<usize>() as f64 / configurations.len().max(1) as f64
    }

    /// The tables and the report, which do not grow with the runs.
    pub fn summary_bytes(&self) -> u64 {
        let protocol = &self.plan.protocol;
        let metrics = protocol.metrics.len();
        let in_the_study = |count: usize| (self.plan.scale() * count as f64) as usize;
        let points = in_the_study(self.manifest.contests().len()) * metrics * protocol.points();
        let scores = in_the_study(self.plan.configurations.len()) * metrics;
        (REPORT + POINT * points.min(MOST_POINTS) + SCORE * scores) as u64
    }

    fn stored_bytes(&self, stage: Stage, configuration: usize) -> usize {
        let protocol = &self.plan.protocol;
        let mut numbers = RUN_CELLS + protocol.metrics.len() * (METRIC_CELLS + protocol.points());
        numbers += self.weight_count(stage, configuration);
        if self.plan.is_drawn(stage) {
            let share_drawn = (RUNS_WITH_VALUES as f64 / protocol.runs as f64).min(1.0);
            numbers += (share_drawn * self.value_count(configuration) as f64) as usize;
        }
        if let Some(selection) = protocol.selection.as_ref().filter(|_| stage != Stage::Reference) {
            let path = selection.marks(protocol).len() * selection.grid.axes.len();
            numbers += SEARCH_CELLS + path + selection.grid.count();
        }
        NUMBER * numbers
    }

    /// In the sinks that a scenario asks for.
    fn text_bytes(&self, stage: Stage, configuration: usize) -> usize {
        let protocol = &self.plan.protocol;
        let mut bytes = WEIGHT_LINE * self.weight_count(stage, configuration);
        if stage == Stage::Study && protocol.outputs.contains(&Output::CurvesCsv) {
            bytes += CURVE_LINE * protocol.points() * protocol.metrics.len();
        }
        if stage != Stage::Reference && protocol.outputs.contains(&Output::Jsonl) {
            bytes += EVENT_LINE * (protocol.points() + 1);
        }
        bytes
    }

    fn weight_count(&self, stage: Stage, configuration: usize) -> usize {
        let outline = &self.plan.situation_of(configuration).outline;
        if self.plan.keeps_weights(stage) { outline.weight_count } else { 0 }
    }

    /// The predictions, or the greedy policy's chances, that the report draws.
    fn value_count(&self, configuration: usize) -> usize {
        let problem = self.manifest.problem_of(configuration);
        let of_grid = problem.grid.as_ref().map(|grid| grid.cells.len() * grid.moves.len());
        of_grid.unwrap_or(problem.states.len())
    }
}
