//! What each strategy chose and what that cost: `strategies.csv`, and its table.

use anyhow::Result;
use itertools::{Itertools, chain};

use super::problems::compare_values;
use super::quartiles::{Quartiles, short};
use super::reference::{
    NEAR_BEST, ReferenceSweep, TrialsToNearBest, judging_runs, searches_by_reference,
};
use super::regret_error::regret_stderr;
use super::scoring::Scorer;
use super::statistics::Noise;
use super::table::Table;
use super::ties::sort_and_rank;
use super::wording::{self, ROUGH_DIGITS, SCORE_DIGITS};
use crate::format::{Manifest, Role};
use crate::protocol::{Mode, Selection};
use crate::record::Stage;
use crate::results::{Outputs, Results};
use crate::text::{self, exact, rounded};

/// One configuration's searches. NaN is a value that there is none of.
struct SearchSummary {
    configuration: usize,
    /// This and the next two have an entry for each parameter.
    most_frequent_choice: Vec<f64>,
    choices: Vec<Quartiles>,
    /// The reference sweep's best candidate, and the share of searches that chose one as good.
    best: Vec<f64>,
    chose_best: f64,
    score: f64,
    regret: f64,
    regret_stderr: f64,
    trials_to_near_best: Option<f64>,
    /// The mean cost of one search.
    trials: f64,
    steps: f64,
    seconds: f64,
}

pub struct StrategyResults {
    selection: Selection,
    /// By setting, and then from best to worst.
    summaries: Vec<SearchSummary>,
}

impl StrategyResults {
    /// `None` if the study has no strategies.
    pub(super) fn of(results: &Results, trials: &TrialsToNearBest) -> Result<Option<Self>> {
        let manifest = &results.manifest;
        let Some(selection) = &manifest.protocol.selection else { return Ok(None) };
        let metric = manifest.protocol.ranking.metric;
        let scorer = Scorer::new(results, judging_runs(results));
        let values = |configuration: usize| &manifest.configurations[configuration].values;
        let name = |summary: &SearchSummary| strategy_name(manifest, summary.configuration);

        let mut groups = searches_by_reference(results).into_iter().collect_vec();
        groups.sort_by(|&(a, _), &(b, _)| compare_values(values(a), values(b)));
        let mut summaries = Vec::new();
        for (first, configurations) in groups {
            let sweep = ReferenceSweep::new(results, first);
            let mut group = Vec::new();
            for configuration in configurations {
                let mut summary = summarise(&scorer, selection, &sweep, configuration);
                summary.trials_to_near_best = trials.get(&configuration).copied();
                group.push(summary);
            }
            sort_and_rank(
                &mut group,
                |summary| metric.loss(summary.score),
                |a, b| name(a).cmp(&name(b)),
            );
            summaries.extend(group);
        }
        Ok(Some(Self { selection: selection.clone(), summaries }))
    }

    pub fn table(&self, results: &Results) -> Table {
        let manifest = &results.manifest;
        let metric = manifest.protocol.ranking.metric;
        let near = format!("to {NEAR_BEST}%");
        let header = [
            "setting",
            "strategy",
            "chose",
            "best",
            metric.name(),
            "regret",
            "stderr",
            "hit",
            &near,
            "trials",
            "seconds",
        ];
        let mut table = Table::new(self.title(), &header);
        for summary in &self.summaries {
            table.rows.push(vec![
                setting_name(manifest, summary.configuration),
                strategy_name(manifest, summary.configuration),
                summary.choices.iter().map(|choice| choice.to_text()).join(", "),
                summary.best.iter().copied().map(short).join(", "),
                rounded(metric.for_table(summary.score), SCORE_DIGITS),
                wording::percent(summary.regret, 2),
                wording::percent(summary.regret_stderr, 2),
                wording::percent(100.0 * summary.chose_best, 0),
                wording::trials_needed(summary.trials_to_near_best),
                format!("{:.0}", summary.trials),
                rounded(summary.seconds, ROUGH_DIGITS),
            ]);
        }
        if self.selection.mode != Mode::Trials {
            table = table.without_constant(&near);
        }
        table.without_constant("setting")
    }

    fn title(&self) -> String {
        let Selection { objective, mode, .. } = &self.selection;
        let parameter = self.selection.parameters();
        let mut manner = "online";
        let mut needed = String::new();
        if *mode == Mode::Trials {
            manner = "by trials";
            needed = format!("the trials needed to get within {NEAR_BEST}% of it, ");
        }
        format!(
            "Choosing {parameter} {manner} with {objective}: the median choice (and its quartiles), \
             the regret against a sweep of every {parameter}, how often it hit the best, {needed}and \
             the cost of one search"
        )
    }

