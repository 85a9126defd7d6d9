//! The plugin's side of each call: handles, panics, and messages to the host.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;

use crate::abi::{self, Host, Opaque, Slice, Status, Text};
use crate::{ExtensionType, Result};

static HOST: OnceLock<&'static Host> = OnceLock::new();

thread_local! {
    static LAST_PANIC: RefCell<String> = const { RefCell::new(String::new()) };
}

/// What a call unwinds with, to fail with this message and no word of a panic.
pub(crate) struct Failure(pub String);

pub(crate) fn remember(host: &'static Host) {
    // A host of another ABI reads only the library's version, and cannot be called.
    if host.abi_version == abi::ABI_VERSION {
        HOST.get_or_init(|| host);
    }
}

/// Remembers the host, and has panics reported to it.
pub(crate) fn connect(host: &'static Host) {
    remember(host);
    // Each library has its own copy of `std`, so this hook sees only its own panics.
    panic::set_hook(Box::new(|info| {
        let place = info.location().map_or_default(|place| format!(" at {place}"));
        let reason = info.payload_as_str().unwrap_or("no message");
        LAST_PANIC.set(format!("panicked{place}: {reason}"));
    }));
}

/// The host's entry with the name of `T`, unread.
pub(crate) fn host_entry<T: ExtensionType>() -> Option<&'static abi::Extension> {
    HOST.get()?.extensions.get().iter().find(|extension| extension.is::<T>())
}

/// The host's extension of this type, if it has one. Each call compares layouts, so keep the result.
pub fn host_extension<T: ExtensionType>() -> Option<&'static T> {
    // SAFETY: the host puts each of its extensions in an envelope, with its layout.
    unsafe { host_entry::<T>()?.read() }.ok().flatten()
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

/// Runs a plugin's code. A panic that reached the boundary would end the process.
#[inline(always)]
pub(crate) fn guard(call: impl FnOnce() -> Result<()>) -> Status {
    match panic::catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(())) => abi::OK,
        Ok(Err(reason)) => fail(abi::REFUSED, &reason),
        Err(payload) => match payload.downcast_ref() {
            Some(Failure(reason)) => fail(abi::FAILED, reason),
            None => fail(abi::FAILED, &LAST_PANIC.take()),
        },
    }
}

#[cold]
fn fail(status: Status, reason: &str) -> Status {
    log(abi::ERROR, reason);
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
