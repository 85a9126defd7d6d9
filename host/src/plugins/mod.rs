//! Finding plugins: in the bundle, and in folders that the user names.

mod bundle;
mod cache;
pub mod loader;
pub mod python;
mod setting;

use std::collections::BTreeSet;
use std::env::consts::DLL_EXTENSION;
use std::path::{Path, PathBuf};

use anyhow::Result;
pub use loader::{Execution, Interpreted, Kind, Plugin};
use loader::{Fault, Loaded};
pub use setting::Setting;
pub(crate) use setting::mapping_to_json;

use crate::error::refuse;
use crate::{files, text};

/// All the plugins that are loaded. A library is never unloaded.
pub struct Registry {
    plugins: Vec<&'static Plugin>,
    /// Those that the host cannot serve, to tell a user who asks for one why.
    skipped: Vec<Fault>,
    /// Keeps the bundle's files, if they are not in the cache.
    _unpacked: Option<tempfile::TempDir>,
}

impl Registry {
    /// Loads the bundle, `places` (folders, libraries or Python files), and the user's data folder.
    /// A library or its plugin that will not load gets a warning, and stops only the scenarios that need it.
    pub fn load(places: &[PathBuf]) -> Result<Self> {
        let folders = project_folders();
        let bundle = bundle::load(folders.as_ref().map(|folders| folders.cache_dir()))?;
        let mut registry = Self { _unpacked: bundle.temporary_folder, ..Self::of(bundle.plugins) };
        registry.plugins.extend(python::own_plugins()?);
        let mut libraries = BTreeSet::new();
        let own = user_folder().filter(|folder| folder.is_dir());
        for place in places.iter().chain(&own) {
            if !place.exists() {
                refuse!("there are no plugins in {}: it does not exist", place.display());
            }
            let found = if place.is_dir() { files::libraries(place)? } else { vec![place.clone()] };
            if found.is_empty() && Some(place) != own.as_ref() {
                tracing::warn!(
                    "{} holds no .{DLL_EXTENSION} library; a Python file must be named itself",
                    place.display()
                );
            }
            libraries.extend(found.into_iter().map(|path| path.canonicalize().unwrap_or(path)));
        }
        for path in libraries {
            if python::is_script(&path) {
                python::load(&path)?.into_iter().try_for_each(|plugin| registry.add(plugin))?;
                continue;
            }
            match loader::load_file(&path) {
                Ok(loaded) => registry.add_library(loaded)?,
                Err(error) => tracing::warn!("skipped {}: {error:#}", path.display()),
            }
        }
        Ok(registry)
    }

    /// Only the plugins of one file. A fault in any of them is an error.
    pub fn of_file(path: &Path) -> Result<Self> {
        Ok(Self::of(if python::is_script(path) {
            python::load(path)?
        } else {
            loader::load_file(path)?.without_faults()?
        }))
    }

    /// Adds a plugin that no file holds.
    pub fn adopt(&mut self, interpreted: Interpreted) -> Result<()> {
        self.add(loader::adopt(interpreted)?)
    }

    /// Only these plugins.
    pub fn of(plugins: Vec<&'static Plugin>) -> Self {
        Self { plugins, skipped: Vec::new(), _unpacked: None }
    }

    fn add_library(&mut self, loaded: Loaded) -> Result<()> {
        for fault in loaded.degraded {
            tracing::warn!("{fault}");
        }
        for fault in loaded.skipped {
            tracing::warn!("skipped {fault}");
            self.skipped.push(fault);
        }
        loaded.plugins.into_iter().try_for_each(|plugin| self.add(plugin))
    }

    fn add(&mut self, plugin: &'static Plugin) -> Result<()> {
        if let Some(other) = self.plugins.iter().find(|other| other.name == plugin.name) {
            let name = plugin.name;
            let first = other.file.display();
            let second = plugin.file.display();
            refuse!("two plugins are called `{name}`: one in {first}, the other in {second}");
        }
        self.plugins.push(plugin);
        Ok(())
    }

    pub fn all(&self) -> &[&'static Plugin] {
        &self.plugins
    }

    /// Finds a plugin by any spelling of its name.
    pub fn find(&self, kind: Option<Kind>, name: &str) -> Result<&'static Plugin> {
        let wanted = text::hyphenated(name);
        match (self.plugins.iter().find(|plugin| plugin.name == wanted), kind) {
            (Some(plugin), Some(kind)) if plugin.kind != kind => {
                refuse!("`{name}` is a plugin of the kind {}, not {kind}", plugin.kind)
            }
            (Some(plugin), _) => Ok(plugin),
            (None, _) => {
                if let Some(fault) = self.skipped.iter().find(|fault| fault.plugin == wanted) {
                    refuse!("cannot use {fault}");
                }
                if wanted == python::GYMNASIUM {
                    refuse!("`{name}` needs {}", python::HOW_TO_GET);
                }
                if kind == Some(Kind::Environment) && python::is_gymnasium_id(name) {
                    refuse!(
                        "`{name}` looks like Gymnasium's; write {{use: gymnasium, id: {name}}}"
                    );
                }
                let known =
                    self.plugins.iter().filter(|it| kind.is_none_or(|kind| it.kind == kind));
                let hint = text::suggestion(name, known.map(|plugin| plugin.name));
                let kind = kind.map_or("plugin".to_owned(), |kind| kind.to_string());
                refuse!(
                    "no {kind} is called `{name}`; {hint} (a plugin of your own needs --plugins DIR)"
                )
            }
        }
    }
}

/// The places that `TDLAB_PLUGINS` lists.
pub fn listed_places() -> Vec<PathBuf> {
    let listed = std::env::var_os("TDLAB_PLUGINS").unwrap_or_default();
    let mut places = Vec::new();
    // An empty entry would mean the current folder, whose code must never run unasked.
    for place in std::env::split_paths(&listed).filter(|place| !place.is_empty()) {
        if place.exists() {
            places.push(place);
        } else {
            tracing::warn!("TDLAB_PLUGINS names {}, which does not exist", place.display());
        }
    }
    places
}

fn project_folders() -> Option<directories::ProjectDirs> {
    directories::ProjectDirs::from("", "", "tdlab")
}

/// Where a user's own plugins are found without being named.
pub fn user_folder() -> Option<PathBuf> {
    project_folders().map(|folders| folders.data_dir().join("plugins"))
}
