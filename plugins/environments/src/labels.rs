//! Numbering the states, or the actions, in a user's table.

use std::cmp::Ordering;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use tdlab_plugin_api::table::{Label, Line, Record, Table};
use tdlab_plugin_api::{Result, StateNotes, World, abi, log};

/// What spreadsheets and programs write for a value that they lack, in lower case.
const GAPS: [&str; 9] = ["na", "n/a", "#n/a", "<na>", "none", "null", "nil", "-", "?"];

/// A label's position among those that have been seen.
pub type LabelId = u32;

#[derive(Default)]
pub struct Labels {
    seen: IndexSet<Label, FxBuildHasher>,
    /// A shortcut past the hashing for small numbers: one more than the id.
    by_number: Vec<LabelId>,
    /// How tuples were first written.
    spellings: FxHashMap<LabelId, String>,
    /// Those that need a number, each with the row that first showed it. The rest only end episodes.
    used: Vec<(LabelId, Line)>,
    is_used: Vec<bool>,
}

/// The settled numbers of the labels in use.
pub struct Numbering {
    /// One more than the greatest number.
    pub count: u32,
    /// By id.
    pub numbers: Vec<u32>,
    /// By number. Empty if each label is its own number.
    pub names: Vec<String>,
}

impl Labels {
    /// The label that these cells make up.
    #[inline]
    pub fn note(&mut self, row: &Record<'_>, columns: &[usize]) -> LabelId {
        if let [column] = *columns
            && let Ok(number) = row.text(column).parse::<usize>()
            && let Some(id) = self.by_number.get(number).and_then(|entry| entry.checked_sub(1))
        {
            return id;
        }
        self.note_by_hash(row, columns)
    }

    fn note_by_hash(&mut self, row: &Record<'_>, columns: &[usize]) -> LabelId {
        let (position, is_new) = self.seen.insert_full(row.label(columns));
        let id = position as LabelId;
        if !is_new {
            return id;
        }
        self.is_used.push(false);
        let label = &self.seen[position];
        if let Some(number) = index_of(label) {
            self.by_number.resize(self.by_number.len().max(number as usize + 1), 0);
            self.by_number[number as usize] = id + 1;
        } else if let (Label::Point(_), &[column]) = (label, columns)
            && !label.is_fractional()
            && !row.text(column).contains(['.', '\n'])
        {
            self.spellings.insert(id, row.text(column).to_owned());
        }
        id
    }

    /// Says that the label needs a number, as the row at `line` shows.
    #[inline]
    pub fn mark_used(&mut self, id: LabelId, line: Line) -> LabelId {
        if !std::mem::replace(&mut self.is_used[id as usize], true) {
            self.used.push((id, line));
        }
        id
    }

    pub fn get(&self, id: LabelId) -> &Label {
        &self.seen[id as usize]
    }

    pub fn name(&self, id: LabelId) -> String {
        self.spellings.get(&id).cloned().unwrap_or_else(|| self.get(id).to_string())
    }

    /// The label in use that a scenario calls `text`.
    pub fn find(&self, text: &str) -> Option<LabelId> {
        let position = self.seen.get_index_of(&Label::parse(text.trim()))?;
        self.is_used[position].then_some(position as LabelId)
    }

    /// Those in use, in order of first appearance.
    pub fn in_use(&self) -> impl ExactSizeIterator<Item = (LabelId, &Label, Line)> + Clone {
        self.used.iter().map(|&(id, line)| (id, self.get(id), line))
    }

    /// Where a label in use first has a number that is not whole.
    pub fn first_fraction(&self) -> Option<Line> {
        self.in_use().find_map(|(_, label, line)| label.is_fractional().then_some(line))
    }

    /// Refuses a gap or a slip that would otherwise pass for a state or an action, which `noun` names.
    pub fn check(&self, table: &Table<'_>, noun: &str) -> Result<()> {
        let names = self.in_use().filter(|(_, label, _)| matches!(label, Label::Name(_))).count();
        let numbers = self.used.len() - names;
        let mut by_lower_case = FxHashMap::default();
        let mut first_doubt = None;
        for (_, label, line) in self.in_use() {
            let refuse = |fault: String| Err(format!("{}: {fault}", table.place(line)));
            let name = match label {
                Label::Missing => return refuse(format!("the {noun} is blank, or not a number")),
                Label::Name(name) => name,
                _ => continue,
            };
            if name.ends_with([']', ')']) && name.contains("...") {
                let advice = "save a column for each number";
                return refuse(format!("this array was printed with numbers left out; {advice}"));
            }
            let lower_case = name.to_lowercase();
            let is_slip = names == 1 && name.contains(|letter: char| letter.is_ascii_digit());
            if numbers > 0 && (is_slip || GAPS.contains(&lower_case.as_str())) {
                return refuse(format!("the {noun} is `{name}`, where others are numbers"));
            }
            let doubt = match by_lower_case.insert(lower_case, name) {
                Some(other) => format!("`{other}` and `{name}` are taken to be two {noun}s"),
                None if names == 1 && numbers > 1 => {
                    format!("among numbers, `{name}` is taken to be one more {noun}")
                }
                None => continue,
            };
            first_doubt.get_or_insert((line, doubt));
        }
        if let Some((line, doubt)) = first_doubt {
            log(abi::WARNING, &format!("{}: {doubt}", table.place(line)));
        }
        Ok(())
    }

