//! The CSV tables, made from the stored runs so that their bytes depend on nothing else.

use std::io::Write;
use std::path::Path;

use anyhow::Result;

use super::{Detail, Order, Results};
use crate::files;
use crate::record::{Record, Stage};
use crate::scenario::Output;
use crate::text::{escape_formula, exact};

/// Writes rows of a CSV file.
pub struct Csv<W: Write>(csv::Writer<W>);

impl<W: Write> Csv<W> {
    pub fn new(out: W) -> Self {
        Self(csv::Writer::from_writer(out))
    }

    /// Cells that may hold a user's text, and then cells that cannot.
    pub fn row<A: AsRef<str>, B: AsRef<str>>(&mut self, texts: &[A], rest: &[B]) -> Result<()> {
        texts.iter().try_for_each(|text| self.0.write_field(&*escape_formula(text.as_ref())))?;
        Ok(self.0.write_record(rest.iter().map(AsRef::as_ref))?)
    }

    pub fn finish(mut self) -> Result<()> {
        Ok(self.0.flush()?)
    }
}

pub fn write_csv(
    path: &Path,
    fill: impl FnOnce(&mut Csv<&mut dyn Write>) -> Result<()>,
) -> Result<()> {
    files::write(path, |out| {
        let mut csv = Csv::new(out);
        fill(&mut csv)?;
        csv.finish()
    })
}

impl Results {
    pub fn export(&self) -> Result<()> {
        let protocol = &self.manifest.protocol;
        self.write_summary()?;
        if protocol.selection.is_some() {
            self.write_selections()?;
        }
        if protocol.outputs.contains(&Output::Weights) {
            self.write_weights()?;
        }
        // One that an earlier scenario asked for is not left to go stale.
        if protocol.outputs.contains(&Output::CurvesCsv) || self.folder.join("curves.csv").exists()
        {
            self.write_curves()?;
        }
        Ok(())
    }

    fn write_selections(&self) -> Result<()> {
        let names = ["label", "strategy"];
        let header = ["run", "selected", "trials", "steps"];
        self.write_runs("selections.csv", &names, &header, Detail::Scores, |record, row| {
            let Some(search) = &record.search else { return Ok(()) };
            row(&[&exact(search.selected), &search.trials.to_string(), &search.steps.to_string()])
        })
    }

    fn write_weights(&self) -> Result<()> {
        let header = ["run", "index", "value"];
        self.write_runs("weights.csv", &["label"], &header, Detail::Whole, |record, row| {
            for (index, &value) in record.weights.iter().enumerate() {
                row(&[&index.to_string(), &weight(value)])?;
            }
            Ok(())
        })
    }

    fn write_curves(&self) -> Result<()> {
        let protocol = &self.manifest.protocol;
        let times: Vec<String> = protocol.times().map(|time| time.to_string()).collect();
        let header = ["run", "metric", "time", "value"];
        self.write_runs("curves.csv", &["label"], &header, Detail::Whole, |record, row| {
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

    fn write_summary(&self) -> Result<()> {
        let names = ["label", "learner", "strategy"];
        write_csv(&self.folder.join("summary.csv"), |csv| {
            csv.row(
                &self.heading(&names),
                &["metric", "mean", "stderr", "final", "runs", "diverged"],
            )?;
            for (index, tally) in self.ledger.tallies[..self.manifest.studied].iter().enumerate() {
                for (at, metric) in self.manifest.protocol.metrics.iter().enumerate() {
                    let rest = [
                        metric.to_string(),
                        exact(tally.mean(at)),
                        exact(tally.standard_error(at)),
                        exact(tally.last(at)),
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
        file: &str,
        names: &[&str],
        header: &[&str],
        detail: Detail,
        rows: impl Fn(&Record, &mut dyn FnMut(&[&str]) -> Result<()>) -> Result<()>,
    ) -> Result<()> {
        write_csv(&self.folder.join(file), |csv| {
            csv.row(&self.heading(names), header)?;
            self.store(Stage::Study).for_each(Order::ByConfiguration, detail, |record| {
                let mut identity = self.identify(record.id.configuration, names);
                identity.push(record.id.run.to_string());
                rows(record, &mut |cells| csv.row(&identity, cells))
            })
        })
    }
}

/// A diverged weight may really be NaN, and that is a value.
fn weight(value: f64) -> String {
    if value.is_nan() { "nan".to_owned() } else { exact(value) }
}
