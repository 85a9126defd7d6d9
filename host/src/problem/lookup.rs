//! States and actions, as users' tables call them.

use rustc_hash::{FxHashMap, FxHashSet};
use tdlab_plugin_api::abi::{Slice, Text};
use tdlab_plugin_api::table::{Label, Record};

use crate::plugins::loader::Environment;

/// Finds states or actions by what a table calls them.
pub(super) struct Lookup {
    /// By name. Empty if they have no names, and tables give their numbers.
    numbers: FxHashMap<Label, usize>,
    count: u32,
}

impl Lookup {
    pub fn new(names: Slice<'_, Text<'_>>, count: u32) -> Self {
        Self { numbers: labels(names).take(count as usize).zip(0..).collect(), count }
    }

    pub fn get(&self, label: &Label) -> Option<usize> {
        if self.numbers.is_empty() {
            label.index_below(self.count).map(|index| index as usize)
        } else {
            self.numbers.get(label).copied()
        }
    }

    pub fn find(&self, row: &Record<'_>, columns: &[usize]) -> Result<usize, String> {
        self.get(&row.label(columns)).ok_or_else(|| {
            let range = format!("from 0 to {}", self.count - 1);
            let is_numbered = self.numbers.is_empty();
            row.invalid(
                columns[0],
                if is_numbered { &range } else { "one that the environment has" },
            )
        })
    }
}

/// The same for states. A table may have rows for some that no step starts in.
pub(super) struct StateLookup {
    pub states: Lookup,
    pub terminal: FxHashSet<Label>,
    /// A log need not visit every state.
    is_recorded: bool,
}

impl StateLookup {
    pub fn new(environment: &Environment) -> Self {
        let description = environment.description();
        let notes = environment.state_notes().into_iter();
        Self {
            states: Lookup::new(description.state_names, description.states),
            terminal: notes.flat_map(|notes| labels(notes.terminal_names)).collect(),
            is_recorded: description.recorded_steps > 0,
        }
    }

    /// `None` if the row is to be skipped.
    pub fn find(&self, row: &Record<'_>, columns: &[usize]) -> Result<Option<usize>, String> {
        let label = row.label(columns);
        if self.terminal.contains(&label) {
            return Ok(None);
        }
        if self.is_recorded {
            return Ok(self.states.get(&label));
        }
        let state = self.states.find(row, columns);
        state.map(Some).map_err(|fault| format!("{fault}; if it is terminal, leave its rows out"))
    }
}

fn labels<'a>(names: Slice<'a, Text<'a>>) -> impl Iterator<Item = Label> {
    names.get().iter().map(|name| Label::parse(name.get()))
}