    /// Refuses the one fraction among whole numbers.
    pub fn check_states(&self, table: &Table<'_>) -> Result<()> {
        let mut fractions = self.in_use().filter(|(_, label, _)| label.is_fractional());
        let has_whole = self.in_use().any(|(_, label, _)| matches!(label, Label::Whole(_)));
        if has_whole
            && let Some((_, label, line)) = fractions.next()
            && fractions.next().is_none()
        {
            let place = table.place(line);
            return Err(format!("{place}: the state is {label}, where all others are discrete"));
        }
        self.check(table, "state")
    }

    /// Whole numbers from 0 stand for themselves, if all numbers are such. Otherwise numbers go in
    /// increasing order. Names follow them, in order of first appearance.
    pub fn number(&self, table: &Table<'_>) -> Result<Numbering> {
        let ids = self.used.iter().map(|&(id, _)| id);
        let (mut numeric, named): (Vec<_>, Vec<_>) =
            ids.partition(|&id| self.get(id).number().is_some());
        let indices: Option<Vec<u32>> = numeric.iter().map(|&id| index_of(self.get(id))).collect();
        let Some(indices) = indices else {
            numeric.sort_by(|&a, &b| compare_numbers(self.get(a), self.get(b)));
            let numbering = self.number_in_order(0, [numeric, named].concat(), table)?;
            return Ok(self.with_names(numbering));
        };
        let first_name = indices.iter().max().map_or(0, |greatest| greatest + 1);
        let has_names = !named.is_empty();
        let mut numbering = self.number_in_order(first_name, named, table)?;
        for (id, index) in numeric.into_iter().zip(indices) {
            numbering.numbers[id as usize] = index;
        }
        Ok(if has_names { self.with_names(numbering) } else { numbering })
    }

    /// With no names, for observations that are too many to list.
    pub fn number_as_they_come(&self, table: &Table<'_>) -> Result<Numbering> {
        self.number_in_order(0, self.used.iter().map(|&(id, _)| id).collect(), table)
    }

    fn number_in_order(
        &self,
        first: u32,
        ids: Vec<LabelId>,
        table: &Table<'_>,
    ) -> Result<Numbering> {
        let count = first + ids.len() as u32;
        let limit = World::MAX_STATES;
        if count > limit {
            return Err(table.error(format_args!(
                "{count} different states or actions are over the limit of {limit}"
            )));
        }
        let mut numbers = vec![0; self.seen.len()];
        for (number, id) in (first..).zip(ids) {
            numbers[id as usize] = number;
        }
        Ok(Numbering { count, numbers, names: Vec::new() })
    }

    fn with_names(&self, numbering: Numbering) -> Numbering {
        let mut names = Vec::from_iter((0..numbering.count).map(|number| number.to_string()));
        for &(id, _) in &self.used {
            names[numbering.numbers[id as usize] as usize] = self.name(id);
        }
        Numbering { names, ..numbering }
    }

    /// The labels that only end episodes.
    pub fn unused(&self) -> impl Iterator<Item = LabelId> {
        let ids = 0..self.seen.len() as LabelId;
        ids.filter(|&id| !self.is_used[id as usize] && *self.get(id) != Label::Missing)
    }

    pub fn state_notes(
        &self,
        numbering: &Numbering,
        terminal: impl Iterator<Item = LabelId>,
    ) -> StateNotes {
        let is_from_one =
            numbering.names.is_empty() && self.find("0").is_none() && self.find("1").is_some();
        StateNotes {
            first_state: u32::from(is_from_one),
            terminal_names: terminal.map(|id| self.name(id)).collect(),
            first_observation: String::new(),
        }
    }
}

impl Numbering {
    pub fn of(&self, id: LabelId) -> u32 {
        self.numbers[id as usize]
    }
}

fn compare_numbers(first: &Label, second: &Label) -> Ordering {
    match (first, second) {
        (Label::Whole(first), Label::Whole(second)) => first.cmp(second),
        _ => first.number().partial_cmp(&second.number()).expect("they are finite"),
    }
}

/// A number too large to be an index, such as a hash, has none.
fn index_of(label: &Label) -> Option<u32> {
    label.index_below(World::MAX_STATES)
}
