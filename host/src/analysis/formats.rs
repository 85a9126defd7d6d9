//! A comparison for people, for programs and for papers.

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::comparison::{Comparison, Standing};
use super::contest::run_counts;
use super::table::{self, Table};
use crate::results::exports::Csv;
use crate::text::{self, rounded};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
    Markdown,
    Latex,
}

impl Comparison {
    pub fn render(&self, format: Format) -> Result<String> {
        let tables = |render: fn(&Table) -> String| self.tables().iter().map(render).join("\n");
        let remarks =
            |render: fn(&str) -> String| self.remarks().map(|remark| render(&remark)).join("");
        Ok(match format {
            Format::Table => tables(Table::to_terminal) + "\n" + &remarks(table::wrapped),
            Format::Markdown => {
                tables(Table::to_markdown)
                    + "\n"
                    + &remarks(|it| format!("- {}\n", table::markdown(it)))
            }
            Format::Latex => {
                tables(Table::to_latex) + &remarks(|it| format!("% {}\n", table::latex(it)))
            }
            Format::Csv => self.to_csv()?,
            Format::Json => {
                let entries = self.standings().collect_vec();
                format!(
                    "{:#}\n",
                    json!({"metric": self.metric, "entries": entries, "notes": self.notes, "warnings": self.warnings})
                )
            }
        })
    }

    /// The notes, and then the warnings.
    pub fn remarks(&self) -> impl Iterator<Item = String> {
        self.notes
            .iter()
            .cloned()
            .chain(self.warnings.iter().map(|warning| format!("Warning: {warning}")))
    }

    /// A sentence for each problem.
    pub fn headlines(&self) -> impl Iterator<Item = String> {
        self.problems.iter().map(|entries| {
            let [_, entry, mean, interval, ..] = cells(&entries[0].0);
            let (problem, metric) = (&entries[0].0.problem, self.metric);
            let labels = |verdict: &str| {
                entries.iter().filter(|it| it.0.verdict == verdict).map(|it| &it.0.label).join(", ")
            };
            let interval =
                if interval.is_empty() { interval } else { format!(", 95% interval {interval}") };
            let rivals = [
                ("It is not distinguished from", labels("not distinguished")),
                ("It is better than", labels("worse")),
            ];
            let rivals = rivals
                .iter()
                .filter(|it| !it.1.is_empty())
                .map(|(verdict, labels)| format!(" {verdict} {labels}."));
            match entries[0].0.rank {
                Some(_) => format!(
                    "On {problem}, {entry} has the lowest mean {metric}: {mean}{interval}.{}",
                    rivals.format("")
                ),
                None => format!(
                    "On {problem}, nothing wins: every entry diverged, failed or has not run."
                ),
            }
        })
    }

    fn standings(&self) -> impl Iterator<Item = &Standing> {
        self.problems.iter().flatten().map(|entry| &entry.0)
    }

    /// One for each problem.
    pub fn tables(&self) -> Vec<Table> {
        let table = |entries: &Vec<(Standing, _)>| {
            let (first, compared) = (&entries[0].0, entries.len() > 1);
            let header = [
                "rank",
                "entry",
                self.metric.name(),
                "95% interval",
                "difference",
                "95% interval",
                "verdict",
                "runs",
            ];
            let keep = |cells: [String; 8]| {
                (0..)
                    .zip(cells)
                    .filter(|it| compared || !(4..7).contains(&it.0))
                    .map(|it| it.1)
                    .collect()
            };
            let against =
                if compared { format!(", against {}", first.baseline) } else { String::new() };
            Table {
                title: format!("Mean {} on {}{against}", self.metric, first.problem),
                header: keep(header.map(str::to_owned)),
                rows: entries.iter().map(|entry| keep(cells(&entry.0))).collect(),
            }
        };
        self.problems.iter().map(table).collect()
    }

    fn to_csv(&self) -> Result<String> {
        let mut bytes = Vec::new();
        let mut csv = Csv::new(&mut bytes);
        for (position, standing) in self.standings().enumerate() {
            let Json::Object(mut fields) = json!(standing) else { unreachable!("a structure") };
            // JSON has no infinity, and would lose the mark of divergence.
            fields["mean"] = text::exact(standing.mean).into();
            if position == 0 {
                csv.row(&fields.keys().collect_vec(), &[""; 0])?;
            }
            let cell = |value: &Json| {
                value.as_str().map(str::to_owned).or(value.as_f64().map(text::exact))
            };
            csv.row(
                &fields.values().map(|value| cell(value).unwrap_or_default()).collect_vec(),
                &[""; 0],
            )?;
        }
        csv.finish()?;
        Ok(String::from_utf8(bytes)?)
    }
}

fn cells(it: &Standing) -> [String; 8] {
    let interval = |low: f64, high: f64, digits: usize| match low.is_nan() {
        true => String::new(),
        false => format!("[{}, {}]", rounded(low, digits), rounded(high, digits)),
    };
    let sign = if it.difference > 0.0 { "+" } else { "" };
    [
        it.rank.map_or("-".to_owned(), |rank| rank.to_string()),
        format!("{} {}", it.label, it.settings).trim_end().to_owned(),
        rounded(it.mean, 4),
        interval(it.low, it.high, 4),
        if it.difference.is_nan() {
            String::new()
        } else {
            format!("{sign}{}", rounded(it.difference, 2))
        },
        interval(it.difference_low, it.difference_high, 2),
        it.verdict.to_owned(),
        run_counts(it.runs, it.diverged, it.failed, it.missing),
    ]
}
