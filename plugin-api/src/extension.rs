//! Typed extensions: putting one into the ABI's list, and reading it back with checks.

use std::ptr;

use crate::Result;
use crate::abi::{
    Citation, ControlTable, CopiesTable, Curves, Envelope, EnvironmentDetailsTable, Extension,
    PluginContext, ProbabilitiesTable, RecordedProbabilitiesTable, Requires, SearchTable,
    StateNotesTable, SteeringTable, Supported, Text,
};

use crate::layout::HasLayout;

/// The `#[repr(C)]` structure of an extension.
pub trait ExtensionType: HasLayout + Send + Sync + 'static {
    /// Its name and revision, such as `example.org/snapshots/1`. Any change to the structure, or
    /// to its meaning, needs a new revision.
    const NAME: &str;

    /// Says what is wrong with a value that has the right layout, such as a null function.
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

/// Fails, naming the first of a table's functions that is null.
macro_rules! all_set {
    ($table:ident: $($function:ident),+) => {{
        $($table.$function.ok_or(concat!("has a null `", stringify!($function), "`"))?;)+
        Ok(())
    }};
}

impl ExtensionType for Requires {
    const NAME: &str = "tdlab/requires/1";
}

impl ExtensionType for Supported {
    const NAME: &str = "tdlab/supported/1";
}

impl ExtensionType for Citation {
    const NAME: &str = "tdlab/citation/1";

    fn check(&self) -> Result<()> {
        if self.text.get().is_empty() { Err("has no text".into()) } else { Ok(()) }
    }
}

impl ExtensionType for PluginContext {
    const NAME: &str = "tdlab/context/1";
}

impl ExtensionType for EnvironmentDetailsTable {
    const NAME: &str = "tdlab/environment-details/1";

    fn check(&self) -> Result<()> {
        all_set!(self: details)
    }
}

impl ExtensionType for ControlTable {
    const NAME: &str = "tdlab/control/1";

    fn check(&self) -> Result<()> {
        all_set!(self: create, start, act, weights, statistic, destroy)
    }
}

impl ExtensionType for CopiesTable {
    const NAME: &str = "tdlab/copies/1";

    fn check(&self) -> Result<()> {
        all_set!(self: space, open, start, step, close)
    }
}

impl ExtensionType for StateNotesTable {
    const NAME: &str = "tdlab/state-notes/1";

    fn check(&self) -> Result<()> {
        all_set!(self: notes)
    }
}

impl ExtensionType for SearchTable {
    const NAME: &str = "tdlab/search/1";

    fn check(&self) -> Result<()> {
        all_set!(self: create, round)
    }
}

impl ExtensionType for SteeringTable {
    const NAME: &str = "tdlab/steering/1";

    fn check(&self) -> Result<()> {
        if self.create.is_some() == self.create_control.is_some() {
            return Err("needs either `create` or `create_control`".into());
        }
        all_set!(self: steer)
    }
}

impl ExtensionType for ProbabilitiesTable {
    const NAME: &str = "tdlab/probabilities/1";

    fn check(&self) -> Result<()> {
        all_set!(self: learn)
    }
}

impl ExtensionType for RecordedProbabilitiesTable {
    const NAME: &str = "tdlab/recorded-probabilities/1";

    fn check(&self) -> Result<()> {
        all_set!(self: behaviour)
    }
}

impl ExtensionType for Curves {
    const NAME: &str = "tdlab/curves/1";

    fn check(&self) -> Result<()> {
        let is_allowed = |letter| matches!(letter, 'a'..='z' | '0'..='9' | '-');
        for name in self.names.get().iter().map(|name| name.get()) {
            if !name.starts_with(char::is_lowercase) || !name.chars().all(is_allowed) {
                return Err(format!("has the name {name:?}, and not one like `mean-step-size`"));
            }
        }
        Ok(())
    }
}

impl Citation {
    /// Takes the authors, title and year, on one line.
    pub const fn new(text: &'static str) -> Self {
        Self { text: Text::new(text) }
    }
}

impl Extension {
    /// The entry that offers `content`, which is kept until the process ends.
    pub fn new<T: ExtensionType>(content: T) -> Self {
        Self::enveloping::<T>(Box::leak(Box::new(content)))
    }

    /// The entry that says which size and layout a plugin expects of the host's `T`.
    pub(crate) fn expecting<T: ExtensionType>() -> Self {
        Self::enveloping::<T>(ptr::null())
    }

    fn enveloping<T: ExtensionType>(content: *const T) -> Self {
        let envelope =
            Envelope { size: size_of::<T>(), layout: T::layout(), content: content.cast() };
        Self { name: Text::new(T::NAME), data: Box::into_raw(Box::new(envelope)).cast() }
    }

    /// Whether it has the name of `T`.
    pub fn is<T: ExtensionType>(&self) -> bool {
        self.name.get() == T::NAME
    }

    /// Its content, if it has any. An error completes the sentence "The extension …".
    ///
    /// # Safety
    /// `data` is null or points to a truthful [`Envelope`] that lasts for ever. If that gives no
    /// layout, its content is a `T` whenever it has the size of one.
    pub unsafe fn read<T: ExtensionType>(&self) -> Result<Option<&'static T>> {
        // SAFETY: the caller's promise.
        let envelope = unsafe { self.data.cast::<Envelope>().as_ref() }.ok_or("has no data")?;
        if envelope.size != size_of::<T>() {
            return Err(format!("has {} bytes in place of {}", envelope.size, size_of::<T>()));
        }
        // SAFETY: a layout that is given is a `TypeLayout`.
        if unsafe { T::check_layout(envelope.layout) }.is_err() {
            return Err("has other types than its name stands for".into());
        }
        // SAFETY: the size and the layout are those of a `T`.
        let content = unsafe { envelope.content.cast::<T>().as_ref() };
        content.map_or(Ok(()), T::check)?;
        Ok(content)
    }
}
