//! Naming the plugin that crashes or ends the process, and winning time to save finished work.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::hang;

/// A rescue may be stuck on a lock that the lost thread holds, so it gets only so long.
const LONGEST_RESCUE: Duration = Duration::from_secs(10);
const POLL: Duration = Duration::from_millis(10);
/// Each thread that calls `exit` uses up one handler, and one that finds none left ends the
/// process. So there are more of them than a study has threads.
const EXIT_HANDLERS: usize = 4096;
const STANDARD_ERROR: i32 = 2;

static CRASHED: AtomicBool = AtomicBool::new(false);
static RESCUES: AtomicUsize = AtomicUsize::new(0);
/// The process that must not exit yet, or 0. A child that a plugin forks is free to.
static WATCHED_PROCESS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static CULPRIT: Cell<Option<&'static Culprit>> = const { Cell::new(None) };
}

/// How a plugin or library is named, written beforehand because a signal handler cannot allocate.
pub(super) struct Culprit(pub String);

/// Runs foreign code, with `culprit` to blame if this thread never comes back from it.
#[inline(always)]
pub(super) fn blaming<R>(culprit: &'static Culprit, code: impl FnOnce() -> R) -> R {
    let before = CULPRIT.replace(Some(culprit));
    hang::publish(Some(culprit));
    let result = code();
    CULPRIT.set(before);
    hang::publish(before);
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

/// Whether a thread is lost in a plugin, which crashed, called `exit` or was given up on.
pub fn has_happened() -> bool {
    CRASHED.load(Relaxed)
}

/// While it lives, any call of `exit` is taken for a plugin's.
#[must_use]
pub struct Watch(());

impl Drop for Watch {
    fn drop(&mut self) {
        WATCHED_PROCESS.store(0, Relaxed);
    }
}

/// Installs handlers that name the plugin and end the process with status 1. That is for a program
/// to choose: nothing in the library calls this for it.
pub fn watch() -> Watch {
    #[cfg(unix)]
    unix::watch_signals();
    WATCHED_PROCESS.store(std::process::id(), Relaxed);
    for _ in 0..EXIT_HANDLERS {
        // SAFETY: the handler is a plain function, which lasts as long as the process.
        unsafe { libc::atexit(handle_exit) };
    }
    Watch(())
}

extern "C" fn handle_exit() {
    if WATCHED_PROCESS.load(Relaxed) == std::process::id() {
        let culprit = CULPRIT.get().map_or("a thread that a plugin started", |culprit| &culprit.0);
        end_process(&[culprit, " called exit"]);
    }
}

/// Prints the parts of a message, waits for rescues, and exits with status 1. Only a program's own
/// handlers may call it. It is safe in a signal handler.
pub(crate) fn end_process(message: &[&str]) -> ! {
    if !CRASHED.swap(true, Relaxed) {
        for part in ["error: "].iter().chain(message).chain(&["\n"]) {
            // SAFETY: the string is whole and live. This takes no lock that a lost thread may hold.
            unsafe { libc::write(STANDARD_ERROR, part.as_ptr().cast(), part.len() as _) };
        }
    }
    let mut waited = Duration::ZERO;
    while RESCUES.load(Relaxed) > 0 && waited < LONGEST_RESCUE {
        std::thread::sleep(POLL);
        waited += POLL;
    }
    // SAFETY: it runs none of the process's code, whose state may be broken.
    unsafe { libc::_exit(1) }
}

#[cfg(unix)]
mod unix {
    use super::{CULPRIT, end_process};

    const SIGNALS: [(i32, &str); 5] = [
        (libc::SIGSEGV, "SIGSEGV"),
        (libc::SIGBUS, "SIGBUS"),
        (libc::SIGILL, "SIGILL"),
        (libc::SIGFPE, "SIGFPE"),
        (libc::SIGABRT, "SIGABRT"),
    ];

    pub fn watch_signals() {
        for (signal, _) in SIGNALS {
            // SAFETY: all zeros is a valid `sigaction`, and the handler makes only signal-safe calls.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                action.sa_sigaction = handle as *const () as usize;
                // The other stack is for a plugin that overflowed its own.
                action.sa_flags = libc::SA_ONSTACK;
                libc::sigaction(signal, &action, std::ptr::null_mut());
            }
        }
    }

    const OUT_OF_MEMORY: &str =
        "not enough memory; use fewer states, features or threads, or give tdlab more memory";

    extern "C" fn handle(signal: i32) {
        // An allocation that fails aborts the process. Whoever asked last is not to blame for that.
        let last_error = std::io::Error::last_os_error();
        if signal == libc::SIGABRT && last_error.kind() == std::io::ErrorKind::OutOfMemory {
            end_process(&[OUT_OF_MEMORY]);
        }
        if let Some(culprit) = CULPRIT.get() {
            let name =
                SIGNALS.iter().find(|(number, _)| *number == signal).map_or("", |(_, name)| name);
            end_process(&[&culprit.0, " crashed with ", name]);
        }
        // SAFETY: both calls are signal-safe.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}
