//! How every run of a study is made and measured. The plan fills it in; all later stages read it.

use itertools::Itertools;
use tdlab_plugin_api::{SearchGrid, abi};

use crate::metrics::{Conditions, Metric};
use crate::plugins::loader::SearchSetup;
use crate::problem::Task;
use crate::ranking::Ranking;
use crate::scenario::{Length, Output};

/// In trials, a search's recommendation is noted after each of this many parts of its budget.
const BUDGET_PARTS: u64 = 100;

#[derive(Clone)]
pub struct Protocol {
    pub seed: u64,
    pub runs: u64,
    pub length: Length,
    /// The steps or episodes between measurements.
    pub every: u64,
    pub metrics: Vec<Metric>,
    /// By one of the metrics. It changes no run.
    pub ranking: Ranking,
    pub horizon: Option<u64>,
    pub outputs: Vec<Output>,
    pub selection: Option<Selection>,
}

/// What strategies are to choose, and how.
#[derive(Clone)]
pub struct Selection {
    pub grid: SearchGrid,
    pub objective: Metric,
    pub mode: Mode,
    /// The trials allowed or, online, the number of segments.
    pub budget: u64,
    /// The runs of each candidate in the sweep that regret is measured against.
    pub reference_runs: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// Each request trains a new learner for the run's length.
    Trials,
    /// Learning goes on, with a decision after each `segment` steps or episodes.
    Online { segment: u64 },
}

impl Protocol {
    /// The runs of each configuration in the reference sweep.
    pub fn reference_runs(&self) -> u64 {
        self.selection.as_ref().map_or(0, |selection| selection.reference_runs)
    }

    /// The number of measurements in a run.
    pub fn points(&self) -> usize {
        self.length.count.div_ceil(self.every) as usize
    }

    /// The steps or episodes before a measurement. The last interval may be short.
    pub fn time_of(&self, point: usize) -> u64 {
        self.length.count.min((point as u64 + 1) * self.every)
    }

    pub fn times(&self) -> impl Iterator<Item = u64> {
        (0..self.points()).map(|point| self.time_of(point))
    }

    /// The ranking, unless it is the default: the first metric, over the whole run.
    pub fn chosen_ranking(&self) -> Option<Ranking> {
        (self.ranking != Ranking::whole(self.metrics[0])).then_some(self.ranking)
    }

    /// The position of the metric that ranks the results.
    pub fn ranked_position(&self) -> usize {
        self.metrics.iter().position(|&metric| metric == self.ranking.metric).unwrap_or(0)
    }

    /// The first measurement in the part of a run that is ranked. The last always is.
    pub fn first_ranked_point(&self) -> usize {
        let left_out = ((1.0 - self.ranking.last) * self.length.count as f64).round() as u64;
        ((left_out / self.every) as usize).min(self.points() - 1)
    }

    /// The metrics, and then the objective of a selection if it is not one of them.
    pub fn all_metrics(&self) -> Vec<Metric> {
        let objective = self.selection.as_ref().map(|selection| selection.objective);
        let objective = objective.filter(|objective| !self.metrics.contains(objective));
        self.metrics.iter().copied().chain(objective).collect()
    }

    /// The ABI's flags that tell learners to keep what the metrics read.
    pub fn problem_flags(&self) -> u32 {
        self.all_metrics().iter().fold(0, |flags, metric| flags | metric.problem_flags())
    }

    pub fn conditions<'a>(&self, task: &'a Task) -> Conditions<'a> {
        Conditions { task, length: self.length, every: self.every, horizon: self.horizon }
    }
}

impl Selection {
    /// The candidate that has these values, one for each parameter.
    pub fn candidate_with(&self, values: impl IntoIterator<Item = f64>) -> usize {
        let axes = self.grid.axes.iter().zip(values);
        self.grid.candidate(axes.map(|(axis, value)| {
            axis.values.partition_point(|&other| other < value).min(axis.values.len() - 1)
        }))
    }

    /// Such as `n`, or `n and alpha`.
    pub fn parameters(&self) -> String {
        self.grid.axes.iter().map(|axis| &axis.name).join(" and ")
    }

    /// A column for each parameter: `stem` itself for one, and such as `stem_n` for several.
    pub fn columns(&self, stem: &str) -> Vec<String> {
        match &self.grid.axes[..] {
            [_] => vec![stem.to_owned()],
            axes => axes.iter().map(|axis| format!("{stem}_{}", axis.name)).collect(),
        }
    }

    /// The budgets at which a search's recommendation is noted.
    pub fn marks(&self, protocol: &Protocol) -> Vec<u64> {
        match self.mode {
            Mode::Online { .. } => protocol.times().collect(),
            Mode::Trials => {
                (0..=BUDGET_PARTS).map(|part| self.budget * part / BUDGET_PARTS).dedup().collect()
            }
        }
    }

    /// What a strategy is told.
    pub fn search(&self, seed: u64) -> SearchSetup<'_> {
        let mode = match self.mode {
            Mode::Trials => abi::TRIALS,
            Mode::Online { .. } => abi::ONLINE,
        };
        let losses_come_late = mode == abi::ONLINE && self.objective.is_delayed();
        let flags = u32::from(losses_come_late) * abi::LOSSES_COME_LATE;
        SearchSetup { mode, grid: &self.grid, budget: self.budget, seed, flags }
    }
}

impl Mode {
    /// Online, the length of a segment.
    pub fn segment(self) -> Option<u64> {
        match self {
            Self::Trials => None,
            Self::Online { segment } => Some(segment),
        }
    }
}
