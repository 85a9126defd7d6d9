//! What the package needs to know of a results folder.

use std::path::PathBuf;

use anyhow::Result;
use pyo3::prelude::*;
use tdlab::{Conclusion, SavedFigure};

#[pyclass(frozen, get_all)]
pub struct Stored {
    folder: PathBuf,
    /// It changes when the folder comes to show another scenario.
    claim: Option<String>,
    verdict: String,
    /// What is failed or missing, if anything.
    shortfall: Option<String>,
    reused: u64,
    computed: u64,
    /// Each one's name, caption and SVG.
    figures: Vec<(String, String, String)>,
    run_files: Vec<PathBuf>,
    /// Those of the configurations, in order.
    keys: Vec<u64>,
    swept: Vec<String>,
    metrics: Vec<String>,
    times: Vec<u64>,
}

impl Stored {
    pub fn of(conclusion: Conclusion) -> Result<Self> {
        let results = &conclusion.results;
        let manifest = &results.manifest;
        let shortfall = conclusion.check().err().map(|error| match results.first_failure() {
            Some(failure) => format!("{error:#}\n{failure}"),
            None => format!("{error:#}"),
        });
        let figure = |SavedFigure { name, caption, svg }| (name, caption, svg);
        Ok(Self {
            folder: std::path::absolute(&results.folder)?,
            claim: manifest.claim.clone(),
            verdict: conclusion.verdict()?,
            shortfall,
            reused: conclusion.reuse.reused,
            computed: conclusion.reuse.computed,
            run_files: results.run_files()?,
            keys: manifest.keys().take(manifest.studied).collect(),
            swept: results.heading(&[]),
            metrics: manifest.protocol.metrics.iter().map(ToString::to_string).collect(),
            times: manifest.protocol.times().collect(),
            figures: conclusion.figures.into_iter().map(figure).collect(),
        })
    }
}
