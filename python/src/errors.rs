//! The host's errors as Python's exceptions, and the other way round.

use pyo3::import_exception;
use pyo3::prelude::*;
use tdlab_plugin_api::bridge;

import_exception!(tdlab.errors, Error);
import_exception!(tdlab.errors, Refusal);

pub fn to_exception(error: anyhow::Error) -> PyErr {
    let message = format!("{error:#}");
    if error.is::<tdlab::Refusal>() { Refusal::new_err(message) } else { Error::new_err(message) }
}

pub fn from_exception(py: Python<'_>, exception: &PyErr) -> anyhow::Error {
    let message = describe(py, exception);
    if exception.is_instance_of::<Refusal>(py) {
        tdlab::Refusal(message).into()
    } else {
        anyhow::anyhow!(message)
    }
}

/// Runs a plugin's code. An exception fails the host's call.
pub fn call<R>(code: impl FnOnce(Python<'_>) -> PyResult<R>) -> R {
    call_or_refuse(code).unwrap_or_else(|reason| bridge::fail(reason))
}

/// The same, where the plugin may raise a `Refusal`.
pub fn call_or_refuse<R>(code: impl FnOnce(Python<'_>) -> PyResult<R>) -> Result<R, String> {
    Python::attach(|py| match code(py) {
        Ok(result) => Ok(result),
        Err(exception) if exception.is_instance_of::<Refusal>(py) => Err(describe(py, &exception)),
        Err(exception) => bridge::fail(describe(py, &exception)),
    })
}

/// With the user's part of its traceback.
fn describe(py: Python<'_>, exception: &PyErr) -> String {
    let value = exception.clone_ref(py).into_value(py);
    let described = py.import("tdlab.errors").and_then(|it| it.call_method1("describe", (value,)));
    described.and_then(|text| text.extract()).unwrap_or_else(|_| exception.to_string())
}
