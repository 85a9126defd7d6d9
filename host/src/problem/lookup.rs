//! States and actions, as users' tables call them.

use std::collections::HashMap;

use tdlab_plugin_api::abi::{Slice, Text};
use tdlab_plugin_api::table::{Record, whole_number};

/// Finds states or actions by what a table calls them.
pub(super) struct Lookup<'a> {
    names: HashMap<&'a str, usize>,
    count: u32,
}

impl<'a> Lookup<'a> {
    pub fn new(names: Slice<'a, Text<'a>>, count: u32) -> Self {
        Self {
            names: names
                .get()
                .iter()
                .take(count as usize)
                .map(|name| name.get())
                .zip(0..)
                .collect(),
            count,
        }
    }

    pub fn find(&self, row: &Record<'_>, column: usize) -> Result<usize, String> {
        let text = row.text(column);
        if self.names.is_empty() {
            let number = whole_number(text).filter(|&number| number < self.count.into());
            return number
                .map(|it| it as usize)
                .ok_or_else(|| row.invalid(column, &format!("from 0 to {}", self.count - 1)));
        }
        self.names
            .get(text)
            .copied()
            .ok_or_else(|| row.invalid(column, "a name that the environment has"))
    }
}
