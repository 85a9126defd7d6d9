//! Learners that act, and the environments and metrics that go with them.

mod continuous;
mod equations;
mod metrics;
mod plain;
mod published;
mod studies;

use tdlab::plugins::{Plugin, Registry, Setting};

pub const DISCOUNTED: [&str; 9] = [
    "sarsa-lambda",
    "true-online-sarsa-lambda",
    "n-step-sarsa",
    "q-learning",
    "expected-sarsa",
    "q-lambda",
    "n-step-tree-backup",
    "actor-critic",
    "n-step-actor-critic",
];
pub const DIFFERENTIAL: [&str; 4] = [
    "differential-q-learning",
    "differential-sarsa-lambda",
    "differential-q-lambda",
    "differential-actor-critic",
];

/// A plugin out of the real libraries in the bundle.
fn bundled(name: &str) -> &'static Plugin {
    static REGISTRY: std::sync::LazyLock<Registry> =
        std::sync::LazyLock::new(|| Registry::load(&[]).unwrap());
    REGISTRY.find(None, name).unwrap()
}

/// Its defaults, but for those of `given` that it has.
fn settings(plugin: &Plugin, given: &[(&str, Setting)]) -> Vec<Setting> {
    let setting = |parameter: &tdlab_plugin_api::Parameter| {
        let given = given.iter().find(|(name, _)| *name == parameter.name.get());
        given.map_or(Setting::default_of(parameter), |(_, setting)| setting.clone())
    };
    plugin.parameters.iter().map(setting).collect()
}

/// A sweep of those of α, λ and n that a learner has, as a scenario's entry.
fn swept(name: &str) -> String {
    let has = |wanted: &str| bundled(name).parameters.iter().any(|it| it.name.get() == wanted);
    let axes = [("lambda", "[0, 0.6]"), ("n", "[1, 3]"), ("actor_lambda", "[0, 0.5]")];
    let own: String = axes
        .iter()
        .filter(|it| has(it.0))
        .map(|(key, values)| format!(", {key}: {values}"))
        .collect();
    format!("{{use: {name}, alpha: [0.01, 0.02]{own}}}")
}
