//! The problems that get figures, and the entries in each.

use itertools::Itertools;

use super::axis::shortened;
use super::chart::{Point, Series};
use super::figure::Figure;
use super::style::{Style, Styles};
use crate::analysis::{Comparison, Contender, Leaderboard, Standing, Verdict};
use crate::format::{Manifest, StoredProblem};
use crate::metrics::Metric;
use crate::results::Results;

/// The first so many problems get files of their main figures.
pub const MOST_SAVED_PROBLEMS: usize = 6;
/// The page has more of them, while their figures come to about so many points.
const PAGE_POINTS: usize = 25_000;
/// A problem's words and tables take as much room as so many.
const PROBLEM_POINTS: usize = 100;

pub struct DrawnProblem<'a> {
    pub name: &'a str,
    is_saved: bool,
    /// From best to worst.
    pub entries: Vec<Entry<'a>>,
}

pub struct Entry<'a> {
    pub results: &'a Results,
    pub contender: &'a Contender,
    standing: &'a Standing,
    style: Style,
    is_winner: bool,
}

impl<'a> DrawnProblem<'a> {
    pub fn first_few(
        folders: &[&'a Results],
        comparison: &'a Comparison,
        styles: &Styles,
    ) -> Vec<Self> {
        let mut problems = Vec::new();
        let mut points = 0;
        for (position, board) in comparison.problems.iter().enumerate() {
            let problem = Self::new(folders, board, styles, position < MOST_SAVED_PROBLEMS);
            points +=
                PROBLEM_POINTS + problem.entries.iter().map(Entry::rough_points).sum::<usize>();
            if points > PAGE_POINTS && !problem.is_saved {
                break;
            }
            problems.push(problem);
        }
        problems
    }

    fn new(
        folders: &[&'a Results],
        board: &'a Leaderboard,
        styles: &Styles,
        is_saved: bool,
    ) -> Self {
        let entry = |standing: &'a Standing| Entry {
            results: folders[standing.contender.folder],
            contender: &standing.contender,
            standing,
            style: styles.of(&standing.contender.label),
            is_winner: standing.rank == Some(1) && board.has_winner(),
        };
        Self {
            name: &board.problem,
            is_saved,
            entries: board.standings.iter().map(entry).collect(),
        }
    }

    /// Those of all its entries, with the ranked one first.
    pub fn metrics(&self) -> Vec<Metric> {
        let mut metrics = Vec::new();
        for entry in &self.entries {
            let protocol = &entry.manifest().protocol;
            metrics.push(protocol.ranking.metric);
            metrics.extend(&protocol.metrics);
        }
        metrics.into_iter().unique_by(|metric| metric.name()).collect()
    }

    /// The same without the learners' own curves, which have no better side.
    pub fn scored_metrics(&self) -> Vec<Metric> {
        self.metrics().into_iter().filter(|metric| !metric.is_own_curve()).collect()
    }

    /// What tells the files of an entry's figure from those of the other entries.
    pub fn file_suffix(&self, entry: &Entry<'_>) -> String {
        if self.entries.len() > 1 { format!("-{}", entry.label()) } else { String::new() }
    }

    /// Makes a figure one of this problem's.
    pub fn claim(&self, mut figure: Figure) -> Figure {
        let problem = (Figure::PROBLEM.to_owned(), self.name.to_owned());
        figure.choices.insert(0, problem.clone());
        figure.context.insert(0, problem);
        figure.main_if(self.is_saved)
    }
}

impl<'a> Entry<'a> {
    pub fn manifest(&self) -> &'a Manifest {
        &self.results.manifest
    }

    pub fn label(&self) -> &'a str {
        &self.contender.label
    }

    pub fn stored_problem(&self) -> &'a StoredProblem {
        self.manifest().problem_of(self.contender.tuning.configurations[0])
    }

    pub fn varied_columns(&self) -> Vec<usize> {
        self.contender.tuning.varied_columns(self.manifest())
    }

    /// A line of its winning configuration.
    pub fn winners_line(&self, points: impl IntoIterator<Item = Point>) -> Series {
        let mut series = self.line(&self.contender.settings, points);
        series.matters &= self.contender.blown_up == 0;
        series
    }

    /// It stays in the legend even with no points, with the reason.
    pub fn line(&self, settings: &str, points: impl IntoIterator<Item = Point>) -> Series {
        let mut series = Series::new(self.label(), self.style.clone(), points);
        let verdict = self.standing.verdict;
        let remark = match verdict {
            Verdict::Diverged | Verdict::Failed | Verdict::NotRun | Verdict::BlownUp => {
                format!(" ({verdict})")
            }
            _ if series.points.is_empty() => " (not measured)".to_owned(),
            _ => String::new(),
        };
        series.legend = titled(self.label(), settings) + &remark;
        series.settings = settings.to_owned();
        series.is_bold = self.is_winner;
        series.matters = remark.is_empty();
        series
    }

    fn rough_points(&self) -> usize {
        let protocol = &self.manifest().protocol;
        // A configuration is in several figures of sweeps, and a search in three of its own.
        let per_configuration = if protocol.selection.is_some() { 300 } else { 4 };
        let of_sweeps = per_configuration * self.contender.tuning.configurations.len();
        protocol.metrics.len() * (protocol.points() + of_sweeps)
            + self.contender.values.means().len()
    }
}

/// A label with settings such as `alpha=0.1 n=4`, whose long numbers are rounded.
pub fn titled(label: &str, settings: &str) -> String {
    let short = |word: &str| match word.split_once('=') {
        Some((name, value)) => format!("{name}={}", shortened(value)),
        None => word.to_owned(),
    };
    std::iter::once(label.to_owned()).chain(settings.split_whitespace().map(short)).join(" ")
}
