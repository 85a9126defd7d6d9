//! `run`, `load`, `solve` and `compare`, with their arguments as the package has prepared them.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use tdlab::plugins::Registry;
use tdlab::{Conclusion, Document, Refusal, Reranking, Results, Solution, Study, Verdict};

use crate::background::wait_for;
use crate::plugins;
use crate::stored::Stored;

/// What messages call a scenario that has no file. It is also the study's name by default.
const UNNAMED: &str = "scenario";

/// `tdlab._scenario.Source`.
#[derive(FromPyObject)]
pub struct Source {
    path: Option<PathBuf>,
    /// Without a path.
    json: String,
    assignments: Vec<String>,
    tables: Vec<(String, PyBackedBytes)>,
}

impl Source {
    fn read(self) -> Result<Document> {
        let mut document = match &self.path {
            Some(path) => Document::read(path, &self.assignments)?,
            None => {
                let json = serde_json::from_str(&self.json)?;
                Document::from_json(UNNAMED.to_owned(), &json)?.assigning(&self.assignments)?
            }
        };
        for (name, bytes) in self.tables {
            document.add_table(&name, bytes.to_vec())?;
        }
        Ok(document)
    }

    fn plan(self, plugins: &Registry, out: Option<PathBuf>, overwrites: bool) -> Result<Study> {
        if let Some(folder) = self.path.as_ref().filter(|path| path.is_dir()) {
            if out.is_some() || overwrites || !self.assignments.is_empty() {
                let message =
                    "a results folder goes on as it is; out, set and overwrite need a scenario";
                return Err(Refusal(message.to_owned()).into());
            }
            return Study::from_folder(folder, plugins);
        }
        let study = Study::new(&self.read()?, plugins, out.as_deref())?;
        Ok(if overwrites { study.overwriting() } else { study })
    }
}

/// `tdlab._loading.Plugins`.
#[derive(FromPyObject)]
pub struct Plugins {
    places: Vec<PathBuf>,
    /// Those of the classes that were given as such.
    descriptions: Vec<Py<PyAny>>,
}

impl Plugins {
    fn load(mut self) -> Result<Registry> {
        self.places.extend(tdlab::plugins::listed_places());
        let mut registry = Registry::load(&self.places)?;
        for description in self.descriptions {
            registry.adopt(Python::attach(|py| plugins::declare(description.bind(py)))?)?;
        }
        Ok(registry)
    }
}

#[pyfunction]
pub fn run(
    py: Python<'_>,
    source: Source,
    plugins: Plugins,
    out: Option<PathBuf>,
    overwrites: bool,
    threads: Option<NonZeroUsize>,
    show: Bound<'_, PyAny>,
) -> PyResult<Stored> {
    wait_for(py, Some(&show), move |shared| {
        let plugins = plugins.load()?;
        let study = source.plan(&plugins, out, overwrites)?;
        Stored::of(shared.lend(threads, |resources| study.run(resources))?)
    })
}

/// The tables are written into `scratch`, so that the folder is left as it is.
#[pyfunction]
pub fn load(py: Python<'_>, folder: PathBuf, scratch: PathBuf) -> PyResult<Stored> {
    wait_for(py, None, move |_| Stored::of(Conclusion::read(&folder, &scratch)?))
}

#[pyfunction]
pub fn solve(
    py: Python<'_>,
    source: Source,
    plugins: Plugins,
    is_optimal: bool,
    show: Bound<'_, PyAny>,
) -> PyResult<(String, Option<f64>)> {
    wait_for(py, Some(&show), move |_| {
        let Solution { csv, reward_rate } =
            Solution::of(source.read()?, &plugins.load()?, is_optimal)?;
        Ok((csv, reward_rate))
    })
}

#[pyfunction]
pub fn compare(
    py: Python<'_>,
    folders: Vec<PathBuf>,
    plugins: Plugins,
    baseline: Option<String>,
    ranking: (Option<String>, Option<f64>),
    show: Bound<'_, PyAny>,
) -> PyResult<(String, String)> {
    let (metric, last) = ranking;
    let reranking = Reranking { metric, last };
    wait_for(py, Some(&show), move |shared| {
        let plugins = plugins.load()?;
        let folders: Result<Vec<Results>> = shared.lend(None, |resources| {
            folders.iter().map(|folder| reranking.open(folder, &plugins, resources)).collect()
        });
        let Verdict { csv, text, warnings } = tdlab::compare(&folders?, baseline.as_deref())?;
        warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        Ok((csv, text))
    })
}
