//! A comparison for people, for programs and for papers.

use anyhow::Result;
use itertools::Itertools;

use super::comparison::Comparison;
use super::headline::headline;
use super::leaderboard::{Leaderboard, Standing, Verdict};
use super::table::{self, Table};
use super::wording::{self, ROUGH_DIGITS, SCORE_DIGITS};
use super::{markup, rows};
use crate::metrics::Metric;
use crate::text::rounded;

/// The most entries that a title names.
const MOST_NAMES: usize = 4;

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
        let remarks = |render: fn(String) -> String| self.remarks.lines().map(render).join("");
        Ok(match format {
            Format::Table => {
                let notes = remarks(|line| table::paragraph(&line));
                let parts = [tables(Table::to_terminal), notes, self.overall_answer()];
                parts.iter().filter(|part| !part.is_empty()).join("\n")
            }
            Format::Markdown => {
                let items = remarks(|line| format!("- {}\n", markup::markdown(&line)));
                format!("{}\n{items}", tables(Table::to_markdown))
            }
            Format::Latex => {
                let comments = remarks(|line| format!("% {}\n", markup::latex(&line)));
                tables(Table::to_latex) + &comments
            }
            Format::Csv => rows::to_csv(self)?,
            Format::Json => rows::to_json(self),
        })
    }

    /// The answer overall, if there is one, and then on each problem.
    pub fn headlines(&self) -> impl Iterator<Item = String> {
        self.leaderboards().map(|board| headline(board, self.metric))
    }

    /// For a terminal, where the last lines are the first to be seen.
    fn overall_answer(&self) -> String {
        let against_best =
            self.overall.iter().filter(|board| board.baseline().verdict != Verdict::Baseline);
        against_best.map(|board| table::paragraph(&headline(board, self.metric))).join("")
    }

    pub fn tables(&self) -> Vec<Table> {
        let mut tables = Vec::new();
        for board in self.leaderboards() {
            tables.push(means_table(board, self.metric));
            tables.extend(medians_table(board, self.metric));
        }
        tables
    }
}

fn place(board: &Leaderboard) -> String {
    match board.pooled_problems {
        Some(settings) => format!("{}, across {settings} settings", board.problem),
        None => format!("on {}", board.problem),
    }
}

fn means_table(board: &Leaderboard, metric: Metric) -> Table {
    let has_rivals = board.standings.len() > 1;
    let mut title = format!("Mean {metric} {}", place(board));
    let mut header = vec!["rank", "entry", metric.name(), "95% interval"];
    if has_rivals {
        title += &format!(", against {}", board.baseline().contender.label);
        header.extend(["difference", "95% interval", "verdict"]);
    }
    header.push("runs");

    let mut table = Table::new(title, &header);
    for standing in &board.standings {
        let Standing { contender, contrast, .. } = standing;
        let mut cells = vec![
            wording::rank(standing.rank),
            contender.title(),
            rounded(standing.mean, SCORE_DIGITS),
            wording::interval(standing.interval, SCORE_DIGITS),
        ];
        if has_rivals {
            cells.push(wording::difference(contrast.difference));
            cells.push(wording::interval(contrast.interval, ROUGH_DIGITS));
            cells.push(standing.verdict.to_string());
        }
        cells.push(wording::run_counts(contender.counts, contender.blown_up));
        table.rows.push(cells);
    }
    table
}

/// Only if some entry's mean misleads.
fn medians_table(board: &Leaderboard, metric: Metric) -> Option<Table> {
    let misleading = board.ranked().iter().filter(|standing| standing.mean_misleads(metric));
    let labels = misleading.map(|standing| standing.contender.label.clone()).collect_vec();
    if labels.is_empty() {
        return None;
    }
    let names = wording::list(&labels, MOST_NAMES);
    let title = format!("A few runs sway the mean of {names} {}", place(board));
    let won = format!("runs won against {}", board.baseline().contender.label);
    let mut table = Table::new(title, &["entry", "mean", "median", &won]);
    for standing in board.ranked() {
        table.rows.push(vec![
            standing.contender.title(),
            rounded(standing.mean, SCORE_DIGITS),
            rounded(standing.median, SCORE_DIGITS),
            wording::percent(100.0 * standing.contrast.share_won, 0),
        ]);
    }
    Some(table.without_constant(&won))
}
