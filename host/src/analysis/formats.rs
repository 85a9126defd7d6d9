//! A comparison for people, for programs and for papers.

use anyhow::Result;
use itertools::Itertools;

use super::aggregate::Aggregate;
use super::comparison::Comparison;
use super::headline::headline;
use super::leaderboard::{Leaderboard, Standing, Verdict};
use super::table::{self, Table};
use super::wording::{self, ROUGH_DIGITS, SCORE_DIGITS};
use super::{markup, rows};
use crate::metrics::Metric;
use crate::ranking::Ranking;
use crate::text::{self, rounded};

/// The most entries that a title names.
const MOST_NAMES: usize = 4;
/// A terminal gets a table for each of so many problems, or else a row for each of so many.
const MOST_PROBLEM_TABLES: usize = 8;
const MOST_PROBLEM_ROWS: usize = 40;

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
                let parts = if self.has_many_problems() {
                    [self.overall_answer(), self.brief_tables(), notes]
                } else {
                    // In a terminal, the last lines are the first to be seen.
                    [tables(Table::to_terminal), notes, self.overall_answer()]
                };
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

    /// Whether a table for each would bury the overall answer.
    pub fn has_many_problems(&self) -> bool {
        self.problems.len() > MOST_PROBLEM_TABLES
    }

    /// The answer over all the problems, if there is one.
    pub fn overall_headlines(&self) -> Vec<String> {
        let aggregate = self.telling_aggregate().map(Aggregate::headline);
        aggregate.into_iter().chain(self.overall.iter().map(|it| self.headline_of(it))).collect()
    }

    pub fn headline_of(&self, board: &Leaderboard) -> String {
        headline(board, self.ranking)
    }

    fn overall_answer(&self) -> String {
        // A strategy's headline is against the best.
        if self.overall.iter().any(|board| board.baseline().verdict == Verdict::Baseline) {
            return String::new();
        }
        self.overall_headlines().iter().map(|headline| table::paragraph(headline)).join("")
    }

    /// The overall tables, and no more of each problem than a row.
    fn brief_tables(&self) -> String {
        let mut tables = self.overall_tables();
        if self.problems.len() <= MOST_PROBLEM_ROWS {
            tables.extend(self.means_by_problem());
        }
        let problems = text::count(self.problems.len() as u64, "problem");
        let rest = format!("comparison.csv and overall.csv have each of the {problems}.\n");
        tables.iter().map(Table::to_terminal).chain([rest]).join("\n")
    }

    fn overall_tables(&self) -> Vec<Table> {
        let mut tables = self.overall.iter().flat_map(|board| self.tables_of(board)).collect_vec();
        tables.extend(self.telling_aggregate().into_iter().flat_map(Aggregate::score_tables));
        tables
    }

    fn means_by_problem(&self) -> Option<Table> {
        let aggregate = self.aggregate.as_ref()?;
        let is_shown = aggregate.is_telling() || self.has_many_problems();
        is_shown.then(|| aggregate.means_table(&self.problems))
    }

    /// Those of the overall answer, and then each problem's.
    fn tables(&self) -> Vec<Table> {
        let of_problems = self.problems.iter().flat_map(|board| self.tables_of(board));
        self.tables_of_all_problems().into_iter().chain(of_problems).collect()
    }

    pub fn tables_of_all_problems(&self) -> Vec<Table> {
        self.overall_tables().into_iter().chain(self.means_by_problem()).collect()
    }

    pub fn tables_of(&self, board: &Leaderboard) -> Vec<Table> {
        let medians = medians_table(board, self.ranking.metric);
        std::iter::once(means_table(board, self.ranking)).chain(medians).collect()
    }
}

fn place(board: &Leaderboard) -> String {
    match board.pooled_problems {
        Some(settings) => format!("{}, across {settings} settings", board.problem),
        None => format!("on {}", board.problem),
    }
}

fn means_table(board: &Leaderboard, ranking: Ranking) -> Table {
    let has_rivals = board.standings.len() > 1;
    let mut title = format!("Mean {ranking} {}", place(board));
    let mut header = vec!["rank", "entry", ranking.metric.name(), "95% interval"];
    if has_rivals {
        title += &format!(", against {}", board.baseline().contender.label);
        header.extend(["difference", "95% interval", "verdict"]);
    }
    header.push("runs");

    let mut table = Table::new(title, &header);
    for standing in &board.standings {
        let Standing { contender, contrast, .. } = standing;
        let mean = ranking.metric.for_table(standing.mean);
        let mut cells = vec![
            wording::rank(standing.rank),
            contender.title(),
            rounded(mean, wording::digits(standing.interval, SCORE_DIGITS)),
            wording::interval(standing.interval, SCORE_DIGITS),
        ];
        if has_rivals {
            cells.push(wording::difference(contrast.difference, contrast.interval));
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
    let title = format!("The mean of {names} {} does not tell the whole story", place(board));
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
