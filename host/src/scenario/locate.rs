//! Finding a value in the YAML text again.
//!
//! serde_yaml gives positions only with its errors, so this parses once more and fails on purpose
//! at the value. A second parser that keeps positions would be more direct, but parsers disagree
//! about what is YAML: a file that only serde_yaml accepts would lose its lines and spellings.

use std::cell::RefCell;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::yaml::{InspectScalar, MERGE, usual_key};

/// The way from a mapping or a list to one of its values.
#[derive(Clone, Debug, PartialEq)]
pub enum PathSegment {
    Key(String),
    Index(usize),
}

pub struct Location {
    pub line: usize,
    /// A scalar as it was typed, where parsing loses something: `1.10`, `007`.
    pub spelling: Option<String>,
}

pub fn locate(text: &str, path: &[PathSegment]) -> Option<Location> {
    let search = |follows_merges: bool| {
        let spelling = RefCell::new(None);
        let locator = Locator { path, follows_merges, spelling: &spelling };
        let error = locator.deserialize(serde_yaml::Deserializer::from_str(text)).err()?;
        Some(Location { line: error.location()?.line(), spelling: spelling.take() })
    };
    // A mapping's own key overrides a merged one, wherever it stands.
    search(false).or_else(|| search(true))
}

/// Follows a path. An error means that it has arrived, and `Ok` that the value is not there.
#[derive(Clone, Copy)]
struct Locator<'a> {
    /// What is left to follow.
    path: &'a [PathSegment],
    follows_merges: bool,
    spelling: &'a RefCell<Option<String>>,
}

impl Locator<'_> {
    fn descend(self) -> Self {
        Self { path: &self.path[1..], ..self }
    }
}

impl<'de> DeserializeSeed<'de> for Locator<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if !self.path.is_empty() {
            return deserializer.deserialize_any(self);
        }
        let record_and_fail = |spelling: &str| {
            self.spelling.replace(Some(spelling.to_owned()));
            Err(String::new())
        };
        InspectScalar(record_and_fail).deserialize(deserializer)
    }
}

/// A scalar on the way, such as `environment: random-walk`, is itself an error with a line.
impl<'de> Visitor<'de> for Locator<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a mapping or a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        for index in 0.. {
            let item = match self.path[0] {
                PathSegment::Index(wanted) if wanted == index => {
                    items.next_element_seed(self.descend())?
                }
                PathSegment::Index(_) => items.next_element::<IgnoredAny>()?.map(drop),
                // A list of mappings to merge.
                PathSegment::Key(_) => items.next_element_seed(self)?,
            };
            if item.is_none() {
                break;
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut pairs: A) -> Result<(), A::Error> {
        while let Some(key) = pairs.next_key::<String>()? {
            if self.path[0] == PathSegment::Key(usual_key(&key)) {
                pairs.next_value_seed(self.descend())?;
            } else if self.follows_merges && key == MERGE {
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
