//! YAML text to a tree: merges applied, keys in their usual spelling, and size limited.

use std::cell::Cell;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::limits::{NESTING, SCENARIO_NODES};

pub const MERGE: &str = "<<";

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Null,
    Flag(bool),
    Integer(i128),
    Real(f64),
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

/// `Alpha-Decay` is `alpha_decay`.
pub fn usual_key(key: &str) -> String {
    match key.trim().to_lowercase().replace(['-', ' '], "_") {
        key if key == "behavior" => "behaviour".to_owned(),
        key => key,
    }
}

pub fn parse(text: &str) -> Result<Node, serde_yaml::Error> {
    // The scanner's time grows with the square of the open brackets, and it runs to the end first.
    let depth = text.bytes().scan(0_u64, |depth, byte| {
        *depth = depth.saturating_add_signed(
            i64::from(b"[{".contains(&byte)) - i64::from(b"]}".contains(&byte)),
        );
        Some(*depth)
    });
    NESTING.check((depth.max().unwrap_or(0) / 8) as f64).map_err(serde_yaml::Error::custom)?;
    build(serde_yaml::Deserializer::from_str(text))
}

pub fn build<'de, D: Deserializer<'de>>(source: D) -> Result<Node, D::Error> {
    Builder { nodes: &Cell::new(0), depth: 0 }.deserialize(source)
}

/// Counts nodes as it builds them, because aliases can make a small file a huge tree.
#[derive(Clone, Copy)]
struct Builder<'a> {
    nodes: &'a Cell<usize>,
    depth: usize,
}

impl Builder<'_> {
    fn count<E: Error>(self, text: &str) -> Result<(), E> {
        self.nodes.set(self.nodes.get() + 1 + text.len() / 64);
        SCENARIO_NODES.check(self.nodes.get() as f64).map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        self.count("")?;
        NESTING.check(self.depth as f64).map_err(Error::custom)?;
        deserializer.deserialize_any(Self { depth: self.depth + 1, ..self })
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty) => $make:expr;)*) => {$(
        fn $method<E: Error>(self, value: $type) -> Result<Node, E> {
            Ok($make(value))
        }
    )*};
}

impl<'de> Visitor<'de> for Builder<'_> {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value without a tag")
    }

    scalars! {
        visit_bool(bool) => Node::Flag;
        visit_i64(i64) => |value| Node::Integer(i128::from(value));
        visit_u64(u64) => |value| Node::Integer(i128::from(value));
        visit_i128(i128) => Node::Integer;
        visit_u128(u128) => |value| Node::Real(value as f64);
        visit_f64(f64) => Node::Real;
    }

    fn visit_unit<E: Error>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_none<E: Error>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Node, E> {
        self.count(text).map(|()| Node::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        let items = std::iter::from_fn(|| items.next_element_seed(self).transpose());
        items.collect::<Result<_, _>>().map(Node::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let (mut pairs, mut merged) = (Vec::new(), Vec::new());
        let mut seen = std::collections::HashSet::new();
        while let Some(key) = access.next_key_seed(Key(|key: &str| {
            let usual = usual_key(key);
            if seen.insert(usual.clone()) {
                Ok(usual)
            } else {
                Err(format!("`{key}` is given twice"))
            }
        }))? {
            self.count(&key)?;
            match (key.as_str(), access.next_value_seed(self)?) {
                (MERGE, Node::List(maps)) => merged = maps,
                (MERGE, map) => merged = vec![map],
                (_, value) => pairs.push((key, value)),
            }
        }
        for map in merged {
            let Node::Map(more) = map else {
                return Err(Error::custom("`<<` merges only mappings"));
            };
            pairs.extend(more.into_iter().filter(|(key, _)| seen.insert(key.clone())));
        }
        Ok(Node::Map(pairs))
    }
}

/// Looks at a key while the parser is still on it, so that an error carries the key's own line.
pub struct Key<F>(pub F);

impl<'de, T, F: FnOnce(&str) -> Result<T, String>> DeserializeSeed<'de> for Key<F> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<T, F: FnOnce(&str) -> Result<T, String>> Visitor<'_> for Key<F> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<T, E> {
        self.0(key).map_err(E::custom)
    }
}
