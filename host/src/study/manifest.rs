//! A plan as it is stored.

use super::columns;
use crate::format::{Manifest, StoredConfiguration, StoredInput, StoredPlugin, StoredProblem};
use crate::plan::Plan;

pub(super) fn describe(
    plan: &Plan,
    problems: Vec<StoredProblem>,
    warnings: Vec<String>,
) -> Manifest {
    let columns = columns::of(plan);
    let configurations = plan.configurations.iter().map(|configuration| StoredConfiguration {
        key: configuration.key,
        label: configuration.label.to_string(),
        learner: configuration.learner.plugin.name.to_owned(),
        strategy: configuration.strategy.as_ref().map(|strategy| strategy.plugin.name.to_owned()),
        problem: plan.situations[configuration.situation].problem,
        values: columns.iter().map(|column| columns::value(column, plan, configuration)).collect(),
        reference: configuration.reference,
    });
    let plugins = plan.plugins().into_iter().map(|plugin| StoredPlugin {
        name: plugin.name.to_owned(),
        version: plugin.version.to_owned(),
        hash: plugin.identity.clone(),
    });
    let inputs = plan.inputs().into_iter().map(|input| StoredInput {
        path: input.path.display().to_string(),
        relative_path: None,
        hash: input.hash.clone(),
    });
    Manifest {
        format: Manifest::FORMAT,
        claim: None,
        revision: crate::REVISION,
        tdlab: env!("CARGO_PKG_VERSION").to_owned(),
        name: plan.scenario.name.clone(),
        scenario: plan.resolved(),
        plugins: plugins.collect(),
        inputs: inputs.collect(),
        protocol: plan.protocol.clone(),
        has_contest: plan.has_contest(),
        problems,
        studied: plan.studied,
        configurations: configurations.collect(),
        columns,
        warnings,
        positions: Default::default(),
    }
}
