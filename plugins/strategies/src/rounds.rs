//! Online, heats in which living learners start from the same weights, and are compared.
//!
//! Each learner tries its own candidate for a while. If losses come late, all then take one more
//! segment with the candidate that seems best. Otherwise the winner would pass on weights that a
//! rash candidate had changed, unseen, after it was judged.

use tdlab_plugin_api::Round;
use tdlab_plugin_api::prelude::*;

/// A heat's segments. Learning slows, so differences take longer and longer to show.
struct HeatLength {
    fewest: usize,
    share_of_elapsed: f64,
}

const ON_SHARED_EXPERIENCE: HeatLength = HeatLength { fewest: 2, share_of_elapsed: 0.02 };
/// The noise of their experience does not cancel, so it must average out.
const ON_OWN_EXPERIENCE: HeatLength = HeatLength { fewest: 10, share_of_elapsed: 0.2 };

// The tags of requests.
const TRYING: u64 = 0;
const WAITING: u64 = 1;

pub struct Rounds {
    can_hand_over: bool,
    heat: HeatLength,
    waits_for_losses: bool,
    /// The first so many slots keep their own candidates and weights.
    anchors: usize,
    elapsed: usize,
    /// Whether the latest requests only wait for the losses of those before.
    is_waiting: bool,
    /// By slot, since the last comparison: the weighted sum of the losses, and their weight.
    totals: Vec<f64>,
    weights: Vec<f64>,
    /// The slot whose weights the others are to take over next.
    source: Option<usize>,
}

impl Rounds {
    pub fn new(slots: usize, anchors: usize, search: &Search) -> Self {
        let waits_for_losses = search.losses_come_late && search.can_hand_over;
        Self {
            can_hand_over: search.can_hand_over,
            waits_for_losses,
            heat: if search.has_own_experience { ON_OWN_EXPERIENCE } else { ON_SHARED_EXPERIENCE },
            anchors,
            elapsed: 0,
            is_waiting: waits_for_losses,
            totals: vec![0.0; slots],
            weights: vec![0.0; slots],
            source: None,
        }
    }

    /// `candidates` has one for each slot, and `best` is the one to wait with.
    pub fn ask(&mut self, candidates: &[usize], best: usize) -> Vec<Request> {
        self.is_waiting = self.waits_for_losses && !self.is_waiting;
        let request = |(slot, &candidate)| match self.is_waiting {
            true if slot < self.anchors => Request::new(candidate, slot).tagged(WAITING),
            true => Request::new(best, slot).tagged(WAITING),
            false => Request::new(candidate, slot).tagged(TRYING),
        };
        candidates.iter().enumerate().map(request).collect()
    }

    pub fn round(&mut self) -> Round {
        let heat =
            self.heat.fewest.max((self.heat.share_of_elapsed * self.elapsed as f64) as usize);
        let segments = if self.is_waiting { 1 } else { heat };
        self.elapsed += segments;
        let mut sources = Vec::new();
        if let Some(source) = self.source.take()
            && self.can_hand_over
        {
            let source_of = |slot: usize| if slot < self.anchors { slot } else { source };
            sources.extend((0..self.totals.len()).map(|slot| source_of(slot) as u32));
        }
        Round { segments, sources }
    }

    /// Each slot's mean loss, once the heat is over and every slot has had one.
    pub fn compare(&mut self, observations: &[Observation]) -> Option<Vec<f64>> {
        for observation in observations {
            if observation.request.tag != TRYING {
                continue;
            }
            let slot = observation.request.place as usize;
            self.totals[slot] += observation.weight * observation.loss;
            self.weights[slot] += observation.weight;
        }
        let is_heat_over = self.is_waiting == self.waits_for_losses;
        if !is_heat_over || self.weights.contains(&0.0) {
            return None;
        }
        let means = self.totals.iter().zip(&self.weights).map(|(total, weight)| total / weight);
        let means = means.collect();
        self.totals.fill(0.0);
        self.weights.fill(0.0);
        Some(means)
    }

    pub fn hand_over_from(&mut self, slot: usize) {
        self.source = Some(slot);
    }

    /// The slot that has won, until the others have its weights too.
    pub fn winner(&self) -> Option<usize> {
        self.source
    }
}
