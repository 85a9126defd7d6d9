//! A table of text, set for a terminal, Markdown or LaTeX. Whatever a cell holds stays text.

use itertools::Itertools;

use super::markup::{latex, markdown};
use crate::text::wrap;

/// The terminal's columns.
const WIDTH: usize = 100;
const WIDE_GAP: &str = "  ";
/// A table of more columns than this gives up its wide gaps before it wraps a cell.
const MANY_COLUMNS: usize = 8;
/// Short text reads badly when it is wrapped. A column of text narrower than this is short.
const SHORT_TEXT: usize = 18;
/// Such a column is narrowed as soon as one of numbers that is this much wider would be.
const SHORT_TEXT_HANDICAP: usize = 6;
/// Something longer in brackets is a list, and not an interval.
const LONGEST_INTERVAL: usize = 34;

pub struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

/// How one column is set in a terminal.
struct ColumnLayout {
    width: usize,
    longest_word: usize,
    is_numeric: bool,
    is_short: bool,
}

impl ColumnLayout {
    /// The column with the most is the next to be narrowed.
    fn slack(&self) -> usize {
        if self.is_numeric {
            self.width
        } else if self.is_short {
            self.width + SHORT_TEXT_HANDICAP
        } else {
            2 * self.width
        }
    }

    fn pad(&self, text: &str) -> String {
        let width = self.width;
        if self.is_numeric { format!("{text:>width$}") } else { format!("{text:width$}") }
    }
}

impl Table {
    pub fn new(title: String, header: &[&str]) -> Self {
        Self { title, header: header.iter().map(ToString::to_string).collect(), rows: Vec::new() }
    }

    pub fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().all(|row| looks_numeric(&row[column]))
    }

    /// Leaves out the column with this heading, if it says the same in every row.
    pub fn without_constant(mut self, heading: &str) -> Self {
        if let Some(column) = self.header.iter().position(|name| name == heading)
            && self.rows.iter().map(|row| &row[column]).all_equal()
        {
            self.header.remove(column);
            for row in &mut self.rows {
                row.remove(column);
            }
        }
        self
    }

    /// Fits the terminal if whole words allow, by wrapping the widest text first and numbers last.
    pub fn to_terminal(&self) -> String {
        let mut columns = (0..self.header.len()).map(|column| self.layout(column)).collect_vec();
        let is_crowded = columns.len() > MANY_COLUMNS && total_width(&columns, WIDE_GAP) > WIDTH;
        let gap = if is_crowded { " " } else { WIDE_GAP };
        while total_width(&columns, gap) > WIDTH {
            // A name or a number that is cut in two reads as another.
            let with_room = columns.iter_mut().filter(|column| column.width > column.longest_word);
            let Some(column) = with_room.max_by_key(|column| column.slack()) else { break };
            column.width -= 1;
        }
        let rows: String = self.all_rows().map(|row| terminal_row(row, &columns, gap)).collect();
        format!("{}\n{rows}", paragraph(&self.title))
    }

    pub fn to_markdown(&self) -> String {
        format!("{}\n\n{}", markdown(&self.title), self.to_untitled_markdown())
    }

    pub fn to_untitled_markdown(&self) -> String {
        let line = |cells: &Vec<String>| {
            format!("| {} |\n", cells.iter().map(|cell| markdown(cell)).join(" | "))
        };
        let alignment = |column| if self.is_numeric(column) { "---:" } else { "---" };
        let header = line(&self.header);
        let rule = (0..self.header.len()).map(alignment).join(" | ");
        let rows: String = self.rows.iter().map(line).collect();
        format!("{header}| {rule} |\n{rows}")
    }

    /// Needs the `booktabs` package.
    pub fn to_latex(&self) -> String {
        let line = |cells: &Vec<String>| {
            // The end of the line before would take either for an argument.
            let guard = if cells[0].trim_start().starts_with(['[', '*']) { "{}" } else { "" };
            format!("{guard}{} \\\\\n", cells.iter().map(|cell| latex(cell)).join(" & "))
        };
        let alignment = |column| if self.is_numeric(column) { 'r' } else { 'l' };
        let title = latex(&self.title);
        let columns: String = (0..self.header.len()).map(alignment).collect();
        let header = line(&self.header);
        let rows: String = self.rows.iter().map(line).collect();
        format!(
            "% {title}\n\\begin{{tabular}}{{{columns}}}\n\\toprule\n{header}\\midrule\n{rows}\\bottomrule\n\\end{{tabular}}\n"
        )
    }

    /// With the header.
    fn all_rows(&self) -> impl Iterator<Item = &Vec<String>> {
        std::iter::once(&self.header).chain(&self.rows)
    }

    fn layout(&self, column: usize) -> ColumnLayout {
        let widest = self.all_rows().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let words = self.all_rows().flat_map(|row| row[column].split(' '));
        let longest_word = words.map(|word| word.chars().count()).max().unwrap_or(0);
        ColumnLayout {
            width: widest.min(WIDTH).max(longest_word),
            longest_word,
            is_numeric: self.is_numeric(column),
            is_short: widest < SHORT_TEXT,
        }
    }
}

fn looks_numeric(cell: &str) -> bool {
    let is_blank = matches!(cell, "" | "-" | "never");
    let is_interval = cell.starts_with('[') && cell.len() <= LONGEST_INTERVAL;
    is_blank || is_interval || cell.trim_end_matches('%').parse::<f64>().is_ok()
}

fn total_width(columns: &[ColumnLayout], gap: &str) -> usize {
    let cells: usize = columns.iter().map(|column| column.width).sum();
    cells + gap.len() * (columns.len() - 1)
}

/// As many lines as its tallest cell needs.
fn terminal_row(row: &[String], columns: &[ColumnLayout], gap: &str) -> String {
    let cells =
        row.iter().zip(columns).map(|(cell, column)| wrap(cell, column.width)).collect_vec();
    let height = cells.iter().map(|cell| cell.lines().count()).max().unwrap_or(0);
    let mut text = String::new();
    for line in 0..height {
        let part = |(cell, column): (&String, &ColumnLayout)| {
            column.pad(cell.lines().nth(line).unwrap_or(""))
        };
        text += cells.iter().zip(columns).map(part).join(gap).trim_end();
        text.push('\n');
    }
    text
}

/// Text wrapped to the width of a table.
pub(super) fn paragraph(text: &str) -> String {
    wrap(text, WIDTH) + "\n"
}
