//! What a run is to be, and what it starts from.

use anyhow::Result;

use super::seeds::{Purpose, Seeds};
use crate::experience::Counting;
use crate::metrics::{Metric, RunStart};
use crate::problem::{StreamId, Stretch, Task};
use crate::protocol::Protocol;

#[derive(Clone, Copy)]
pub(super) struct RunSetup<'a> {
    pub task: &'a Task,
    pub protocol: &'a Protocol,
    /// The metrics on its scorecards.
    pub metrics: &'a [Metric],
    /// If a strategy steers the run, one more that [`collect`](super::run::Run::collect) is to read.
    pub objective: Option<Metric>,
    pub seeds: Seeds,
    pub has_spare_thread: bool,
    /// The runs of the study's progress that the whole of it stands for.
    pub progress: f64,
    /// Whether its records get the last weights, and the last predictions.
    pub keeps_weights: bool,
    pub keeps_values: bool,
}

impl RunSetup<'_> {
    /// The metrics, and then an objective that is not one of them.
    pub fn all_metrics(&self) -> impl Iterator<Item = Metric> {
        let objective = self.objective.filter(|objective| !self.metrics.contains(objective));
        self.metrics.iter().copied().chain(objective)
    }

    /// What an arena must count for it.
    pub fn counting(&self) -> Counting {
        let reads_episodes = self.all_metrics().any(|metric| metric.reads_episodes());
        Counting { unit: self.protocol.length.unit, reads_episodes }
    }

    pub fn start(&self) -> Result<RunStart> {
        let Self { task, protocol, seeds, .. } = *self;
        let mut start = RunStart {
            features: task.features.for_run(|| seeds.seed(Purpose::Features))?,
            stream: seeds.stream(&task.problem, protocol.length),
            held_out: StreamId::seeded(seeds.seed(Purpose::HeldOut)),
            is_first: seeds.is_first(),
        };
        if task.features.encoding().is_some() && !task.problem.is_control() {
            let reaches =
                || self.all_metrics().map(|metric| metric.reach(protocol.conditions(task)));
            let length = protocol.length;
            let steps_ahead = reaches().map(|reach| reach.steps_ahead).max().unwrap_or(0);
            let most_steps = reaches().map(|reach| reach.held_out_steps).max().unwrap_or(0);
            start.features = task.table_of(&mut [
                (&mut start.held_out, Stretch { length, steps_ahead: 0, most_steps }),
                (&mut start.stream, Stretch { length, steps_ahead, most_steps: u64::MAX }),
            ])?;
        }
        Ok(start)
    }
}
