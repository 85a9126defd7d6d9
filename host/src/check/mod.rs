//! `tdlab plugin check`: named checks, each in a child process, so that a crash or a hang is just
//! one more failure.

mod environment;
mod learner;
mod strategy;

use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use tdlab_plugin_api::abi;
use wait_timeout::ChildExt;

use crate::error::{Refusal, refuse};
use crate::plugins::{Kind, Plugin, Registry, Setting, loader};
use crate::scenario::read_entry;
use crate::{files, text};

const LOADING: &str = "loading";

struct Check {
    name: &'static str,
    rule: &'static str,
    likely_cause: &'static str,
    /// Returns a remark, or nothing.
    run: fn(&Subject) -> Result<String>,
}

impl Check {
    const fn parameters(run: fn(&Subject) -> Result<String>) -> Self {
        let rule = "every value that a parameter's declaration allows is used or refused";
        Self {
            name: "parameters",
            rule,
            likely_cause: "a bound is wider than the code can take",
            run,
        }
    }

    const fn repeatability(run: fn(&Subject) -> Result<String>) -> Self {
        let likely_cause =
            "randomness that is not from the given seed, or state that outlives a run";
        Self {
            name: "repeatability",
            rule: "the same inputs give the same results",
            likely_cause,
            run,
        }
    }

    const fn instances(run: fn(&Subject) -> Result<String>) -> Self {
        Self {
            name: "instances",
            rule: "instances do not affect one another",
            likely_cause: "state in a global or static variable",
            run,
        }
    }

    const fn chunks(run: fn(&Subject) -> Result<String>) -> Self {
        let likely_cause = "state that is lost between calls, or changed by being read";
        Self {
            name: "chunks",
            rule: "results do not depend on where the host cuts the stream",
            likely_cause,
            run,
        }
    }

    const fn speed(run: fn(&Subject) -> Result<String>) -> Self {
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
    fn try_extremes(&self, attempt: impl Fn(&[Setting]) -> Result<()>) -> Result<String> {
        attempt(&self.settings)?;
        for (shown, settings) in self.extremes() {
            unless_refused(attempt(&settings)).context(shown)?;
        }
        Ok(String::new())
    }
}

/// A refusal is a plugin's right.
fn unless_refused<T>(result: Result<T>) -> Result<Option<T>> {
    result.map(Some).or_else(|error| if error.is::<Refusal>() { Ok(None) } else { Err(error) })
}

/// The nanoseconds for each unit of work, of which `work` returns the number that it did.
fn nanoseconds(mut work: impl FnMut() -> Result<usize>) -> Result<String> {
    let (began, mut units) = (Instant::now(), 0);
    while began.elapsed() < Duration::from_millis(50) {
        units += work()?;
    }
    Ok(text::rounded(1e9 * began.elapsed().as_secs_f64() / units.max(1) as f64, 2))
}

fn checks(kind: Kind) -> &'static [Check] {
    match kind {
        Kind::Environment => environment::CHECKS,
        Kind::Learner => learner::CHECKS,
        Kind::Strategy => strategy::CHECKS,
    }
}

/// The child's part. For `LOADING` it lists each plugin's kind, name and parameters.
pub fn one(library: &Path, check: &str, name: &str, assignments: &[String]) -> Result<String> {
    let registry = Registry::of(loader::load(library)?);
    if check == LOADING {
        let line = |it: &&Plugin| {
            format!(
                "{} {} {}\n",
                it.kind,
                it.name,
                it.parameters.iter().map(|it| it.name.get()).join(" ")
            )
        };
        ensure!(
            registry.all().iter().map(|plugin| plugin.name).all_unique(),
            "two of its plugins have one name"
        );
        return Ok(registry.all().iter().map(line).collect());
    }
    let (plugin, mut values) = (registry.find(None, name)?, Vec::new());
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
                return Ok(format!("skipped: it needs --set {key}..."));
            }
            None => {}
        }
    }
    let settings = read_entry(plugin, &values)?.points().next().unwrap_or_default();
    let check = checks(plugin.kind).iter().find(|it| it.name == check).context("no such check")?;
    (check.run)(&Subject { plugin, settings })
}

