//! What a strategy recommended as its budget was spent, and where that went.

use std::collections::HashMap;

use itertools::Itertools;
use tdlab_plugin_api::SearchGrid;

use super::chart::{Point, Series};
use super::entries::Entry;
use super::style::{Style, Styles};
use crate::analysis::{Average, Quartiles, ReferenceSweep};
use crate::format::Role;
use crate::record::SearchRecord;

/// One configuration's searches, over its runs.
pub struct Paths<'a> {
    entry: &'a Entry<'a>,
    pub configuration: usize,
    /// Its place among its entry's configurations, where the winner is 0.
    pub variant: usize,
    style: Style,
    /// At each mark, how many runs recommended each candidate that any did.
    votes: Vec<HashMap<usize, u64>>,
    /// At each mark, of the recommendation.
    pub scores: Average,
    pub regrets: Average,
    /// For each parameter, each value's share of the budget, in per cent.
    pub allocations: Vec<Average>,
}

impl<'a> Paths<'a> {
    pub fn of_entry(entry: &'a Entry<'a>, styles: &Styles) -> Vec<Self> {
        let tuning = &entry.contender.tuning;
        let configurations = tuning.winner.iter().chain(&tuning.configurations).unique();
        let paths = |(variant, &configuration)| Self {
            entry,
            configuration,
            variant,
            style: styles.of_variant(entry.label(), variant),
            votes: Vec::new(),
            scores: Average::default(),
            regrets: Average::default(),
            allocations: Vec::new(),
        };
        configurations.enumerate().map(paths).collect()
    }

    pub fn add(&mut self, search: &SearchRecord, grid: &SearchGrid, sweep: &ReferenceSweep<'_>) {
        self.votes.resize_with(search.path.len(), HashMap::default);
        for (votes, &candidate) in self.votes.iter_mut().zip(&search.path) {
            *votes.entry(candidate).or_default() += 1;
        }
        let scores = search.path.iter().map(|&candidate| sweep.mean(candidate));
        self.regrets.add(scores.clone().map(|score| sweep.regret(score)));
        self.scores.add(scores);
        self.allocations.resize_with(grid.axes.len(), Average::default);
        for (axis, allocation) in self.allocations.iter_mut().enumerate() {
            let mut shares = vec![0.0; grid.axes[axis].values.len()];
            for (candidate, trials) in search.allocation.iter().enumerate() {
                shares[grid.index(candidate, axis)] += 100.0 * trials / search.trials as f64;
            }
            allocation.add(shares.into_iter());
        }
    }

    pub fn median_recommendations(
        &self,
        grid: &SearchGrid,
        axis: usize,
        marks: &[f64],
    ) -> Vec<Point> {
        let point = |(&x, votes): (&f64, &HashMap<usize, u64>)| {
            let votes = votes.iter().map(|(&candidate, &count)| (candidate, count));
            let Quartiles { lower, median, upper } = Quartiles::of_votes(grid, axis, votes);
            Point { x, y: median, low: lower, high: upper }
        };
        marks.iter().zip(&self.votes).map(point).collect()
    }

    pub fn series(&self, points: Vec<Point>) -> Series {
        let settings = self.entry.manifest().describe(self.configuration, &[Role::Strategy]);
        let line = self.entry.line(&settings, points);
        Series { style: self.style.clone(), is_bold: line.is_bold && self.variant == 0, ..line }
    }
}
