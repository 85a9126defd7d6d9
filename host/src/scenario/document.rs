//! A scenario's tree with the command line's `--set` applied, and typed access to it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::locate::PathSegment;
use super::place::{Override, Place, ScenarioText};
use super::yaml::{self, Node};
use crate::error::{refusal, refuse};
use crate::files::Input;
use crate::{limits, text};

/// A message quotes at most this many characters of a value.
const QUOTED_CHARACTERS: usize = 60;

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
        let mut root = yaml::parse(&text).map_err(|error| syntax_error(&name, &text, &error))?;
        let mut overrides = Vec::new();
        for assignment in assignments {
            let context = |error| refusal(format_args!("--set {assignment}: {error}"));
            let (keys, value) = parse_assignment(assignment).map_err(context)?;
            let mut written = Vec::new();
            assign(&mut root, &keys, &value, Vec::new(), &mut written).map_err(context)?;
            overrides.push(Override { assignment: assignment.clone(), paths: written });
        }
        Ok(Self { root, given: Arc::new(ScenarioText { name, text, overrides }) })
    }

    /// A scenario that a manifest holds.
    pub fn from_json(name: String, scenario: &serde_json::Value) -> Result<Self> {
        let given = Arc::new(ScenarioText { name, text: String::new(), overrides: Vec::new() });
        Ok(Self { root: yaml::build(scenario)?, given })
    }

    pub(super) fn root(&self) -> Cursor<'_> {
        Cursor { node: &self.root, place: Place::top(self.given.clone()) }
    }

    pub(super) fn stem(&self) -> String {
        Path::new(&self.given.name).file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }
}

fn syntax_error(name: &str, text: &str, error: &serde_yaml::Error) -> anyhow::Error {
    let line = error.location().map(|at| format!(":{}", at.line())).unwrap_or_default();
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
fn parse_assignment(assignment: &str) -> Result<(Vec<String>, Node)> {
    let Some((path, value)) = assignment.split_once('=') else {
        refuse!("write KEY=VALUE, such as learner.alpha=0.1");
    };
    if value.trim().is_empty() {
        refuse!("the value is missing; to remove a key, write {path}=null");
    }
    let keys: Vec<String> = path.replace(']', "").split(['.', '[']).map(yaml::usual_key).collect();
    limits::NESTING.check(keys.len() as f64)?;
    Ok((keys, yaml::parse(value)?))
}

/// Sets a value, and notes where in `written`. A key after a list goes to every entry.
fn assign(
    node: &mut Node,
    keys: &[String],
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
    match (&mut *node, key.parse::<usize>()) {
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
            let position = pairs.iter().position(|(other, _)| other == key).unwrap_or(pairs.len());
            if position == pairs.len() {
                pairs.push((key.clone(), Node::Null));
            }
            let (_, child) = &mut pairs[position];
            assign(child, rest, value, path_to(PathSegment::Key(key.clone())), written)
        }
        (scalar, _) => {
            let mut pairs = Vec::new();
            // A bare name is short for `use: NAME`.
            if matches!(scalar, Node::Text(_)) {
                pairs.push(("use".to_owned(), scalar.clone()));
            }
            *scalar = Node::Map(pairs);
            assign(node, keys, value, path, written)
        }
    }
}

/// A value, and where it stands.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    pub node: &'a Node,
    pub place: Place,
}

impl<'a> Cursor<'a> {
    pub fn pairs(&self) -> Result<Vec<(&'a str, Self)>> {
        let Node::Map(pairs) = self.node else {
            return Err(self.invalid("a mapping of `key: value`, with a space after each colon"));
        };
        let pair = |(key, node): &'a (String, Node)| {
            (key.as_str(), Self { node, place: self.place.key(key) })
        };
        Ok(pairs.iter().map(pair).collect())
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
            Node::Text(text) => text.trim().replace('_', "").replace('−', "-").parse().ok(),
            _ => None,
        };
        // Adding 0 turns -0 into 0.
        number.filter(|number| number.is_finite()).map(|number| number + 0.0)
    }

    pub fn whole(&self, least: u64, most: u64) -> Result<u64> {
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

    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T> {
        let name = self.text()?;
        for &(known, choice) in choices {
            if text::hyphenated(known) == text::hyphenated(&name) {
                return Ok(choice);
            }
        }
        let hint = text::suggestion(&name, choices.iter().map(|&(known, _)| known));
        Err(self.place.refusal(format_args!("`{name}` is unknown; {hint}")))
    }

    pub fn file(&self) -> Result<Arc<Input>> {
        let name = self.text()?;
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
