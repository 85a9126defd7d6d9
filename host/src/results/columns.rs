//! Parameters as the columns of result tables.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tdlab_plugin_api::abi;

use crate::plan::{Configuration, Plan, Role};
use crate::plugins::Setting;
use crate::scenario::Axis;
use crate::text;

/// Names that result tables use for something else.
#[rustfmt::skip]
const RESERVED: [&str; 31] = [
    "label", "learner", "strategy", "metric", "mean", "stderr", "final", "runs", "diverged", "run",
    "selected", "trials", "steps", "index", "value", "time", "configuration", "status", "diverged_at",
    "reward_rate", "weights", "values", "seconds", "path", "allocation", "choice", "regret", "error",
    "best", "chose_best", "regret_stderr",
];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// The parameter's name, qualified by its role where that would be ambiguous.
    pub name: String,
    pub role: Role,
    pub parameter: String,
    pub kind: Kind,
    /// Whether the scenario gave it a list or a range.
    pub swept: bool,
    /// The least and the greatest value that the parameter allows.
    pub bounds: [Option<f64>; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Integer,
    Real,
    Flag,
    Text,
}

pub(super) fn of(plan: &Plan) -> Vec<Column> {
    let scenario = &plan.scenario;
    let column = |role: Role, name: &str, kind: Kind, swept: bool, bounds: [f64; 2]| {
        let bounds = bounds.map(|bound| bound.is_finite().then_some(bound));
        Column { name: name.to_owned(), role, parameter: name.to_owned(), kind, swept, bounds }
    };
    let axes: Vec<(Role, &Axis)> = itertools::chain!(
        scenario.environment.axes.iter().map(|axis| (Role::Environment, axis)),
        scenario.features.iter().flat_map(|it| &it.axes).map(|axis| (Role::Features, axis)),
        scenario.learners.iter().flat_map(|it| &it.axes).map(|axis| (Role::Learner, axis)),
        scenario.strategies.iter().flat_map(|it| &it.axes).map(|axis| (Role::Strategy, axis)),
    )
    .collect();
    let gamma = (!scenario.gamma.is_empty())
        .then(|| column(Role::Scenario, "gamma", Kind::Real, scenario.gamma.len() > 1, [0.0, 1.0]));
    let mut columns = Vec::from_iter(gamma);
    let selected =
        scenario.select.as_ref().map(|select| (Role::Learner, select.parameter.as_str()));
    // A parameter that nobody sets would be a column of nulls.
    for (role, axis) in axes.into_iter().filter(|(role, axis)| {
        axis.values != [Setting::Unset] || selected == Some((*role, axis.name()))
    }) {
        let kind = match axis.parameter.kind {
            abi::INTEGER => Kind::Integer,
            abi::REAL => Kind::Real,
            abi::BOOLEAN => Kind::Flag,
            _ => Kind::Text,
        };
        match columns.iter_mut().find(|other| other.role == role && other.parameter == axis.name())
        {
            Some(other) => {
                (other.kind, other.swept) = (common(other.kind, kind), other.swept || axis.swept)
            }
            None => columns.push(column(
                role,
                axis.name(),
                kind,
                axis.swept,
                [axis.parameter.minimum, axis.parameter.maximum],
            )),
        }
    }
    let metrics =
        plan.protocol.metrics.iter().map(|metric| super::table::column_name(*metric)).collect_vec();
    let is_ambiguous = |it: &Column| {
        let rivals =
            columns.iter().filter(|other| other.name == it.name && (other.swept || !it.swept));
        rivals.count() > 1
            || RESERVED.contains(&it.name.as_str())
            || metrics.iter().any(|metric| it.name.starts_with(metric))
    };
    let qualified = |it: &Column| Column {
        name: format!("{:?}.{}", it.role, it.name).to_lowercase(),
        ..it.clone()
    };
    columns.iter().map(|it| if is_ambiguous(it) { qualified(it) } else { it.clone() }).collect()
}

fn common(a: Kind, b: Kind) -> Kind {
    match (a, b) {
        _ if a == b => a,
        (Kind::Integer | Kind::Real, Kind::Integer | Kind::Real) => Kind::Real,
        _ => Kind::Text,
    }
}

impl Column {
    pub(super) fn value(&self, plan: &Plan, configuration: &Configuration) -> Json {
        let method = match self.role {
            Role::Learner => Some(&configuration.learner),
            Role::Strategy => configuration.strategy.as_ref(),
            _ => None,
        };
        let mut settings = plan.situations[configuration.situation].settings.iter();
        let of_method =
            method.and_then(|method| Some(&method.settings[method.position(&self.parameter)?]));
        match of_method.or_else(|| {
            settings.find(|it| it.0 == self.role && it.1 == self.parameter).map(|it| &it.2)
        }) {
            Some(Setting::File(file)) => file.name.clone().into(),
            Some(list @ Setting::List(_)) => list.to_string().into(),
            other => other.map_or(Json::Null, Setting::to_json),
        }
    }
}

pub(super) fn show(value: &Json) -> String {
    match value {
        Json::Null => String::new(),
        Json::String(text) => text.clone(),
        other => other.as_f64().map_or_else(|| other.to_string(), text::exact),
    }
}
