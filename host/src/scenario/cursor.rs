//! Reading one value of a document as a number, a name, a list or a mapping.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use strum::VariantArray;
use tdlab_plugin_api::Mapping;

use super::arithmetic;
use super::place::Place;
use super::yaml::{Key, Node};
use crate::files::Input;
use crate::{limits, text};

/// A message quotes at most this many characters of a value.
const QUOTED_CHARACTERS: usize = 60;

/// A value, and where it stands.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    pub node: &'a Node,
    pub place: Place,
}

impl<'a> Cursor<'a> {
    /// Each key in its usual spelling, with its value.
    pub fn pairs(&self) -> Result<Vec<(&'a str, Self)>> {
        Ok(self.entries()?.map(|(key, value)| (key.usual.as_str(), value)).collect())
    }

    fn entries(&self) -> Result<impl Iterator<Item = (&'a Key, Self)>> {
        let Node::Map(pairs) = self.node else {
            return Err(self.invalid("a mapping of `key: value`, with a space after each colon"));
        };
        Ok(pairs.iter().map(|(key, node)| (key, Self { node, place: self.place.key(&key.usual) })))
    }

    /// A mapping of the user's own names, with its keys as they were written.
    pub fn mapping(&self) -> Result<Mapping> {
        let mut pairs = Vec::new();
        for (key, value) in self.entries()? {
            for item in value.items() {
                // Looking up each number's spelling would be slow, and only its value matters.
                let text = if let Node::Real(number) = item.node {
                    number.to_string()
                } else {
                    item.text()?
                };
                pairs.push((key.written.clone(), Some(text)));
            }
        }
        Ok(Mapping { pairs })
    }

    /// The values under `keys`, which are all that the mapping may have.
    pub fn fields<const N: usize>(&self, keys: [&str; N]) -> Result<[Option<Self>; N]> {
        let mut fields = [const { None }; N];
        // Keys such as `x-defaults` are for holding anchors.
        for (key, value) in self.pairs()?.into_iter().filter(|(key, _)| !key.starts_with("x_")) {
            match keys.iter().position(|&known| known == key) {
                Some(position) => fields[position] = (*value.node != Node::Null).then_some(value),
                None => return Err(value.unknown_key(key, keys)),
            }
        }
        Ok(fields)
    }

    pub fn unknown_key<'k>(
        &self,
        key: &str,
        known: impl IntoIterator<Item = &'k str>,
    ) -> anyhow::Error {
        self.place.refusal(match self.node {
            Node::Null if key.contains(':') => "put a space after the colon".to_owned(),
            Node::Null if key.parse::<f64>().is_ok() => {
                "a stray number; write decimals with a point".to_owned()
            }
            _ => format!("unknown key; {}", text::suggestion(key, known)),
        })
    }

    /// A list's items, or else the value alone.
    pub fn items(&self) -> Vec<Self> {
        let Node::List(items) = self.node else { return vec![self.clone()] };
        items
            .iter()
            .enumerate()
            .map(|(index, node)| Self { node, place: self.place.index(index) })
            .collect()
    }

    pub fn text(&self) -> Result<String> {
        Ok(match self.node {
            Node::Text(text) => text.clone(),
            Node::Integer(number) => number.to_string(),
            Node::Flag(flag) => self.place.spelling().unwrap_or(flag.to_string()),
            Node::Real(number) => self.place.spelling().unwrap_or(number.to_string()),
            _ => return Err(self.invalid("text")),
        })
    }

    pub fn number(&self) -> Option<f64> {
        let number = match self.node {
            Node::Integer(number) => Some(*number as f64),
            Node::Real(number) => Some(*number),
            Node::Text(text) => arithmetic::evaluate(text),
            _ => None,
        };
        // Adding 0 turns -0 into 0.
        number.filter(|number| number.is_finite()).map(|number| number + 0.0)
    }

    pub fn whole_number(&self, least: u64, most: u64) -> Result<u64> {
        match self.integer().map(u64::try_from) {
            Some(Ok(whole)) if (least..=most).contains(&whole) => Ok(whole),
            _ => Err(self.invalid(&format!("a whole number from {least} to the limit of {most}"))),
        }
    }

    fn integer(&self) -> Option<i128> {
        // Not by way of a real where that can be helped, because it would round a long seed.
        let exact = match self.node {
            Node::Integer(number) => Some(*number),
            Node::Text(text) => text.trim().replace('_', "").parse().ok(),
            _ => None,
        };
        exact.or_else(|| {
            let real = self.number()?;
            (real.fract() == 0.0).then_some(real as i128)
        })
    }

    pub fn flag(&self) -> Option<bool> {
        match self.text().ok()?.to_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        }
    }

    /// The variant that it names, in any spelling.
    pub fn choice<T: Copy + ToString + VariantArray>(&self) -> Result<T> {
        let names: Vec<String> = T::VARIANTS.iter().map(T::to_string).collect();
        Ok(T::VARIANTS[self.position_among(names.iter().map(String::as_str))?])
    }

    /// Which of these names it is, in any spelling.
    pub fn position_among<'n>(
        &self,
        names: impl Iterator<Item = &'n str> + Clone,
    ) -> Result<usize> {
        let name = self.text()?;
        let is_same = |known: &str| text::hyphenated(known) == text::hyphenated(&name);
        names.clone().position(is_same).ok_or_else(|| {
            let hint = text::suggestion(&name, names);
            self.place.refusal(format_args!("`{name}` is unknown; {hint}"))
        })
    }

    pub fn file(&self) -> Result<Arc<Input>> {
        let name = self.text()?;
        if let Some(table) = self.place.table(&name) {
            return Ok(table);
        }
        let path: PathBuf = self.place.folder().join(&name);
        let input = Input::read(&name, &path, &limits::TABLE_BYTES);
        input.map(Arc::new).map_err(|error| self.place.refusal(error))
    }

    /// The error for a value that is not what was `expected`.
    pub fn invalid(&self, expected: &str) -> anyhow::Error {
        let found = match self.node {
            Node::Null => "nothing".to_owned(),
            Node::List(items) if items.is_empty() => "an empty list".to_owned(),
            Node::List(_) => "a list".to_owned(),
            Node::Map(_) => "a mapping".to_owned(),
            _ => {
                let text = self.text().unwrap_or_default();
                let beginning: String = text.chars().take(QUOTED_CHARACTERS).collect();
                format!("`{beginning}`")
            }
        };
        let has_comma = matches!(self.node, Node::Text(text) if text.contains(','));
        let hint =
            if has_comma { "; write decimals with a point, and lists in [brackets]" } else { "" };
        self.place.refusal(format_args!("expected {expected}, found {found}{hint}"))
    }
}
