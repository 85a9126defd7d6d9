//! `tdlab.environment.Layout`, and the simulators that it starts, for the host.

use std::sync::Arc;

use pyo3::intern;
use pyo3::prelude::*;
use tdlab_plugin_api::abi::{self, Ending};
use tdlab_plugin_api::bridge::{Settings, VectorSimulator};
use tdlab_plugin_api::rand::RngExt;
use tdlab_plugin_api::{Generator, Outcome, Result, Simulator, World};

use super::Class;
use crate::errors::{Error, Refusal, call, call_or_refuse};

const STEP_RESULT: &str = "`step` must return (state, reward, terminated), and perhaps `truncated`";

/// `tdlab.environment.Layout`.
#[derive(FromPyObject)]
struct Layout {
    states: u64,
    actions: u32,
    ranges: Vec<(f64, f64)>,
    gamma: Option<f64>,
    time_limit: u64,
    is_continuing: bool,
    first_states: Vec<(u32, f64)>,
    state_names: Vec<String>,
    action_names: Vec<String>,
    fingerprint: String,
    outcomes: Option<Py<PyAny>>,
    start_run: Option<Py<PyAny>>,
    has_policy: bool,
}

pub(super) fn build(class: &Class, settings: Settings<'_>) -> Result<World> {
    call_or_refuse(|py| {
        let values = class.parameters.values(py, &settings)?;
        let mut layout: Layout = class.create.bind(py).call1((values,))?.extract()?;
        let mut world = layout.dynamics(py)?;
        if let Some(gamma) = layout.gamma {
            world = world.discount(gamma);
        }
        if layout.is_continuing {
            world = world.continuing();
        }
        Ok(world
            .time_limit(layout.time_limit)
            .names(layout.state_names, layout.action_names)
            .fingerprint(layout.fingerprint))
    })
}

impl Layout {
    fn dynamics(&mut self, py: Python<'_>) -> PyResult<World> {
        let (most_states, most_pairs) = (World::MAX_STATES, World::MAX_OUTCOMES);
        if self.states > most_states.into() || self.states * u64::from(self.actions) > most_pairs {
            let limits =
                format!("the limits are {most_states} states, and {most_pairs} states × actions");
            return Err(Refusal::new_err(format!("it is too large: {limits}")));
        }
        let simulator = self.start_run.take().map(|start_run| Episodes {
            start_run: Arc::new(start_run),
            dimensions: self.ranges.len(),
            has_policy: self.has_policy,
            run: None,
        });
        Ok(match (&self.outcomes, simulator) {
            (Some(outcomes), None) => self.model(outcomes.bind(py))?,
            (Some(outcomes), Some(simulator)) => {
                self.model(outcomes.bind(py))?.simulated_by(simulator)
            }
            (None, Some(simulator)) if self.ranges.is_empty() => {
                World::from_simulator(self.states as u32, self.actions, simulator)
            }
            (None, Some(simulator)) => {
                let ranges = Vec::from_iter(self.ranges.iter().map(|&(low, high)| low..high));
                World::from_vectors(&ranges, self.actions, simulator)
            }
            (None, None) => {
                return Err(Error::new_err("it needs `outcomes`, or `reset` and `step`"));
            }
        })
    }

    fn model(&self, outcomes: &Bound<'_, PyAny>) -> PyResult<World> {
        let outcome = |(probability, next, reward, is_terminal): (f64, u32, f64, bool)| {
            let certain = if is_terminal { Outcome::end() } else { Outcome::to(next) };
            certain.paying(reward).with_chance(probability)
        };
        let mut status = Ok(());
        let world = World::from_model(self.states as u32, self.actions, |state, action| {
            let mut listed = Vec::new();
            if status.is_ok() {
                let answer = outcomes.call1((state, action));
                status = answer.and_then(|answer| answer.extract()).map(|answer| listed = answer);
            }
            listed.into_iter().map(outcome)
        });
        status.map(|()| world.start_with_chances(self.first_states.iter().copied()))
    }
}

/// One run's simulator. It is made at the first reset, when the run's seed is known.
struct Episodes {
    start_run: Arc<Py<PyAny>>,
    dimensions: usize,
    has_policy: bool,
    run: Option<Py<PyAny>>,
}

