//! Ctrl-C and SIGTERM. They ask a study to stop, and end the process if a plugin does not let it.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use super::FAILED;
use crate::plugins::loader::crash;
use crate::plugins::loader::hang::Call;

/// Schedulers kill as soon as ten seconds after SIGTERM, and finished runs must be stored by then.
const GRACE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(50);

static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
/// Whether a study has the flag, and so will stop by itself.
static IS_HEEDED: AtomicBool = AtomicBool::new(false);

/// Takes over both signals. A second Ctrl-C does not wait for anything.
pub(super) fn watch() -> Result<()> {
    let received = Arc::new(AtomicUsize::new(0));
    flag::register_conditional_shutdown(SIGINT, FAILED.into(), STOP.clone())?;
    for signal in [SIGINT, SIGTERM] {
        flag::register_usize(signal, received.clone(), signal as usize)?;
        flag::register(signal, STOP.clone())?;
    }
    std::thread::Builder::new().spawn(move || enforce_stop(&received))?;
    Ok(())
}

/// The flag that the signals set. From here on, it is for the caller to stop.
pub(super) fn stop_flag() -> &'static AtomicBool {
    IS_HEEDED.store(true, SeqCst);
    &STOP
}

fn enforce_stop(received: &AtomicUsize) {
    loop {
        sleep(POLL);
        if !STOP.load(SeqCst) {
            continue;
        }
        if let Some(Call { culprit, .. }) = hung_call() {
            let seconds = GRACE.as_secs();
            let fault = format!(" did not return within {seconds} seconds of the request to stop");
            crash::end_process(&[culprit, &fault]);
        }
        if !IS_HEEDED.load(SeqCst) {
            // There is nothing to save yet. This fails only for a signal that is not known.
            let _ = low_level::emulate_default_handler(received.load(SeqCst) as i32);
        }
    }
}

/// Waits for the calls that are under way, and gives one that outlasts the grace.
fn hung_call() -> Option<Call> {
    let began = Instant::now();
    let mut calls = Call::under_way();
    while !calls.is_empty() && began.elapsed() < GRACE {
        sleep(POLL);
        calls.retain(|call| !call.has_returned());
    }
    calls.pop()
}
