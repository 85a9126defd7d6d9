//! The race in trials, for several parameters. A coarse lattice starts, and losers drop out. The
//! leader's neighbours then join, nearer and nearer to it. They include the diagonal ones, as the
//! best value of one parameter often falls when another rises.

use tdlab_plugin_api::prelude::*;

use super::heats::Heats;
use crate::sample::argmin;
use crate::space::Space;

/// The streams that a newcomer runs first. It then doubles them until it has caught up.
const FIRST_STREAMS: usize = 2;
/// Once all have caught up, a round adds this share to the streams.
const GROWTH: f64 = 0.5;
/// Several parameters need more candidates than one, so the first lattice has about this times `field`.
const LATTICE_PER_FIELD: usize = 3;
/// The streams that the leader must have run on before its neighbours come closer.
const STREAMS_TO_CLOSE_IN: usize = 4;

pub struct Lattice {
    space: Space,
    pub heats: Heats,
    trials_left: usize,
    field: Vec<usize>,
    streams: usize,
    /// How far the leader's neighbours are, as a share of each range.
    spacing: f64,
    pub leader: usize,
}

impl Lattice {
    pub fn new(search: Search, field: usize, margin: f64) -> Self {
        let heats = Heats::new(search.grid.count(), margin);
        let space = Space::new(search.grid);
        let wanted = (LATTICE_PER_FIELD * field).min(search.budget / (2 * FIRST_STREAMS)).max(1);
        let side = (wanted as f64).powf(1.0 / space.dimensions() as f64).round();
        let cell_middles = |axis: usize| {
            let middles = (0..side as usize).map(|cell| (cell as f64 + 0.5) / side);
            middles.map(|middle| space.scales[axis].nearest(middle)).collect()
        };
        let field = combinations(&space, cell_middles);
        Self {
            leader: field[field.len() / 2],
            field,
            space,
            heats,
            trials_left: search.budget,
            streams: FIRST_STREAMS,
            spacing: 1.0 / side,
        }
    }

    pub fn ask(&mut self) -> Vec<Request> {
        let trials = |&candidate: &usize| {
            let doubled = FIRST_STREAMS.max(2 * self.heats.streams(candidate));
            self.heats.trials(candidate, doubled.min(self.streams))
        };
        self.field.iter().flat_map(trials).take(self.trials_left).collect()
    }

    pub fn tell(&mut self, observations: &[Observation]) {
        self.trials_left -= observations.len();
        self.heats.add(observations);
        let mut caught_up = self.field.clone();
        caught_up.retain(|&candidate| self.has_caught_up(candidate));
        let totals = caught_up.iter().map(|&candidate| self.heats.total(candidate));
        // The budget may have ended within the round, before the leader ran.
        if self.has_caught_up(self.leader) {
            self.leader = caught_up[argmin(totals)];
        }
        self.heats.drop_losers(&mut self.field, self.leader);
        if !self.have_all_caught_up() {
            return;
        }
        if self.streams >= STREAMS_TO_CLOSE_IN {
            self.spacing /= 2.0;
            self.invite_neighbours();
        }
        if self.have_all_caught_up() {
            self.streams += ((GROWTH * self.streams as f64) as usize).max(1);
        }
    }

    fn has_caught_up(&self, candidate: usize) -> bool {
        self.heats.streams(candidate) == self.streams
    }

    fn have_all_caught_up(&self) -> bool {
        self.field.iter().all(|&candidate| self.has_caught_up(candidate))
    }

    /// Those that have not run, and those that lost only to an earlier leader.
    fn invite_neighbours(&mut self) {
        let neighbours = combinations(&self.space, |axis| {
            let scale = &self.space.scales[axis];
            let own = self.space.grid.index(self.leader, axis);
            let below =
                scale.nearest(scale.positions[own] - self.spacing).min(own.saturating_sub(1));
            let above = scale.nearest(scale.positions[own] + self.spacing).max(own + 1);
            vec![below, own, above.min(scale.last())]
        });
        for neighbour in neighbours {
            let is_untried = self.heats.streams(neighbour) == 0;
            let may_run = is_untried || !self.heats.has_lost(neighbour, self.leader);
            if may_run && !self.field.contains(&neighbour) {
                self.field.push(neighbour);
            }
        }
    }
}

/// The different candidates that have one of these indices along each axis.
fn combinations(space: &Space, indices_along: impl Fn(usize) -> Vec<usize>) -> Vec<usize> {
    let mut candidates = vec![0];
    for (axis, scale) in space.scales.iter().enumerate() {
        let mut indices = indices_along(axis);
        indices.dedup();
        let extend = |&so_far: &usize| {
            indices.iter().map(move |index| so_far * scale.positions.len() + index)
        };
        candidates = candidates.iter().flat_map(extend).collect();
    }
    candidates
}
