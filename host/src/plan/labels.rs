//! A distinct label for each entry of a scenario. Where two would be equal, what differs is added.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::{Itertools, chain, iproduct};

use super::or_none;
use crate::plugins::{Plugin, Setting};
use crate::scenario::{Axis, Declared, Entry, FeatureKind, Form, ProblemEntry, Scenario};

/// A label, and what could tell it from another that is the same.
struct Draft {
    label: String,
    /// Different plugins are told apart by name, not by parameters that only one has.
    plugins: [String; 2],
    settings: Vec<String>,
}

/// By learner, then by strategy.
pub(super) fn methods(scenario: &Scenario) -> Vec<Vec<Arc<str>>> {
    let strategies = or_none(&scenario.strategies);
    let pairs = iproduct!(&scenario.learners, strategies.clone());
    let drafts = pairs.map(|(learner, strategy)| method_draft(learner, strategy)).collect_vec();
    let labels = distinct(&drafts);
    labels.chunks(strategies.count()).map(<[_]>::to_vec).collect()
}

pub(super) fn problems(scenario: &Scenario) -> Vec<Arc<str>> {
    let draft = |problem: &ProblemEntry| {
        let mut draft = draft(&problem.environment);
        draft.label = problem.label.clone().unwrap_or(draft.label);
        let lists = [
            ("gamma", problem.gamma.iter().join(",")),
            ("max_episode_steps", problem.max_episode_steps.iter().join(",")),
            ("target", problem.targets.iter().join(",")),
            ("behaviour", problem.behaviours.iter().join(",")),
        ];
        let given = lists.into_iter().filter(|(_, values)| !values.is_empty());
        draft.settings.extend(given.map(|(key, values)| format!("{key}={values}")));
        draft.settings.extend(feature_assignments(&problem.features));
        draft
    };
    distinct(&scenario.problems.iter().map(draft).collect_vec())
}

pub(super) fn features(entries: &[Entry<FeatureKind>]) -> Vec<Arc<str>> {
    distinct(&entries.iter().map(draft).collect_vec())
}

/// An entry's label with the values that it sweeps, such as `tiles(tilings=4)`.
pub(super) fn of_point(label: &str, entry: &Entry<FeatureKind>, point: &[Setting]) -> String {
    let swept = entry.axes.iter().zip(point).filter(|(axis, _)| axis.swept);
    let values = swept.map(|(axis, value)| format!("{}={value}", axis.name())).join(",");
    if values.is_empty() { label.to_owned() } else { format!("{label}({values})") }
}

fn method_draft(
    learner: &Entry<&'static Plugin>,
    strategy: Option<&Entry<&'static Plugin>>,
) -> Draft {
    let Some(strategy) = strategy else { return draft(learner) };
    Draft {
        label: shown(strategy),
        plugins: [shown(learner), strategy.name().to_owned()],
        settings: chain!(assignments(strategy), assignments(learner)).collect(),
    }
}

fn draft<T: Declared>(entry: &Entry<T>) -> Draft {
    let plugins = [entry.name().to_owned(), String::new()];
    Draft { label: shown(entry), plugins, settings: assignments(entry) }
}

fn shown<T: Declared>(entry: &Entry<T>) -> String {
    entry.label.clone().unwrap_or(entry.name().to_owned())
}

fn assignments<T: Declared>(entry: &Entry<T>) -> Vec<String> {
    let assignment = |axis: &Axis| {
        let values = match &axis.values[..] {
            [first, .., last] => format!("{first}..{last}"),
            values => values[0].to_string(),
        };
        match axis.form {
            Form::RatioOf(base) => format!("{}={values}*{}", axis.name(), entry.axes[base].name()),
            _ => format!("{}={values}", axis.name()),
        }
    };
    let set = entry.axes.iter().filter(|axis| axis.values != [Setting::Unset]);
    set.map(assignment).chain(feature_assignments(&entry.features)).collect()
}

fn feature_assignments(entries: &[Entry<FeatureKind>]) -> Vec<String> {
    let kinds = entries.iter().map(shown).join(",");
    let kinds = (!entries.is_empty()).then(|| format!("features={kinds}"));
    let given = |entry: &Entry<FeatureKind>| {
        if entry.axes.iter().any(|axis| axis.given) { assignments(entry) } else { Vec::new() }
    };
    kinds.into_iter().chain(entries.iter().flat_map(given)).collect()
}

/// Adds to each label the plugins and settings that not all of its namesakes have.
fn distinct(drafts: &[Draft]) -> Vec<Arc<str>> {
    let by_label = drafts.iter().counts_by(|draft| &draft.label);
    let by_all_plugins = drafts.iter().counts_by(|draft| (&draft.label, &draft.plugins));
    let by_plugin = [0, 1]
        .map(|position| drafts.iter().counts_by(|draft| (&draft.label, &draft.plugins[position])));
    let all_settings = drafts.iter().flat_map(|Draft { label, plugins, settings }| {
        settings.iter().unique().map(move |setting| (label, plugins, setting))
    });
    let by_setting = all_settings.counts();
    let extended = |Draft { label, plugins, settings }: &Draft| {
        let mut words = vec![label];
        for (position, plugin) in plugins.iter().enumerate() {
            if by_plugin[position][&(label, plugin)] < by_label[label] {
                words.push(plugin);
            }
        }
        for setting in settings {
            if by_setting[&(label, plugins, setting)] < by_all_plugins[&(label, plugins)] {
                words.push(setting);
            }
        }
        words.into_iter().join(" ")
    };
    numbered(drafts.iter().map(extended))
}

/// Adds `#2`, `#3` and so on to those that are still equal.
fn numbered(labels: impl Iterator<Item = String>) -> Vec<Arc<str>> {
    let mut taken = HashSet::new();
    let mut copies = HashMap::new();
    let first_free = |label: String| {
        let mut candidate = label.clone();
        while !taken.insert(candidate.clone()) {
            let copy = copies.entry(label.clone()).or_insert(1);
            *copy += 1;
            candidate = format!("{label} #{copy}");
        }
        Arc::from(candidate)
    };
    labels.map(first_free).collect()
}
