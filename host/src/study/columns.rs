//! Which parameters become columns of the result tables, and under which names.

use itertools::Itertools;
use serde_json::Value as Json;
use tdlab_plugin_api::abi;

use crate::format::{Column, ColumnKind, Role};
use crate::plan::{Configuration, Plan};
use crate::plugins::Setting;
use crate::scenario::{Axis, Scenario};

/// Names that result tables use for something else.
#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "label", "learner", "strategy", "metric", "mean", "stderr", "final", "runs", "diverged", "run",
    "selected", "trials", "steps", "index", "value", "time", "configuration", "status", "diverged_at",
    "reward_rate", "weights", "values", "seconds", "path", "allocation", "choice", "regret", "error",
    "best", "chose_best", "regret_stderr", "diverged_by", "choice_median", "choice_low", "choice_high",
    "trials_to_1_percent", "action", "state", "action_name",
];

pub(super) fn of(plan: &Plan) -> Vec<Column> {
    let mut columns = unqualified(&plan.scenario);
    let metrics = plan.protocol.metrics.iter().map(|metric| metric.column_name()).collect_vec();
    let is_ambiguous = |column: &Column| {
        // A swept parameter keeps its plain name against one that is not swept.
        let is_rival =
            |other: &&Column| other.name == column.name && (other.swept || !column.swept);
        columns.iter().filter(is_rival).count() > 1
            || RESERVED.contains(&column.name.as_str())
            || metrics.iter().any(|metric| column.name.starts_with(metric))
    };
    for position in columns.iter().positions(is_ambiguous).collect_vec() {
        let column = &mut columns[position];
        column.name = format!("{}.{}", column.role, column.parameter);
    }
    columns
}

/// A column for each parameter that is set anywhere, under the parameter's own name.
fn unqualified(scenario: &Scenario) -> Vec<Column> {
    let mut columns = Vec::new();
    if !scenario.gamma.is_empty() {
        columns.push(Column {
            name: "gamma".to_owned(),
            role: Role::Scenario,
            parameter: "gamma".to_owned(),
            kind: ColumnKind::Real,
            swept: scenario.gamma.len() > 1,
            bounds: [Some(0.0), Some(1.0)],
        });
    }
    let axes = itertools::chain!(
        scenario.environment.axes.iter().map(|axis| (Role::Environment, axis)),
        scenario.features.iter().flat_map(|entry| &entry.axes).map(|axis| (Role::Features, axis)),
        scenario.learners.iter().flat_map(|entry| &entry.axes).map(|axis| (Role::Learner, axis)),
        scenario.strategies.iter().flat_map(|entry| &entry.axes).map(|axis| (Role::Strategy, axis)),
    );
    for (role, axis) in axes {
        let is_selected = role == Role::Learner && scenario.selects(axis.name());
        if axis.values == [Setting::Unset] && !is_selected {
            continue;
        }
        let new = column_of(role, axis);
        match columns.iter_mut().find(|old| old.role == role && old.parameter == new.parameter) {
            Some(old) => {
                old.kind = common_kind(old.kind, new.kind);
                old.swept |= new.swept;
            }
            None => columns.push(new),
        }
    }
    columns
}

fn column_of(role: Role, axis: &Axis) -> Column {
    let bounds = [axis.parameter.minimum, axis.parameter.maximum];
    Column {
        name: axis.name().to_owned(),
        role,
        parameter: axis.name().to_owned(),
        kind: match axis.parameter.kind {
            abi::INTEGER => ColumnKind::Integer,
            abi::REAL => ColumnKind::Real,
            abi::BOOLEAN => ColumnKind::Flag,
            _ => ColumnKind::Text,
        },
        swept: axis.swept,
        bounds: bounds.map(|bound| bound.is_finite().then_some(bound)),
    }
}

fn common_kind(a: ColumnKind, b: ColumnKind) -> ColumnKind {
    use ColumnKind::{Integer, Real, Text};
    match (a, b) {
        _ if a == b => a,
        (Integer | Real, Integer | Real) => Real,
        _ => Text,
    }
}

/// A configuration's cell in a column; null where the parameter does not apply.
pub(super) fn value(column: &Column, plan: &Plan, configuration: &Configuration) -> Json {
    let name = &column.parameter;
    let setting = match column.role {
        Role::Learner => configuration.learner.setting(name),
        Role::Strategy => configuration.strategy.as_ref().and_then(|method| method.setting(name)),
        role => {
            let mut settings = plan.situations[configuration.situation].settings_of(role);
            settings.find(|named| named.name == name).map(|named| &named.setting)
        }
    };
    match setting {
        None => Json::Null,
        Some(Setting::File(file)) => file.name.clone().into(),
        Some(list @ (Setting::List(_) | Setting::Mapping(_))) => list.to_string().into(),
        Some(other) => other.to_json(),
    }
}
