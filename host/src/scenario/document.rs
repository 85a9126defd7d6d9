//! A scenario's tree with the command line's `--set` applied, and typed access to it.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use super::cursor::Cursor;
use super::locate::PathSegment;
use super::place::{Override, Place, ScenarioText};
use super::yaml::{self, Key, Node};
use crate::error::{refusal, refuse};
use crate::files::Input;
use crate::limits;

pub struct Document {
    root: Node,
    given: Arc<ScenarioText>,
}

impl Document {
    pub fn read(path: &Path, assignments: &[String]) -> Result<Self> {
        let name = path.display().to_string();
        if path.is_dir() || !path.exists() {
            refuse!("there is no scenario file {name}; `tdlab example` lists some to start from");
        }
        let input = Input::read(&name, path, &limits::SCENARIO_BYTES).map_err(refusal)?;
        Self::parse(name, input.text, assignments)
    }

    /// `name` is the path that messages show, and that paths in the text are relative to.
    pub fn parse(name: String, text: String, assignments: &[String]) -> Result<Self> {
        // Text pasted from a page has spaces that YAML does not take for spaces.
        let text = text.replace('\u{a0}', " ");
        let root = yaml::parse(&text).map_err(|error| syntax_error(&name, &text, &error))?;
        let given = Arc::new(ScenarioText { name, text, ..ScenarioText::default() });
        Self { root, given }.assigning(assignments)
    }

    /// With changes such as `learner.alpha=0.1`.
    pub fn assigning(mut self, assignments: &[String]) -> Result<Self> {
        for assignment in assignments {
            let context = |error| refusal(format_args!("--set {assignment}: {error}"));
            let (keys, value) = parse_assignment(assignment).map_err(context)?;
            let mut paths = Vec::new();
            assign(&mut self.root, &keys, &value, Vec::new(), &mut paths).map_err(context)?;
            let applied = Override { assignment: assignment.clone(), paths };
            Arc::make_mut(&mut self.given).overrides.push(applied);
        }
        Ok(self)
    }

    /// A scenario that a manifest or a program holds.
    pub fn from_json(name: String, scenario: &serde_json::Value) -> Result<Self> {
        let given = Arc::new(ScenarioText { name, ..ScenarioText::default() });
        Ok(Self { root: yaml::build(scenario)?, given })
    }

    /// Has a table, as CSV or Parquet, stand in for the file of this name.
    pub fn add_table(&mut self, name: &str, bytes: Vec<u8>) -> Result<()> {
        let table = Input::held(name, bytes).map_err(refusal)?;
        Arc::make_mut(&mut self.given).tables.push(Arc::new(table));
        Ok(())
    }

    /// Removes a key of the top level, in any spelling.
    pub(crate) fn remove(&mut self, key: &str) {
        if let Node::Map(pairs) = &mut self.root {
            pairs.retain(|(other, _)| other.usual != key);
        }
    }

    pub(super) fn root(&self) -> Cursor<'_> {
        Cursor { node: &self.root, place: Place::top(self.given.clone()) }
    }

    pub(super) fn stem(&self) -> String {
        Path::new(&self.given.name).file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }
}

fn syntax_error(name: &str, text: &str, error: &serde_yaml::Error) -> anyhow::Error {
    let line = error.location().map_or_default(|at| format!(":{}", at.line()));
    let indented_by_tab = text.lines().any(|line| line.trim_start_matches(' ').starts_with('\t'));
    let hint = if indented_by_tab {
        "; YAML is indented with spaces, not tabs"
    } else if error.to_string().contains("mapping values are not allowed") {
        "; to give a plugin parameters, put its name on a line `use: NAME` beside them"
    } else {
        ""
    };
    refusal(format_args!("{name}{line}: {error}{hint}"))
}

/// The keys and the value of `learner[1].alpha=0.1`.
fn parse_assignment(assignment: &str) -> Result<(Vec<Key>, Node)> {
    let Some((path, value)) = assignment.split_once('=') else {
        refuse!("write KEY=VALUE, such as learner.alpha=0.1");
    };
    if value.trim().is_empty() {
        refuse!("the value is missing; to remove a key, write {path}=null");
    }
    let keys: Vec<Key> = path.replace(']', "").split(['.', '[']).map(Key::new).collect();
    limits::NESTING.check(keys.len() as f64)?;
    Ok((keys, yaml::parse(value)?))
}

/// Sets a value, and notes where in `written`. A key after a list goes to every entry.
fn assign(
    node: &mut Node,
    keys: &[Key],
    value: &Node,
    path: Vec<PathSegment>,
    written: &mut Vec<Vec<PathSegment>>,
) -> Result<()> {
    let Some((key, rest)) = keys.split_first() else {
        *node = value.clone();
        written.push(path);
        return Ok(());
    };
    let path_to = |segment: PathSegment| [path.clone(), vec![segment]].concat();
    match (&mut *node, key.usual.parse::<usize>()) {
        (Node::List(items), Ok(index)) => match items.get_mut(index) {
            Some(item) => assign(item, rest, value, path_to(PathSegment::Index(index)), written),
            None => refuse!("the list has no entry {index}; entries count from 0"),
        },
        (Node::List(items), Err(_)) => {
            for (index, item) in items.iter_mut().enumerate() {
                assign(item, keys, value, path_to(PathSegment::Index(index)), written)?;
            }
            Ok(())
        }
        // A single value stands for a list of one.
        (_, Ok(0)) => assign(node, rest, value, path, written),
        (_, Ok(index)) => refuse!("there is only one entry, so no entry {index}"),
        (Node::Map(pairs), _) => {
            let known = pairs.iter().position(|(other, _)| other.usual == key.usual);
            let position = known.unwrap_or_else(|| {
                pairs.push((key.clone(), Node::Null));
                pairs.len() - 1
            });
            let (_, child) = &mut pairs[position];
            assign(child, rest, value, path_to(PathSegment::Key(key.usual.clone())), written)
        }
        (scalar, _) => {
            let mut pairs = Vec::new();
            // A bare name is short for `use: NAME`.
            if matches!(scalar, Node::Text(_)) {
                pairs.push((Key::new("use"), scalar.clone()));
            }
            *scalar = Node::Map(pairs);
            assign(node, keys, value, path, written)
        }
    }
}
