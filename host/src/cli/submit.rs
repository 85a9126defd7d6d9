//! `tdlab submit`: shards as a Slurm job array. Slurm does all the scheduling.

use std::ffi::OsString;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf, absolute};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Args;
use itertools::Itertools;

use super::print;
use super::run::StudyArgs;
use crate::text::{self, quoted};

#[derive(Args)]
#[command(
    after_help = "Example:\n  tdlab submit study.yaml --shards 50 -- --time=2:00:00 --cpus-per-task=8"
)]
pub(super) struct Submit {
    #[command(flatten)]
    study: StudyArgs,
    /// The parts to cut the study into
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4_000_000))]
    shards: u32,
    /// Passed on to sbatch
    #[arg(last = true, value_name = "SBATCH_OPTIONS")]
    options: Vec<String>,
}

impl Submit {
    pub fn execute(&self, program: &Path, places: &[PathBuf]) -> Result<()> {
        let backlog = self.study.plan(places)?.backlog(self.shards as usize)?;
        let shards = &backlog.unfinished_shards;

        // Jobs go on from the folder, so later edits to the scenario's file cannot reach them.
        let folder = absolute(&backlog.folder)?;
        let plugins: Vec<String> = places
            .iter()
            .map(|it| absolute(it).map(|it| format!(" --plugins {}", quoted(it))))
            .try_collect()?;
        let program = quoted(program);
        let line = |command: &str| {
            format!("{program} {command} {} --quiet{}", quoted(&folder), plugins.concat())
        };
        let name = text::file_name(&backlog.name);
        fs_err::create_dir_all(folder.join("slurm"))?;

        let mut options = self.options.clone();
        if !shards.is_empty() {
            // The count is written out: an array that is resubmitted in part has a smaller one.
            let run = format!("{} --shard \"$SLURM_ARRAY_TASK_ID\"/{}", line("run"), self.shards);
            let array = [format!("--array={}", as_ranges(shards))];
            let job = sbatch(
                &run,
                &name,
                log(&folder, "shard-%a-%A.log"),
                &[&array[..], &options].concat(),
            )?;
            print(format!("Submitted {} of {} shards as job {job}.\n", shards.len(), self.shards))?;
            // After any outcome, so that the report can say what is missing.
            options.push(format!("--dependency=afterany:{job}"));
        }
        let job = sbatch(
            &line("report"),
            &format!("{name}-report"),
            log(&folder, "report-%j.log"),
            &without_array(options),
        )?;
        print(format!(
            "Submitted the report as job {job}. Follow it with: tdlab status {}\n",
            quoted(&backlog.folder)
        ))
    }
}

/// 0, 1, 2, 5 as `0-2,5`.
fn as_ranges(indices: &[usize]) -> String {
    let range = |run: &[usize]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    indices.chunk_by(|a, b| a + 1 == *b).map(range).join(",")
}

/// The user's options, but for one that would make the report an array too.
fn without_array(options: Vec<String>) -> Vec<String> {
    let is_array = |at: usize| {
        let follows_flag = at > 0 && ["-a", "--array"].contains(&options[at - 1].as_str());
        follows_flag || options[at].starts_with("--array") || options[at].starts_with("-a")
    };
    (0..options.len()).filter(|&at| !is_array(at)).map(|at| options[at].clone()).collect()
}

fn log(folder: &Path, pattern: &str) -> OsString {
    let folder = folder.join("slurm").to_string_lossy().replace('%', "%%");
    Path::new(&folder).join(pattern).into()
}

/// Returns the job's number. Of two equal options, sbatch takes the later.
fn sbatch(line: &str, name: &str, log: OsString, options: &[String]) -> Result<String> {
    let mut script = tempfile::tempfile()?;
    write!(script, "#!/bin/sh\nexec {line}\n")?;
    script.rewind()?;
    let mut command = Command::new("sbatch");
    command
        .args(["--parsable", "--job-name", name, "--output"])
        .arg(log)
        .args(options)
        .stdin(script);
    let output = command.output().context("cannot run sbatch; is Slurm installed here?")?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "sbatch failed: {}", stderr.trim());
    stderr.lines().for_each(|line| tracing::warn!("{line}"));
    // A federated cluster adds its name after a semicolon, and a site's wrapper may add words.
    let job = stdout.split([';', ' ', '\n']).find(|word| word.parse::<u64>().is_ok());
    job.map(str::to_owned).with_context(|| format!("sbatch gave no job number: {}", stdout.trim()))
}
