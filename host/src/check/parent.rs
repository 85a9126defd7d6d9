//! Running each check in a child process, and reporting on it.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use wait_timeout::ChildExt;

use super::{Answer, Finding, LOADING, Listed, checks};
use crate::error::refuse;
use crate::plugins::Registry;
use crate::{files, text};

/// Checks the plugins at `path`, and reports on each to `out` as it goes.
pub fn all(
    path: &Path,
    places: &[PathBuf],
    assignments: &[String],
    time_limit: Duration,
    out: &mut dyn Write,
) -> Result<()> {
    let (name, registry);
    let (libraries, only) = if path.is_dir() {
        (files::libraries(path)?, None)
    } else if path.exists() {
        (vec![path.to_owned()], None)
    } else {
        (name, registry) = (path.to_string_lossy(), Registry::load(places)?);
        let Ok(plugin) = registry.find(None, &name) else {
            refuse!("`{name}` is neither a file nor a plugin's name")
        };
        (vec![plugin.file.clone()], Some(plugin.name))
    };
    if libraries.is_empty() {
        refuse!("{} holds no dynamic library; build one first", path.display());
    }
    let mut failures = 0;
    for library in libraries {
        let child = |check: &str, plugin: &str| {
            let answer = in_child(&library, [check, plugin], assignments, time_limit);
            answer.unwrap_or_else(|error| Answer::Failed(format!("{error:#}")))
        };
        writeln!(out, "{}", library.display())?;
        let loaded = child(LOADING, "");
        let rule = "a library exports the entry point, with ABI 1's layouts and sound declarations";
        failures += report(out, LOADING, &loaded, rule, "see docs/abi.md")?;
        let Answer::Loaded(plugins) = loaded else { continue };
        check_keys(&plugins, assignments)?;
        for Listed { kind, name, .. } in
            plugins.iter().filter(|it| only.is_none_or(|only| only == it.name))
        {
            writeln!(out, "\n{name} ({kind})")?;
            for check in checks(*kind) {
                let answer = child(check.name, name);
                failures += report(out, check.name, &answer, check.rule, check.likely_cause)?;
            }
        }
    }
    ensure!(failures == 0, "{} failed", text::count(failures, "check"));
    Ok(writeln!(out, "\nNo check failed.")?)
}

fn check_keys(plugins: &[Listed], assignments: &[String]) -> Result<()> {
    let keys =
        plugins.iter().flat_map(|it| &it.parameters).map(String::as_str).unique().collect_vec();
    match assignments.iter().flat_map(|it| it.split('=').next()).find(|key| !keys.contains(key)) {
        Some(key) => {
            refuse!("no plugin there has the parameter `{key}`; {}", text::suggestion(key, keys))
        }
        None => Ok(()),
    }
}

/// Returns 1 for a failure.
fn report(
    out: &mut dyn Write,
    name: &str,
    answer: &Answer,
    rule: &str,
    cause: &str,
) -> Result<u64> {
    match answer {
        Answer::Loaded(_) | Answer::Checked(Finding::Passed) => writeln!(out, "  ok      {name}"),
        Answer::Checked(Finding::Timed(time)) => writeln!(out, "  ok      {name:14} {time}"),
        Answer::Checked(Finding::Skipped(why)) => {
            writeln!(out, "  -       {name:14} skipped: {why}")
        }
        Answer::Failed(error) => writeln!(
            out,
            "  FAILED  {name:14} {error}\n          Rule: {rule}.\n          Likely cause: {cause}."
        ),
    }?;
    Ok(u64::from(matches!(answer, Answer::Failed(_))))
}

fn in_child(
    library: &Path,
    arguments: [&str; 2],
    assignments: &[String],
    time_limit: Duration,
) -> Result<Answer> {
    // Files and not pipes, which a talkative plugin would fill.
    let (answer, errors) = (tempfile::NamedTempFile::new()?, tempfile::NamedTempFile::new()?);
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["plugin", "check-one", "--"]).args([answer.path(), library]);
    command.args(arguments).args(assignments).env("RUST_LOG", "off");
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(errors.reopen()?).spawn()?;
    let Some(status) = child.wait_timeout(time_limit)? else {
        child.kill()?;
        child.wait()?;
        bail!(
            "it did not finish in {}; does a loop never end?",
            text::count(time_limit.as_secs(), "second")
        );
    };
    if let (true, Ok(answer)) = (status.success(), serde_json::from_reader(answer.as_file())) {
        return Ok(answer);
    }
    // The handler of a crash names the signal and the culprit.
    let mut bytes = Vec::new();
    errors.as_file().take(1 << 16).read_to_end(&mut bytes)?;
    match String::from_utf8_lossy(&bytes).split_once("error: ") {
        Some((_, crash)) => bail!("{}", crash.trim()),
        None => bail!("it ended early, with {status}"),
    }
}
