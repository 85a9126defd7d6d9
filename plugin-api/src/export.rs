//! The plugin's side of the boundary: the entry point, panics, and messages to the host.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;

use abi_stable::StableAbi;

use crate::Result;
use crate::abi::{self, Host, Library, Opaque, Parameter, Plugin, Slice, Status, Text};
pub use crate::environment::glue::plugin as environment;
pub use crate::learner::block::{AnyShape, Maker};
pub use crate::learner::glue::{Family, plugin as learner};
pub use crate::learner::settings::Outline;
pub use crate::strategy::plugin as strategy;

/// Makes the crate a plugin library. Use it once, with every plugin that the crate holds:
///
/// ```text
/// export!(learner Emphatic, environment Maze, strategy Bisection);
/// ```
#[macro_export]
macro_rules! export {
    ($($kind:ident $($path:ident)::+),+ $(,)?) => {
        /// The entry point of this plugin library.
        #[unsafe(no_mangle)]
        pub extern "C" fn tdlab_library(
            host: &'static $crate::abi::Host,
        ) -> Option<&'static $crate::abi::Library> {
            $crate::export::library(host, env!("CARGO_PKG_VERSION"), || {
                vec![$($crate::export!(@$kind $($path)::+)),+]
            })
        }
    };
    (@learner $($path:ident)::+) => {{
        struct Exported;
        impl $crate::export::Family for Exported {
            fn outline() -> $crate::export::Outline {
                $crate::export::Outline::of::<$($path)::+<$crate::export::AnyShape>, _>()
            }

            fn maker<S: $crate::Shape>() -> $crate::export::Maker {
                $crate::export::Maker::of::<S, $($path)::+<S>, _>()
            }
        }
        $crate::export::learner::<Exported>()
    }};
    (@$kind:ident $($path:ident)::+) => {
        $crate::export::$kind::<$($path)::+>()
    };
}

static HOST: OnceLock<&'static Host> = OnceLock::new();
static LIBRARY: OnceLock<Option<Library>> = OnceLock::new();

thread_local! {
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Sends a line to the user's log, at one of the levels [`abi::WARNING`], [`abi::INFO`] and
/// [`abi::DEBUG`]. A plugin does no output of its own.
pub fn log(level: abi::Level, message: &str) {
    if let Some(host) = HOST.get() {
        // SAFETY: the host's functions last for the process, and copy their arguments.
        unsafe { (host.log)(level, Text::new(message)) }
    }
}

/// Streams a named piece of state, from [`Strategy::diagnose`](crate::Strategy::diagnose).
pub fn diagnostic(name: &str, values: &[f64]) {
    if let Some(host) = HOST.get() {
        // SAFETY: as in `log`.
        unsafe { (host.diagnostic)(Text::new(name), Slice::new(values)) }
    }
}

/// The body of the entry point.
pub fn library(
    host: &'static Host,
    version: &'static str,
    plugins: fn() -> Vec<Plugin>,
) -> Option<&'static Library> {
    let build = || {
        // A host of another ABI reads only the library's version, and cannot be called.
        if host.abi_version == abi::ABI_VERSION {
            HOST.get_or_init(|| host);
        }
        // Each library has its own copy of `std`, so this hook sees only its own panics.
        panic::set_hook(Box::new(|info| {
            let place = info.location().map(|place| format!(" at {place}")).unwrap_or_default();
            let reason = info.payload_as_str().unwrap_or("no message");
            LAST_PANIC.set(format!("panicked{place}: {reason}"));
        }));
        let mut all = Vec::new();
        let status = guard(|| {
            all.extend(plugins().into_iter().map(|p| Plugin { version: Text::new(version), ..p }));
            Ok(())
        });
        (status == abi::OK).then(|| Library {
            abi_version: abi::ABI_VERSION,
            size: size_of::<Library>() as u32,
            layout: std::ptr::from_ref(Library::LAYOUT).cast(),
            plugins: Slice::new(all.leak()),
        })
    };
    LIBRARY.get_or_init(build).as_ref()
}

/// A plugin that still lacks its table and its version.
pub(crate) fn plugin(name: &'static str, summary: &'static str, all: Vec<Parameter>) -> Plugin {
    Plugin {
        name: Text::new(name),
        version: Text::new(""),
        summary: Text::new(summary),
        parameters: Slice::new(all.leak()),
        environment: None,
        learner: None,
        strategy: None,
        extensions: Slice::new(&[]),
    }
}

/// Runs a plugin's code. A panic that reached the boundary would end the process.
pub(crate) fn guard(call: impl FnOnce() -> Result<()>) -> Status {
    let (status, reason) = match panic::catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(())) => return abi::OK,
        Ok(Err(reason)) => (abi::REFUSED, reason),
        Err(_) => (abi::FAILED, LAST_PANIC.take()),
    };
    log(abi::ERROR, &reason);
    status
}

/// Gives the host a handle to what `make` returns.
///
/// # Safety
/// `handle` can be written to.
pub(crate) unsafe fn create<T>(
    handle: *mut *mut Opaque,
    make: impl FnOnce() -> Result<T>,
) -> Status {
    guard(|| {
        let made = Box::into_raw(Box::new(make()?));
        // SAFETY: the caller's promise.
        unsafe { handle.write(made.cast()) };
        Ok(())
    })
}

/// Calls `call` on the object behind a handle.
///
/// # Safety
/// `handle` came from `create::<T>`, is not yet destroyed, and nothing else is using it.
pub(crate) unsafe fn with<T>(handle: *mut Opaque, call: impl FnOnce(&mut T)) -> Status {
    guard(|| {
        // SAFETY: the caller's promise.
        call(unsafe { &mut *handle.cast::<T>() });
        Ok(())
    })
}

/// Frees the object behind a handle.
///
/// # Safety
/// As for [`with`], and the handle is never used again.
pub(crate) unsafe extern "C" fn destroy<T>(handle: *mut Opaque) {
    guard(|| {
        // SAFETY: the caller's promise.
        drop(unsafe { Box::from_raw(handle.cast::<T>()) });
        Ok(())
    });
}
