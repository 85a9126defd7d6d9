//! `tdlab._native`: the host as a Python module, and Python classes as the host's plugins.
//!
//! Calls go both ways. `study` and `stored` are what the package `tdlab` calls, and `plugins` is what
//! calls the classes that users write.

mod background;
mod errors;
mod log;
mod plugins;
mod stored;
mod study;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use tdlab::plugins::loader::crash;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    tdlab::plugins::python::install(&plugins::ThisInterpreter);
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_function(wrap_pyfunction!(command, module)?)?;
    module.add_function(wrap_pyfunction!(study::run, module)?)?;
    module.add_function(wrap_pyfunction!(study::load, module)?)?;
    module.add_function(wrap_pyfunction!(study::solve, module)?)?;
    module.add_function(wrap_pyfunction!(study::compare, module)?)?;
    module.add_class::<stored::Stored>()
}

/// Carries out a command line as the plain binary does, and so may end the process.
#[pyfunction]
fn command(py: Python<'_>, program: PathBuf, arguments: Vec<OsString>) -> u8 {
    py.detach(|| {
        let _watch = crash::watch();
        tdlab::cli::execute(&program, arguments)
    })
}
