//! What the columns with no role hold. One that could change the answer must not be passed over.

use super::columns::Columns;
use super::reader::Table;
use super::record::Record;
use super::roles::{Role, SEPARATORS, TERMINATED, is_time_or_note, spelling};

/// A name that is at least this similar to another, from 0 to 1, is a misspelling of it.
const MISSPELLING: f64 = 0.75;
/// Cells that say that an episode is over, in a column that is not only true and false.
const ENDINGS: [&str; 7] =
    ["terminated", "terminal", "truncated", "timeout", "done", "end", "last"];

/// How old versions of Gym mark a time limit, in a step's `info`.
const GYM_TRUNCATION: &str = "TimeLimit.truncated': True";

/// A column with no role.
pub struct UnreadColumn {
    /// Its position.
    pub column: usize,
    /// Its name in the header.
    pub name: String,
    /// What it has held so far.
    pub contents: Contents,
}

/// A summary of a column's cells.
#[derive(Default)]
pub struct Contents {
    /// The rows so far.
    pub rows: u64,
    /// Whether some cell is neither true nor false.
    pub has_other_than_flags: bool,
    /// Whether some cell is neither blank nor a number.
    pub has_other_than_numbers: bool,
    /// The cells that are true.
    pub trues: u64,
    /// Whether some cell is a word such as `terminated`.
    pub has_ending_word: bool,
    /// The cells that are numbers.
    pub numbers: u64,
    /// Their sum.
    pub sum: f64,
    /// Whether any is below 0.
    pub has_negative: bool,
    /// Whether any is not whole.
    pub has_fraction: bool,
    /// Whether any is above the one before it.
    pub rises: bool,
    /// Whether any is below the one before it.
    pub falls: bool,
    /// The latest of them.
    pub last_number: Option<f64>,
}

impl UnreadColumn {
    /// All of a table's, but for timestamps and notes.
    pub fn all_in(table: &Table<'_>, columns: &Columns) -> Vec<Self> {
        let unread = |&column: &usize| Self {
            column,
            name: table.header()[column].clone(),
            contents: Contents::default(),
        };
        columns
            .others()
            .iter()
            .map(unread)
            .filter(|column| !is_time_or_note(&column.name))
            .collect()
    }

    /// Takes in a row's cell, and returns whether that could mark the end of an episode.
    pub fn observe(&mut self, row: &Record<'_>) -> bool {
        let contents = &mut self.contents;
        contents.rows += 1;
        let text = row.text(self.column);
        let flag = if contents.has_other_than_flags { None } else { row.parse_flag(self.column) };
        contents.has_other_than_flags |= flag.is_none();
        contents.trues += u64::from(flag == Some(true));
        let is_ending_word = ENDINGS.iter().any(|word| word.eq_ignore_ascii_case(text))
            || text.contains(GYM_TRUNCATION);
        contents.has_ending_word |= is_ending_word;
        if !contents.has_other_than_numbers && !text.is_empty() {
            contents.add_number(row.parse_number(self.column));
        }
        flag == Some(true) || is_ending_word
    }

    /// Whether a word of its name starts or ends with one of these `stems`, or it is a role's misspelt.
    pub fn is_named_like(&self, role: &Role, stems: &[&str]) -> bool {
        let spelt = spelling(&self.name);
        let has_stem = |word: &str| {
            let word = spelling(word);
            stems.iter().any(|stem| word.starts_with(stem) || word.ends_with(stem))
        };
        self.name.split(SEPARATORS).any(has_stem)
            || strsim::normalized_damerau_levenshtein(&spelling(role.name), &spelt) >= MISSPELLING
    }

    /// Whether it could mark the rows that end episodes.
    pub fn could_be_ending(&self) -> bool {
        let Contents { rows, trues, has_other_than_flags, has_ending_word, .. } = self.contents;
        let is_named = self.is_named_like(&TERMINATED, &["term", "done", "end"]);
        has_ending_word || (!has_other_than_flags && trues > 0 && (trues < rows || is_named))
    }

    /// How `columns` would give it a role.
    pub fn mapped_to(&self, key: &str) -> String {
        format!("`columns: {{{key}: {}}}`", yaml_text(&self.name))
    }

    /// The refusal of the columns that have a doubt, each of which completes "The column `x` …".
    pub fn refuse(table: &Table<'_>, doubts: &[(&Self, String)]) -> crate::Result<()> {
        if doubts.is_empty() {
            return Ok(());
        }
        let sentence = |(column, doubt): &(&Self, String)| format!("`{}` {doubt}.", column.name);
        let sentences = Vec::from_iter(doubts.iter().map(sentence)).join(" The column ");
        let names = Vec::from_iter(doubts.iter().map(|(column, _)| yaml_text(&column.name)));
        Err(table.error(format_args!(
            "the column {sentences} Otherwise say `columns: {{ignore: [{}]}}`",
            names.join(", ")
        )))
    }
}

impl Contents {
    fn add_number(&mut self, number: Option<f64>) {
        let Some(number) = number else {
            self.has_other_than_numbers = true;
            return;
        };
        self.numbers += 1;
        self.sum += number;
        self.has_negative |= number < 0.0;
        self.has_fraction |= number.fract() != 0.0;
        let last = self.last_number.replace(number).unwrap_or(number);
        self.rises |= number > last;
        self.falls |= number < last;
    }

    /// The mean of a column that holds only numbers.
    pub fn mean(&self) -> Option<f64> {
        (!self.has_other_than_numbers && self.numbers > 0).then(|| self.sum / self.numbers as f64)
    }
}

/// A name as it must be typed in a scenario.
pub fn yaml_text(name: &str) -> String {
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    if is_plain { name.to_owned() } else { format!("{name:?}") }
}
