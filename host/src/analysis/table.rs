//! A table of text, set for a terminal, Markdown or LaTeX. Whatever a cell holds stays text.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement};
use itertools::Itertools;
use serde::Serialize;

use crate::text::printable;

const WIDTH: u16 = 100;

#[derive(Serialize)]
pub struct Table {
    pub title: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn is_numeric(&self, column: usize) -> bool {
        let is_number = |cell: &str| {
            cell.trim_end_matches('%').parse::<f64>().is_ok()
                || cell.starts_with('[') && cell.len() < 26
        };
        self.rows
            .iter()
            .map(|row| row[column].as_str())
            .all(|cell| ["", "-"].contains(&cell) || is_number(cell))
    }

    /// Wraps its text columns to fit 100 columns.
    pub fn to_terminal(&self) -> String {
        let mut table = plain();
        for row in [&self.header].into_iter().chain(&self.rows) {
            table.add_row(row.iter().map(|cell| printable(cell)));
        }
        let numeric = (0..self.header.len()).filter(|&at| self.is_numeric(at)).collect_vec();
        let widths = table.column_max_content_widths();
        let needed: u16 = (0..widths.len())
            .map(|at| 2 + if numeric.contains(&at) { widths[at] } else { widths[at].min(8) })
            .sum();
        let last = widths.len() - 1;
        for (at, column) in table.column_iter_mut().enumerate() {
            column.set_padding((0, if at == last { 0 } else { 2 }));
            if numeric.contains(&at) {
                column.set_cell_alignment(CellAlignment::Right);
                if needed <= WIDTH {
                    column.set_constraint(ColumnConstraint::ContentWidth);
                }
            }
        }
        format!("{}\n{}\n", wrapped(&self.title), table.trim_fmt())
    }

    pub fn to_markdown(&self) -> String {
        let line = |cells: &Vec<String>| {
            format!("| {} |\n", cells.iter().map(|cell| markdown(cell)).join(" | "))
        };
        let rule = (0..self.header.len())
            .map(|at| if self.is_numeric(at) { "---:" } else { "---" })
            .join(" | ");
        format!(
            "{}\n\n{}| {rule} |\n{}",
            markdown(&self.title),
            line(&self.header),
            self.rows.iter().map(line).join("")
        )
    }

    /// Needs the `booktabs` package.
    pub fn to_latex(&self) -> String {
        let line = |cells: &Vec<String>| {
            format!("{} \\\\\n", cells.iter().map(|cell| latex(cell)).join(" & "))
        };
        let alignment: String =
            (0..self.header.len()).map(|at| if self.is_numeric(at) { 'r' } else { 'l' }).collect();
        let (title, header, rows) =
            (latex(&self.title), line(&self.header), self.rows.iter().map(line).join(""));
        format!(
            "% {title}\n\\begin{{tabular}}{{{alignment}}}\n\\toprule\n{header}\\midrule\n{rows}\\bottomrule\n\\end{{tabular}}\n"
        )
    }
}

fn plain() -> comfy_table::Table {
    let mut table = comfy_table::Table::new();
    table
        .load_style(comfy_table::presets::NOTHING)
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_width(WIDTH);
    table
}

/// A paragraph that fits the terminal table's width.
pub fn wrapped(text: &str) -> String {
    let mut table = plain();
    table
        .add_row([printable(text)])
        .column_iter_mut()
        .for_each(|column| _ = column.set_padding((0, 0)));
    table.trim_fmt() + "\n"
}

pub(super) fn markdown(text: &str) -> String {
    // A bracket starts a link only if a parenthesis follows it, so intervals can stay readable.
    let escape = |it: char| match it {
        '<' => "&lt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '\\' | '`' | '*' | '_' | '|' | '~' | '$' => format!("\\{it}"),
        _ => it.to_string(),
    };
    printable(text).chars().map(escape).join("").replace("](", "]\\(")
}

pub(super) fn latex(text: &str) -> String {
    let escape = |it: char| match it {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{it}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' => "\\textless{}".to_owned(),
        '>' => "\\textgreater{}".to_owned(),
        '|' => "\\textbar{}".to_owned(),
        'α' | 'β' | 'γ' | 'δ' | 'ε' | 'η' | 'κ' | 'λ' | 'ρ' => {
            let names =
                ["alpha", "beta", "gamma", "delta", "epsilon", "eta", "kappa", "lambda", "rho"];
            format!(
                "$\\{}$",
                names["αβγδεηκλρ".chars().position(|letter| letter == it).unwrap_or(0)]
            )
        }
        _ => it.to_string(),
    };
    printable(text).chars().map(escape).join("")
}
