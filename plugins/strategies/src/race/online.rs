//! The race online: a learner for each of a few candidates, of which the leader is recommended.
//! None drops out, because the slowest learner at first is often the best in the end.

use tdlab_plugin_api::prelude::*;

use crate::sample::argmin;

struct Slot {
    candidate: usize,
    total: f64,
    weight: f64,
}

pub struct Online {
    slots: Vec<Slot>,
    segments: f64,
    leader: usize,
}

impl Online {
    pub fn new(field: Vec<usize>) -> Self {
        let slots = field.iter().map(|&candidate| Slot { candidate, total: 0.0, weight: 0.0 });
        Self { slots: slots.collect(), segments: 0.0, leader: field.len() / 2 }
    }

    pub fn ask(&self) -> Vec<Request> {
        let slots = self.slots.iter().enumerate();
        slots.map(|(index, slot)| Request::new(slot.candidate, index)).collect()
    }

    /// A segment counts in proportion to its number: memory grows as the learners settle down.
    pub fn tell(&mut self, observations: &[Observation]) {
        self.segments += 1.0;
        for observation in observations {
            let slot = &mut self.slots[observation.request.place as usize];
            slot.total += self.segments * observation.weight * observation.loss;
            slot.weight += self.segments * observation.weight;
        }
        if !observations.is_empty() {
            self.leader = argmin(self.losses());
        }
    }

    pub fn leader(&self) -> Request {
        Request::new(self.slots[self.leader].candidate, self.leader)
    }

    pub fn losses(&self) -> Vec<f64> {
        let mean = |it: &Slot| if it.weight > 0.0 { it.total / it.weight } else { f64::INFINITY };
        self.slots.iter().map(mean).collect()
    }
}
