//! One parameter's value, on the host's side.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value as Json, json};
use tdlab_plugin_api::Mapping;
use tdlab_plugin_api::abi::{self, Parameter, Slice, Text, Value};

use crate::files::Input;
use crate::text;

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Unset,
    Number(f64),
    Flag(bool),
    Text(Arc<str>),
    List(Arc<[String]>),
    Mapping(Arc<Mapping>),
    File(Arc<Input>),
}

impl Setting {
    pub fn default_of(parameter: &Parameter) -> Self {
        let Value { is_set, number, text, .. } = parameter.fallback;
        match parameter.kind {
            _ if is_set == 0 => Self::Unset,
            abi::REAL | abi::INTEGER => Self::Number(number),
            abi::BOOLEAN => Self::Flag(number != 0.0),
            abi::TEXT => Self::Text(text.get().into()),
            _ => Self::Unset,
        }
    }

    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }

    /// As a scenario would write it, from any folder.
    pub(crate) fn to_json(&self) -> Json {
        match self {
            Self::Unset => Json::Null,
            &Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
                json!(number as i64)
            }
            Self::Number(number) => json!(number),
            Self::Flag(flag) => json!(flag),
            Self::Text(text) => json!(**text),
            Self::List(items) => json!(**items),
            Self::Mapping(mapping) => mapping_to_json(mapping),
            Self::File(file) => json!(file.path.to_string_lossy()),
        }
    }

    /// What results depend on: a file's content, not its place.
    pub(crate) fn identity(&self) -> String {
        match self {
            Self::File(file) => file.hash.clone(),
            other => other.to_json().to_string(),
        }
    }

    /// Lends settings to a plugin. They repeat `parameters` once for each lane.
    pub(super) fn lend<R>(
        settings: &[Self],
        parameters: &[Parameter],
        call: impl FnOnce(Slice<'_, Value<'_>>) -> R,
    ) -> R {
        let items: Vec<Vec<Text<'_>>> = settings.iter().map(Self::items).collect();
        let values = settings.iter().zip(&items).zip(parameters.iter().cycle());
        let values = values.map(|((setting, items), parameter)| {
            let set = Value { items: Slice::new(items), ..Value::number(0.0) };
            match setting {
                Self::Unset => Value::UNSET,
                Self::Number(number) => Value::number(*number),
                Self::Flag(flag) => Value::number(f64::from(*flag)),
                Self::Text(text) => {
                    let position =
                        parameter.choices.get().iter().position(|it| it.get() == &**text);
                    Value { number: position.unwrap_or(0) as f64, text: Text::new(text), ..set }
                }
                Self::List(_) => set,
                Self::Mapping(_) => Value { number: 1.0, ..set },
                Self::File(file) => Value { text: Text::new(&file.name), ..set },
            }
        });
        call(Slice::new(&values.collect::<Vec<_>>()))
    }

    fn items(&self) -> Vec<Text<'_>> {
        match self {
            Self::List(items) => items.iter().map(|item| Text::new(item)).collect(),
            Self::Mapping(mapping) => {
                let texts =
                    mapping.pairs.iter().flat_map(|(key, value)| [key].into_iter().chain(value));
                texts.map(|text| Text::new(text)).collect()
            }
            Self::File(file) => vec![Text::new(&file.text)],
            _ => Vec::new(),
        }
    }
}

pub(crate) fn mapping_to_json(mapping: &Mapping) -> Json {
    let entry = |pairs: &[(String, Option<String>)]| match pairs {
        [(key, value)] => (key.clone(), json!(value)),
        _ => (pairs[0].0.clone(), json!(pairs.iter().map(|(_, value)| value).collect_vec())),
    };
    Json::Object(mapping.pairs.chunk_by(|a, b| a.0 == b.0).map(entry).collect())
}

impl fmt::Display for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unset => Ok(()),
            Self::Number(number) => formatter.write_str(&text::exact(*number)),
            Self::Flag(flag) => write!(formatter, "{flag}"),
            Self::Text(text) => formatter.write_str(text),
            Self::List(items) => formatter.write_str(&items.join(" ")),
            Self::Mapping(mapping) => write!(formatter, "{}", mapping_to_json(mapping)),
            Self::File(file) => {
                write!(formatter, "{}", file.path.file_name().unwrap_or_default().display())
            }
        }
    }
}
