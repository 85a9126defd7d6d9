//! The command line: parsed here, and carried out by the layers below.

mod dry_run;
mod example;
mod inspect;
mod logging;
mod plugin;
mod progress;
mod run;
mod scaffold;
mod signals;
mod solve;
mod submit;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::builder::PossibleValue;
use clap::{Args, CommandFactory, Parser, Subcommand, ValueEnum};

use crate::analysis::Format;
use crate::error::Refusal;
use crate::metrics::Metric;
use crate::plugins::{self, Kind, Registry};
use crate::scenario::{Document, schema};

const EXAMPLES: &str = "Examples:
  tdlab example optimal-n > optimal-n.yaml      Start from a bundled scenario
  tdlab run optimal-n.yaml                      Run it; results go to results/optimal-n
  tdlab compare results/a results/b             Set two studies side by side
  tdlab plugin new learner my-td                Start an algorithm of your own

Exit status: 0 done, 1 something failed, 2 bad usage or a bad scenario.";

/// A laboratory for temporal-difference learning
#[derive(Parser)]
#[command(name = "tdlab", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Also load the plugins in this folder, library or Python file, as with TDLAB_PLUGINS
    #[arg(long, global = true, value_name = "PATH", display_order = 100)]
    plugins: Vec<PathBuf>,
    /// Log more; repeat for still more. RUST_LOG overrides this
    #[arg(short, long, global = true, action = clap::ArgAction::Count, display_order = 100)]
    verbose: u8,
}

#[derive(Subcommand)]
enum Command {
    /// Run a scenario, or go on with it
    Run(run::RunArgs),
    /// Compare the entries of one or more results folders
    #[command(
        after_help = "Example:\n  tdlab compare results/mine results/theirs --baseline td-lambda --format latex"
    )]
    Compare {
        /// Results of the same problem, seed and length
        #[arg(required = true, value_name = "DIR")]
        folders: Vec<PathBuf>,
        /// The entry to take differences from [default: the best]
        #[arg(long, value_name = "LABEL")]
        baseline: Option<String>,
        /// How to set the table
        #[arg(long, value_enum, default_value_t = Format::Table)]
        format: Format,
        #[command(flatten)]
        ranking: run::RankArgs,
    },
    /// Rebuild the tables, report and figures from stored runs, or draw several folders together
    Report(run::ReportArgs),
    /// Remove the stored runs that a folder's present scenario does not use
    Prune {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Only say how much would be removed
        #[arg(long)]
        dry_run: bool,
    },
    /// Print a scenario's exact values as CSV: state, value, weight
    Solve(solve::Solve),
    /// Count the runs that are done, missing, diverged and failed
    Status {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Hand a scenario's unfinished shards to Slurm, followed by a job that writes the report
    Submit(submit::Submit),
    /// List the bundled scenarios, or print one
    Example { name: Option<String> },
    /// List, describe, start or check plugins
    #[command(subcommand)]
    Plugin(plugin::Command),
    /// Print a JSON Schema of scenarios, for editors
    Schema,
    /// Print a script that completes tdlab's commands in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
struct ScenarioArgs {
    /// A YAML file. `run` and `submit` also take a results folder, and go on with it
    scenario: PathBuf,
    /// Change a value, such as learner.alpha=[0.1,0.2]
    #[arg(long = "set", value_name = "KEY=VALUE")]
    assignments: Vec<String>,
}

impl ScenarioArgs {
    fn read(&self) -> Result<Document> {
        Document::read(&self.scenario, &self.assignments)
    }
}

impl ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        strum::VariantArray::VARIANTS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(<&str>::from(self)))
    }
}

impl ValueEnum for Kind {
    fn value_variants<'a>() -> &'a [Self] {
        strum::VariantArray::VARIANTS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(<&str>::from(self)))
    }
}

/// The exit status of success, of a failure, and of bad usage or a bad scenario.
const DONE: u8 = 0;
const FAILED: u8 = 1;
const REFUSED: u8 = 2;

/// Carries out a command line. `program` is an executable that does the same: cluster jobs and
/// `plugin check` start it. This sets up the process's log and its handling of Ctrl-C, and
/// returns the exit status.
pub fn execute(program: &Path, arguments: impl IntoIterator<Item = OsString>) -> u8 {
    // With nowhere to print, the status alone must tell.
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { REFUSED } else { DONE };
        }
    };
    logging::start(cli.verbose);
    let Err(error) = dispatch(program, cli) else { return DONE };
    let _ = writeln!(std::io::stderr(), "error: {error:#}");
    if error.is::<Refusal>() { REFUSED } else { FAILED }
}

fn dispatch(program: &Path, Cli { command, plugins: mut places, .. }: Cli) -> Result<()> {
    signals::watch()?;
    places.extend(plugins::listed_places());
    match command {
        Command::Run(run) => run.execute(&places),
        Command::Compare { folders, baseline, format, ranking } => {
            inspect::compare(&ranking.open(&folders, &places)?, baseline.as_deref(), format)
        }
        Command::Report(report) => report.execute(&places),
        Command::Prune { folder, dry_run } => run::prune(&folder, dry_run),
        Command::Solve(solve) => solve.execute(&places),
        Command::Status { folder } => inspect::status(&folder),
        Command::Submit(submit) => submit.execute(program, &places),
        Command::Example { name } => example::execute(name.as_deref()),
        Command::Plugin(command) => command.execute(program, &places),
        Command::Schema => {
            let schema = schema::schema(&Registry::load(&places)?, &Metric::names());
            print(format!("{schema:#}\n"))
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tdlab", &mut script);
            print(script)
        }
    }
}

/// Unlike `print!`, it does not mind a reader that has gone, such as `head`.
fn print(text: impl AsRef<[u8]>) -> Result<()> {
    match std::io::stdout().write_all(text.as_ref()) {
        Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
        other => Ok(other?),
    }
}
