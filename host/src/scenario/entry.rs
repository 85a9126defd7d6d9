//! A plugin or a kind of features, with the values given to its parameters.

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Map, Value as Json};
use tdlab_plugin_api::abi;

use super::axis::{Axis, Form, multiply};
use super::cursor::Cursor;
use super::declared::{Declared, FeatureKind};
use super::place::Place;
use super::range::Sampling;
use super::read::positive;
use super::yaml::Node;
use crate::limits;
use crate::plugins::{Kind, Plugin, Registry, Setting};
use crate::text::printable;

#[derive(Clone)]
pub struct Entry<T> {
    pub declared: T,
    pub label: Option<String>,
    /// One for each declared parameter, in that order.
    pub axes: Vec<Axis>,
    /// The draws of a random search. Those that repeat an earlier one are not run.
    samples: Option<u64>,
    /// A learner's own, in place of the problem's.
    pub features: Vec<Entry<FeatureKind>>,
    pub place: Place,
}

/// What reading an entry needs of the rest of the scenario.
#[derive(Clone, Copy, Default)]
pub(super) struct Context<'a> {
    pub seed: u64,
    /// The parameters that a strategy will set.
    pub selected: &'a [String],
}

impl Entry<&'static Plugin> {
    pub(super) fn read_plugins(
        list: &Cursor<'_>,
        kind: Kind,
        registry: &Registry,
        context: Context<'_>,
    ) -> Result<Vec<Self>> {
        Self::read_all(list, context, |name| {
            registry.find(Some(kind), &name.text()?).map_err(|error| name.place.refusal(error))
        })
    }
}

impl Entry<FeatureKind> {
    pub(super) fn read_features(list: &Cursor<'_>, context: Context<'_>) -> Result<Vec<Self>> {
        Self::read_all(list, Context { selected: &[], ..context }, |name| name.choice())
    }
}

impl<T: Declared> Entry<T> {
    /// Reads one entry, or a list of them.
    pub(super) fn read_all(
        list: &Cursor<'_>,
        context: Context<'_>,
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
            .map(|(item, &declared)| Self::read(item, declared, context, any_entry_takes))
            .collect()
    }

    fn read(
        item: &Cursor<'_>,
        declared: T,
        context: Context<'_>,
        any_entry_takes: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut entry = Self::with_defaults(declared, item.place.clone());
        let mut pairs = if matches!(item.node, Node::Map(_)) { item.pairs()? } else { Vec::new() };
        let samples = entry.take_samples(&mut pairs);
        let count = positive(samples.clone(), limits::CONFIGURATIONS.most)?;
        let sampling = count.map(|count| Sampling { seed: context.seed, count });

        for (key, value) in pairs {
            match (key, entry.axes.iter_mut().find(|axis| axis.name() == key)) {
                ("use", _) => {}
                ("label", _) => entry.label = Some(printable(&value.text()?)),
                (_, Some(_)) | ("features", None) if is_removed(&value) => {}
                (_, Some(axis)) => axis.read(&value, declared.parameters(), sampling)?,
                ("features", None) if declared.is_learner() => {
                    entry.features = Entry::read_features(&value, context)?;
                }
                _ if value.place.is_broadcast() && any_entry_takes(key) => {}
                _ => {
                    let known = entry.axes.iter().map(Axis::name).chain(["label", "samples"]);
                    let features = declared.is_learner().then_some("features");
                    return Err(value.unknown_key(key, known.chain(features)));
                }
            }
        }
        if entry.axes.iter().any(Axis::is_drawn) {
            entry.samples = sampling.map(|sampling| sampling.count);
            entry.drop_repeated_samples();
        } else if let Some(samples) = samples.filter(|samples| !samples.place.is_broadcast()) {
            let advice =
                "give a range to draw from, with no `step` or `points`: `{from: 0, to: 1}`";
            return Err(samples.place.refusal(advice));
        }
        entry.check_required(context.selected)?;
        entry.settle_ratios(context.selected)?;
        Ok(entry)
    }

