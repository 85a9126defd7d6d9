//! Plugins in Python. The host has no interpreter: the Python package lends it one.

use std::path::Path;
use std::sync::OnceLock;
use std::thread::{Builder, Scope};

use anyhow::Result;

use super::loader::{self, Interpreted, Plugin};
use crate::error::refuse;

/// What to tell a user of the plain binary.
pub const HOW_TO_GET: &str = "the `tdlab` command that comes with the Python package; install it \
    with `pip install .` in a checkout of tdlab, or with pip from its wheel or git address";

/// The environment that the package adds.
pub(super) const GYMNASIUM: &str = "gymnasium";

/// Python code, and Numba's compiler, count on as much stack as a main thread has.
pub const STACK_BYTES: usize = 8 << 20;

static INTERPRETER: OnceLock<&'static dyn Interpreter> = OnceLock::new();

pub trait Interpreter: Sync {
    /// The plugins that come with it.
    fn own_plugins(&self) -> Result<Vec<Interpreted>>;
    /// Runs a file, and returns the plugins that it defines.
    fn load(&self, script: &Path) -> Result<Vec<Interpreted>>;
    /// Calls `work`, with this thread made ready for many calls into plugins.
    fn enter_thread(&self, work: &mut (dyn FnMut() + Send));
}

/// Has every registry of this process use it.
pub fn install(interpreter: &'static dyn Interpreter) {
    INTERPRETER.get_or_init(|| interpreter);
}

pub fn is_installed() -> bool {
    INTERPRETER.get().is_some()
}

pub(crate) fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("py"))
}

/// Such as `CartPole-v1`.
pub(super) fn is_gymnasium_id(name: &str) -> bool {
    let has_version =
        name.rsplit_once("-v").is_some_and(|(_, number)| number.parse::<u32>().is_ok());
    has_version && name.contains(char::is_uppercase)
}

pub(super) fn own_plugins() -> Result<Vec<&'static Plugin>> {
    let Some(interpreter) = INTERPRETER.get() else { return Ok(Vec::new()) };
    interpreter.own_plugins()?.into_iter().map(loader::adopt).collect()
}

pub(super) fn load(script: &Path) -> Result<Vec<&'static Plugin>> {
    let Some(interpreter) = INTERPRETER.get() else {
        refuse!("{} is in Python, so it needs {HOW_TO_GET}", script.display());
    };
    interpreter.load(script)?.into_iter().map(loader::adopt).collect()
}

/// Starts a thread that may call plugins of any kind.
pub(crate) fn spawn<'scope>(scope: &'scope Scope<'scope, '_>, work: impl FnOnce() + Send + 'scope) {
    if !is_installed() {
        scope.spawn(work);
        return;
    }
    let thread = Builder::new().stack_size(STACK_BYTES);
    thread.spawn_scoped(scope, || on_this_thread(work)).expect("a thread can be started");
}

/// Does the work of a thread that may call plugins.
pub fn on_this_thread(work: impl FnOnce() + Send) {
    let Some(interpreter) = INTERPRETER.get() else { return work() };
    let mut work = Some(work);
    interpreter.enter_thread(&mut || work.take().map_or((), |work| work()));
}
