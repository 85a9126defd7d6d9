//! Turns each lane's state or observation into features, and the actions that it offers.

use std::sync::Arc;

use tdlab_plugin_api::abi;

use crate::plugins::loader::{Environment, Moves, States};
use crate::problem::{Encoding, FeatureSet, Task, to_unit_cube};

pub(super) struct Observer {
    environment: Arc<Environment>,
    /// For continuous observations, with room for them in the unit cube.
    encoding: Option<Encoding>,
    points: Vec<f64>,
    /// For numbered states, each lane's table.
    tables: Vec<Arc<FeatureSet>>,
    /// Whether each state's only feature has the state's own number, in every table.
    is_tabular: bool,
    entries: usize,
    has_values: bool,
    /// A row of actions for each state. Empty if every state offers every action.
    offered: Arc<[u8]>,
}

impl Observer {
    pub fn new(task: &Task, lanes: usize) -> Self {
        let shape = task.control_shape();
        Self {
            environment: task.problem.environment.clone(),
            encoding: task.features.encoding(),
            points: Vec::new(),
            tables: vec![task.features.example().clone(); lanes],
            is_tabular: task.features.is_tabular(),
            entries: shape.entries as usize,
            has_values: shape.problem.flags & abi::HAS_VALUES != 0,
            offered: task.problem.offered.clone(),
        }
    }

    pub fn start(&mut self, lane: usize, features: Arc<FeatureSet>) {
        self.tables[lane] = features;
    }

    pub fn observe(&mut self, moves: &Moves, out: &mut States) {
        if let (Some(encoding), Some(space)) = (self.encoding, self.environment.space()) {
            self.points.clear();
            to_unit_cube(space, &moves.observations, &mut self.points);
            encoding.encode(&self.points, out);
        } else if self.is_tabular {
            moves.states[..].clone_into(&mut out.indices);
        } else {
            self.look_up(&moves.states, out);
        }
        if !self.offered.is_empty() {
            self.note_offers(&moves.states, &mut out.offered);
        }
    }

    /// A row that is shorter than the longest is filled out with zeros.
    fn look_up(&self, states: &[u32], out: &mut States) {
        let lanes = states.len();
        out.indices.resize(self.entries * lanes, 0);
        out.values.clear();
        out.values.resize(if self.has_values { out.indices.len() } else { 0 }, 0.0);
        for (lane, (&state, features)) in states.iter().zip(&self.tables).enumerate() {
            for (entry, (index, value)) in features.features.table().row(state as usize).enumerate()
            {
                out.indices[entry * lanes + lane] = index;
                if self.has_values {
                    out.values[entry * lanes + lane] = value;
                }
            }
        }
    }

    fn note_offers(&self, states: &[u32], out: &mut Vec<u8>) {
        let actions = self.environment.description().actions as usize;
        out.resize(actions * states.len(), 0);
        for (action, row) in out.chunks_exact_mut(states.len()).enumerate() {
            for (is_offered, &state) in row.iter_mut().zip(states) {
                *is_offered = self.offered[state as usize * actions + action];
            }
        }
    }
}
