//! A JSON Schema of scenarios, for editors.

use serde_json::{Value as Json, json};
use strum::VariantArray;
use tdlab_plugin_api::abi::{self, Parameter};

use super::{Declared, FeatureKind, ModeName, Output, axis, problems, range, read};
use crate::plugins::{Kind, Registry, Setting};

pub fn schema(registry: &Registry, metrics: &[&str]) -> Json {
    let plugins =
        |kind: Kind| entry(registry.all().iter().copied().filter(|plugin| plugin.kind == kind));
    let count =
        |help: &str| json!({"description": help, "type": ["number", "string"], "minimum": 1});
    let metric = json!({"enum": metrics});
    let policy = json!({"type": ["array", "string", "object"]});
    let real = |help| parameter(&Parameter::new("", help, abi::REAL));
    let mut properties = json!({
        "name": {"description": "The study's name. Default: the file's stem."},
        "seed": {"description": "The seed of all randomness.", "type": "integer", "minimum": 0, "default": 0},
        "runs": count("Independent runs of each configuration. Default: 50."),
        "steps": count("The length of a run, in steps."),
        "episodes": count("The length of a run, in episodes."),
        "gamma": real("Overrides the environment's discount."),
        "max_episode_steps": count("Truncates episodes."),
        "environment": one_or_more(plugins(Kind::Environment)),
        "features": {"$ref": "#/definitions/features"},
        "policy": object(json!({"target": policy, "behaviour": policy, "behavior": policy})),
        "learner": one_or_more(plugins(Kind::Learner)),
        "measure": object(json!({
            "metrics": one_or_more(metric.clone()),
            "every": count("Steps or episodes between measurements."),
            "horizon": count("Rewards in a truncated return, for return-error."),
        })),
        "rank": object(json!({
            "metric": metric,
            "last": {"description": "The share of the run that counts, from its end. Default: 1."},
        })),
        "select": object(json!({
            "parameter": {"description": "The learner's parameter to choose.", "type": "string"},
            "among": {"description": "The candidates, or a mapping from several parameters to theirs.", "anyOf": [
                real(""),
                {"type": "object", "additionalProperties": real("")},
            ]},
            "mode": one_of::<ModeName>(),
            "budget": count("Trials for each strategy in each run."),
            "segment": count("Online, steps or episodes between decisions."),
            "objective": metric,
            "reference_runs": {"description": "Runs of the sweep behind the regret.", "minimum": 0},
        })),
        "strategy": one_or_more(plugins(Kind::Strategy)),
        "sinks": one_or_more(one_of::<Output>()),
    });
    let like_the_top = |key| match key {
        "label" => label(),
        _ => json!({"$ref": format!("#/properties/{key}")}),
    };
    properties["problems"] =
        one_or_more(object(named(problems::KEYS, problems::KEYS.map(like_the_top))));
    assert!(read::KEYS.iter().all(|key| properties.get(key).is_some()), "a key has no schema");
    let number = json!({"type": ["number", "string"]});
    let scale = one_of::<range::Spacing>();
    let range =
        named(range::RANGE_KEYS, [number.clone(), number.clone(), number.clone(), number, scale]);
    let mut schema = object(properties);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema["title"] = "tdlab scenario".into();
    schema["anyOf"] = json!([{"required": ["environment"]}, {"required": ["problems"]}]);
    schema["patternProperties"] = json!({"^x-": {}});
    schema["definitions"] = json!({
        "range": object(range),
        "ratio": object(named(axis::RATIO_KEYS, [real(""), json!({"type": "string"})])),
        "features": one_or_more(entry(FeatureKind::VARIANTS.iter().copied())),
    });
    schema
}

fn named<const N: usize>(keys: [&str; N], values: [Json; N]) -> Json {
    keys.into_iter().zip(values).collect()
}

fn object(properties: Json) -> Json {
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

fn one_of<T: ToString + VariantArray>() -> Json {
    json!({"enum": Vec::from_iter(T::VARIANTS.iter().map(T::to_string))})
}

fn one_or_more(item: Json) -> Json {
    json!({"anyOf": [item, {"type": "array", "items": item}]})
}

fn entry(all: impl IntoIterator<Item = impl Declared>) -> Json {
    let mut forms = Vec::new();
    for declared in all {
        let name = json!({"const": declared.name()});
        let mut properties = json!({
            "use": name,
            "label": label(),
            "samples": {"description": "Draws from the ranges that have no steps."},
        });
        if declared.is_learner() {
            properties["features"] = json!({"$ref": "#/definitions/features"});
        }
        for own in declared.parameters() {
            properties[own.name.get()] = parameter(own);
        }
        let mut with_parameters = object(properties);
        with_parameters["required"] = json!(["use"]);
        forms.extend([name, with_parameters]);
    }
    json!({"anyOf": forms})
}

fn label() -> Json {
    json!({"description": "The name to show in results."})
}

fn parameter(parameter: &Parameter) -> Json {
    let choices: Vec<&str> = parameter.choices.get().iter().map(|choice| choice.get()).collect();
    let single = match parameter.kind {
        abi::REAL | abi::INTEGER => {
            let mut number =
                json!({"type": if parameter.kind == abi::REAL { "number" } else { "integer" }});
            let lower =
                if parameter.has(abi::ABOVE_MINIMUM) { "exclusiveMinimum" } else { "minimum" };
            for (key, bound) in [(lower, parameter.minimum), ("maximum", parameter.maximum)] {
                if bound.is_finite() {
                    number[key] = bound.into();
                }
            }
            let spelt = json!({"type": "string", "pattern": "^[-+0-9._eE^*/() ]+$"});
            json!({"anyOf": [number, spelt, {"$ref": "#/definitions/range"}, {"$ref": "#/definitions/ratio"}]})
        }
        abi::BOOLEAN => json!({"type": "boolean"}),
        _ if parameter.has(abi::MAY_BE_MAPPING) => json!({"type": ["string", "number", "object"]}),
        _ if choices.is_empty() => json!({"type": ["string", "number"]}),
        _ => json!({"enum": choices}),
    };
    let mut schema = one_or_more(single);
    schema["description"] = parameter.help.get().into();
    if parameter.fallback.is_set != 0 {
        schema["default"] = Setting::default_of(parameter).to_json();
    }
    schema
}
