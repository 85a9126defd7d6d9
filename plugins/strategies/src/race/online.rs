//! The race online: a learner for each of a few candidates, of which the leader is recommended.
//! None drops out, because the slowest learner at first is often the best in the end.

use tdlab_plugin_api::prelude::*;

use crate::sample::least;

struct Runner {
    candidate: usize,
    total: f64,
    weight: f64,
}

pub struct Online {
    runners: Vec<Runner>,
    segments: f64,
    leader: usize,
}

impl Online {
    pub fn new(field: Vec<usize>) -> Self {
        let runners = field.iter().map(|&candidate| Runner { candidate, total: 0.0, weight: 0.0 });
        Self { runners: runners.collect(), segments: 0.0, leader: field.len() / 2 }
    }

    pub fn ask(&self) -> Vec<Request> {
        self.runners.iter().enumerate().map(|(slot, it)| Request::new(it.candidate, slot)).collect()
    }

    /// A segment counts in proportion to its number: memory grows as the learners settle down.
    pub fn tell(&mut self, observations: &[Observation]) {
        self.segments += 1.0;
        for seen in observations {
            let runner = &mut self.runners[seen.request.place as usize];
            runner.total += self.segments * seen.weight * seen.loss;
            runner.weight += self.segments * seen.weight;
        }
        if !observations.is_empty() {
            self.leader = least(self.losses());
        }
    }

    pub fn leader(&self) -> Request {
        Request::new(self.runners[self.leader].candidate, self.leader)
    }

    pub fn losses(&self) -> Vec<f64> {
        let mean = |it: &Runner| if it.weight > 0.0 { it.total / it.weight } else { f64::INFINITY };
        self.runners.iter().map(mean).collect()
    }
}
