//! Finding a study's input files again, after its project has been moved.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::manifest::{Manifest, StoredInput};
use crate::files::Input;
use crate::limits;

impl Manifest {
    /// Notes where each input lies as seen from the results folder, which must exist.
    pub fn locate_inputs(&mut self, folder: &Path) {
        for input in &mut self.inputs {
            let relative = relative_path(Path::new(&input.path), folder);
            input.relative_path = relative.map(|path| path.display().to_string());
        }
    }

    /// Has it name, in place of the input at `held`, the file that keeps that input in `folder`.
    pub fn keep_input(&mut self, held: &Path, folder: &Path) {
        let old = held.display().to_string();
        let new = folder.join(held).display().to_string();
        replace_text(&mut self.scenario, &old, &new);
        for input in self.inputs.iter_mut().filter(|input| input.path == old) {
            input.path.clone_from(&new);
        }
    }

    /// Its scenario, with each input file where it now is.
    pub fn relocated_scenario(&self, folder: &Path) -> Json {
        let mut scenario = self.scenario.clone();
        for input in &self.inputs {
            if let Some(moved) = input.moved_to(folder) {
                replace_text(&mut scenario, &input.path, &moved.display().to_string());
            }
        }
        scenario
    }
}

impl StoredInput {
    /// `None` if its old path is the one to use.
    fn moved_to(&self, folder: &Path) -> Option<PathBuf> {
        let old = Path::new(&self.path);
        let beside = folder.join(self.relative_path.as_ref()?).canonicalize().ok()?;
        let is_unchanged = |path: &Path| {
            Input::read("", path, &limits::TABLE_BYTES).is_ok_and(|input| input.hash == self.hash)
        };
        match old.canonicalize() {
            Ok(old) if old == beside => None,
            // The folder may have been moved alone, to where another file has the same name.
            Ok(old) if !is_unchanged(&beside) && is_unchanged(&old) => None,
            _ => Some(beside),
        }
    }
}

fn relative_path(path: &Path, from: &Path) -> Option<PathBuf> {
    pathdiff::diff_paths(path.canonicalize().ok()?, from.canonicalize().ok()?)
}

fn replace_text(value: &mut Json, old: &str, new: &str) {
    match value {
        Json::String(text) if text == old => new.clone_into(text),
        Json::Array(items) => items.iter_mut().for_each(|item| replace_text(item, old, new)),
        Json::Object(fields) => fields.values_mut().for_each(|field| replace_text(field, old, new)),
        _ => {}
    }
}
