//! A problem seen through one choice of features: all that a learner faces.

use std::sync::Arc;

use anyhow::{Context, Result};
use tdlab_plugin_api::abi::{self, ControlProblem};

use super::features::{FeatureSet, FeatureSource};
use super::observed::{ObservedStream, Tape};
use super::{Problem, StreamId};
use crate::limits;
use crate::scenario::{Length, Unit};
use crate::truth::Truth;

#[derive(Clone)]
pub struct Task {
    pub problem: Arc<Problem>,
    pub features: FeatureSource,
    pub shape: abi::Problem,
}

/// The part of a stream whose observations a run needs features for.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub length: Length,
    /// It goes on for so many more steps, or until its episode ends.
    pub steps_ahead: usize,
    /// It is cut off after so many steps in all.
    pub most_steps: u64,
}

impl Task {
    pub fn new(problem: Arc<Problem>, features: FeatureSource) -> Self {
        let example = features.example();
        let flags = [
            (problem.is_episodic(), abi::EPISODIC),
            (problem.off_policy, abi::OFF_POLICY),
            (problem.gamma.is_none(), abi::AVERAGE_REWARD),
            (example.is_binary(), abi::BINARY_FEATURES),
        ];
        let shape = abi::Problem {
            gamma: problem.gamma.unwrap_or(1.0),
            flags: flags.into_iter().filter_map(|(holds, flag)| holds.then_some(flag)).sum(),
            states: problem.description().states,
            features: example.features.table().count() as u32,
            layout: example.layout,
        };
        Self { problem, features, shape }
    }

    /// What a control learner is told.
    pub fn control_shape(&self) -> ControlProblem<'_> {
        let example = self.features.example();
        let mut problem = self.shape;
        if !self.problem.offered.is_empty() {
            problem.flags |= abi::LIMITS_ACTIONS;
        }
        let mut entries = example.longest_row;
        let mut has_values = !example.is_full_of_ones;
        if let Some(encoding) = self.features.encoding() {
            // A table may be filled out with zeros, and a lane's entries are not.
            entries = encoding.entries();
            has_values = !encoding.is_binary();
            let is_one_hot = entries == 1 && !has_values;
            problem.layout = if is_one_hot { abi::ONE_HOT } else { abi::SPARSE };
        }
        if has_values {
            problem.flags |= abi::HAS_VALUES;
        }
        ControlProblem {
            problem,
            actions: self.problem.description().actions,
            entries: entries as u32,
            initial_weights: example.features.table().initial_weights,
        }
    }

    /// The weights that one run learns.
    pub fn weight_count(&self) -> usize {
        let actions =
            if self.problem.is_control() { self.problem.description().actions } else { 1 };
        self.shape.features as usize * actions as usize
    }

    /// The mean steps in a run that is counted in episodes, if a model tells their length.
    pub fn mean_steps(&self, length: Length) -> Result<Option<f64>> {
        let truth = self.problem.truth.as_ref().filter(|_| length.unit == Unit::Episodes);
        let in_an_episode = truth.map_or(Ok(None), Truth::mean_episode_steps)?;
        Ok(in_an_episode.map(|steps| steps * length.count as f64))
    }

    /// For prediction from continuous observations: a table with a row for each observation in
    /// these streams. It gives each stream its steps, whose states are those rows.
    pub fn table_of(&self, streams: &mut [(&mut StreamId, Stretch)]) -> Result<Arc<FeatureSet>> {
        let encoding = self.features.encoding().context("the states are numbered")?;
        let dimensions = self.problem.environment.dimensions();
        let mut points = Vec::new();
        for (id, stretch) in streams {
            id.first_step = (points.len() / dimensions) as u64;
            let mut stream = ObservedStream::new(&self.problem, id)?;
            stream.points = Some(points);
            id.tape = Some(Arc::new(stretch.walk(&mut stream, encoding.entries())?));
            points = stream.points.unwrap_or_default();
        }
        FeatureSet::new(encoding.table(&points)?)
    }
}

impl Stretch {
    fn walk(self, stream: &mut ObservedStream<'_>, entries: usize) -> Result<Tape> {
        let mut tape = Tape::default();
        let mut left = self.length.count;
        let mut steps_ahead = self.steps_ahead;
        for steps in 1..=self.most_steps {
            limits::check_observations(steps, entries)?;
            let transition = stream.next()?;
            tape.transitions.push(transition);
            tape.behaviour.push(stream.behaviour_probability);
            let has_ended = transition.ending != abi::CONTINUING;
            if left > 0 {
                left -= u64::from(has_ended || self.length.unit == Unit::Steps);
            } else {
                steps_ahead -= 1;
            }
            if left == 0 && (has_ended || steps_ahead == 0) {
                break;
            }
        }
        Ok(tape)
    }
}
