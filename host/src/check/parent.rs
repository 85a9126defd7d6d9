//! Running each check in a child process, and reporting on it.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use tempfile::NamedTempFile;
use wait_timeout::ChildExt;

use super::catalogue::checks;
use super::child::{Answer, LOADING, PluginSummary};
use super::definition::Finding;
use crate::error::refuse;
use crate::plugins::Registry;
use crate::{files, text};

const LOADING_RULE: &str =
    "a library exports the entry point, with ABI 1's layouts and sound declarations";
/// How much of a crashed child's standard error is searched for its message.
const STDERR_BYTES: u64 = 1 << 16;

/// Checks the plugins at `path`, and reports on each to `out` as it goes. Each check runs
/// `program plugin check-one`, which must hand its arguments to [`one`](super::one).
pub fn all(
    program: &Path,
    path: &Path,
    places: &[PathBuf],
    assignments: &[String],
    time_limit: Duration,
    out: &mut dyn Write,
) -> Result<()> {
    let targets = Targets::find(path, places)?;
    if targets.libraries.is_empty() {
        refuse!("{} holds no dynamic library; build one first", path.display());
    }
    let mut checker = Checker { program, assignments, time_limit, out, failures: 0 };
    for library in &targets.libraries {
        checker.check_library(library, targets.only_plugin)?;
    }
    ensure!(checker.failures == 0, "{} failed", text::count(checker.failures, "check"));
    Ok(writeln!(out, "\nNo check failed.")?)
}

/// What the user asked to have checked.
struct Targets {
    libraries: Vec<PathBuf>,
    only_plugin: Option<&'static str>,
}

impl Targets {
    /// `path` is a folder, a library, or the name of a plugin in `places`.
    fn find(path: &Path, places: &[PathBuf]) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self { libraries: files::libraries(path)?, only_plugin: None });
        }
        if path.exists() {
            return Ok(Self { libraries: vec![path.to_owned()], only_plugin: None });
        }
        let name = path.to_string_lossy();
        let Ok(plugin) = Registry::load(places)?.find(None, &name) else {
            refuse!("`{name}` is neither a file nor a plugin's name")
        };
        Ok(Self { libraries: vec![plugin.file.clone()], only_plugin: Some(plugin.name) })
    }
}

struct Checker<'a> {
    program: &'a Path,
    assignments: &'a [String],
    time_limit: Duration,
    out: &'a mut dyn Write,
    failures: u64,
}

impl Checker<'_> {
    fn check_library(&mut self, library: &Path, only_plugin: Option<&str>) -> Result<()> {
        writeln!(self.out, "{}", library.display())?;
        let loaded = self.run_child(library, LOADING, "").unwrap_or_else(Answer::failed);
        self.report(LOADING, &loaded, LOADING_RULE, "see docs/abi.md")?;
        let Answer::Loaded(plugins) = loaded else { return Ok(()) };
        check_keys(&plugins, self.assignments)?;
        for PluginSummary { kind, acts, name, .. } in &plugins {
            if only_plugin.is_some_and(|only| only != name) {
                continue;
            }
            writeln!(self.out, "\n{name} ({kind})")?;
            for check in checks(*kind, *acts) {
                let answer =
                    self.run_child(library, check.name, name).unwrap_or_else(Answer::failed);
                self.report(check.name, &answer, check.rule, check.likely_cause)?;
            }
        }
        Ok(())
    }

    fn report(&mut self, name: &str, answer: &Answer, rule: &str, cause: &str) -> io::Result<()> {
        let out = &mut self.out;
        match answer {
            Answer::Loaded(_) | Answer::Checked(Finding::Passed) => {
                writeln!(out, "  ok      {name}")
            }
            Answer::Checked(Finding::Timed(time)) => writeln!(out, "  ok      {name:14} {time}"),
            Answer::Checked(Finding::Skipped(why)) => {
                writeln!(out, "  -       {name:14} skipped: {why}")
            }
            Answer::Failed(error) => {
                self.failures += 1;
                writeln!(out, "  FAILED  {name:14} {error}")?;
                writeln!(out, "          Rule: {rule}.")?;
                // A panic's or an exception's own message says more than a guess would.
                if error.contains("panicked") || error.contains("Traceback") {
                    return Ok(());
                }
                writeln!(out, "          Likely cause: {cause}.")
            }
        }
    }

    fn run_child(&self, library: &Path, check: &str, plugin: &str) -> Result<Answer> {
        // Files and not pipes, which a talkative plugin would fill.
        let answer_file = NamedTempFile::new()?;
        let stderr_file = NamedTempFile::new()?;
        let mut child = Command::new(self.program)
            .args(["plugin", "check-one", "--"])
            .args([answer_file.path(), library])
            .args([check, plugin])
            .args(self.assignments)
            .env("RUST_LOG", "off")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(stderr_file.reopen()?)
            .spawn()?;
        let Some(status) = child.wait_timeout(self.time_limit)? else {
            child.kill()?;
            child.wait()?;
            let limit = text::count(self.time_limit.as_secs(), "second");
            bail!("it did not finish in {limit}; does a loop never end?");
        };
        if status.success()
            && let Ok(answer) = serde_json::from_reader(answer_file.as_file())
        {
            return Ok(answer);
        }
        // The handler of a crash names the signal and the culprit.
        let mut stderr = Vec::new();
        stderr_file.as_file().take(STDERR_BYTES).read_to_end(&mut stderr)?;
        match String::from_utf8_lossy(&stderr).split_once("error: ") {
            Some((_, crash)) => bail!("{}", crash.trim()),
            None => bail!("it ended early, with {status}"),
        }
    }
}

/// Refuses a `--set` that no plugin would take.
fn check_keys(plugins: &[PluginSummary], assignments: &[String]) -> Result<()> {
    let parameters = plugins.iter().flat_map(|plugin| &plugin.parameters);
    let known = parameters.map(String::as_str).unique().collect_vec();
    for assignment in assignments {
        let key = assignment.split('=').next().unwrap_or_default();
        if !known.contains(&key) {
            refuse!("no plugin there has the parameter `{key}`; {}", text::suggestion(key, known));
        }
    }
    Ok(())
}
