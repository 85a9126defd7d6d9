//! What is kept of a run. The engine makes records, and the results store them.

use crate::truth::Truth;

/// The most states whose learned values a record keeps.
const SAMPLED_STATES: usize = 200;

/// The parts of a study. Each is stored in a folder of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Stage {
    /// The scenario's own runs.
    Study,
    /// Every candidate of a selection held fixed, on the study's streams.
    Reference,
    /// The winners again, on streams that had no part in picking them.
    Fresh,
}

impl Stage {
    pub fn title(self) -> &'static str {
        match self {
            Self::Study => "study",
            Self::Reference => "reference sweep",
            Self::Fresh => "fresh runs of the winners",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RunId {
    /// A position in the manifest's list.
    pub configuration: usize,
    pub run: u64,
}

/// All that is kept of one finished run.
#[derive(Clone)]
pub struct Record {
    pub id: RunId,
    /// The step or episode of the measurement that found it diverged.
    pub diverged_at: Option<u64>,
    /// The metrics that were too large then, with spaces between. `None` if only a weight was.
    pub diverged_by: Option<Box<str>>,
    pub scores: Scores,
    /// The last estimate; NaN if the learner has none.
    pub reward_rate: f64,
    /// The last weights, if the scenario asks for them.
    pub weights: Vec<f64>,
    /// In runs that the report draws: the last predictions for the manifest's sample of states or,
    /// on its grid, the greedy policy's chance of each action in each state.
    pub values: Vec<f64>,
    pub search: Option<Box<SearchRecord>>,
}

/// What a strategy did in one run.
#[derive(Clone, Default)]
pub struct SearchRecord {
    /// A candidate's number in the selection's grid.
    pub selected: usize,
    /// Trials or, online, segments summed over the living learners.
    pub trials: u64,
    /// Steps of experience, summed over trials or living learners.
    pub steps: u64,
    pub seconds: f64,
    /// The recommendation at each of the selection's marks.
    pub path: Vec<usize>,
    /// The trials that each candidate got.
    pub allocation: Vec<f64>,
}

/// A [`Score`] for each metric. They share one allocation, as a study makes millions of them.
#[derive(Clone)]
pub struct Scores {
    /// For each metric in turn: the mean, the last value, and then the curve.
    numbers: Vec<f64>,
    points: usize,
    /// By metric, up to the last that has any.
    replicates: Vec<Vec<f64>>,
}

/// One metric over one run. All are infinite from where the run diverged.
#[derive(Clone, Copy)]
pub struct Score<'a> {
    pub mean: f64,
    pub last: f64,
    /// NaN where there was nothing to count. Empty if the curves were not read.
    pub curve: &'a [f64],
    /// On a recording, the mean under each of some resamplings of it, if the metric makes them.
    pub replicates: &'a [f64],
}

impl Scores {
    /// The numbers before each curve.
    const HEAD: usize = 2;

    pub fn with_capacity(metrics: usize, points: usize) -> Self {
        Self {
            numbers: Vec::with_capacity(metrics * (Self::HEAD + points)),
            points,
            replicates: Vec::new(),
        }
    }

    pub fn push(&mut self, mean: f64, last: f64, curve: impl IntoIterator<Item = f64>) {
        self.numbers.extend([mean, last]);
        self.numbers.extend(curve);
        debug_assert!(self.numbers.len().is_multiple_of(Self::HEAD + self.points));
    }

    pub fn set_replicates(&mut self, metric: usize, replicates: Vec<f64>) {
        if !replicates.is_empty() {
            self.replicates.resize(metric, Vec::new());
            self.replicates.push(replicates);
        }
    }

    pub fn of(&self, metric: usize) -> Score<'_> {
        let size = Self::HEAD + self.points;
        let numbers = &self.numbers[metric * size..][..size];
        Score {
            mean: numbers[0],
            last: numbers[1],
            curve: &numbers[Self::HEAD..],
            replicates: self.replicates.get(metric).map_or(&[], Vec::as_slice),
        }
    }
}

impl Record {
    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        let search = self.search.as_ref();
        let numbers = self.scores.numbers.len()
            + self.weights.len()
            + self.values.len()
            + search.map_or(0, |search| search.path.len() + search.allocation.len());
        size_of::<Self>() + size_of::<f64>() * numbers
    }
}

/// Evenly spread positions in [`Truth::states`], for plotting values.
pub fn sampled_positions(truth: &Truth) -> impl Iterator<Item = usize> {
    (0..truth.states.len()).step_by(truth.states.len().div_ceil(SAMPLED_STATES))
}
