//! A class's parameters: their declarations for the host, and their values for Python.

use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use tdlab_plugin_api::abi::{self, Parameter, Slice, Text, Value};
use tdlab_plugin_api::bridge::Settings;
use tdlab_plugin_api::{Column, Field, File, Mapping};

/// `tdlab.parameters.Parameter`.
#[derive(FromPyObject)]
pub(super) struct Declared {
    name: String,
    help: String,
    kind: Kind,
    is_required: bool,
    default: Option<Fallback>,
    minimum: f64,
    maximum: f64,
    excludes_minimum: bool,
    is_adjustable: bool,
    is_shared: bool,
    choices: Vec<String>,
}

/// One of the ABI's kinds, and any flag that goes with it.
struct Kind(abi::ParameterKind, u32);

impl FromPyObject<'_, '_> for Kind {
    type Error = PyErr;

    fn extract(name: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(match name.extract()? {
            "real" => Self(abi::REAL, 0),
            "integer" => Self(abi::INTEGER, 0),
            "flag" => Self(abi::BOOLEAN, 0),
            "file" => Self(abi::TEXT_FILE, 0),
            "list" => Self(abi::TEXT_LIST, 0),
            "mapping" => Self(abi::TEXT_LIST, abi::MAY_BE_MAPPING),
            _ => Self(abi::TEXT, 0),
        })
    }
}

#[derive(FromPyObject)]
enum Fallback {
    Text(String),
    Number(f64),
}

impl Declared {
    fn declare(self, has_lanes: bool) -> Parameter {
        let Kind(kind, kind_flags) = self.kind;
        let flags = [
            (self.is_required, abi::REQUIRED),
            (self.excludes_minimum, abi::ABOVE_MINIMUM),
            (self.is_adjustable && has_lanes, abi::ADJUSTABLE),
            (!self.is_shared && has_lanes, abi::PER_LANE),
        ];
        let flags: u32 = flags.into_iter().filter_map(|(holds, flag)| holds.then_some(flag)).sum();
        let choices = self.choices.into_iter().map(|choice| Text::new(choice.leak()));
        Parameter {
            flags: flags | kind_flags,
            minimum: self.minimum,
            maximum: self.maximum,
            choices: Slice::new(Vec::from_iter(choices).leak()),
            fallback: match self.default {
                Some(Fallback::Number(number)) => Value::number(number),
                Some(Fallback::Text(text)) => {
                    Value { text: Text::new(text.leak()), ..Value::number(0.0) }
                }
                None => Value::UNSET,
            },
            ..Parameter::new(self.name.leak(), self.help.leak(), kind)
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Parameters(pub &'static [Parameter]);

impl Parameters {
    pub fn declare(declared: Vec<Declared>, has_lanes: bool) -> Self {
        Self(Vec::from_iter(declared.into_iter().map(|it| it.declare(has_lanes))).leak())
    }

    /// A value for each, in order.
    pub fn values(self, py: Python<'_>, settings: &Settings<'_>) -> PyResult<Vec<Py<PyAny>>> {
        let columns = self.0.iter().zip(&settings.columns);
        columns.map(|(parameter, &column)| value(py, parameter, column, settings.lanes)).collect()
    }
}

fn value(
    py: Python<'_>,
    parameter: &Parameter,
    column: Column<'_>,
    lanes: usize,
) -> PyResult<Py<PyAny>> {
    match parameter.kind {
        _ if column.lane(0).is_set == 0 => Ok(py.None()),
        _ if parameter.has(abi::PER_LANE) => {
            PyArray1::from_iter(py, (0..lanes).map(|lane| column.lane(lane).number)).into_py_any(py)
        }
        _ if parameter.has(abi::MAY_BE_MAPPING) => Mapping::read(column).pairs.into_py_any(py),
        abi::TEXT => String::read(column).into_py_any(py),
        abi::TEXT_FILE => File::read(column).text.into_py_any(py),
        abi::TEXT_LIST => Vec::<String>::read(column).into_py_any(py),
        abi::BOOLEAN => bool::read(column).into_py_any(py),
        abi::INTEGER => (f64::read(column) as i64).into_py_any(py),
        _ => f64::read(column).into_py_any(py),
    }
}
