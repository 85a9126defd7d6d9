//! A plugin or a kind of features, with the values given to its parameters.

use std::sync::LazyLock;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Map, Value as Json};
use strum::{Display, IntoStaticStr, VariantArray};
use tdlab_plugin_api::abi::{self, Parameter};
use tdlab_plugin_api::{Field, Mapping};

use super::cursor::Cursor;
use super::place::Place;
use super::sweep;
use super::yaml::Node;
use crate::plugins::{Plugin, Setting};
use crate::text::printable;

/// The bound of every whole-number parameter of features.
const LARGEST_COUNT: u32 = 100_000_000;

/// Something that `use:` can name.
pub trait Declared: Copy {
    fn name(self) -> &'static str;
    fn parameters(self) -> &'static [Parameter];
}

impl Declared for &'static Plugin {
    fn name(self) -> &'static str {
        self.name
    }

    fn parameters(self) -> &'static [Parameter] {
        self.parameters
    }
}

#[derive(Clone, Copy, PartialEq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum FeatureKind {
    Tabular,
    Aggregation,
    Tiles,
    Fourier,
    RandomBinary,
    File,
}

impl FeatureKind {
    fn declare_parameters(self) -> Vec<Parameter> {
        let count = |name, help, default: u32| {
            Parameter::new(name, help, abi::INTEGER).between(1, LARGEST_COUNT).default(default)
        };
        match self {
            Self::Tabular => vec![],
            Self::Aggregation => vec![count("groups", "Groups along each coordinate.", 10)],
            Self::Tiles => vec![
                count("tilings", "Tilings, each offset from the last.", 8),
                count("tiles", "Tiles of one tiling along each coordinate.", 8),
            ],
            Self::Fourier => vec![count("count", "Frequencies along each coordinate, from 0.", 8)],
            Self::RandomBinary => vec![
                count("count", "The number of features.", 6),
                count("active", "The features that are 1 in each state.", 3),
            ],
            Self::File => {
                let columns =
                    "The file's own name for `state`, its `features`, and those to `ignore`.";
                vec![
                    Parameter::new("file", "A table with a row for each state.", abi::TEXT_FILE),
                    Option::<Mapping>::declare("columns", columns),
                ]
            }
        }
    }
}

impl Declared for FeatureKind {
    fn name(self) -> &'static str {
        self.into()
    }

    fn parameters(self) -> &'static [Parameter] {
        static PARAMETERS: LazyLock<Vec<Vec<Parameter>>> = LazyLock::new(|| {
            FeatureKind::VARIANTS.iter().map(|kind| kind.declare_parameters()).collect()
        });
        &PARAMETERS[self as usize]
    }
}

#[derive(Clone)]
pub struct Entry<T> {
    pub declared: T,
    pub label: Option<String>,
    /// One for each declared parameter, in that order.
    pub axes: Vec<Axis>,
    pub place: Place,
}

/// One parameter of an entry, and the values that it takes.
#[derive(Clone)]
pub struct Axis {
    pub parameter: &'static Parameter,
    pub values: Vec<Setting>,
    /// Whether the scenario sets it.
    pub given: bool,
    /// Whether it is written as a list or a range.
    pub swept: bool,
}

impl Axis {
    pub fn name(&self) -> &'static str {
        self.parameter.name.get()
    }
}