    /// Takes out the value of `samples`, unless the plugin has a parameter of that name.
    fn take_samples<'a>(&self, pairs: &mut Vec<(&str, Cursor<'a>)>) -> Option<Cursor<'a>> {
        if self.axes.iter().any(|axis| axis.name() == "samples") {
            return None;
        }
        let position = pairs.iter().position(|&(key, _)| key == "samples")?;
        let (_, samples) = pairs.remove(position);
        (!is_removed(&samples)).then_some(samples)
    }

    fn drop_repeated_samples(&mut self) {
        let identity = |&sample: &usize| {
            let drawn = self.axes.iter().filter(|axis| axis.is_drawn());
            drawn.map(|axis| axis.values[sample].identity()).join(" ")
        };
        let kept = (0..self.sample_count()).unique_by(identity).collect_vec();
        for axis in self.axes.iter_mut().filter(|axis| axis.is_drawn()) {
            axis.values = kept.iter().map(|&sample| axis.values[sample].clone()).collect();
        }
    }

    fn check_required(&self, selected: &[String]) -> Result<()> {
        for axis in &self.axes {
            let key = axis.name();
            if axis.parameter.has(abi::REQUIRED)
                && !axis.given
                && !selected.iter().any(|name| name == key)
            {
                let help = axis.parameter.help.get();
                let fault = format!("{} needs `{key}`: {help}", self.name());
                return Err(self.place.refusal(fault));
            }
        }
        Ok(())
    }

    /// Checks each ratio, now that what it is a ratio of has been read.
    fn settle_ratios(&mut self, selected: &[String]) -> Result<()> {
        for position in 0..self.axes.len() {
            let axis = &self.axes[position];
            let Form::RatioOf(base) = axis.form else { continue };
            let base = &self.axes[base];
            let place = self.place.key(axis.name());
            if selected.iter().any(|name| name == base.name()) {
                return Err(place.refusal("it cannot be a ratio of what a strategy chooses"));
            }
            axis.check_ratio_of(base).map_err(|error| place.refusal(error))?;
            let is_base_swept = base.swept;
            self.axes[position].swept |= is_base_swept;
        }
        Ok(())
    }

    fn with_defaults(declared: T, place: Place) -> Self {
        let axes = declared.parameters().iter().map(Axis::with_default).collect();
        Self { declared, label: None, axes, samples: None, features: Vec::new(), place }
    }

    pub fn name(&self) -> &'static str {
        self.declared.name()
    }

    /// The different samples of its random search; 1 if it has none.
    fn sample_count(&self) -> usize {
        self.axes.iter().find(|axis| axis.is_drawn()).map_or(1, |axis| axis.values.len())
    }

    /// The number of points in the sweep of its parameters.
    pub fn size(&self) -> f64 {
        let grid = self.axes.iter().map(|axis| axis.values_in(0).len() as f64);
        self.sample_count() as f64 * grid.product::<f64>()
    }

    /// Every combination of values, with ratios as they are written. The last changes fastest.
    pub fn written_points(&self) -> impl Iterator<Item = Vec<Setting>> {
        (0..self.sample_count()).flat_map(|sample| {
            let values = self.axes.iter().map(move |axis| axis.values_in(sample).iter().cloned());
            values.multi_cartesian_product()
        })
    }

    /// Turns each ratio of a written point into its parameter's value.
    pub fn settle(&self, mut point: Vec<Setting>) -> Vec<Setting> {
        for (position, axis) in self.axes.iter().enumerate() {
            if let Form::RatioOf(base) = axis.form {
                point[position] = Setting::Number(multiply(&point[position], &point[base]));
            }
        }
        point
    }

    pub fn points(&self) -> impl Iterator<Item = Vec<Setting>> {
        self.written_points().map(|point| self.settle(point))
    }

    /// The entry with its defaults written out, but for the parameters that are selected.
    pub fn to_json(&self, is_selected: impl Fn(&str) -> bool) -> Json {
        let mut map = Map::from_iter([("use".to_owned(), self.name().into())]);
        let mut add = |key: &str, value: Option<Json>| {
            if let Some(value) = value {
                map.insert(key.to_owned(), value);
            }
        };
        add("label", self.label.as_deref().map(Json::from));
        add("samples", self.samples.map(Json::from));
        add("features", features_to_json(&self.features));
        for axis in self.axes.iter().filter(|axis| !is_selected(axis.name())) {
            add(axis.name(), axis.to_json(self.declared.parameters()));
        }
        map.into()
    }
}

/// The value of a key `features`.
pub fn features_to_json(entries: &[Entry<FeatureKind>]) -> Option<Json> {
    let written = |entry: &Entry<FeatureKind>| entry.to_json(|_| false);
    match entries {
        [] => None,
        [entry] => Some(written(entry)),
        _ => Some(entries.iter().map(written).collect()),
    }
}

/// The sets of features in a list, counting each point of a sweep.
pub fn count_features(entries: &[Entry<FeatureKind>]) -> f64 {
    entries.iter().map(Entry::size).sum()
}

/// Only a `--set` can remove a key. In a file, a blank is likelier a slip than a wish for the default.
fn is_removed(value: &Cursor<'_>) -> bool {
    *value.node == Node::Null && value.place.is_assigned()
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