/// Checks the plugins at `path`, and reports on each to `out` as it goes.
pub fn all(
    path: &Path,
    places: &[PathBuf],
    assignments: &[String],
    time_limit: Duration,
    out: &mut dyn Write,
) -> Result<()> {
    let name = path.to_string_lossy();
    let (libraries, only) = if path.is_dir() {
        (files::with_extension(path, std::env::consts::DLL_EXTENSION)?, None)
    } else if path.exists() {
        (vec![path.to_owned()], None)
    } else {
        let Ok(plugin) = Registry::load(places)?.find(None, &name) else {
            refuse!("`{name}` is neither a file nor a plugin's name")
        };
        (vec![plugin.file.clone()], Some(plugin.name))
    };
    if libraries.is_empty() {
        refuse!("{name} holds no dynamic library; build one first");
    }
    let mut failures = 0;
    for library in libraries {
        let child = |check: &str, plugin: &str| {
            in_child(&library, [check, plugin], assignments, time_limit)
        };
        writeln!(out, "{}", library.display())?;
        let loaded = child(LOADING, "");
        let rule = "a library exports the entry point, with ABI 1's layouts and sound declarations";
        failures += report(out, LOADING, loaded.as_ref().map(|_| ""), rule, "see docs/abi.md")?;
        let Ok(listing) = loaded else { continue };
        let keys = listing.lines().flat_map(|line| line.split(' ').skip(2)).unique().collect_vec();
        if let Some(key) =
            assignments.iter().flat_map(|it| it.split('=').next()).find(|key| !keys.contains(key))
        {
            refuse!("no plugin there has the parameter `{key}`; {}", text::suggestion(key, keys));
        }
        for (kind, name) in listing.lines().filter_map(|line| line.split(' ').next_tuple()) {
            let Some(kind) = clap::ValueEnum::from_str(kind, false)
                .ok()
                .filter(|_| only.is_none_or(|only| only == name))
            else {
                continue;
            };
            writeln!(out, "\n{name} ({kind})")?;
            for check in checks(kind) {
                failures += report(
                    out,
                    check.name,
                    child(check.name, name).as_deref(),
                    check.rule,
                    check.likely_cause,
                )?;
            }
        }
    }
    ensure!(failures == 0, "{} failed", text::count(failures, "check"));
    Ok(writeln!(out, "\nNo check failed.")?)
}

/// Returns 1 for a failure.
fn report(
    out: &mut dyn Write,
    name: &str,
    result: Result<&str, &anyhow::Error>,
    rule: &str,
    cause: &str,
) -> Result<u64> {
    let text = match result {
        Ok(remark) if remark.starts_with("skipped") => format!("  -       {name:14} {remark}"),
        Ok(remark) => format!("  ok      {name:14} {remark}"),
        Err(error) => format!(
            "  FAILED  {name:14} {error:#}\n          Rule: {rule}.\n          Likely cause: {cause}."
        ),
    };
    writeln!(out, "{}", text.trim_end())?;
    Ok(u64::from(result.is_err()))
}

fn in_child(
    library: &Path,
    arguments: [&str; 2],
    assignments: &[String],
    time_limit: Duration,
) -> Result<String> {
    // Files and not pipes, which a talkative plugin would fill.
    let mut outputs = [tempfile::tempfile()?, tempfile::tempfile()?];
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(["plugin", "check-one", "--"])
        .arg(library)
        .args(arguments)
        .args(assignments)
        .env("RUST_LOG", "off");
    let mut child = command
        .stdin(Stdio::null())
        .stdout(outputs[0].try_clone()?)
        .stderr(outputs[1].try_clone()?)
        .spawn()?;
    let Some(status) = child.wait_timeout(time_limit)? else {
        child.kill()?;
        child.wait()?;
        bail!(
            "it did not finish in {}; does a loop never end?",
            text::count(time_limit.as_secs(), "second")
        );
    };
    let (output, mut bytes) = (&mut outputs[usize::from(!status.success())], Vec::new());
    output.rewind()?;
    output.take(1 << 16).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    ensure!(
        status.success(),
        "{}",
        text.split_once("error: ")
            .map_or(format!("it ended with {status}"), |it| it.1.trim().to_owned())
    );
    Ok(text.into_owned())
}
