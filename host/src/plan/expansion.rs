//! Every combination of a situation, a learner's settings and a strategy's settings.

use std::sync::Arc;

use itertools::Itertools;
use tdlab_plugin_api::SearchGrid;

use super::{Configuration, Method, Situation, labels};
use crate::plugins::Setting;
use crate::scenario::Scenario;

/// The study's configurations and then the reference sweep's, and the number of the former.
pub(super) fn configurations(
    scenario: &Scenario,
    situations: &[Situation],
) -> (Vec<Configuration>, usize) {
    let labels = labels::methods(scenario);
    let mut studied = Vec::new();
    let mut references = Vec::new();
    for (index, situation) in situations.iter().enumerate() {
        for entry in situation.learners(scenario) {
            let learners = Method::all(&scenario.learners, entry).collect_vec();
            let sweep = Sweep { situation: index, learners, labels: &labels[entry] };
            if let Some(select) = &scenario.select {
                studied.extend(sweep.searches(scenario, &select.grid, references.len()));
                references.extend(sweep.references(&select.grid));
            } else {
                studied.extend(sweep.without_strategies());
            }
        }
    }
    let studied_count = studied.len();
    for first in studied.iter_mut().filter_map(|configuration| configuration.reference.as_mut()) {
        *first += studied_count;
    }
    studied.extend(references);
    (studied, studied_count)
}

/// One entry's learners in one situation.
struct Sweep<'a> {
    situation: usize,
    learners: Vec<Method>,
    /// One for each entry of the strategies, or only one if there are none.
    labels: &'a [Arc<str>],
}

impl Sweep<'_> {
    fn without_strategies(&self) -> impl Iterator<Item = Configuration> {
        self.learners.iter().map(|learner| self.plain(learner.clone(), self.labels[0].clone()))
    }

    /// Each strategy with each learner. The sweep's own references begin at `first_reference`.
    fn searches(
        &self,
        scenario: &Scenario,
        grid: &SearchGrid,
        first_reference: usize,
    ) -> Vec<Configuration> {
        let unset = grid.axes.iter().map(|axis| (axis.name.as_str(), Setting::Unset));
        let mut searches = Vec::new();
        for (entry, label) in self.labels.iter().enumerate() {
            for (position, learner) in self.learners.iter().enumerate() {
                let undecided = self.plain(learner.with(unset.clone()), label.clone());
                let reference = Some(first_reference + position * grid.count());
                for strategy in Method::all(&scenario.strategies, entry) {
                    let strategy = Some(strategy);
                    searches.push(Configuration { strategy, reference, ..undecided.clone() });
                }
            }
        }
        searches
    }

    /// Each learner with each candidate held fixed.
    fn references(&self, grid: &SearchGrid) -> impl Iterator<Item = Configuration> {
        let pairs = self.learners.iter().cartesian_product(0..grid.count());
        pairs.map(|(learner, candidate)| {
            self.plain(learner.with_candidate(grid, candidate), learner.plugin.name.into())
        })
    }

    /// Its key is made once the plan is whole.
    fn plain(&self, learner: Method, label: Arc<str>) -> Configuration {
        let situation = self.situation;
        Configuration { key: 0, label, situation, learner, strategy: None, reference: None }
    }
}
