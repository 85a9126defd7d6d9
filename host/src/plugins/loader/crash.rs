//! Naming the plugin that crashes the process, and winning time to save finished work.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

static CRASHED: AtomicBool = AtomicBool::new(false);
static RESCUES: AtomicUsize = AtomicUsize::new(0);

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

/// While one lives, a crash waits for its owner to notice [`has_happened`] and save what it can.
pub struct Rescue(());

impl Rescue {
    pub fn begin() -> Self {
        RESCUES.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Drop for Rescue {
    fn drop(&mut self) {
        RESCUES.fetch_sub(1, Relaxed);
    }
}

/// Whether a thread has crashed in a plugin. That thread never runs again.
pub fn has_happened() -> bool {
    CRASHED.load(Relaxed)
}

/// Installs handlers that name the plugin and end the process with status 1. That is for a program
/// to choose: nothing in the library calls this for it.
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
    use super::{CRASHED, CULPRIT, RESCUES, Relaxed};

    /// A rescue may be stuck on a lock that the crashed thread holds, so it gets only so long.
    const LONGEST_RESCUE_MILLISECONDS: i32 = 10_000;
    const POLL_MILLISECONDS: i32 = 10;

    pub const SIGNALS: [(i32, &str); 5] = [
        (libc::SIGSEGV, "SIGSEGV"),
        (libc::SIGBUS, "SIGBUS"),
        (libc::SIGILL, "SIGILL"),
        (libc::SIGFPE, "SIGFPE"),
        (libc::SIGABRT, "SIGABRT"),
    ];

    pub extern "C" fn handle(signal: i32) {
        let culprit = CULPRIT.get();
        let name =
            SIGNALS.iter().find(|(number, _)| *number == signal).map_or("", |(_, name)| name);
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
            for _ in 0..LONGEST_RESCUE_MILLISECONDS / POLL_MILLISECONDS {
                if RESCUES.load(Relaxed) == 0 {
                    break;
                }
                libc::poll(std::ptr::null_mut(), 0, POLL_MILLISECONDS);
            }
            libc::_exit(1);
        }
    }
}
