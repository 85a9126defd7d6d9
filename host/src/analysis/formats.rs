//! A comparison for people, for programs and for papers.

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::comparison::Comparison;
use super::contest::run_counts;
use super::standing::{Entry, Judgement, Standing};
use super::statistics::LEVEL;
use super::table::{self, Table};
use crate::results::exports::Csv;
use crate::text::{self, rounded};

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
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
                    json!({"metric": self.metric.name(), "entries": entries, "notes": self.notes, "warnings": self.warnings})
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
        self.problems.iter().map(|entries| headline(entries))
    }

    fn standings(&self) -> impl Iterator<Item = &Standing> {
        self.problems.iter().flatten().map(|entry| &entry.standing)
    }

    /// One for each problem.
    pub fn tables(&self) -> Vec<Table> {
        let table = |entries: &Vec<Entry>| {
            let (first, compared) = (&entries[0].standing, entries.len() > 1);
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
                rows: entries.iter().map(|entry| keep(cells(entry))).collect(),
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

fn headline(entries: &[Entry]) -> String {
    let Entry { standing: Standing { problem, metric, mean, rank, .. }, outcome, estimate } =
        &entries[0];
    if rank.is_none() {
        return format!(
            "On {problem}, nothing wins: each entry, or the best of its sweep, diverged, failed or has not run."
        );
    }
    // The lowest of several means is too low, unless its interval is wide enough to hold for any.
    let ranked = entries.iter().filter(|it| it.standing.rank.is_some()).count();
    let (low, high) = estimate.interval(LEVEL / ranked as f64);
    let interval = match (interval(low, high, 4), ranked) {
        (interval, _) if interval.is_empty() => interval,
        (interval, 1) => format!(", 95% interval {interval}"),
        (interval, _) => {
            format!(", 95% interval {interval} after allowing for the choice among {ranked}")
        }
    };
    let rivals = |phrase: &str, verdict: Judgement| {
        let standings = entries.iter().map(|it| &it.standing);
        let labels = standings.filter(|it| it.verdict == verdict).map(|it| &it.label).join(", ");
        if labels.is_empty() { labels } else { format!(" It is {phrase} {labels}.") }
    };
    format!(
        "On {problem}, {} has the lowest mean {metric}: {}{interval}.{}{}",
        outcome.title(),
        rounded(*mean, 4),
        rivals("not distinguished from", Judgement::NotDistinguished),
        rivals("better than", Judgement::Worse),
    )
}

fn interval(low: f64, high: f64, digits: usize) -> String {
    if low.is_nan() {
        String::new()
    } else {
        format!("[{}, {}]", rounded(low, digits), rounded(high, digits))
    }
}

fn cells(Entry { standing: it, outcome, .. }: &Entry) -> [String; 8] {
    let sign = if it.difference > 0.0 { "+" } else { "" };
    [
        it.rank.map_or("-".to_owned(), |rank| rank.to_string()),
        outcome.title(),
        rounded(it.mean, 4),
        interval(it.low, it.high, 4),
        if it.difference.is_nan() {
            String::new()
        } else {
            format!("{sign}{}", rounded(it.difference, 2))
        },
        interval(it.difference_low, it.difference_high, 2),
        <&str>::from(it.verdict).to_owned(),
        run_counts(it.runs, it.diverged, it.failed, it.missing),
    ]
}
