//! The CSV tables, made from the stored runs so that their bytes depend on nothing else.

use std::borrow::Cow;

use anyhow::Result;
use itertools::{Itertools, chain};

use super::{Detail, Order, Outputs, Results};
use crate::protocol::Selection;
use crate::record::{Record, Stage};
use crate::scenario::Output;
use crate::text::{escape_formula, exact};

impl Results {
    pub fn export_summaries(&self, outputs: &mut Outputs) -> Result<()> {
        self.write_summary(outputs)?;
        if let Some(selection) = &self.manifest.protocol.selection {
            self.write_selections(outputs, selection)?;
        }
        Ok(())
    }

    /// The tables that a scenario must ask for, as they have many rows for each run.
    pub fn export_details(&self, outputs: &mut Outputs) -> Result<()> {
        let protocol = &self.manifest.protocol;
        if protocol.outputs.contains(&Output::Weights) {
            self.write_weights(outputs)?;
        }
        if protocol.outputs.contains(&Output::CurvesCsv) {
            self.write_curves(outputs)?;
        }
        Ok(())
    }

    fn write_selections(&self, outputs: &mut Outputs, selection: &Selection) -> Result<()> {
        let names = ["label", "strategy"];
        let selected = selection.columns("selected");
        let header =
            chain!(["run"], selected.iter().map(String::as_str), ["trials", "steps"]).collect_vec();
        self.write_runs(
            outputs,
            "selections.csv",
            &names,
            &header,
            Detail::Scores,
            |record, row| {
                let Some(search) = &record.search else { return Ok(()) };
                let values = selection.grid.values(search.selected).map(|(_, value)| exact(value));
                let mut cells = values.collect_vec();
                cells.push(search.trials.to_string());
                cells.push(search.steps.to_string());
                row(&cells.iter().map(String::as_str).collect_vec())
            },
        )
    }

    fn write_weights(&self, outputs: &mut Outputs) -> Result<()> {
        let problems = &self.manifest.problems;
        let has_actions = problems.iter().any(|problem| problem.actions.is_some());
        let has_state_names = problems.iter().any(|problem| !problem.state_names.is_empty());
        let has_action_names = problems.iter().any(|problem| !problem.action_names.is_empty());
        let is_shown = [true, has_actions, true, has_state_names, has_action_names];
        let columns = shown(["index", "action", "value", "state", "action_name"], is_shown);
        let header = [&["run"], &columns[..]].concat();
        self.write_runs(
            outputs,
            "weights.csv",
            &["label"],
            &header,
            Detail::Whole,
            |record, row| {
                let problem = self.manifest.problem_of(record.id.configuration);
                let actions = problem.actions.unwrap_or(1).max(1) as usize;
                for (position, &value) in record.weights.iter().enumerate() {
                    let index = position / actions;
                    let action = position % actions;
                    let cells = [
                        &index.to_string(),
                        &action.to_string(),
                        &weight(value),
                        &*name(&problem.state_names, index),
                        &*name(&problem.action_names, action),
                    ];
                    row(&shown(cells, is_shown))?;
                }
                Ok(())
            },
        )
    }

    fn write_curves(&self, outputs: &mut Outputs) -> Result<()> {
        let protocol = &self.manifest.protocol;
        let times: Vec<String> = protocol.times().map(|time| time.to_string()).collect();
        let header = ["run", "metric", "time", "value"];
        self.write_runs(outputs, "curves.csv", &["label"], &header, Detail::Whole, |record, row| {
            for (position, metric) in protocol.metrics.iter().enumerate() {
                for (time, &value) in times.iter().zip(record.scores.of(position).curve) {
                    row(&[metric.name(), time, &exact(value)])?;
                }
            }
            Ok(())
        })
    }

    /// The names of the cells that [`identify`](Self::identify) gives.
    pub fn heading(&self, names: &[&str]) -> Vec<String> {
        let swept = self.manifest.swept().map(|at| self.manifest.columns[at].name.as_str());
        names.iter().copied().chain(swept).map(str::to_owned).collect()
    }

    /// A configuration's `label`, `learner` or `strategy` as asked for, then its swept parameters.
    pub fn identify(&self, configuration: usize, names: &[&str]) -> Vec<String> {
        let row = &self.manifest.configurations[configuration];
        let named = names.iter().map(|&name| match name {
            "label" => row.label.clone(),
            "learner" => row.learner.clone(),
            _ => row.strategy.clone().unwrap_or_default(),
        });
        named.chain(self.manifest.swept().map(|at| row.show(at))).collect()
    }

    fn write_summary(&self, outputs: &mut Outputs) -> Result<()> {
        let names = ["label", "learner", "strategy"];
        outputs.write_csv("summary.csv", |csv| {
            csv.row(
                &self.heading(&names),
                &["metric", "mean", "stderr", "final", "runs", "diverged"],
            )?;
            for (index, tally) in self.ledger.tallies[..self.manifest.studied].iter().enumerate() {
                for (at, metric) in self.manifest.protocol.metrics.iter().enumerate() {
                    let rest = [
                        metric.to_string(),
                        exact(metric.for_table(tally.mean(at))),
                        exact(tally.standard_error(at)),
                        exact(metric.for_table(tally.last(at))),
                        tally.runs.to_string(),
                        tally.diverged.to_string(),
                    ];
                    csv.row(&self.identify(index, &names), &rest)?;
                }
            }
            Ok(())
        })
    }

    /// A table with any number of rows for each run. `rows` gives the cells after `run`.
    fn write_runs(
        &self,
        outputs: &mut Outputs,
        file: &str,
        names: &[&str],
        header: &[&str],
        detail: Detail,
        rows: impl Fn(&Record, &mut dyn FnMut(&[&str]) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        outputs.write_csv(file, |csv| {
            csv.row(&self.heading(names), header)?;
            self.store(Stage::Study).for_each(Order::ByConfiguration, detail, |record| {
                let mut identity = self.identify(record.id.configuration, names);
                identity.push(record.id.run.to_string());
                rows(record, &mut |cells| csv.row(&identity, cells))
            })
        })
    }
}

fn shown<const N: usize>(cells: [&str; N], is_shown: [bool; N]) -> Vec<&str> {
    cells
        .into_iter()
        .zip(is_shown)
        .filter_map(|(cell, is_shown)| is_shown.then_some(cell))
        .collect()
}

fn name(names: &[String], number: usize) -> Cow<'_, str> {
    escape_formula(names.get(number).map_or("", String::as_str))
}

/// A diverged weight may really be NaN, and that is a value.
fn weight(value: f64) -> String {
    if value.is_nan() { "nan".to_owned() } else { exact(value) }
}
