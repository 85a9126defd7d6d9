//! The states and actions in a table, which may be numbers or names.

use std::collections::HashMap;

use super::reader::Record;
use crate::Result;

/// Numbers for the states, or the actions, in a table. While every cell is a whole number, each
/// stands for itself. Otherwise they are all names, numbered in order of first appearance.
#[derive(Default)]
pub struct Labels {
    /// By order of first appearance.
    names: Vec<String>,
    positions: HashMap<String, u32>,
    /// A shortcut past the hashing, for names that are small numbers: one more than the position.
    numbered: Vec<u32>,
}

impl Labels {
    /// Like [`note`](Self::note), but refuses a measurement or a gap, which would be taken for a name.
    pub fn note_state(&mut self, record: &Record<'_>, column: usize) -> Result<u32> {
        let names = self.positions.len();
        let position = self.note(record, column)?;
        let is_measured = |number: f64| number.fract() != 0.0;
        if self.positions.len() > names && record.text(column).parse().is_ok_and(is_measured) {
            return Err(record.invalid(column, "a whole number or a name; states are discrete"));
        }
        Ok(position)
    }

    /// A provisional number for a cell, to be looked up in [`finish`](Self::finish)'s result.
    pub fn note(&mut self, record: &Record<'_>, column: usize) -> Result<u32> {
        let text = record.text(column);
        if text.is_empty() {
            return Err(record.invalid(column, "a number from 0 or a name"));
        }
        let add = |names: &mut Vec<String>, name: String| {
            names.push(name);
            names.len() as u32 - 1
        };
        // A number too large to be an index, such as a hash, serves as a name.
        let Some(number) = whole_number(text).filter(|&it| it < crate::World::MAX_STATES.into())
        else {
            if let Some(&position) = self.positions.get(text) {
                return Ok(position);
            }
            self.positions.insert(text.to_owned(), self.names.len() as u32);
            return Ok(add(&mut self.names, text.to_owned()));
        };
        let number = number as usize;
        self.numbered.resize(self.numbered.len().max(number + 1), 0);
        if self.numbered[number] == 0 {
            self.numbered[number] = add(&mut self.names, number.to_string()) + 1;
        }
        Ok(self.numbered[number] - 1)
    }

    /// Settles whether the cells of the file called `file` were numbers or names.
    pub fn finish(self, file: &str) -> Result<Numbering> {
        let count = self.names.len() as u32;
        let limit = crate::World::MAX_STATES;
        if self.positions.is_empty() {
            let numbers = self.names.iter().flat_map(|name| name.parse()).collect();
            return Ok(Numbering { count: self.numbered.len() as u32, numbers, names: Vec::new() });
        }
        if count > limit {
            return Err(format!("{file}: {count} names are over the limit of {limit}"));
        }
        Ok(Numbering { count, numbers: (0..count).collect(), names: self.names })
    }
}

/// The settled numbers of a table's states or actions.
pub struct Numbering {
    /// One more than the greatest number.
    pub count: u32,
    /// The final number for each provisional one.
    pub numbers: Vec<u32>,
    /// The name for each final number, or none if the cells were numbers.
    pub names: Vec<String>,
}

impl Numbering {
    /// The number of the state or action that a user calls `text`.
    pub fn find(&self, text: &str) -> Option<u32> {
        if self.names.is_empty() {
            return whole_number(text).filter(|&it| it < self.count.into()).map(|it| it as u32);
        }
        self.names.iter().position(|name| name == text).map(|position| position as u32)
    }

    /// What a user calls this state or action.
    pub fn name(&self, number: u32) -> String {
        self.names.get(number as usize).cloned().unwrap_or_else(|| number.to_string())
    }
}

/// Reads `3`, and also `3.0` and `3.0e+00`, which is how pandas and NumPy may save it.
pub fn whole_number(text: &str) -> Option<u64> {
    let whole = |number: &f64| *number >= 0.0 && number.fract() == 0.0;
    text.parse().ok().or_else(|| text.parse().ok().filter(whole).map(|number| number as u64))
}