    pub(super) fn export(&self, results: &Results, outputs: &mut Outputs) -> Result<()> {
        let names = ["label", "strategy"];
        outputs.write_csv("strategies.csv", |csv| {
            for (position, summary) in self.summaries.iter().enumerate() {
                let fields = summary.fields(&self.selection);
                let (columns, values): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
                if position == 0 {
                    csv.row(&results.heading(&names), &columns)?;
                }
                let identity = results.identify(summary.configuration, &names);
                csv.row(&identity, &values.into_iter().map(exact).collect_vec())?;
            }
            Ok(())
        })
    }
}

impl SearchSummary {
    /// Each with the name of its column.
    fn fields(&self, selection: &Selection) -> Vec<(String, f64)> {
        let by_parameter =
            |stem: &str, values: Vec<f64>| selection.columns(stem).into_iter().zip(values);
        let quartiles = |pick: fn(&Quartiles) -> f64| self.choices.iter().map(pick).collect();
        let single = |(name, value): (&str, f64)| (name.to_owned(), value);
        let scores = [
            ("error", self.score),
            ("regret", self.regret),
            ("regret_stderr", self.regret_stderr),
            ("chose_best", self.chose_best),
            ("trials", self.trials),
            ("steps", self.steps),
            ("seconds", self.seconds),
        ];
        chain!(
            by_parameter("choice", self.most_frequent_choice.clone()),
            by_parameter("best", self.best.clone()),
            scores.map(single),
            by_parameter("choice_median", quartiles(|choice| choice.median)),
            by_parameter("choice_low", quartiles(|choice| choice.lower)),
            by_parameter("choice_high", quartiles(|choice| choice.upper)),
            [single(("trials_to_1_percent", self.trials_to_near_best.unwrap_or(f64::NAN)))],
        )
        .collect()
    }
}

fn summarise(
    scorer: &Scorer<'_>,
    selection: &Selection,
    sweep: &ReferenceSweep<'_>,
    configuration: usize,
) -> SearchSummary {
    let tally = &scorer.results.ledger.tallies[configuration];
    let searches = tally.runs as f64;
    let sample = scorer.sample(configuration, &tally.by_run, Stage::Study);
    let score = sample.estimate().mean;
    let grid = &selection.grid;
    let axes = 0..grid.axes.len();
    let values = |candidate: Option<usize>| {
        let Some(candidate) = candidate else { return vec![f64::NAN; axes.len()] };
        axes.clone().map(|axis| grid.value(candidate, axis)).collect()
    };
    let quartiles =
        |axis| Quartiles::of_votes(grid, axis, tally.chosen.iter().copied().enumerate());
    // Of those that tie, `position_max` would give the last.
    let most_frequent = tally.chosen.iter().position_min_by_key(|&votes| std::cmp::Reverse(votes));
    let is_best = |&&candidate: &&usize| sweep.regret(sweep.mean(candidate)) == 0.0;
    let hits = tally.by_run.choices.iter().flatten().filter(is_best).count() as f64;
    // One search of a log, or several that all replay it, say nothing of how often one would hit.
    let has_hit_rate = match sample.noise {
        Noise::Independent => true,
        Noise::Overlapping { .. } => tally.runs > 1,
        Noise::Unknown => false,
    };
    SearchSummary {
        configuration,
        most_frequent_choice: values(most_frequent),
        choices: axes.clone().map(quartiles).collect(),
        best: values(sweep.best),
        chose_best: if sweep.best.is_some() && has_hit_rate { hits / searches } else { f64::NAN },
        score,
        regret: sweep.regret(score),
        regret_stderr: regret_stderr(&sample, sweep),
        trials_to_near_best: None,
        trials: tally.trials as f64 / searches,
        steps: tally.steps as f64 / searches,
        seconds: tally.seconds / searches,
    }
}

/// The conditions of a search, such as `alpha=0.2`, or the learner's name if none is swept.
pub fn setting_name(manifest: &Manifest, configuration: usize) -> String {
    let setting = manifest.describe(configuration, Role::of_problem(true));
    if setting.is_empty() {
        manifest.configurations[configuration].learner.clone()
    } else {
        setting
    }
}

/// Its label and its own swept parameters.
fn strategy_name(manifest: &Manifest, configuration: usize) -> String {
    let label = &manifest.configurations[configuration].label;
    let settings = manifest.describe(configuration, &[Role::Strategy]);
    text::with_settings(label, &settings)
}
