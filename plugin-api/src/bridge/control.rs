//! A bridge's learners that act. The SDK gives them step sizes.

use super::step_sizes::{Lane, OwnParameters};
use super::{Heading, Settings, source_at};
use crate::abi::{self, ControlProblem, LaneSteps, Opaque, Slice, Statistic, Status, Value};
use crate::control::{self, glue};
use crate::{Declaration, Result, boundary};

/// A bank of runs, as [`abi::ControlTable`] describes it.
pub trait Controller: Send + Sized + 'static {
    /// What tells one such plugin from another.
    type Class: Sync + 'static;

    /// Says why one configuration's settings cannot be used on this problem, if they cannot.
    fn new(
        class: &Self::Class,
        problem: &ControlProblem<'_>,
        lanes: usize,
        settings: Settings<'_>,
    ) -> Result<Self>;
    /// Starts a run in one lane. Each feature has its weight for every action.
    fn start(&mut self, lane: usize, seed: u64, settings: Settings<'_>, weights: Vec<f64>);
    /// Learns, and writes each lane's next action. A lane that has taken no step has a step size of 0.
    fn act(&mut self, steps: &LaneSteps<'_>, step_sizes: Vec<f64>, actions: &mut [u32]);
    /// Writes a lane's weights: for each feature, one for each action.
    fn weights(&self, lane: usize, out: &mut [f64]);
    /// One number about a lane.
    fn statistic(&self, lane: usize, which: Statistic) -> f64;
}

/// Declares a learner that acts. It cannot be steered.
pub fn control<C: Controller>(mut heading: Heading, class: C::Class) -> Declaration {
    let own = OwnParameters::surround(&mut heading);
    let table = glue::table(heading.flags, create::<C>);
    heading.declare((class, own)).requires(table)
}

unsafe extern "C" fn create<C: Controller>(
    problem: *const ControlProblem<'_>,
    lanes: usize,
    values: Slice<'_, Value<'_>>,
    handle: *mut *mut Opaque,
) -> Status {
    // SAFETY: that is what the plugin was declared with, and the host passes a problem.
    let ((class, own), problem) =
        unsafe { (source_at::<(C::Class, OwnParameters)>(handle), &*problem) };
    let make = || -> Result<glue::Handle> {
        Ok(Box::new(Bank {
            controller: C::new(class, problem, lanes, own.settings(1, values.get()))?,
            own: *own,
            lanes: vec![own.lane(values.get()); lanes],
            actions: problem.actions as usize,
            initial_weights: problem.initial_weights.get().to_vec(),
        }))
    };
    // SAFETY: the host passes a place for the handle.
    unsafe { boundary::create(handle, make) }
}

struct Bank<C> {
    controller: C,
    own: OwnParameters,
    lanes: Vec<Lane>,
    actions: usize,
    initial_weights: Vec<f64>,
}

impl<C: Controller> control::Bank for Bank<C> {
    fn start(&mut self, lane: usize, seed: u64, values: &[Value<'_>]) {
        self.lanes[lane] = self.own.lane(values);
        let initial = |&usual: &f64| self.lanes[lane].initial_weight(usual);
        let weights = self.initial_weights.iter().map(initial).collect();
        self.controller.start(lane, seed, self.own.settings(1, values), weights);
    }

    unsafe fn act(&mut self, steps: &LaneSteps<'_>, actions: &mut [u32]) {
        let step_size = |(lane, &phase): (&mut Lane, &abi::Phase)| {
            let has_stepped = phase <= abi::TRUNCATED;
            if has_stepped { lane.next_step_size() } else { 0.0 }
        };
        let step_sizes = self.lanes.iter_mut().zip(steps.phases.get()).map(step_size).collect();
        self.controller.act(steps, step_sizes, actions);
    }

    fn steer(&mut self, _: &[Value<'_>], _: &[u32]) {
        unreachable!("its plugin does not offer steering");
    }

    fn weight_count(&self) -> usize {
        self.initial_weights.len() * self.actions
    }

    fn write_weights(&self, lane: usize, out: &mut [f64]) {
        self.controller.weights(lane, out);
    }

    fn statistic(&self, lane: usize, which: Statistic) -> f64 {
        self.controller.statistic(lane, which)
    }
}
