//! A distinct label for each entry of a scenario.

use std::sync::Arc;

use itertools::Itertools;

use crate::plugins::{Plugin, Setting};
use crate::scenario::{Axis, Entry, Scenario};
use crate::text;

/// A learner's entry, with a strategy's if there are strategies.
struct EntryPair<'a> {
    label: String,
    learner: &'a Entry<&'static Plugin>,
    strategy: Option<&'a Entry<&'static Plugin>>,
}

/// What could tell an entry from another with the same label.
struct Distinctions {
    /// The learner's name, and the strategy's.
    plugins: [String; 2],
    settings: Vec<String>,
}

impl EntryPair<'_> {
    fn distinctions(&self) -> Distinctions {
        let learner = self.strategy.map_or(self.learner.name().to_owned(), |_| shown(self.learner));
        let axes = self.strategy.into_iter().chain([self.learner]).flat_map(|entry| &entry.axes);
        Distinctions {
            plugins: [learner, self.strategy.map_or("", Entry::name).to_owned()],
            settings: axes.filter(|axis| axis.values != [Setting::Unset]).map(assignment).collect(),
        }
    }
}

impl Distinctions {
    /// Different plugins are told apart by name, not by parameters that only one has.
    fn unlike<'a>(&'a self, others: &'a [Self]) -> impl Iterator<Item = &'a String> {
        let differs =
            |&at: &usize| others.iter().any(|other| other.plugins[at] != self.plugins[at]);
        let alike = others.iter().filter(|other| other.plugins == self.plugins);
        let is_own =
            move |setting: &&String| alike.clone().any(|it| !it.settings.contains(setting));
        (0..2)
            .filter(differs)
            .map(|at| &self.plugins[at])
            .chain(self.settings.iter().filter(is_own))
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
    let pairs = pairs.map(|(learner, strategy)| EntryPair {
        label: shown(strategy.unwrap_or(learner)),
        learner,
        strategy,
    });
    let pairs = pairs.collect_vec();
    let namesakes = pairs.iter().map(|pair| (&pair.label, pair.distinctions())).into_group_map();
    let distinct = |pair: &EntryPair<'_>| {
        [&pair.label]
            .into_iter()
            .chain(pair.distinctions().unlike(&namesakes[&pair.label]))
            .join(" ")
    };
    let mut taken = std::collections::HashSet::new();
    let numbered = |label: String| {
        let free = text::numbered(&label, " #").find(|label| taken.insert(label.clone()));
        Arc::from(free.unwrap_or_default())
    };
    let labels = pairs.iter().map(distinct).map(numbered).collect_vec();
    labels.chunks(strategies.count()).map(<[_]>::to_vec).collect()
}
