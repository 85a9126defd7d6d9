//! A table of text, set for a terminal, Markdown or LaTeX. Whatever a cell holds stays text.

use itertools::Itertools;

use crate::text::{printable, wrap};

const WIDTH: usize = 100;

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

    /// Leaves out a column that says the same in every row.
    pub fn without_constant(mut self, column: usize) -> Self {
        if self.rows.iter().map(|row| &row[column]).all_equal() {
            self.rows.iter_mut().chain([&mut self.header]).for_each(|row| _ = row.remove(column));
        }
        self
    }

    /// Fits 100 columns, by wrapping the widest text first and numbers last.
    pub fn to_terminal(&self) -> String {
        let (rows, columns) =
            (|| [&self.header].into_iter().chain(&self.rows), 0..self.header.len());
        let numeric = columns.clone().map(|at| self.is_numeric(at)).collect_vec();
        let widest =
            |at: usize| rows().map(|row| row[at].chars().count()).max().unwrap_or(0).min(WIDTH);
        let mut widths = columns.clone().map(widest).collect_vec();
        let is_short = widths.iter().map(|&width| width < 18).collect_vec();
        let gap = if widths.iter().sum::<usize>() + 2 * widths.len() > WIDTH + 2 && widths.len() > 8
        {
            " "
        } else {
            "  "
        };
        while widths.iter().sum::<usize>() + gap.len() * (widths.len() - 1) > WIDTH {
            let slack = |&at: &usize| {
                if numeric[at] {
                    widths[at]
                } else if is_short[at] {
                    widths[at] + 6
                } else {
                    2 * widths[at]
                }
            };
            match columns.clone().max_by_key(slack) {
                Some(at) if widths[at] > 1 => widths[at] -= 1,
                _ => break,
            }
        }
        let mut table = wrapped(&self.title) + "\n";
        for row in rows() {
            let cells =
                row.iter().zip(&widths).map(|(cell, &width)| wrap(cell, width)).collect_vec();
            for line in 0..cells.iter().map(|cell| cell.lines().count()).max().unwrap_or(0) {
                let part = |at: usize| {
                    let (text, width) = (cells[at].lines().nth(line).unwrap_or(""), widths[at]);
                    if numeric[at] { format!("{text:>width$}") } else { format!("{text:width$}") }
                };
                table += &format!("{}\n", columns.clone().map(part).join(gap).trim_end());
            }
        }
        table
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

/// A paragraph as wide as a table.
pub(super) fn wrapped(text: &str) -> String {
    wrap(text, WIDTH) + "\n"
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
