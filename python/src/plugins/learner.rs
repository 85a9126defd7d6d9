//! `tdlab.learner.Bank`, for the host.

use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use tdlab_plugin_api::Result;
use tdlab_plugin_api::abi::{self, FeatureTable, Problem, Statistic, Transition};
use tdlab_plugin_api::bridge::{Predictor, Settings};

use super::parameters::Parameters;
use super::{Class, attribute_of, describe_problem};
use crate::errors::{call, call_or_refuse};

pub(super) struct Bank {
    bank: Py<PyAny>,
    parameters: Parameters,
    curves: &'static [&'static str],
}

impl Predictor for Bank {
    type Class = Class;

    fn new(class: &Class, problem: &Problem, settings: Settings<'_>) -> Result<Self> {
        let &Class { parameters, curves, .. } = class;
        let wants_errors = problem.flags & abi::REPORTS_ERRORS != 0;
        call_or_refuse(|py| {
            let values = parameters.values(py, &settings)?;
            let arguments = (values, describe_problem(py, problem)?, settings.lanes, wants_errors);
            Ok(Self { bank: class.create.call1(py, arguments)?, parameters, curves })
        })
    }

    fn reset(&mut self, table: &FeatureTable<'_>, weights: Vec<f64>) {
        call(|py| {
            let offsets = table.offsets.get().iter().map(|&offset| offset as isize);
            let indices = table.indices.get().iter().map(|&index| index as isize);
            let arguments = (
                PyArray1::from_iter(py, offsets),
                PyArray1::from_iter(py, indices),
                PyArray1::from_slice(py, table.values.get()),
                PyArray1::from_vec(py, weights),
            );
            self.bank.call_method1(py, "reset", arguments).map(drop)
        });
    }

    fn learn(&mut self, transitions: &[Transition], behaviour: &[f64], step_sizes: Vec<f64>) {
        let steps = || transitions.iter();
        call(|py| {
            let arguments = (
                PyArray1::from_iter(py, steps().map(|step| step.state as isize)),
                PyArray1::from_iter(py, steps().map(|step| step.action as isize)),
                PyArray1::from_iter(py, steps().map(|step| step.reward)),
                PyArray1::from_iter(py, steps().map(|step| step.next as isize)),
                PyArray1::from_iter(py, steps().map(|step| step.rho)),
                PyArray1::from_iter(py, steps().map(|step| step.ending == abi::TERMINATED)),
                PyArray1::from_iter(py, steps().map(|step| step.ending != abi::CONTINUING)),
                PyArray1::from_slice(py, behaviour),
                PyArray1::from_vec(py, step_sizes),
            );
            self.bank.call_method1(py, "learn", arguments).map(drop)
        });
    }

    fn with_weights(&mut self, read: &mut dyn FnMut(&[f64], &[f64])) {
        call(|py| {
            let (weights, offsets): (PyReadonlyArray2<'_, f64>, PyReadonlyArray1<'_, f64>) =
                self.bank.bind(py).call_method0("weights")?.extract()?;
            read(weights.as_slice()?, offsets.as_slice()?);
            Ok(())
        });
    }

    fn statistic(&mut self, which: Statistic, out: &mut [f64]) {
        call(|py| {
            let bank = self.bank.bind(py);
            let row = match (which, attribute_of(which, self.curves)) {
                (abi::SQUARED_ERRORS, _) => bank.call_method0("take_squared_errors")?,
                (abi::ERROR_COUNT, _) => bank.call_method0("take_error_count")?,
                (_, Some(attribute)) => bank.call_method1("row", (attribute,))?,
                (_, None) => PyArray1::from_vec(py, vec![f64::NAN; out.len()]).into_any(),
            };
            out.copy_from_slice(row.extract::<PyReadonlyArray1<'_, f64>>()?.as_slice()?);
            Ok(())
        });
    }

    fn steer(&mut self, settings: Settings<'_>, sources: &[u32]) {
        call(|py| {
            let values = self.parameters.values(py, &settings)?;
            self.bank.call_method1(py, "steer", (values, sources)).map(drop)
        });
    }
}
