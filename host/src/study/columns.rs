//! Which parameters become columns of the result tables, and under which names.

use itertools::Itertools;
use serde_json::Value as Json;
use tdlab_plugin_api::abi;

use crate::format::{Column, ColumnKind, Role};
use crate::plan::{Configuration, Method, Plan};
use crate::plugins::Setting;
use crate::scenario::{Axis, Entry, ProblemEntry, Scenario, count_features};

pub(super) fn of(plan: &Plan) -> Vec<Column> {
    let mut columns = unqualified(&plan.scenario);
    let metrics = plan.protocol.metrics.iter().map(|metric| metric.column_name()).collect_vec();
    let is_ambiguous = |column: &Column| {
        // A swept parameter keeps its plain name against one that is not swept.
        let is_rival =
            |other: &&Column| other.name == column.name && (other.swept || !column.swept);
        columns.iter().filter(is_rival).count() > 1
            || Column::RESERVED.contains(&column.name.as_str())
            || metrics.iter().any(|metric| column.name.starts_with(metric))
    };
    for position in columns.iter().positions(is_ambiguous).collect_vec() {
        let column = &mut columns[position];
        column.name = format!("{}.{}", column.role, column.name);
    }
    columns
}

/// A column for each parameter that is set anywhere, under the parameter's own name.
fn unqualified(scenario: &Scenario) -> Vec<Column> {
    let Scenario { problems, learners, strategies, .. } = scenario;
    let environments = problems.iter().map(|problem| &problem.environment);
    let features = problems.iter().flat_map(|problem| &problem.features);
    let all = itertools::chain!(
        problems.iter().flat_map(|problem| of_problem(problem, scenario.lists_problems())),
        environments.flat_map(|entry| of_entry(Role::Environment, entry, scenario)),
        features.flat_map(|entry| of_entry(Role::Features, entry, scenario)),
        learners.iter().flat_map(|entry| of_entry(Role::Learner, entry, scenario)),
        strategies.iter().flat_map(|entry| of_entry(Role::Strategy, entry, scenario)),
    );
    let mut columns = Vec::<Column>::new();
    for new in all {
        match columns.iter_mut().find(|old| old.role == new.role && old.name == new.name) {
            Some(old) => {
                old.kind = common_kind(old.kind, new.kind);
                old.swept |= new.swept;
            }
            None => columns.push(new),
        }
    }
    columns
}

fn of_problem(problem: &ProblemEntry, is_listed: bool) -> Vec<Column> {
    let mut columns = Vec::new();
    if is_listed {
        columns.push(text_column(Role::Scenario, Column::PROBLEM, true));
    }
    if !problem.gamma.is_empty() {
        let gamma = text_column(Role::Scenario, "gamma", problem.gamma.len() > 1);
        columns.push(Column { kind: ColumnKind::Real, bounds: [Some(0.0), Some(1.0)], ..gamma });
    }
    for (name, policies) in [("target", &problem.targets), ("behaviour", &problem.behaviours)] {
        if policies.len() > 1 {
            columns.push(text_column(Role::Scenario, name, true));
        }
    }
    if is_listed || problem.features.len() > 1 {
        columns.push(text_column(Role::Features, Column::FEATURES, problem.features.len() > 1));
    }
    columns
}

fn of_entry<T>(role: Role, entry: &Entry<T>, scenario: &Scenario) -> Vec<Column> {
    let mut columns = Vec::new();
    if !entry.features.is_empty() {
        columns.push(text_column(role, Column::FEATURES, count_features(&entry.features) > 1.0));
    }
    for axis in &entry.axes {
        let is_selected = role == Role::Learner && scenario.selects(axis.name());
        if axis.values != [Setting::Unset] || is_selected {
            columns.push(column_of(role, axis));
        }
        if axis.is_ratio() && matches!(role, Role::Learner | Role::Strategy) {
            columns.push(Column {
                name: format!("{}_ratio", axis.name()),
                kind: ColumnKind::Real,
                is_ratio: true,
                ..text_column(role, axis.name(), axis.values.len() > 1)
            });
        }
    }
    columns
}

fn text_column(role: Role, name: &str, swept: bool) -> Column {
    Column {
        name: name.to_owned(),
        role,
        parameter: name.to_owned(),
        kind: ColumnKind::Text,
        swept,
        bounds: [None, None],
        is_ratio: false,
    }
}

fn column_of(role: Role, axis: &Axis) -> Column {
    let bounds = [axis.parameter.minimum, axis.parameter.maximum];
    Column {
        kind: match axis.parameter.kind {
            abi::INTEGER => ColumnKind::Integer,
            abi::REAL => ColumnKind::Real,
            abi::BOOLEAN => ColumnKind::Flag,
            _ => ColumnKind::Text,
        },
        bounds: bounds.map(|bound| bound.is_finite().then_some(bound)),
        ..text_column(role, axis.name(), axis.swept)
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
    let method = match column.role {
        Role::Learner => Some(&configuration.learner),
        Role::Strategy => configuration.strategy.as_ref(),
        _ => None,
    };
    let of_method = if column.is_ratio { Method::ratio } else { Method::setting };
    let setting = method.and_then(|method| of_method(method, name)).or_else(|| {
        let mut settings = plan.situations[configuration.situation].settings_of(column.role);
        settings.find(|named| named.name == name).map(|named| &named.setting)
    });
    match setting {
        None => Json::Null,
        Some(Setting::File(file)) => file.name.clone().into(),
        Some(list @ (Setting::List(_) | Setting::Mapping(_))) => list.to_string().into(),
        Some(other) => other.to_json(),
    }
}
