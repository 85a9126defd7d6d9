//! Python classes as plugins, through the SDK's bridge. These files only move numbers across:
//! what they mean is in the package's file of the same name.

mod control;
mod environment;
mod learner;
mod parameters;
mod strategy;

use std::path::{Path, PathBuf};

use anyhow::Result;
use parameters::{Declared, Parameters};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use tdlab::plugins::python::Interpreter;
use tdlab::plugins::{Execution, Interpreted};
use tdlab_plugin_api::abi::{self, Problem, Statistic};
use tdlab_plugin_api::bridge::{self, Heading};

use crate::errors;

pub struct ThisInterpreter;

impl Interpreter for ThisInterpreter {
    fn own_plugins(&self) -> Result<Vec<Interpreted>> {
        declare_all("own_plugins", None)
    }

    fn load(&self, script: &Path) -> Result<Vec<Interpreted>> {
        declare_all("load_script", Some(script))
    }

    fn enter_thread(&self, work: &mut (dyn FnMut() + Send)) {
        // Python then keeps its state for this thread, and need not make it anew at each call.
        Python::attach(|py| {
            // These fail only if the thread is interrupted, and then its work is to stop anyway.
            let tell = |method| py.import("tdlab._threads").and_then(|it| it.call_method0(method));
            let _ = tell("enter");
            py.detach(work);
            let _ = tell("leave");
        });
    }
}

/// Declares what a function of `tdlab._loading` describes.
fn declare_all(function: &str, script: Option<&Path>) -> Result<Vec<Interpreted>> {
    Python::attach(|py| {
        let describe = || {
            let arguments = PyTuple::new(py, script)?;
            py.import("tdlab._loading")?.call_method1(function, arguments)?.extract()
        };
        let descriptions: Vec<Bound<'_, PyAny>> =
            describe().map_err(|error| errors::from_exception(py, &error))?;
        descriptions.iter().map(declare).collect()
    })
}

/// `tdlab._loading.Description`.
#[derive(FromPyObject)]
struct Description {
    kind: String,
    name: String,
    summary: String,
    version: String,
    citation: String,
    file: PathBuf,
    identity: String,
    parameters: Vec<Declared>,
    curves: Vec<String>,
    abilities: Vec<String>,
    create: Py<PyAny>,
}

/// The ABI's flags, by the names that the package has for them.
const FLAGS: [(&str, u32); 5] = [
    ("average_reward", abi::AVERAGE_REWARD),
    ("off_policy", abi::OFF_POLICY),
    ("reports_errors", abi::REPORTS_ERRORS),
    ("several_parameters", abi::SEVERAL_PARAMETERS),
    ("keeps_slots", abi::KEEPS_SLOTS),
];

pub fn declare(description: &Bound<'_, PyAny>) -> Result<Interpreted> {
    let py = description.py();
    let description: Description =
        description.extract().map_err(|error| errors::from_exception(py, &error))?;
    let kind = description.kind;
    let can = |name: &str| description.abilities.iter().any(|ability| ability == name);
    let has_lanes = kind == "learner" || kind == "control";
    let parameters = Parameters::declare(description.parameters, has_lanes);
    let heading = Heading {
        name: description.name.leak(),
        summary: description.summary.leak(),
        citation: description.citation.leak(),
        parameters: parameters.0.to_vec(),
        flags: FLAGS.into_iter().filter(|(name, _)| can(name)).map(|(_, flag)| flag).sum(),
        curves: description.curves.into_iter().map(|name| &*name.leak()).collect(),
    };
    let curves = heading.curves.clone().leak();
    let class = Class { create: description.create, parameters, curves };
    let declaration = match kind.as_str() {
        "learner" => bridge::learner::<learner::Bank>(
            heading,
            class,
            can("needs_probabilities"),
            can("can_take_over"),
        ),
        "control" => bridge::control::<control::Bank>(heading, class),
        "strategy" => bridge::strategy(heading, move |settings, search| {
            strategy::start(&class, settings, search)
        }),
        _ => bridge::environment(heading, move |settings| environment::build(&class, settings)),
    };
    Ok(Interpreted {
        declaration,
        version: description.version.leak(),
        file: description.file,
        identity: description.identity,
        execution: if can("shares_threads") {
            Execution::Interpreted
        } else {
            Execution::InterpretedSerially
        },
    })
}

/// A user's class, as each of the host's calls needs it.
pub struct Class {
    /// Makes the object that the host's later calls go to.
    create: Py<PyAny>,
    parameters: Parameters,
    curves: &'static [&'static str],
}

/// The arguments of `tdlab.Problem`.
fn describe_problem<'py>(py: Python<'py>, problem: &Problem) -> PyResult<Bound<'py, PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("gamma", problem.gamma)?;
    fields.set_item("features", problem.features)?;
    fields.set_item("is_tabular", problem.layout == abi::ONE_HOT)?;
    fields.set_item("is_episodic", problem.is_episodic())?;
    fields.set_item("is_off_policy", problem.is_off_policy())?;
    Ok(fields)
}

/// The attribute that holds a statistic which learners of both kinds can have.
fn attribute_of(which: Statistic, curves: &[&str]) -> Option<String> {
    match which {
        abi::REWARD_RATE => Some("reward_rate".to_owned()),
        abi::FIXED_POINT_LAMBDA => Some("fixed_point_lambda".to_owned()),
        _ => Some(curves.get(which.checked_sub(abi::FIRST_CURVE)? as usize)?.replace('-', "_")),
    }
}
