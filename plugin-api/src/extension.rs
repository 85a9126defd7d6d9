//! Typed extensions: putting one into the ABI's list, and reading it back with checks.

use std::ptr;

use abi_stable::StableAbi;
use abi_stable::abi_stability::abi_checking::{
    CheckingGlobals, check_layout_compatibility_with_globals,
};
use abi_stable::type_layout::TypeLayout;

use crate::Result;
use crate::abi::{
    Citation, ControlTable, CopiesTable, Envelope, Extension, Requires, SearchTable,
    StateNotesTable, SteeringTable, Supported, Text,
};

/// The `#[repr(C)]` structure of an extension.
pub trait ExtensionType: StableAbi + Send + Sync + 'static {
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
        let envelope = Envelope {
            size: size_of::<T>(),
            layout: ptr::from_ref(T::LAYOUT).cast(),
            content: content.cast(),
        };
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
        let layout = unsafe { envelope.layout.cast::<TypeLayout>().as_ref() };
        if layout.is_some_and(|layout| compare_layouts(T::LAYOUT, layout).is_err()) {
            return Err("has other types than its name stands for".into());
        }
        // SAFETY: the size and the layout are those of a `T`.
        let content = unsafe { envelope.content.cast::<T>().as_ref() };
        content.map_or(Ok(()), T::check)?;
        Ok(content)
    }
}

/// Says how two libraries' definitions of a type differ, if they do.
pub fn compare_layouts(ours: &'static TypeLayout, theirs: &'static TypeLayout) -> Result<()> {
    let compare = |older, newer| {
        check_layout_compatibility_with_globals(older, newer, &CheckingGlobals::new())
    };
    // abi_stable minds which side has the newer minor version of the SDK, and we do not.
    compare(ours, theirs).or_else(|_| compare(theirs, ours)).map_err(|detail| detail.to_string())
}