impl Clone for Episodes {
    fn clone(&self) -> Self {
        Self { start_run: self.start_run.clone(), run: None, ..*self }
    }
}

impl Drop for Episodes {
    fn drop(&mut self) {
        let Some(run) = self.run.take() else { return };
        Python::attach(|py| {
            // The run's results are sound whatever happens here.
            if let Err(error) = run.into_bound(py).call_method0("close") {
                tracing::warn!("an environment did not close: {error}");
            }
        });
    }
}

impl Episodes {
    fn reset_to<'py>(
        &mut self,
        py: Python<'py>,
        generator: &mut Generator,
    ) -> PyResult<Bound<'py, PyAny>> {
        let run = match &self.run {
            Some(run) => run,
            None => self.run.insert(self.start_run.call1(py, (generator.random::<u64>(),))?),
        };
        run.bind(py).call_method0(intern!(py, "reset"))
    }

    /// What is seen next, the reward, and how the episode stands.
    fn take<'py>(
        &self,
        py: Python<'py>,
        action: u32,
    ) -> PyResult<(Bound<'py, PyAny>, f64, Ending)> {
        let run = self.run.as_ref().expect("reset comes first").bind(py);
        let feedback = run.call_method1(intern!(py, "step"), (action,))?;
        let Ok(length @ 3..=4) = feedback.len() else {
            return Err(Error::new_err(STEP_RESULT));
        };
        let ending = if flag(&feedback.get_item(2)?, "terminated")? {
            abi::TERMINATED
        } else if length > 3 && flag(&feedback.get_item(3)?, "truncated")? {
            abi::TRUNCATED
        } else {
            abi::CONTINUING
        };
        Ok((feedback.get_item(0)?, feedback.get_item(1)?.extract()?, ending))
    }
}

fn numbers(sequence: &Bound<'_, PyAny>, count: usize, what: &str) -> PyResult<Vec<f64>> {
    let numbers = sequence.try_iter().and_then(|items| items.map(|item| item?.extract()).collect());
    let numbers = numbers.ok().filter(|numbers: &Vec<f64>| numbers.len() == count);
    numbers.ok_or_else(|| {
        Error::new_err(format!("{what} must be a sequence of {count}, not {sequence}"))
    })
}

/// Not just anything that is true: that would hide a reward, or an `info`, in its place.
fn flag(value: &Bound<'_, PyAny>, name: &str) -> PyResult<bool> {
    match value.extract::<bool>().map(i64::from).or_else(|_| value.extract()) {
        Ok(number @ 0..=1) => Ok(number == 1),
        _ => Err(Error::new_err(format!("{STEP_RESULT}, and `{name}` cannot be {value}"))),
    }
}

fn state(number: &Bound<'_, PyAny>) -> PyResult<u32> {
    let refusal = || format!("a state must be a whole number from 0, not {number}");
    number.extract().map_err(|_| Error::new_err(refusal()))
}

impl Simulator for Episodes {
    fn reset(&mut self, generator: &mut Generator) -> u32 {
        call(|py| state(&self.reset_to(py, generator)?))
    }

    fn step(&mut self, action: u32, _: &mut Generator) -> Outcome {
        call(|py| {
            let (seen, reward, ending) = self.take(py, action)?;
            let next = if ending == abi::TERMINATED { 0 } else { state(&seen)? };
            Ok(Outcome { probability: 1.0, reward, next, ending })
        })
    }
}

impl VectorSimulator for Episodes {
    fn reset(&mut self, generator: &mut Generator) -> Vec<f64> {
        call(|py| numbers(&self.reset_to(py, generator)?, self.dimensions, "an observation"))
    }

    fn step(&mut self, action: u32) -> (Vec<f64>, f64, Ending) {
        call(|py| {
            let (seen, reward, ending) = self.take(py, action)?;
            Ok((numbers(&seen, self.dimensions, "an observation")?, reward, ending))
        })
    }

    fn policy(&self, chances: &mut [f64]) {
        if let Some(run) = self.run.as_ref().filter(|_| self.has_policy) {
            let own = call(|py| {
                numbers(&run.bind(py).call_method0("policy")?, chances.len(), "a policy")
            });
            chances.copy_from_slice(&own);
        }
    }
}
