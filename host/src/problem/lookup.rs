//! States and actions, as users' tables call them.

use std::collections::HashMap;

use tdlab_plugin_api::abi::{Slice, Text};
use tdlab_plugin_api::table::{Record, whole_number};

/// Finds states or actions by what a table calls them.
pub(super) struct Lookup<'a> {
    /// By name. Empty if they have no names, and tables give their numbers.
    numbers: HashMap<&'a str, usize>,
    count: u32,
}

impl<'a> Lookup<'a> {
    pub fn new(names: Slice<'a, Text<'a>>, count: u32) -> Self {
        let names = names.get().iter().take(count as usize).map(|name| name.get());
        Self { numbers: names.zip(0..).collect(), count }
    }

    pub fn find(&self, row: &Record<'_>, column: usize) -> Result<usize, String> {
        let text = row.text(column);
        if self.numbers.is_empty() {
            return match whole_number(text) {
                Some(number) if number < self.count.into() => Ok(number as usize),
                _ => Err(row.invalid(column, &format!("from 0 to {}", self.count - 1))),
            };
        }
        match self.numbers.get(text) {
            Some(&number) => Ok(number),
            None => Err(row.invalid(column, "a name that the environment has")),
        }
    }
}
