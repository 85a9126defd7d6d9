//! YAML text to a tree: merges applied, keys in their usual spelling, and size limited.

use std::cell::Cell;
use std::collections::HashSet;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use crate::limits::{NESTING, SCENARIO_NODES};

pub const MERGE: &str = "<<";

/// A long text takes the memory of many nodes, so it counts as one more for each so many bytes.
const BYTES_PER_NODE: usize = 64;
/// Brackets in quotes and comments are counted too, so their limit is this many times looser.
const BRACKETS_PER_LEVEL: u64 = 8;

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Null,
    Flag(bool),
    Integer(i128),
    Real(f64),
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Key, Node)>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    pub usual: String,
    /// It matters where the key is the user's own name for something.
    pub written: String,
}

impl Key {
    pub fn new(written: &str) -> Self {
        Self { usual: usual_key(written), written: written.to_owned() }
    }
}

/// `Alpha-Decay` is `alpha_decay`.
pub fn usual_key(key: &str) -> String {
    let key = key.trim().to_lowercase().replace(['-', ' '], "_");
    if key == "behavior" { "behaviour".to_owned() } else { key }
}

pub fn parse(text: &str) -> Result<Node, serde_yaml::Error> {
    // The scanner's time grows with the square of the open brackets, and it runs to the end first.
    let levels = most_open_brackets(text) / BRACKETS_PER_LEVEL;
    NESTING.check(levels as f64).map_err(serde_yaml::Error::custom)?;
    build(serde_yaml::Deserializer::from_str(text))
}

fn most_open_brackets(text: &str) -> u64 {
    let mut open = 0_u64;
    let mut most = 0;
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' => open += 1,
            b']' | b'}' => open = open.saturating_sub(1),
            _ => {}
        }
        most = most.max(open);
    }
    most
}

pub fn build<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Node, D::Error> {
    TreeBuilder { nodes: &Cell::new(0), depth: 0 }.deserialize(deserializer)
}

/// Counts nodes as it builds them, because aliases can make a small file a huge tree.
#[derive(Clone, Copy)]
struct TreeBuilder<'a> {
    nodes: &'a Cell<usize>,
    depth: usize,
}

impl TreeBuilder<'_> {
    fn count_node<E: Error>(self, text: &str) -> Result<(), E> {
        self.nodes.set(self.nodes.get() + 1 + text.len() / BYTES_PER_NODE);
        SCENARIO_NODES.check(self.nodes.get() as f64).map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for TreeBuilder<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Node, D::Error> {
        self.count_node("")?;
        NESTING.check(self.depth as f64).map_err(Error::custom)?;
        deserializer.deserialize_any(Self { depth: self.depth + 1, ..self })
    }
}

impl<'de> Visitor<'de> for TreeBuilder<'_> {
    type Value = Node;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a value without a tag")
    }

    fn visit_bool<E: Error>(self, flag: bool) -> Result<Node, E> {
        Ok(Node::Flag(flag))
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Node, E> {
        Ok(Node::Integer(number.into()))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Node, E> {
        Ok(Node::Integer(number.into()))
    }

    fn visit_i128<E: Error>(self, number: i128) -> Result<Node, E> {
        Ok(Node::Integer(number))
    }

    fn visit_u128<E: Error>(self, number: u128) -> Result<Node, E> {
        Ok(Node::Real(number as f64))
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Node, E> {
        Ok(Node::Real(number))
    }

    fn visit_unit<E: Error>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_none<E: Error>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Node, E> {
        self.count_node(text)?;
        Ok(Node::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(self)? {
            items.push(item);
        }
        Ok(Node::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Node, A::Error> {
        let mut pairs = Vec::new();
        let mut merged = Vec::new();
        let mut seen = HashSet::new();
        while let Some(key) =
            access.next_key_seed(InspectScalar(|key: &str| new_key(key, &mut seen)))?
        {
            self.count_node(&key.usual)?;
            match (key.usual.as_str(), access.next_value_seed(self)?) {
                (MERGE, Node::List(maps)) => merged = maps,
                (MERGE, map) => merged = vec![map],
                (_, value) => pairs.push((key, value)),
            }
        }
        for map in merged {
            let Node::Map(inherited) = map else {
                return Err(Error::custom("`<<` merges only mappings"));
            };
            for (key, value) in inherited {
                if seen.insert(key.usual.clone()) {
                    pairs.push((key, value));
                }
            }
        }
        Ok(Node::Map(pairs))
    }
}

/// Refuses a key that the mapping has already, in any spelling.
fn new_key(written: &str, seen: &mut HashSet<String>) -> Result<Key, String> {
    let key = Key::new(written);
    if !seen.insert(key.usual.clone()) {
        return Err(format!("`{written}` is given twice"));
    }
    Ok(key)
}

/// Looks at a scalar while the parser is still on it, so that an error carries its own line.
pub struct InspectScalar<F>(pub F);

impl<'de, T, F: FnOnce(&str) -> Result<T, String>> DeserializeSeed<'de> for InspectScalar<F> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<T, F: FnOnce(&str) -> Result<T, String>> Visitor<'_> for InspectScalar<F> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a key")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
        let Self(inspect) = self;
        inspect(text).map_err(E::custom)
    }
}
