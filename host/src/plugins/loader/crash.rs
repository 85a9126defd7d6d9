//! Naming the plugin that crashes the process, and winning time to save finished work.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static CRASHED: AtomicBool = AtomicBool::new(false);
static RESCUER: AtomicBool = AtomicBool::new(false);

thread_local! {
    static CULPRIT: Cell<&'static str> = const { Cell::new("") };
}

/// Runs foreign code, with `culprit` to blame if this thread crashes meanwhile.
pub(super) fn blaming<R>(culprit: &'static str, code: impl FnOnce() -> R) -> R {
    let before = CULPRIT.replace(culprit);
    let result = code();
    CULPRIT.set(before);
    result
}

/// Runs `rescuer`, which watches [`happened`], saves what it can and ends the process.
pub fn with_rescuer<R>(rescuer: impl FnOnce() -> R) -> R {
    RESCUER.store(true, Relaxed);
    let result = rescuer();
    RESCUER.store(false, Relaxed);
    result
}

/// Whether a thread has crashed in a plugin. That thread never runs again.
pub fn happened() -> bool {
    CRASHED.load(Relaxed)
}

/// Installs the handlers.
pub fn watch() {
    #[cfg(unix)]
    for (signal, _) in unix::SIGNALS {
        // SAFETY: all zeros is a valid `sigaction`, and the handler makes only signal-safe calls.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = unix::handle as *const () as usize;
            // The other stack is for a plugin that overflowed its own.
            action.sa_flags = libc::SA_ONSTACK;
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

#[cfg(unix)]
mod unix {
    use super::{CRASHED, CULPRIT, RESCUER, Relaxed};

    /// How long the rescuer gets. It may be stuck on a lock that the crashed thread holds.
    const RESCUE_SECONDS: u32 = 10;

    pub const SIGNALS: [(i32, &str); 5] = [
        (libc::SIGSEGV, "SIGSEGV"),
        (libc::SIGBUS, "SIGBUS"),
        (libc::SIGILL, "SIGILL"),
        (libc::SIGFPE, "SIGFPE"),
        (libc::SIGABRT, "SIGABRT"),
    ];

    pub extern "C" fn handle(signal: i32) {
        let culprit = CULPRIT.get();
        let name = SIGNALS.iter().find(|it| it.0 == signal).map_or("", |it| it.1);
        // SAFETY: these calls are all signal-safe, and `write` gets whole, live strings.
        unsafe {
            if culprit.is_empty() {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
                return;
            }
            if !CRASHED.swap(true, Relaxed) {
                for part in ["error: ", culprit, " crashed with ", name, "\n"] {
                    libc::write(libc::STDERR_FILENO, part.as_ptr().cast(), part.len());
                }
            }
            if RESCUER.load(Relaxed) {
                libc::sleep(RESCUE_SECONDS);
            }
            libc::_exit(1);
        }
    }
}
