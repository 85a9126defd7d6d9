//! `tdlab plugin`

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::Subcommand;
use itertools::Itertools;
use strum::VariantArray;
use tdlab_plugin_api::abi::{self, Citation, Parameter};

use super::print;
use crate::analysis::Table;
use crate::plugins::{Kind, Plugin, Registry, Setting};
use crate::scenario::{Declared, FeatureKind, allowed};
use crate::{check, text};

#[derive(Subcommand)]
pub(super) enum Command {
    /// List the plugins that are found
    List,
    /// Describe a plugin, or a kind of features, and its parameters
    Show {
        name: String,
        /// Print only the parameters, as a Markdown table for your docs
        #[arg(long)]
        markdown: bool,
    },
    /// Write a small working plugin to start from
    New(super::scaffold::New),
    /// Test a library's plugins against the ABI's rules, and time them
    #[command(
        after_help = "Examples:\n  tdlab plugin check target/release/libmy_td.so\n  tdlab plugin check finite-mdp --set file=lake.csv"
    )]
    Check {
        /// A library, a folder of them, a Python file, or the name of a plugin that is found already
        path: PathBuf,
        /// A parameter's value to check with, for the plugins that have it
        #[arg(long = "set", value_name = "KEY=VALUE")]
        assignments: Vec<String>,
        /// The seconds that each check may take
        #[arg(long, value_name = "SECONDS", default_value_t = 60)]
        time_limit: u32,
    },
    /// One check, in a process of its own
    #[command(hide = true)]
    CheckOne {
        answer: PathBuf,
        library: PathBuf,
        check: String,
        plugin: String,
        assignments: Vec<String>,
    },
}

impl Command {
    pub fn execute(self, program: &Path, places: &[PathBuf]) -> Result<()> {
        match self {
            Self::List => list(&Registry::load(places)?),
            Self::New(new) => new.execute(program, places),
            Self::Check { path, assignments, time_limit } => {
                let time_limit = Duration::from_secs(time_limit.into());
                check::all(program, &path, places, &assignments, time_limit, &mut std::io::stdout())
            }
            Self::CheckOne { answer, library, check, plugin, assignments } => {
                check::one(&answer, &library, &check, &plugin, &assignments)
            }
            Self::Show { name, markdown } => show(&Registry::load(places)?, &name, markdown),
        }
    }
}

fn list(registry: &Registry) -> Result<()> {
    let sorted = registry.all().iter().sorted_by_key(|plugin| (plugin.kind, plugin.name));
    let width = sorted.clone().map(|plugin| plugin.name.len()).max().unwrap_or(0);
    let line = |Plugin { kind, name, summary, .. }: &Plugin| {
        format!("{kind:12} {name:width$}  {}\n", text::printable(summary))
    };
    print(sorted.map(|plugin| line(plugin)).join(""))
}

fn show(registry: &Registry, name: &str, markdown: bool) -> Result<()> {
    let features = FeatureKind::VARIANTS.iter().find(|kind| kind.name() == text::hyphenated(name));
    let (heading, parameters) = match (registry.find(None, name), features) {
        (Ok(plugin), _) => (heading(plugin), plugin.parameters),
        (Err(_), Some(kind)) => (format!("{kind} (features)\n"), kind.parameters()),
        (Err(error), None) => return Err(error),
    };
    let header = ["parameter", "default", "allowed", "meaning"].map(str::to_owned).to_vec();
    let table = Table {
        title: "Parameters".to_owned(),
        header,
        rows: parameters.iter().map(describe).collect(),
    };
    print(match (markdown, parameters) {
        (true, []) => "No parameters.\n".to_owned(),
        (true, _) => table.to_untitled_markdown(),
        (false, []) => format!("{heading}\nNo parameters.\n"),
        (false, _) => format!("{heading}\n{}", table.to_terminal()),
    })
}

fn heading(plugin: &Plugin) -> String {
    let Plugin { name, version, kind, summary, file, .. } = plugin;
    let problems =
        if plugin.has(abi::AVERAGE_REWARD) { "average-reward" } else { "discounted and episodic" };
    let policies = if plugin.has(abi::OFF_POLICY) { "on- or off-policy" } else { "on-policy only" };
    let suits = if plugin.acts() {
        format!("For control of {problems} problems.\n")
    } else if *kind == Kind::Learner {
        format!("For {problems} problems, {policies}.\n")
    } else {
        String::new()
    };
    let source = plugin
        .extension::<Citation>()
        .map_or_default(|citation| format!("Source: {}.\n", text::printable(citation.text.get())));
    let curves = plugin.curves().map(|curve| format!("It can measure `{curve}`.\n")).join("");
    format!(
        "{name} {version} ({kind})\n{summary}.\n{suits}{curves}{source}From {}\n",
        file.display()
    )
}

fn describe(parameter: &Parameter) -> Vec<String> {
    let default = if parameter.has(abi::REQUIRED) {
        "required".to_owned()
    } else {
        Setting::default_of(parameter).to_string()
    };
    let selectable = if parameter.has(abi::ADJUSTABLE) { " A strategy can select it." } else { "" };
    vec![
        parameter.name.get().to_owned(),
        default,
        allowed(parameter),
        format!("{}{selectable}", parameter.help.get()),
    ]
}
