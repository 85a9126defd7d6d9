//! `tdlab.control.Bank`, for the host.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use tdlab_plugin_api::Result;
use tdlab_plugin_api::abi::{self, ControlProblem, LaneStates, LaneSteps, Statistic};
use tdlab_plugin_api::bridge::{Controller, Settings};

use super::parameters::Parameters;
use super::{Class, attribute_of, describe_problem};
use crate::errors::{call, call_or_refuse};

type Array<'py, T> = Bound<'py, PyArray1<T>>;

pub(super) struct Bank {
    bank: Py<PyAny>,
    parameters: Parameters,
    curves: &'static [&'static str],
}

impl Controller for Bank {
    type Class = Class;

    fn new(
        class: &Class,
        control: &ControlProblem<'_>,
        lanes: usize,
        settings: Settings<'_>,
    ) -> Result<Self> {
        let &Class { parameters, curves, .. } = class;
        call_or_refuse(|py| {
            let problem = describe_problem(py, &control.problem)?;
            problem.set_item("actions", control.actions)?;
            let arguments = (parameters.values(py, &settings)?, problem, lanes);
            Ok(Self { bank: class.create.call1(py, arguments)?, parameters, curves })
        })
    }

    fn start(&mut self, lane: usize, seed: u64, settings: Settings<'_>, weights: Vec<f64>) {
        call(|py| {
            let values = self.parameters.values(py, &settings)?;
            let arguments = (lane, seed, values, PyArray1::from_vec(py, weights));
            self.bank.call_method1(py, "start", arguments).map(drop)
        });
    }

    fn act(&mut self, steps: &LaneSteps<'_>, step_sizes: Vec<f64>, actions: &mut [u32]) {
        call(|py| {
            let where_phase = |holds: fn(abi::Phase) -> bool| {
                PyArray1::from_iter(py, steps.phases.get().iter().copied().map(holds))
            };
            let arguments = (
                states(py, &steps.states),
                indices(py, steps.actions.get()),
                PyArray1::from_slice(py, steps.rewards.get()),
                states(py, &steps.next),
                PyArray1::from_vec(py, step_sizes),
                where_phase(|phase| phase == abi::STARTING),
                where_phase(|phase| phase <= abi::TRUNCATED),
                where_phase(|phase| phase == abi::TERMINATED),
                where_phase(|phase| phase == abi::TERMINATED || phase == abi::TRUNCATED),
            );
            let (chosen, has_diverged): (PyReadonlyArray1<'_, i64>, PyReadonlyArray1<'_, bool>) =
                self.bank.bind(py).call_method1("act", arguments)?.extract()?;
            let lanes = chosen.as_slice()?.iter().zip(has_diverged.as_slice()?);
            for (action, (&chosen, &has_diverged)) in actions.iter_mut().zip(lanes) {
                // An action that is out of range must not pass for divergence.
                let chosen = chosen.try_into().unwrap_or(u32::MAX).min(abi::DIVERGED - 1);
                *action = if has_diverged { abi::DIVERGED } else { chosen };
            }
            Ok(())
        });
    }

    fn weights(&self, lane: usize, out: &mut [f64]) {
        call(|py| {
            let weights: PyReadonlyArray1<'_, f64> =
                self.bank.bind(py).call_method1("weights", (lane,))?.extract()?;
            out.copy_from_slice(weights.as_slice()?);
            Ok(())
        });
    }

    fn statistic(&self, lane: usize, which: Statistic) -> f64 {
        let Some(attribute) = attribute_of(which, self.curves) else { return f64::NAN };
        call(|py| self.bank.bind(py).call_method1("number", (attribute, lane))?.extract())
    }
}

/// NumPy indexes fastest with its own type.
fn indices<'py>(py: Python<'py>, numbers: &[u32]) -> Array<'py, isize> {
    PyArray1::from_iter(py, numbers.iter().map(|&number| number as isize))
}

/// The features, their values and the actions offered. Those that do not apply are `None`.
fn states<'py>(
    py: Python<'py>,
    states: &LaneStates<'_>,
) -> (Array<'py, isize>, Option<Array<'py, f64>>, Option<Array<'py, bool>>) {
    let values = Some(states.values.get()).filter(|values| !values.is_empty());
    let offered = Some(states.offered.get()).filter(|offered| !offered.is_empty());
    (
        indices(py, states.indices.get()),
        values.map(|values| PyArray1::from_slice(py, values)),
        offered.map(|offered| PyArray1::from_iter(py, offered.iter().map(|&flag| flag != 0))),
    )
}
