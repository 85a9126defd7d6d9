//! The race in trials. Losers drop out, and the gaps that they leave beside the leader are halved.

use tdlab_plugin_api::prelude::*;

use super::axis::Axis;
use crate::sample::{Sample, argmin};

/// The streams of the first round.
const FIRST_STREAMS: usize = 3;
/// A later round adds this share to the streams.
const GROWTH: f64 = 0.2;

pub struct Trials {
    axis: Axis,
    margin: f64,
    trials_left: usize,
    /// Each candidate's loss on the streams 0, 1, 2 and so on.
    losses: Vec<Vec<f64>>,
    /// The candidates still running, and the streams that they are to have run on.
    field: Vec<usize>,
    streams: usize,
    /// The streams when a gap was last halved.
    halved_at: usize,
    leader: usize,
}

impl Trials {
    pub(super) fn new(axis: Axis, field: usize, margin: f64, budget: usize) -> Self {
        let field = axis.spread(field.min(budget));
        let streams = FIRST_STREAMS.min(budget / field.len());
        let losses = vec![Vec::new(); axis.positions.len()];
        let leader = field[field.len() / 2];
        Self {
            axis,
            margin,
            trials_left: budget,
            losses,
            field,
            streams,
            halved_at: streams,
            leader,
        }
    }

    /// A newcomer catches up on the streams that the others have run, so all stay comparable.
    pub fn ask(&mut self) -> Vec<Request> {
        let trials = |&candidate: &usize| {
            (self.losses[candidate].len()..self.streams).map(move |it| Request::new(candidate, it))
        };
        let affordable = self.losses.len() > 1 && self.cost(&self.field) <= self.trials_left;
        self.field.iter().filter(|_| affordable).flat_map(trials).collect()
    }

    pub fn tell(&mut self, observations: &[Observation]) {
        self.trials_left -= observations.len();
        for observation in observations {
            self.losses[observation.request.candidate as usize].push(observation.loss);
        }
        let totals = self.field.iter().map(|&candidate| self.losses[candidate].iter().sum());
        self.leader = self.field[argmin(totals)];
        self.field = self
            .field
            .iter()
            .copied()
            .filter(|&it| it == self.leader || !self.has_lost(it))
            .collect();

        let newcomers: Vec<usize> =
            self.neighbours().into_iter().flatten().filter_map(|it| self.challenger(it)).collect();
        if !newcomers.is_empty() && self.cost(&newcomers) <= self.trials_left {
            if newcomers.iter().any(|&it| self.losses[it].is_empty()) {
                self.halved_at = self.streams;
            }
            self.field.extend(newcomers);
            return;
        }
        if self.field.len() == 1 {
            // The budget is there, so make sure of the win.
            self.field.extend(self.neighbours().into_iter().flatten());
        }
        let affordable = self.trials_left.saturating_sub(self.cost(&self.field)) / self.field.len();
        self.streams += ((GROWTH * self.streams as f64) as usize).min(affordable).max(1);
    }

    /// The lowest point of the parabola through the leader and its neighbours, which uses their
    /// order to see between them.
    pub fn estimate(&self) -> usize {
        let [Some(below), Some(above)] = self.neighbours() else { return self.leader };
        let at = |candidate: usize| self.axis.positions[candidate];
        let slope = |other: usize| self.differences(other).mean() / (at(other) - at(self.leader));
        let down = slope(below);
        let up = slope(above);
        if !(down <= 0.0 && 0.0 <= up && (up - down).is_normal()) {
            return self.leader;
        }
        self.axis.nearest(
            (at(below) + at(self.leader) + (at(above) - at(below)) * down / (down - up)) / 2.0,
        )
    }

    pub fn allocation(&self) -> Vec<f64> {
        self.losses.iter().map(|losses| losses.len() as f64).collect()
    }

    fn cost(&self, candidates: &[usize]) -> usize {
        candidates.iter().map(|&it| self.streams - self.losses[it].len()).sum()
    }

    /// A candidate's losses less the leader's, on the streams that both have run.
    fn differences(&self, candidate: usize) -> Sample {
        self.losses[candidate]
            .iter()
            .zip(&self.losses[self.leader])
            .map(|(own, leader)| own - leader)
            .collect()
    }

    fn has_lost(&self, candidate: usize) -> bool {
        let differences = self.differences(candidate);
        // Few streams give an unsure standard error, so the margin starts wider.
        let count = differences.count as f64;
        let margin = self.margin * (1.0 + 2.0 / count);
        let standard_error = (differences.variance() / count).sqrt();
        differences.mean().is_infinite() || differences.mean() > margin * standard_error
    }

    /// The nearest candidates on each side of the leader that have been tried.
    fn neighbours(&self) -> [Option<usize>; 2] {
        let is_tried = |&candidate: &usize| !self.losses[candidate].is_empty();
        [(0..self.leader).rfind(is_tried), (self.leader + 1..self.losses.len()).find(is_tried)]
    }

    /// Who should join the field on this neighbour's side.
    fn challenger(&self, neighbour: usize) -> Option<usize> {
        let is_running = self.field.contains(&neighbour);
        if !is_running && !self.has_lost(neighbour) {
            // It lost only to an earlier leader.
            return Some(neighbour);
        }
        // Two that stay level for long probably have a better one between them.
        let is_stuck = self.field.len() <= 2 && self.streams >= 2 * self.halved_at;
        let low = neighbour.min(self.leader);
        let high = neighbour.max(self.leader);
        let middle =
            self.axis.nearest((self.axis.positions[low] + self.axis.positions[high]) / 2.0);
        (high - low > 1 && (!is_running || is_stuck)).then(|| middle.clamp(low + 1, high - 1))
    }
}
