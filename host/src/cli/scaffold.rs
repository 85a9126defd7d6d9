//! `tdlab plugin new`

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::print;
use crate::embedded::SDK;
use crate::error::refuse;
use crate::plugins::Registry;
use crate::{files, text};

#[derive(Args)]
#[command(
    after_help = "Examples:\n  tdlab plugin new learner my-td\n  tdlab plugin new control my-sarsa\n  tdlab plugin new learner my-td --lang c"
)]
pub(super) struct New {
    kind: Template,
    /// Its name in scenarios, and the name of the new folder
    name: String,
    /// C is only for a learner that predicts
    #[arg(long, value_enum, default_value_t = Language::Rust)]
    lang: Language,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Template {
    /// A learner that predicts
    Learner,
    /// A learner that chooses its actions
    #[value(alias = "control-learner")]
    Control,
    /// An environment with a model
    Environment,
    /// An environment whose observations are real numbers
    #[value(alias = "continuous-environment")]
    Continuous,
    /// A search for the best value of a parameter
    Strategy,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Language {
    Rust,
    C,
}

/// A template is working code for a plugin called `my-plugin`, whose type is `MyPlugin`.
macro_rules! template {
    ($file:literal) => {
        include_str!(concat!("../../templates/", $file))
    };
}

impl New {
    pub fn execute(&self, program: &Path, places: &[PathBuf]) -> Result<()> {
        let name = text::hyphenated(&self.name);
        let folder = Path::new(&self.name);
        if !text::is_name(&name, '-') {
            refuse!(
                "`{}` will not do: a name starts with a letter, and has only letters, digits and hyphens",
                self.name
            );
        } else if let Ok(other) = Registry::load(places)?.find(None, &name) {
            refuse!("there is a plugin called `{name}` already, in {}", other.file.display());
        } else if folder.exists() {
            refuse!("{} exists already", folder.display());
        }
        let (code, scenario) = match (self.kind, self.lang) {
            (Template::Learner, Language::C) => (template!("learner.c"), template!("learner.yaml")),
            (_, Language::C) => {
                refuse!("the example in C is a learner; its tdlab.h describes the other kinds too")
            }
            (Template::Learner, _) => (template!("learner.rs"), template!("learner.yaml")),
            (Template::Control, _) => (template!("control.rs"), template!("control.yaml")),
            (Template::Continuous, _) => (template!("continuous.rs"), template!("continuous.yaml")),
            (Template::Strategy, _) => (template!("strategy.rs"), template!("strategy.yaml")),
            (Template::Environment, _) => {
                (template!("environment.rs"), template!("environment.yaml"))
            }
        };
        let program = serde_json::json!(program.to_string_lossy());
        let settings = format!(
            "[env]\n# The tdlab that the test runs, unless TDLAB is set already.\nTDLAB = {program}\n"
        );
        let (own, build, built) = match self.lang {
            Language::C => {
                (vec![("plugin.c", code), ("Makefile", template!("Makefile"))], "make", "build")
            }
            Language::Rust => {
                let own = [
                    ("src/lib.rs", code),
                    ("Cargo.toml", template!("manifest.toml")),
                    ("tests/check.rs", template!("test.rs")),
                ];
                (own.to_vec(), "cargo build --no-default-features", "target/debug")
            }
        };
        let capitalised = |word: &str| {
            word.chars()
                .take(1)
                .flat_map(char::to_uppercase)
                .chain(word.chars().skip(1))
                .collect::<String>()
        };
        let type_name: String = name.split('-').map(capitalised).collect();
        let crate_name = name.replace('-', "_");
        // A type called `Step` or `World` would hide the SDK's.
        let type_name = if name.contains('-') { type_name } else { type_name + "Plugin" };
        for (file, text) in own
            .into_iter()
            .chain([("scenario.yaml", scenario), (".gitignore", "/target\n/build\n/results\n")])
        {
            let text = text
                .replace("my_plugin", &crate_name)
                .replace("MyPlugin", &type_name)
                .replace("my-plugin", &name);
            files::write_bytes(&folder.join(file), text)?;
        }
        // The SDK is on no registry, so each plugin gets a copy.
        for (file, text) in SDK {
            match (self.lang, file.strip_prefix("include/")) {
                (Language::C, Some(header)) => files::write_bytes(&folder.join(header), text)?,
                (Language::Rust, None) => files::write_bytes(&folder.join("sdk").join(file), text)?,
                _ => {}
            }
        }
        if self.lang == Language::Rust {
            files::write_bytes(&folder.join(".cargo/config.toml"), settings)?;
        }
        let folder = text::quoted(folder);
        let library = format!("{built}/{DLL_PREFIX}{crate_name}{DLL_SUFFIX}");
        let later = match self.lang {
            Language::C => "",
            Language::Rust => {
                "\nThat build is quick to make. For long studies, `cargo build --release` puts a faster one in\ntarget/release.\n"
            }
        };
        print(format!(
            "Wrote {folder}. Next:\n\n  cd {folder}\n  {build}\n  tdlab plugin check {library}\n  tdlab run scenario.yaml --plugins {built}\n{later}"
        ))
    }
}
