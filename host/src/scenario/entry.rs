//! A plugin or a kind of features, with the values given to its parameters.

use std::sync::LazyLock;

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Map, Value as Json};
use tdlab_plugin_api::abi::{self, Parameter};

use super::document::Cursor;
use super::yaml::Node;
use super::{Place, sweep};
use crate::plugins::{Plugin, Setting};
use crate::text::printable;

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

#[derive(Clone, Copy, PartialEq)]
pub enum FeatureKind {
    Tabular,
    Aggregation,
    Tiles,
    Fourier,
    RandomBinary,
    File,
}

impl FeatureKind {
    pub const ALL: [(&str, Self); 6] = [
        ("tabular", Self::Tabular),
        ("aggregation", Self::Aggregation),
        ("tiles", Self::Tiles),
        ("fourier", Self::Fourier),
        ("random-binary", Self::RandomBinary),
        ("file", Self::File),
    ];
}

impl Declared for FeatureKind {
    fn name(self) -> &'static str {
        Self::ALL[self as usize].0
    }

    fn parameters(self) -> &'static [Parameter] {
        static PARAMETERS: LazyLock<[Vec<Parameter>; 6]> = LazyLock::new(|| {
            let count = |name, help, default: u32| {
                Parameter::new(name, help, abi::INTEGER).between(1, 100_000_000).default(default)
            };
            [
                vec![],
                vec![count("groups", "Groups along each coordinate.", 10)],
                vec![
                    count("tilings", "Tilings, each offset from the last.", 8),
                    count("tiles", "Tiles of one tiling along each coordinate.", 8),
                ],
                vec![count("count", "Frequencies along each coordinate, from 0.", 8)],
                vec![
                    count("count", "The number of features.", 6),
                    count("active", "The features that are 1 in each state.", 3),
                ],
                vec![Parameter::new(
                    "file",
                    "A CSV file with a row for each state.",
                    abi::TEXT_FILE,
                )],
            ]
        });
        &PARAMETERS[self as usize]
    }
}

#[derive(Clone)]
pub struct Entry<T> {
    pub what: T,
    pub label: Option<String>,
    /// One for each declared parameter, in that order.
    pub axes: Vec<Axis>,
    pub place: Place,
}

#[derive(Clone)]
pub struct Axis {
    pub parameter: &'static Parameter,
    pub values: Vec<Setting>,
    pub given: bool,
    pub swept: bool,
}

impl Axis {
    pub fn name(&self) -> &'static str {
        self.parameter.name.get()
    }
}

impl<T: Declared> Entry<T> {
    /// Reads one entry, or a list of them. `selected` is a parameter that a strategy will set.
    pub(super) fn read_all(
        list: &Cursor<'_>,
        selected: Option<&str>,
        find: impl Fn(&Cursor<'_>) -> Result<T>,
    ) -> Result<Vec<Self>> {
        let split = |item: &'_ Cursor<'_>| match item.node {
            Node::Map(_) => match item.pairs()?.iter().find(|(key, _)| *key == "use") {
                Some((_, name)) => find(name),
                None => Err(item.place.refusal("say which one with `use: NAME`")),
            },
            _ => find(item),
        };
        let items = list.items();
        let kinds: Vec<T> = items.iter().map(split).try_collect()?;
        if kinds.is_empty() {
            return Err(list.invalid("a name, `{use: NAME, ...}` or a list of them"));
        }
        let anyone_takes =
            |key: &str| kinds.iter().flat_map(|it| it.parameters()).any(|it| it.name.get() == key);
        items
            .iter()
            .zip(&kinds)
            .map(|(item, &what)| Self::read(item, what, selected, anyone_takes))
            .collect()
    }

    fn read(
        item: &Cursor<'_>,
        what: T,
        selected: Option<&str>,
        anyone_takes: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut entry = Self::with_defaults(what, item.place.clone());
        let pairs = if matches!(item.node, Node::Map(_)) { item.pairs()? } else { Vec::new() };
        for (key, value) in pairs {
            match (key, entry.axes.iter_mut().find(|axis| axis.name() == key)) {
                ("use", _) => {}
                ("label", _) => entry.label = Some(printable(&value.text()?)),
                // In a file, a blank is likelier a slip than a wish for the default.
                (_, Some(_)) if *value.node == Node::Null && value.place.is_assigned() => {}
                (_, Some(axis)) => {
                    axis.values = sweep::values(&value, axis.parameter)?;
                    (axis.given, axis.swept) = (true, sweep::is_sweep(&value, axis.parameter));
                }
                _ if value.place.is_broadcast() && anyone_takes(key) => {}
                _ => {
                    return Err(
                        value.unknown_key(key, entry.axes.iter().map(Axis::name).chain(["label"]))
                    );
                }
            }
        }
        let missing = |axis: &&Axis| axis.parameter.has(abi::REQUIRED) && !axis.given;
        match entry.axes.iter().filter(missing).find(|axis| Some(axis.name()) != selected) {
            Some(axis) => {
                let (name, key, help) = (what.name(), axis.name(), axis.parameter.help.get());
                Err(item.place.refusal(format_args!("{name} needs `{key}`: {help}")))
            }
            None => Ok(entry),
        }
    }

    fn with_defaults(what: T, place: Place) -> Self {
        let axis = |parameter: &'static Parameter| Axis {
            parameter,
            values: vec![Setting::default_of(parameter)],
            given: false,
            swept: false,
        };
        Self { what, label: None, axes: what.parameters().iter().map(axis).collect(), place }
    }

    pub fn name(&self) -> &'static str {
        self.what.name()
    }

    /// The number of points in the sweep.
    pub fn size(&self) -> f64 {
        self.axes.iter().map(|axis| axis.values.len() as f64).product()
    }

    /// Every combination of values; the last parameter changes fastest.
    pub fn points(&self) -> impl Iterator<Item = Vec<Setting>> + Clone {
        self.axes.iter().map(|axis| axis.values.iter().cloned()).multi_cartesian_product()
    }

    /// The entry with its defaults written out, but for the parameter `selected`.
    pub fn to_json(&self, selected: Option<&str>) -> Json {
        let mut map = Map::from_iter([("use".to_owned(), self.name().into())]);
        map.extend(self.label.as_deref().map(|label| ("label".to_owned(), label.into())));
        for axis in self.axes.iter().filter(|axis| Some(axis.name()) != selected) {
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
