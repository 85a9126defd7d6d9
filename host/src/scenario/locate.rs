//! Finding a value in the YAML text again. The parser gives positions only with its errors, so
//! this parses once more and fails on purpose at the value.

use std::cell::RefCell;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::yaml::{Key, MERGE, usual_key};

/// A step from a mapping or a list to one of its values.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Key(String),
    Index(usize),
}

pub struct Found {
    pub line: usize,
    /// A scalar as it was typed, where parsing loses something: `1.10`, `007`.
    pub spelling: Option<String>,
}

pub fn locate(text: &str, path: &[Step]) -> Option<Found> {
    // A mapping's own key overrides a merged one, wherever it stands.
    [false, true].into_iter().find_map(|merges| {
        let spelling = RefCell::new(None);
        let seek = Seek { path, merges, spelling: &spelling };
        let error = seek.deserialize(serde_yaml::Deserializer::from_str(text)).err()?;
        Some(Found { line: error.location()?.line(), spelling: spelling.take() })
    })
}

#[derive(Clone, Copy)]
struct Seek<'a> {
    path: &'a [Step],
    merges: bool,
    spelling: &'a RefCell<Option<String>>,
}

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if !self.path.is_empty() {
            return deserializer.deserialize_any(self);
        }
        let found = |spelling: &str| {
            self.spelling.replace(Some(spelling.to_owned()));
            Err(String::new())
        };
        Key(found).deserialize(deserializer)
    }
}

/// A scalar on the way, such as `environment: random-walk`, is itself an error with a line.
impl<'de> Visitor<'de> for Seek<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a mapping or a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for index in 0.. {
            let item = match self.path[0] {
                Step::Index(wanted) if wanted == index => {
                    items.next_element_seed(Self { path: &self.path[1..], ..self })?
                }
                Step::Index(_) => items.next_element::<IgnoredAny>()?.map(drop),
                // A list of mappings to merge.
                Step::Key(_) => items.next_element_seed(self)?,
            };
            if item.is_none() {
                break;
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut pairs: A) -> Result<(), A::Error> {
        while let Some(key) = pairs.next_key::<String>()? {
            if self.path[0] == Step::Key(usual_key(&key)) {
                pairs.next_value_seed(Self { path: &self.path[1..], ..self })?;
            } else if self.merges && key == MERGE {
                pairs.next_value_seed(self)?;
            } else {
                pairs.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Err(E::custom(""))
    }
}
