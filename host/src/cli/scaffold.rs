//! `tdlab plugin new`

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};

use super::print;
use crate::embedded::SDK;
use crate::error::refuse;
use crate::plugins::{Registry, python};
use crate::{files, text};

#[derive(Args)]
#[command(
    after_help = "Examples:\n  tdlab plugin new learner my-td\n  tdlab plugin new control my-sarsa\n  tdlab plugin new learner my-td --lang python"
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
    Python,
    C,
}

/// A template is working code for a plugin called `my-plugin`, whose type is `MyPlugin`.
macro_rules! template {
    ($($part:literal),+) => {
        include_str!(concat!("../../templates/", $($part),+))
    };
}

/// What a new plugin's folder holds, and what to do with it.
struct Project {
    /// They are renamed, path and text.
    templates: Vec<(&'static str, &'static str)>,
    /// They are written as they are.
    fixtures: Vec<(String, String)>,
    build: Option<&'static str>,
    /// What `plugin check` takes, and what `--plugins` does.
    library: String,
    place: &'static str,
    note: String,
}

impl Template {
    /// In Rust, in Python, and its scenario.
    fn texts(self) -> [&'static str; 3] {
        macro_rules! texts {
            ($kind:literal) => {
                [
                    template!($kind, ".rs"),
                    template!("python/", $kind, ".py"),
                    template!($kind, ".yaml"),
                ]
            };
        }
        match self {
            Self::Learner => texts!("learner"),
            Self::Control => texts!("control"),
            Self::Environment => texts!("environment"),
            Self::Continuous => texts!("continuous"),
            Self::Strategy => texts!("strategy"),
        }
    }
}

impl Project {
    fn in_rust(code: &'static str, program: &Path) -> Self {
        // The SDK is on no registry, so each plugin gets a copy.
        let sources = SDK.iter().filter(|(file, _)| !file.starts_with("include/"));
        let sdk = sources.map(|&(file, text)| (format!("sdk/{file}"), text.to_owned()));
        let program = serde_json::json!(program.to_string_lossy());
        let settings = format!(
            "[env]\n# The tdlab that the test runs, unless TDLAB is set already.\nTDLAB = {program}\n"
        );
        Self {
            templates: vec![
                ("src/lib.rs", code),
                ("Cargo.toml", template!("manifest.toml")),
                ("tests/check.rs", template!("test.rs")),
            ],
            fixtures: sdk.chain([(".cargo/config.toml".to_owned(), settings)]).collect(),
            build: Some("cargo build --no-default-features"),
            library: format!("target/debug/{DLL_PREFIX}my_plugin{DLL_SUFFIX}"),
            place: "target/debug",
            note:
                "\nThat build is quick to make. For long studies, `cargo build --release` puts a \
                   faster one in\ntarget/release.\n"
                    .to_owned(),
        }
    }

    fn in_c() -> Self {
        let header = |&(file, text): &(&str, &str)| {
            Some((file.strip_prefix("include/")?.to_owned(), text.to_owned()))
        };
        Self {
            templates: vec![
                ("plugin.c", template!("learner.c")),
                ("Makefile", template!("Makefile")),
            ],
            fixtures: SDK.iter().filter_map(header).collect(),
            build: Some("make"),
            library: format!("build/{DLL_PREFIX}my_plugin{DLL_SUFFIX}"),
            place: "build",
            note: String::new(),
        }
    }

    fn in_python(code: &'static str) -> Self {
        const FILE: &str = "my_plugin.py";
        let note =
            (!python::is_installed()).then(|| format!("\nThese need {}.\n", python::HOW_TO_GET));
        Self {
            templates: vec![(FILE, code)],
            fixtures: Vec::new(),
            build: None,
            library: FILE.to_owned(),
            place: FILE,
            note: note.unwrap_or_default(),
        }
    }
}

impl New {
    pub fn execute(&self, program: &Path, places: &[PathBuf]) -> Result<()> {
        let name = text::hyphenated(&self.name);
        let folder = Path::new(&self.name);
        self.check(&name, places)?;
        let [rust, python, scenario] = self.kind.texts();
        let Project { mut templates, fixtures, build, library, place, note } = match self.lang {
            Language::Rust => Project::in_rust(rust, program),
            Language::Python => Project::in_python(python),
            Language::C => Project::in_c(),
        };
        templates.push(("scenario.yaml", scenario));
        templates.push((".gitignore", "/target\n/build\n/results\n__pycache__\n"));
        for (file, text) in templates {
            files::write_bytes(&folder.join(renamed(file, &name)), renamed(text, &name))?;
        }
        for (file, text) in fixtures {
            files::write_bytes(&folder.join(file), text)?;
        }
        let folder = text::quoted(folder);
        let build = build.map_or_default(|command| format!("  {command}\n"));
        let (library, place) = (renamed(&library, &name), renamed(place, &name));
        print(format!(
            "Wrote {folder}. Next:\n\n  cd {folder}\n{build}  tdlab plugin check {library}\n  tdlab run scenario.yaml --plugins {place}\n{note}"
        ))
    }

    fn check(&self, name: &str, places: &[PathBuf]) -> Result<()> {
        if !text::is_name(name, '-') {
            refuse!(
                "`{}` will not do: a name starts with a letter, and has only letters, digits and hyphens",
                self.name
            );
        } else if let Ok(other) = Registry::load(places)?.find(None, name) {
            refuse!("there is a plugin called `{name}` already, in {}", other.file.display());
        } else if Path::new(&self.name).exists() {
            refuse!("{} exists already", self.name);
        } else if self.lang == Language::C && self.kind != Template::Learner {
            refuse!("the example in C is a learner; its tdlab.h describes the other kinds too");
        }
        Ok(())
    }
}

/// A template's text, for the plugin with this name.
fn renamed(text: &str, name: &str) -> String {
    let capitalised = |word: &str| {
        let mut letters = word.chars();
        String::from_iter(
            letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters),
        )
    };
    let type_name: String = name.split('-').map(capitalised).collect();
    // A type called `Step` or `World` would hide the SDK's.
    let type_name = if name.contains('-') { type_name } else { type_name + "Plugin" };
    text.replace("my_plugin", &name.replace('-', "_"))
        .replace("MyPlugin", &type_name)
        .replace("my-plugin", name)
}
