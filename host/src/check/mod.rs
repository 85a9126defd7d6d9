//! `tdlab plugin check`: named checks, each in a child process, so that a crash or a hang is just
//! one more failure.

mod environment;
mod learner;
mod parent;
mod strategy;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
pub use parent::all;
use serde::{Deserialize, Serialize};
use tdlab_plugin_api::abi;

use crate::error::Refusal;
use crate::plugins::{Kind, Plugin, Registry, Setting, loader};
use crate::scenario::read_entry;

const LOADING: &str = "loading";

struct Check {
    name: &'static str,
    rule: &'static str,
    likely_cause: &'static str,
    run: fn(&Subject) -> Result<Finding>,
}

/// The result of a check that did not fail.
#[derive(Serialize, Deserialize)]
enum Finding {
    Passed,
    Timed(String),
    Skipped(String),
}

impl Check {
    const fn parameters(run: fn(&Subject) -> Result<Finding>) -> Self {
        let rule = "every value that a parameter's declaration allows is used or refused";
        Self {
            name: "parameters",
            rule,
            likely_cause: "a bound is wider than the code can take",
            run,
        }
    }

    const fn repeatability(run: fn(&Subject) -> Result<Finding>) -> Self {
        let likely_cause =
            "randomness that is not from the given seed, or state that outlives a run";
        Self {
            name: "repeatability",
            rule: "the same inputs give the same results",
            likely_cause,
            run,
        }
    }

    const fn instances(run: fn(&Subject) -> Result<Finding>) -> Self {
        Self {
            name: "instances",
            rule: "instances do not affect one another",
            likely_cause: "state in a global or static variable",
            run,
        }
    }

    const fn chunks(run: fn(&Subject) -> Result<Finding>) -> Self {
        let likely_cause = "state that is lost between calls, or changed by being read";
        Self {
            name: "chunks",
            rule: "results do not depend on where the host cuts the stream",
            likely_cause,
            run,
        }
    }

    const fn speed(run: fn(&Subject) -> Result<Finding>) -> Self {
        Self {
            name: "speed",
            rule: "it keeps working for a long run",
            likely_cause: "a fault that takes many steps to show",
            run,
        }
    }
}

/// A plugin, with the values to check it at.
struct Subject {
    plugin: &'static Plugin,
    settings: Vec<Setting>,
}

impl Subject {
    /// The settings, with one parameter after another at each of its bounds or choices.
    fn extremes(&self) -> impl Iterator<Item = (String, Vec<Setting>)> {
        self.plugin.parameters.iter().enumerate().flat_map(move |(position, parameter)| {
            let values = match parameter.kind {
                abi::BOOLEAN => vec![Setting::Flag(false), Setting::Flag(true)],
                abi::TEXT => parameter
                    .choices
                    .get()
                    .iter()
                    .map(|it| Setting::Text(it.get().into()))
                    .collect(),
                abi::REAL | abi::INTEGER => {
                    // A far bound is a limit on size, which would take too long to try.
                    let near = [parameter.minimum, parameter.maximum, 0.0, -1.0]
                        .into_iter()
                        .filter(|it| it.abs() <= 1000.0);
                    near.filter(|&it| parameter.allows(it)).map(Setting::Number).collect()
                }
                _ => Vec::new(),
            };
            values.into_iter().map(move |value| {
                let (shown, mut settings) =
                    (format!("with {}={value}", parameter.name.get()), self.settings.clone());
                settings[position] = value;
                (shown, settings)
            })
        })
    }

    /// Tries `attempt` at the plain settings, which must work, and at the extremes.
    fn try_extremes(&self, attempt: impl Fn(&[Setting]) -> Result<()>) -> Result<Finding> {
        attempt(&self.settings)?;
        for (shown, settings) in self.extremes() {
            unless_refused(attempt(&settings)).context(shown)?;
        }
        Ok(Finding::Passed)
    }
}

/// A refusal is a plugin's right.
fn unless_refused<T>(result: Result<T>) -> Result<Option<T>> {
    result.map(Some).or_else(|error| if error.is::<Refusal>() { Ok(None) } else { Err(error) })
}

/// The nanoseconds for each unit of work, of which `work` returns the number that it did.
fn nanoseconds(mut work: impl FnMut() -> Result<usize>) -> Result<f64> {
    let (began, mut units) = (Instant::now(), 0);
    while began.elapsed() < Duration::from_millis(50) {
        units += work()?;
    }
    Ok(1e9 * began.elapsed().as_secs_f64() / units.max(1) as f64)
}

fn checks(kind: Kind) -> &'static [Check] {
    match kind {
        Kind::Environment => environment::CHECKS,
        Kind::Learner => learner::CHECKS,
        Kind::Strategy => strategy::CHECKS,
    }
}

/// What a child process finds. It goes to a file, so that nothing a plugin prints can pass for it.
#[derive(Serialize, Deserialize)]
enum Answer {
    Loaded(Vec<Listed>),
    Checked(Finding),
    Failed(String),
}

#[derive(Serialize, Deserialize)]
struct Listed {
    kind: Kind,
    name: String,
    parameters: Vec<String>,
}

/// The child's part: one check of one plugin, or `LOADING` for the whole library.
pub fn one(
    answer_file: &Path,
    library: &Path,
    check: &str,
    name: &str,
    assignments: &[String],
) -> Result<()> {
    let answer = loader::load(library).map(Registry::of).and_then(|registry| match check {
        LOADING => list(&registry).map(Answer::Loaded),
        _ => run(registry.find(None, name)?, check, assignments).map(Answer::Checked),
    });
    let answer = answer.unwrap_or_else(|error| Answer::Failed(format!("{error:#}")));
    Ok(fs_err::write(answer_file, serde_json::to_vec(&answer)?)?)
}

fn list(registry: &Registry) -> Result<Vec<Listed>> {
    ensure!(
        registry.all().iter().map(|it| it.name).all_unique(),
        "two of its plugins have one name"
    );
    let listed = |it: &&Plugin| Listed {
        kind: it.kind,
        name: it.name.to_owned(),
        parameters: it.parameters.iter().map(|it| it.name.get().to_owned()).collect(),
    };
    Ok(registry.all().iter().map(listed).collect())
}

fn run(plugin: &'static Plugin, check: &str, assignments: &[String]) -> Result<Finding> {
    let mut values = Vec::new();
    for parameter in plugin.parameters {
        let key = format!("{}=", parameter.name.get());
        let is_numeric = matches!(parameter.kind, abi::REAL | abi::INTEGER);
        // Traces and windows do nothing at their defaults.
        let example = [0.5, 3.0, parameter.maximum, parameter.minimum + 1.0]
            .into_iter()
            .filter(|&it| parameter.allows(it));
        match assignments.iter().rfind(|it| it.starts_with(&key)) {
            Some(given) => values.push(given.clone()),
            None if is_numeric && parameter.has(abi::REQUIRED | abi::GROUPED) => {
                values.extend(example.take(1).map(|it| format!("{key}{it}")))
            }
            None if parameter.has(abi::REQUIRED) => {
                return Ok(Finding::Skipped(format!("it needs --set {key}...")));
            }
            None => {}
        }
    }
    let settings = read_entry(plugin, &values)?.points().next().unwrap_or_default();
    let check = checks(plugin.kind).iter().find(|it| it.name == check).context("no such check")?;
    (check.run)(&Subject { plugin, settings })
}
