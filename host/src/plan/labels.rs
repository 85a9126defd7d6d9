//! A distinct label for each entry of a scenario.

use std::sync::Arc;

use itertools::Itertools;

use crate::plugins::{Plugin, Setting};
use crate::scenario::{Axis, Entry, Scenario};

/// A learner's entry, with a strategy's if there are strategies.
struct Pair<'a> {
    label: String,
    learner: &'a Entry<&'static Plugin>,
    strategy: Option<&'a Entry<&'static Plugin>>,
}

impl Pair<'_> {
    /// What could tell it from another with the same label, as (aspect, text).
    fn traits(&self) -> Vec<(&'static str, String)> {
        let learner =
            self.strategy.map(|_| shown(self.learner)).unwrap_or(self.learner.name().to_owned());
        let names =
            [("learner", learner), ("strategy", self.strategy.map_or("", Entry::name).to_owned())];
        let axes = self.strategy.into_iter().chain([self.learner]).flat_map(|entry| &entry.axes);
        let set = axes.filter(|axis| axis.values != [Setting::Unset]);
        names.into_iter().chain(set.map(|axis| (axis.name(), assignment(axis)))).collect()
    }
}

fn shown(entry: &Entry<&'static Plugin>) -> String {
    entry.label.clone().unwrap_or(entry.name().to_owned())
}

fn assignment(axis: &Axis) -> String {
    match &axis.values[..] {
        [first, .., last] => format!("{}={first}..{last}", axis.name()),
        values => format!("{}={}", axis.name(), values[0]),
    }
}

/// By learner, then by strategy. Where labels would be equal, what differs is added to them.
pub(super) fn labels(scenario: &Scenario) -> Vec<Vec<Arc<str>>> {
    let strategies =
        scenario.strategies.iter().map(Some).chain(scenario.strategies.is_empty().then_some(None));
    let pairs = itertools::iproduct!(&scenario.learners, strategies.clone());
    let pairs = pairs.map(|(learner, strategy)| Pair {
        label: shown(strategy.unwrap_or(learner)),
        learner,
        strategy,
    });
    let pairs = pairs.collect_vec();
    let namesakes = pairs.iter().map(|pair| (&pair.label, pair.traits())).into_group_map();
    let distinct = |pair: &Pair<'_>| {
        let (others, traits) = (&namesakes[&pair.label], pair.traits());
        let differs = |(aspect, text): &(&str, String)| {
            // Different plugins are told apart by name, not by parameters that only one has.
            let same_plugins = others.iter().filter(|other| other[..2] == traits[..2]);
            match *aspect {
                "learner" | "strategy" => {
                    others.iter().any(|other| !other.contains(&(aspect, text.clone())))
                }
                _ => same_plugins.into_iter().any(|other| !other.contains(&(aspect, text.clone()))),
            }
        };
        let additions = traits.iter().filter(|it| differs(it)).map(|(_, text)| text.clone());
        [pair.label.clone()].into_iter().chain(additions).join(" ")
    };
    let mut taken = std::collections::HashSet::new();
    let numbered = |label: String| {
        let mut options =
            (1..).map(|copy| if copy == 1 { label.clone() } else { format!("{label} #{copy}") });
        Arc::from(options.find(|option| taken.insert(option.clone())).unwrap_or_default())
    };
    let labels = pairs.iter().map(distinct).map(numbered).collect_vec();
    labels.chunks(strategies.count()).map(<[_]>::to_vec).collect()
}
