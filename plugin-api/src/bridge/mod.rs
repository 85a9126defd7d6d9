//! Plugins that are declared while the program runs, as an interpreter's are.
//!
//! A bridge to another language implements these traits once, and declares a plugin for each class
//! that a user writes. Those plugins share their functions, so each requires `tdlab/context/1`,
//! by which `create` knows whose call it is. A declaration is never freed.

mod control;
mod learner;
mod step_sizes;

use std::marker::PhantomData;

pub use control::{Controller, control};
pub use learner::{Predictor, learner};

use crate::abi::{self, Citation, Host, Opaque, Parameter, PluginContext, Slice, Status, Value};
use crate::boundary::{self, Failure};
use crate::environment::glue::{self as environment_glue, Instance};
pub use crate::environment::vector::VectorSimulator;
pub use crate::strategy::glue::Searcher;
use crate::strategy::glue::{self as strategy_glue, Starter};
use crate::{Column, Declaration, Result, Search, World};

/// What a plugin of any kind says of itself.
pub struct Heading {
    /// What a scenario writes after `use:`.
    pub name: &'static str,
    /// One line for `tdlab plugin list`.
    pub summary: &'static str,
    /// The work that it implements, or nothing.
    pub citation: &'static str,
    /// Its own parameters. The SDK adds `alpha` with its schedule, and `initial`, to a learner's.
    pub parameters: Vec<Parameter>,
    /// The ABI's flags for its kind.
    pub flags: u32,
    /// The names of a learner's own curves.
    pub curves: Vec<&'static str>,
}

impl Heading {
    /// `source` is what the plugin's `create` will find with [`source_at`].
    fn declare<T: Sync + 'static>(self, source: T) -> Declaration {
        let pointer = std::ptr::from_ref(Box::leak(Box::new(source))).cast();
        let declaration = Declaration::new(self.name, self.summary, self.parameters)
            .with_curves(&self.curves)
            .requires(PluginContext { pointer });
        if self.citation.is_empty() {
            return declaration;
        }
        declaration.offers(Citation::new(self.citation))
    }
}

/// # Safety
/// `handle` is as the host passed it to a plugin that was declared with a `T`.
unsafe fn source_at<T>(handle: *const *mut Opaque) -> &'static T {
    // SAFETY: the plugin requires the extension by which the host has put its source there.
    unsafe { &*handle.read().cast::<T>() }
}

/// The values of a plugin's own parameters.
pub struct Settings<'a> {
    /// One for each parameter.
    pub columns: Vec<Column<'a>>,
    /// The values in a column.
    pub lanes: usize,
}

impl<'a> Settings<'a> {
    fn of_one(values: &'a [Value<'a>]) -> Self {
        Self { columns: Column::split(values, 1).collect(), lanes: 1 }
    }
}

/// Fails the call from the host that this thread is in, as a panic does, but with just this message.
pub fn fail(reason: String) -> ! {
    std::panic::resume_unwind(Box::new(Failure(reason)))
}

/// The plugin as a host in the same library sees it.
pub fn connect(
    host: &'static Host,
    declaration: Declaration,
    version: &'static str,
) -> &'static abi::Plugin {
    boundary::remember(host);
    Box::leak(Box::new(declaration.finish(version)))
}

/// Declares an environment.
pub fn environment<F>(heading: Heading, build: F) -> Declaration
where
    F: Fn(Settings<'_>) -> Result<World> + Sync + 'static,
{
    environment_glue::add_tables(heading.declare(build), create_environment::<F>)
}

unsafe extern "C" fn create_environment<F: Fn(Settings<'_>) -> Result<World> + 'static>(
    values: Slice<'_, Value<'_>>,
    handle: *mut *mut Opaque,
) -> Status {
    // SAFETY: the plugin was declared with an `F`, and the host passes a place for the handle.
    unsafe {
        let build = source_at::<F>(handle);
        boundary::create(handle, || build(Settings::of_one(values.get())).map(Instance::new))
    }
}

/// Declares a strategy.
pub fn strategy<F>(heading: Heading, start: F) -> Declaration
where
    F: Fn(Settings<'_>, Search) -> Result<Box<dyn Searcher>> + Sync + 'static,
{
    let flags = heading.flags;
    strategy_glue::add_tables::<StartedBy<F>>(heading.declare(start), flags)
}

struct StartedBy<F>(PhantomData<F>);

impl<F: Fn(Settings<'_>, Search) -> Result<Box<dyn Searcher>> + 'static> Starter for StartedBy<F> {
    unsafe fn start(
        handle: *const *mut Opaque,
        values: &[Value<'_>],
        search: Search,
    ) -> Result<Box<dyn Searcher>> {
        // SAFETY: the plugin was declared with an `F`.
        let start = unsafe { source_at::<F>(handle) };
        start(Settings::of_one(values), search)
    }
}
