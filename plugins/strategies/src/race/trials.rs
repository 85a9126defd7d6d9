//! The race in trials, for one parameter. Losers drop out, and the gaps that they leave beside the
//! leader are halved.

use tdlab_plugin_api::prelude::*;

use super::axis::Axis;
use super::disasters;
use super::heats::Heats;
use crate::sample::argmin;

/// The streams of the first round.
const FIRST_STREAMS: usize = 3;
/// The same for learners that act, whose losses are far noisier, if a third of the budget covers it.
const FIRST_STREAMS_IF_ACTING: usize = 10;
/// A later round adds this share to the streams.
const GROWTH: f64 = 0.2;

pub struct Trials {
    axis: Axis,
    trials_left: usize,
    pub heats: Heats,
    /// The candidates still running, and the streams that they are to have run on.
    field: Vec<usize>,
    streams: usize,
    /// The streams when a gap was last halved.
    halved_at: usize,
    leader: usize,
    /// The most that can be left running for a gap between them to be halved.
    most_tied: usize,
    /// Whether the learners act. On shared experience a huge loss is the stream's, and hits them all.
    fears_disasters: bool,
}

impl Trials {
    pub(super) fn new(search: &Search, field: usize, margin: f64) -> Self {
        let budget = search.budget;
        let axis = Axis::new(&search.candidates);
        let field = axis.spread(field.min(budget));
        let affordable = budget / field.len();
        let most = if search.has_own_experience { FIRST_STREAMS_IF_ACTING } else { FIRST_STREAMS };
        let streams = (affordable / 3).clamp(FIRST_STREAMS, most).min(affordable);
        let heats = Heats::new(axis.positions.len(), margin);
        let leader = field[field.len() / 2];
        // Noisier losses take longer to part a field.
        let most_tied = if search.has_own_experience { 3 } else { 2 };
        Self {
            axis,
            trials_left: budget,
            heats,
            field,
            streams,
            halved_at: streams,
            leader,
            most_tied,
            fears_disasters: search.has_own_experience,
        }
    }

    /// A newcomer catches up on the streams that the others have run, so all stay comparable.
    pub fn ask(&mut self) -> Vec<Request> {
        if self.heats.candidates() <= 1 || self.cost(&self.field) > self.trials_left {
            return Vec::new();
        }
        let trials = |&candidate: &usize| self.heats.trials(candidate, self.streams);
        self.field.iter().flat_map(trials).collect()
    }

    pub fn tell(&mut self, observations: &[Observation]) {
        self.trials_left -= observations.len();
        self.heats.add(observations);
        let totals = self.field.iter().map(|&candidate| self.heats.total(candidate));
        self.leader = self.field[argmin(totals)];
        self.heats.drop_losers(&mut self.field, self.leader);

        let neighbours = self.neighbours().into_iter().flatten();
        let newcomers = Vec::from_iter(neighbours.filter_map(|other| self.challenger(other)));
        if !newcomers.is_empty() && self.cost(&newcomers) <= self.trials_left {
            if newcomers.iter().any(|&newcomer| self.heats.streams(newcomer) == 0) {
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

    pub fn estimate(&self) -> usize {
        if self.fears_disasters
            && let Some(cautious) = disasters::cautious_choice(&self.heats, self.leader)
        {
            return cautious;
        }
        self.interpolate()
    }

    /// The lowest point of the parabola through the leader and its neighbours, which uses their
    /// order to see between them.
    fn interpolate(&self) -> usize {
        let [Some(below), Some(above)] = self.neighbours() else { return self.leader };
        let at = |candidate: usize| self.axis.positions[candidate];
        let slope = |other: usize| {
            self.heats.differences(other, self.leader).mean() / (at(other) - at(self.leader))
        };
        let down = slope(below);
        let up = slope(above);
        if !(down <= 0.0 && 0.0 <= up && (up - down).is_normal()) {
            return self.leader;
        }
        let lowest =
            (at(below) + at(self.leader) + (at(above) - at(below)) * down / (down - up)) / 2.0;
        self.axis.nearest(lowest)
    }

    fn cost(&self, candidates: &[usize]) -> usize {
        candidates.iter().map(|&candidate| self.streams - self.heats.streams(candidate)).sum()
    }

    fn has_lost(&self, candidate: usize) -> bool {
        self.heats.has_lost(candidate, self.leader)
    }

    /// The nearest candidates on each side of the leader that have been tried.
    fn neighbours(&self) -> [Option<usize>; 2] {
        let is_tried = |&candidate: &usize| self.heats.streams(candidate) > 0;
        [
            (0..self.leader).rfind(is_tried),
            (self.leader + 1..self.heats.candidates()).find(is_tried),
        ]
    }

    /// Who should join the field on this neighbour's side.
    fn challenger(&self, neighbour: usize) -> Option<usize> {
        let is_running = self.field.contains(&neighbour);
        if !is_running && !self.has_lost(neighbour) {
            // It lost only to an earlier leader.
            return Some(neighbour);
        }
        // Those that stay level for long probably have a better one between them.
        let is_stuck = self.field.len() <= self.most_tied && self.streams >= 2 * self.halved_at;
        let low = neighbour.min(self.leader);
        let high = neighbour.max(self.leader);
        let middle =
            self.axis.nearest((self.axis.positions[low] + self.axis.positions[high]) / 2.0);
        (high - low > 1 && (!is_running || is_stuck)).then(|| middle.clamp(low + 1, high - 1))
    }
}
