//! Losses on shared streams, and who is clearly behind.

use tdlab_plugin_api::prelude::*;

use crate::sample::Sample;

pub struct Heats {
    margin: f64,
    /// Each candidate's loss on the streams 0, 1, 2 and so on.
    losses: Vec<Vec<f64>>,
}

impl Heats {
    pub fn new(candidates: usize, margin: f64) -> Self {
        Self { margin, losses: vec![Vec::new(); candidates] }
    }

    pub fn candidates(&self) -> usize {
        self.losses.len()
    }

    /// The streams that a candidate has run on.
    pub fn streams(&self, candidate: usize) -> usize {
        self.losses[candidate].len()
    }

    /// The trials that bring a candidate up to so many streams.
    pub fn trials(&self, candidate: usize, streams: usize) -> impl Iterator<Item = Request> {
        (self.streams(candidate)..streams).map(move |stream| Request::new(candidate, stream))
    }

    pub fn add(&mut self, observations: &[Observation]) {
        for observation in observations {
            self.losses[observation.request.candidate as usize].push(observation.loss);
        }
    }

    pub fn total(&self, candidate: usize) -> f64 {
        self.losses[candidate].iter().sum()
    }

    pub fn losses(&self, candidate: usize) -> &[f64] {
        &self.losses[candidate]
    }

    /// A candidate's losses less the leader's, on the streams that both have run.
    pub fn differences(&self, candidate: usize, leader: usize) -> Sample {
        let pairs = self.losses[candidate].iter().zip(&self.losses[leader]);
        pairs.map(|(own, leader)| own - leader).collect()
    }

    pub fn has_lost(&self, candidate: usize, leader: usize) -> bool {
        let differences = self.differences(candidate, leader);
        // Few streams give an unsure standard error, so the margin starts wider.
        let count = differences.count as f64;
        let margin = self.margin * (1.0 + 2.0 / count);
        let standard_error = (differences.variance() / count).sqrt();
        differences.mean().is_infinite() || differences.mean() > margin * standard_error
    }

    pub fn drop_losers(&self, field: &mut Vec<usize>, leader: usize) {
        field.retain(|&candidate| candidate == leader || !self.has_lost(candidate, leader));
    }

    pub fn allocation(&self) -> Vec<f64> {
        self.losses.iter().map(|losses| losses.len() as f64).collect()
    }
}
