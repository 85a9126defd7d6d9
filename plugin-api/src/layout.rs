//! Descriptions of types, by which two libraries can tell that they agree on them.
//!
//! They take most of a plugin's first build. Without the feature `layouts` it gives none, as one in C does.

#[cfg(feature = "layouts")]
use abi_stable::{
    abi_stability::abi_checking::{CheckingGlobals, check_layout_compatibility_with_globals},
    type_layout::TypeLayout,
};

use crate::Result;
use crate::abi::Opaque;

/// A type that crosses the ABI. Derive `abi_stable::StableAbi` for it.
pub trait HasLayout {
    /// Its `abi_stable` type layout, or null.
    fn layout() -> *const Opaque;

    /// Says how another library's definition of it differs, if it does.
    ///
    /// # Safety
    /// `theirs` is null, or a type layout that lasts for ever.
    unsafe fn check_layout(theirs: *const Opaque) -> Result<()>;
}

#[cfg(feature = "layouts")]
impl<T: abi_stable::StableAbi> HasLayout for T {
    fn layout() -> *const Opaque {
        std::ptr::from_ref(T::LAYOUT).cast()
    }

    unsafe fn check_layout(theirs: *const Opaque) -> Result<()> {
        // SAFETY: the caller's promise.
        let theirs = unsafe { theirs.cast::<TypeLayout>().as_ref() };
        theirs.map_or(Ok(()), |theirs| compare_layouts(T::LAYOUT, theirs))
    }
}

/// Says how two libraries' definitions of a type differ, if they do.
#[cfg(feature = "layouts")]
pub fn compare_layouts(ours: &'static TypeLayout, theirs: &'static TypeLayout) -> Result<()> {
    let compare = |older, newer| {
        check_layout_compatibility_with_globals(older, newer, &CheckingGlobals::new())
    };
    // abi_stable minds which side has the newer minor version of the SDK, and we do not.
    compare(ours, theirs).or_else(|_| compare(theirs, ours)).map_err(|detail| detail.to_string())
}

#[cfg(not(feature = "layouts"))]
impl<T> HasLayout for T {
    fn layout() -> *const Opaque {
        std::ptr::null()
    }

    unsafe fn check_layout(_theirs: *const Opaque) -> Result<()> {
        Ok(())
    }
}
