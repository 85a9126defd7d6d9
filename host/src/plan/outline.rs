//! What a plan remembers of a task, so that it need not build it to ask.

use tdlab_plugin_api::abi;

use crate::problem::Task;
use crate::scenario::Unit;

pub struct Outline {
    pub shape: abi::Problem,
    /// The weights that one run learns.
    pub weight_count: usize,
    pub(super) gamma: Option<f64>,
    pub(super) max_episode_steps: Option<u64>,
    pub(super) is_episodic: bool,
    pub(super) has_truth: bool,
    pub(super) is_tabular: bool,
    /// Whether the environment takes the steps. A model alone is sampled by the host.
    pub(super) is_stepped: bool,
    pub(super) recorded: Option<Recorded>,
    pub(super) fingerprint: Option<String>,
}

/// The length of a recording.
#[derive(Clone, Copy)]
pub(super) struct Recorded {
    steps: u64,
    episodes: u64,
}

impl Outline {
    pub(super) fn of(task: &Task) -> Self {
        let problem = &task.problem;
        let recorded = problem.recording.as_ref().map(|recording| Recorded {
            steps: recording.length_in(Unit::Steps),
            episodes: recording.length_in(Unit::Episodes),
        });
        Self {
            shape: task.shape,
            weight_count: task.weight_count(),
            gamma: problem.gamma,
            max_episode_steps: problem.max_episode_steps,
            is_episodic: problem.is_episodic(),
            has_truth: problem.truth.is_some(),
            is_tabular: task.features.is_tabular(),
            is_stepped: problem.environment.space().is_some(),
            recorded,
            fingerprint: problem.environment.fingerprint().map(str::to_owned),
        }
    }
}

impl Recorded {
    pub fn length_in(self, unit: Unit) -> u64 {
        match unit {
            Unit::Steps => self.steps,
            Unit::Episodes => self.episodes,
        }
    }
}
