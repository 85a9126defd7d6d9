//! The race online. Half of the living learners are runners, spread around a centre. After each heat
//! they take over the leader's weights, and the centre moves towards the best of them. The runner
//! nearest the centre is recommended.
//!
//! What is best over a short heat can be worse in the long run. So the other half are anchors, which
//! keep their own candidates and weights, and which the runners can fall back on.
//!
//! Learners that cannot take over weights stay where they started, and their leader is recommended.
//! None drops out, because the slowest at first is often the best in the end.

use tdlab_plugin_api::Round;
use tdlab_plugin_api::prelude::*;
use tdlab_plugin_api::rand::seq::SliceRandom;

use crate::rounds::Rounds;
use crate::sample::argmin;
use crate::space::Space;

/// The share of the way to the leader that the field's centre moves in a round.
const PULL: f64 = 0.25;
/// The field's reach follows this multiple of the leader's distance from the centre,
const REACH_PER_DISTANCE: f64 = 1.5;
/// but stays at least this share of each range, so that it can follow a best value that drifts.
const LEAST_REACH: f64 = 0.2;
/// From the middle, this covers the whole range.
const MOST_REACH: f64 = 0.5;

pub struct Online {
    space: Space,
    generator: Generator,
    rounds: Rounds,
    /// Whether learners can take over weights, so that the field can move.
    moves: bool,
    /// Whether the least candidate is recommended in the first heat. A rash one can ruin a policy.
    starts_cautiously: bool,
    /// The first so many slots.
    anchors: usize,
    /// By parameter: the middle of the field, and how far it goes to either side.
    centre: Vec<f64>,
    reach: Vec<f64>,
    /// By slot.
    candidates: Vec<usize>,
    pub losses: Vec<f64>,
    leader: usize,
    comparisons: f64,
}

impl Online {
    pub fn new(search: Search, field: usize) -> Self {
        let moves = search.can_hand_over;
        let anchors = if moves { (field / 2).min(field - 2) } else { 0 };
        let slots = field.min(anchors + search.grid.count());
        let rounds = Rounds::new(slots, anchors, &search);
        let space = Space::new(search.grid);
        let mut race = Self {
            generator: search.generator,
            rounds,
            moves,
            starts_cautiously: search.has_own_experience,
            anchors,
            centre: vec![0.5; space.dimensions()],
            reach: vec![MOST_REACH; space.dimensions()],
            space,
            candidates: (0..slots).map(|slot| slot.saturating_sub(anchors)).collect(),
            losses: vec![0.0; slots],
            leader: slots / 2,
            comparisons: 0.0,
        };
        race.place_anchors();
        race.place_field();
        race
    }

    pub fn ask(&mut self) -> Vec<Request> {
        self.rounds.ask(&self.candidates, self.space.nearest(&self.centre))
    }

    pub fn round(&mut self) -> Round {
        self.rounds.round()
    }

    pub fn tell(&mut self, observations: &[Observation]) {
        let Some(losses) = self.rounds.compare(observations) else { return };
        self.comparisons += 1.0;
        if !self.moves {
            // A heat counts in proportion to its number: memory grows as the learners settle down.
            let share = 2.0 / (self.comparisons + 1.0);
            for (mean, loss) in self.losses.iter_mut().zip(losses) {
                if mean.is_finite() {
                    *mean = (1.0 - share) * *mean + share * loss;
                }
            }
            self.leader = argmin(self.losses.iter().copied());
            return;
        }
        self.losses = losses;
        self.leader = argmin(self.losses.iter().copied());
        self.rounds.hand_over_from(self.leader);
        self.move_towards_leaders();
        self.place_field();
    }

    pub fn recommend(&self) -> Request {
        if !self.moves {
            return Request::new(self.candidates[self.leader], self.leader);
        }
        if self.starts_cautiously && self.comparisons == 0.0 {
            return Request::new(self.candidates[0], 0);
        }
        let distance = |&candidate: &usize| {
            let point = self.space.point(candidate);
            point.iter().zip(&self.centre).map(|(a, b)| (a - b).powi(2)).sum()
        };
        let slot = self.rounds.winner().unwrap_or_else(|| {
            self.anchors + argmin(self.candidates[self.anchors..].iter().map(distance))
        });
        Request::new(self.space.nearest(&self.centre), slot)
    }

    /// Those that tie for the lead pull together, so that a tie of all says nothing.
    fn move_towards_leaders(&mut self) {
        let runners = || self.candidates.iter().zip(&self.losses).skip(self.anchors);
        let least = runners().map(|(_, &loss)| loss).fold(f64::INFINITY, f64::min);
        let leaders = runners().filter(|&(_, &loss)| loss == least);
        let leaders = Vec::from_iter(leaders.map(|(&candidate, _)| self.space.point(candidate)));
        if leaders.len() == runners().count() {
            return;
        }
        for (axis, (centre, reach)) in self.centre.iter_mut().zip(&mut self.reach).enumerate() {
            let target =
                leaders.iter().map(|point| point[axis]).sum::<f64>() / leaders.len() as f64;
            let wanted = REACH_PER_DISTANCE * (target - *centre).abs();
            *reach = (*reach + PULL * (wanted - *reach)).clamp(LEAST_REACH, MOST_REACH);
            *centre += PULL * (target - *centre);
        }
    }

    /// Evenly, from the least values to the greatest.
    fn place_anchors(&mut self) {
        for anchor in 0..self.anchors {
            let position = anchor as f64 / (self.anchors - 1).max(1) as f64;
            self.candidates[anchor] = self.space.nearest(&vec![position; self.space.dimensions()]);
        }
    }

    /// A Latin hypercube: along each parameter the slots are evenly spread, in a random order.
    fn place_field(&mut self) {
        let slots = self.candidates.len() - self.anchors;
        if slots == self.space.grid.count() {
            return;
        }
        let mut columns = Vec::new();
        for (axis, scale) in self.space.scales.iter().enumerate() {
            let width = 2.0 * self.reach[axis];
            let low = (self.centre[axis] - self.reach[axis]).clamp(0.0, 1.0 - width);
            let position = |slot: usize| low + width * slot as f64 / (slots - 1) as f64;
            let mut indices = Vec::from_iter((0..slots).map(|slot| scale.nearest(position(slot))));
            [indices[0], indices[slots - 1]] = scale.around(low, low + width);
            if axis > 0 {
                indices.shuffle(&mut self.generator);
            }
            columns.push(indices);
        }
        for (slot, candidate) in self.candidates[self.anchors..].iter_mut().enumerate() {
            *candidate = self.space.grid.candidate(columns.iter().map(|indices| indices[slot]));
        }
    }
}
