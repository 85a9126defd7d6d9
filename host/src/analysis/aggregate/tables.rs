//! The overall answer in words and tables.

use itertools::{Itertools, chain};

use super::{Aggregate, Row, Score};
use crate::analysis::headline::RELATIONS;
use crate::analysis::leaderboard::{Leaderboard, Standing};
use crate::analysis::table::Table;
use crate::analysis::wording::{self, SCORE_DIGITS};
use crate::metrics::Metric;
use crate::text::{self, rounded};

/// Of a score from 0 to 1.
const SHARE_DIGITS: usize = 3;
/// The most entries that a sentence names.
const MOST_NAMES: usize = 6;
/// The most columns of means that a table has room for.
const MOST_COLUMNS: usize = 6;

/// Picks one of a row's two scores.
type Way = fn(&Row) -> Score;

impl Aggregate {
    pub(in crate::analysis) fn headline(&self) -> String {
        let problems = text::count(self.problems as u64, "problem");
        let subject = format!("Over {problems}, by {}", self.ranking);
        let tuned = self.answer(|row| row.tuned, |row| row.label.clone());
        if !self.has_shared_settings {
            return format!("{subject}, {tuned}");
        }
        let shared = self.answer(|row| row.shared, Row::shared_title);
        format!("{subject}, and tuned for each, {tuned} With one setting for all, {shared}")
    }

    fn answer(&self, way: Way, title: fn(&Row) -> String) -> String {
        let leaders = self.rows.iter().filter(|row| way(row).rank == Some(1)).collect_vec();
        let Some(best) = leaders.first() else {
            return "nothing wins: each entry diverged, blew up, failed or has not run.".to_owned();
        };
        let titles = leaders.iter().map(|row| title(row)).collect_vec();
        let verb = if leaders.len() > 1 { "tie for" } else { "has" };
        let score = rounded(way(best).mean, SHARE_DIGITS);
        let mut answer =
            format!("{} {verb} the highest score, {score}", wording::list(&titles, MOST_NAMES));
        if !self.is_against_best {
            return answer + ".";
        }
        for (verdict, relation) in RELATIONS {
            let rivals = self.in_order(way).filter(|row| way(row).verdict == verdict);
            let labels = rivals.map(|row| row.label.clone()).collect_vec();
            if !labels.is_empty() {
                answer += &format!("; {relation} {}", wording::list(&labels, MOST_NAMES));
            }
        }
        answer + "."
    }

    fn in_order(&self, way: Way) -> impl Iterator<Item = &Row> {
        self.rows.iter().sorted_by_key(|row| way(row).rank.unwrap_or(usize::MAX))
    }

    /// How the scores were normalised, and what the intervals allow for.
    pub(in crate::analysis) fn notes(&self, all_problems: usize) -> Vec<String> {
        if !self.is_telling() {
            let is_chosen = |row: &&Row| self.has_shared_settings && row.shared.rank.is_some();
            let chosen = self.rows.iter().filter(is_chosen);
            let note = |row: &Row| {
                format!("The best one setting for all problems is {}.", row.shared_title())
            };
            return chosen.map(note).collect();
        }
        let mut notes = vec![
            "An overall score is from 0 to 1: the share of the tuned entries' runs on a problem \
             that a run beats, averaged over runs and problems. One that diverged or blew up beats \
             none. It says how often an entry wins, and not by how much."
                .to_owned(),
        ];
        if self.rows.iter().any(|row| !row.tuned.interval.low.is_nan()) {
            notes.push(
                "Its interval is by a stratified bootstrap of the runs, so it holds for these \
                 problems, and not for others like them."
                    .to_owned(),
            );
        }
        if self.problems < all_problems {
            notes.push("It leaves out the problems on which the data cannot tell.".to_owned());
        }
        notes
    }

    pub(in crate::analysis) fn score_tables(&self) -> Vec<Table> {
        let tuned = |manner| self.score_table(manner, |row| row.tuned, |row| row.label.clone());
        if !self.has_shared_settings {
            return vec![tuned("")];
        }
        let shared =
            self.score_table(", with one setting for all", |row| row.shared, Row::shared_title);
        vec![tuned(", tuned for each"), shared]
    }

    fn score_table(&self, manner: &str, way: Way, title: fn(&Row) -> String) -> Table {
        let problems = text::count(self.problems as u64, "problem");
        let heading = format!("Overall score by {} on {problems}{manner}", self.ranking);
        let mut table = Table::new(heading, &["rank", "entry", "score", "95% interval", "verdict"]);
        for row in self.in_order(way) {
            let Score { rank, mean, interval, verdict } = way(row);
            table.rows.push(vec![
                wording::rank(rank),
                title(row),
                rounded(mean, wording::digits(interval, SHARE_DIGITS)),
                wording::interval(interval, SHARE_DIGITS),
                verdict.to_string(),
            ]);
        }
        table
    }

    /// Entries against problems. With many problems they are the rows, and the best entries the columns.
    pub(in crate::analysis) fn means_table(&self, boards: &[Leaderboard]) -> Table {
        let by_label = boards.iter().map(Leaderboard::by_label).collect_vec();
        let cell = |row: &Row, problem: usize| {
            mean_cell(by_label[problem].get(row.label.as_str()).copied(), self.ranking.metric)
        };
        let mut title = format!("Mean {} on each problem", self.ranking);
        if boards.len() <= MOST_COLUMNS {
            let header =
                chain!(["entry"], boards.iter().map(|board| board.problem.as_str())).collect_vec();
            let mut table = Table::new(title, &header);
            for row in &self.rows {
                let means = (0..boards.len()).map(|problem| cell(row, problem));
                table.rows.push(chain!([row.label.clone()], means).collect());
            }
            return table;
        }
        let shown = &self.rows[..self.rows.len().min(MOST_COLUMNS)];
        if shown.len() < self.rows.len() {
            title += &format!(", for the best {MOST_COLUMNS} entries; overall.csv has all");
        }
        let header = chain!(["problem"], shown.iter().map(|row| row.label.as_str())).collect_vec();
        let mut table = Table::new(title, &header);
        for (problem, board) in boards.iter().enumerate() {
            let means = shown.iter().map(|row| cell(row, problem));
            table.rows.push(chain!([board.problem.clone()], means).collect());
        }
        table
    }
}

impl Row {
    fn shared_title(&self) -> String {
        text::with_settings(&self.label, &self.shared_settings)
    }
}

fn mean_cell(standing: Option<&Standing>, metric: Metric) -> String {
    rounded(standing.map_or(f64::NAN, |standing| metric.for_table(standing.mean)), SCORE_DIGITS)
}