impl<T: Declared> Entry<T> {
    /// Reads one entry, or a list of them. `selected` are the parameters that a strategy will set.
    pub(super) fn read_all(
        list: &Cursor<'_>,
        selected: &[String],
        find: impl Fn(&Cursor<'_>) -> Result<T>,
    ) -> Result<Vec<Self>> {
        let items = list.items();
        let kinds: Vec<T> = items.iter().map(|item| find(&name_in(item)?)).try_collect()?;
        if kinds.is_empty() {
            return Err(list.invalid("a name, `{use: NAME, ...}` or a list of them"));
        }
        let any_entry_takes = |key: &str| {
            let mut parameters = kinds.iter().flat_map(|kind| kind.parameters());
            parameters.any(|parameter| parameter.name.get() == key)
        };
        items
            .iter()
            .zip(&kinds)
            .map(|(item, &declared)| Self::read(item, declared, selected, any_entry_takes))
            .collect()
    }

    fn read(
        item: &Cursor<'_>,
        declared: T,
        selected: &[String],
        any_entry_takes: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut entry = Self::with_defaults(declared, item.place.clone());
        let pairs = if matches!(item.node, Node::Map(_)) { item.pairs()? } else { Vec::new() };
        for (key, value) in pairs {
            match (key, entry.axes.iter_mut().find(|axis| axis.name() == key)) {
                ("use", _) => {}
                ("label", _) => entry.label = Some(printable(&value.text()?)),
                // In a file, a blank is likelier a slip than a wish for the default.
                (_, Some(_)) if *value.node == Node::Null && value.place.is_assigned() => {}
                (_, Some(axis)) => {
                    axis.values = sweep::values(&value, axis.parameter)?;
                    axis.given = true;
                    axis.swept = sweep::is_sweep(&value, axis.parameter);
                }
                _ if value.place.is_broadcast() && any_entry_takes(key) => {}
                _ => {
                    let known = entry.axes.iter().map(Axis::name).chain(["label"]);
                    return Err(value.unknown_key(key, known));
                }
            }
        }
        entry.check_required(selected)?;
        Ok(entry)
    }

    fn check_required(&self, selected: &[String]) -> Result<()> {
        for axis in &self.axes {
            let key = axis.name();
            if axis.parameter.has(abi::REQUIRED)
                && !axis.given
                && !selected.iter().any(|name| name == key)
            {
                let help = axis.parameter.help.get();
                return Err(self
                    .place
                    .refusal(format_args!("{} needs `{key}`: {help}", self.name())));
            }
        }
        Ok(())
    }

    fn with_defaults(declared: T, place: Place) -> Self {
        let axis = |parameter: &'static Parameter| Axis {
            parameter,
            values: vec![Setting::default_of(parameter)],
            given: false,
            swept: false,
        };
        Self {
            declared,
            label: None,
            axes: declared.parameters().iter().map(axis).collect(),
            place,
        }
    }

    pub fn name(&self) -> &'static str {
        self.declared.name()
    }

    /// The number of points in the sweep.
    pub fn size(&self) -> f64 {
        self.axes.iter().map(|axis| axis.values.len() as f64).product()
    }

    /// Every combination of values; the last parameter changes fastest.
    pub fn points(&self) -> impl Iterator<Item = Vec<Setting>> + Clone {
        self.axes.iter().map(|axis| axis.values.iter().cloned()).multi_cartesian_product()
    }

    /// The entry with its defaults written out, but for the parameters that are selected.
    pub fn to_json(&self, is_selected: impl Fn(&str) -> bool) -> Json {
        let mut map = Map::from_iter([("use".to_owned(), self.name().into())]);
        if let Some(label) = &self.label {
            map.insert("label".to_owned(), label.as_str().into());
        }
        for axis in self.axes.iter().filter(|axis| !is_selected(axis.name())) {
            let value = match axis.values.as_slice() {
                [Setting::Unset] => continue,
                [value] if !axis.swept => value.to_json(),
                values => values.iter().map(Setting::to_json).collect(),
            };
            map.insert(axis.name().to_owned(), value);
        }
        map.into()
    }
}

/// The value of an entry's `use`, or the entry itself if it is a bare name.
fn name_in<'a>(entry: &Cursor<'a>) -> Result<Cursor<'a>> {
    if !matches!(entry.node, Node::Map(_)) {
        return Ok(entry.clone());
    }
    match entry.pairs()?.into_iter().find(|(key, _)| *key == "use") {
        Some((_, name)) => Ok(name),
        None => Err(entry.place.refusal("say which one with `use: NAME`")),
    }
}
