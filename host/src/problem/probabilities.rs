//! The probability of each of a stream's actions under the behaviour policy. Few learners need it, so
//! it is found beside the stream, and not carried in it.

use std::sync::Arc;

use tdlab_plugin_api::abi::Transition;

use super::observed::Tape;
use super::{Problem, StreamId};

pub enum Probabilities<'a> {
    /// A row of actions for each state.
    Policy { behaviour: &'a [f64], actions: usize },
    /// Those of the steps still to come.
    Recorded(&'a [f64]),
    /// With continuous observations the policy may depend on them.
    Taped { tape: Arc<Tape>, position: usize },
}

impl<'a> Probabilities<'a> {
    pub fn new(problem: &'a Problem, id: &StreamId) -> Self {
        if let Some(tape) = &id.tape {
            Self::Taped { tape: tape.clone(), position: 0 }
        } else if problem.recording.is_some() {
            let recorded = problem.environment.recorded_probabilities();
            Self::Recorded(recorded.get(id.first_step as usize..).unwrap_or_default())
        } else {
            let actions = problem.description().actions as usize;
            Self::Policy { behaviour: &problem.behaviour, actions }
        }
    }

    /// Makes `out` those of the stream's next transitions.
    pub fn fill(&mut self, transitions: &[Transition], out: &mut Vec<f64>) {
        out.clear();
        match self {
            Self::Policy { behaviour, actions } => {
                let pair =
                    |step: &Transition| step.state as usize * *actions + step.action as usize;
                out.extend(transitions.iter().map(|step| behaviour[pair(step)]));
            }
            Self::Recorded(remaining) => {
                out.extend(remaining.split_off(..transitions.len()).unwrap_or_default())
            }
            Self::Taped { tape, position } => {
                out.extend(&tape.behaviour[*position..][..transitions.len()]);
                *position += transitions.len();
            }
        }
    }
}
