//! The host's work, on a thread of its own. The caller's stays free to show progress and hear Ctrl-C.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, RecvTimeoutError};
use pyo3::prelude::*;
use tdlab::plugins::python;
use tdlab::{Progress, Resources, progress};

use crate::{errors, log};

const POLL: Duration = Duration::from_millis(50);
/// After Ctrl-C, Python code that has run on for so long is interrupted.
const GRACE: Duration = Duration::from_secs(1);
/// After this the work is left to end by itself, as nothing can interrupt compiled code.
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// What the two threads share.
#[derive(Default)]
pub struct Shared {
    stop: AtomicBool,
    /// The stage or the solving under way, and the share of it that is done.
    progress: Mutex<Option<(&'static str, f64)>>,
}

impl Shared {
    fn note(&self, progress: Option<(&'static str, f64)>) {
        *self.progress.lock().unwrap_or_else(PoisonError::into_inner) = progress;
    }

    pub fn lend<R>(
        &self,
        threads: Option<NonZeroUsize>,
        work: impl FnOnce(&mut Resources<'_>) -> R,
    ) -> R {
        let mut progress = Progress::new(|progress| self.note(progress));
        let threads = Resources::threads_for(threads);
        work(&mut Resources { threads, stop: &self.stop, sinks: vec![&mut progress] })
    }
}

/// `show` is called now and then with a stage's title and the share of it that is done.
pub fn wait_for<R: Send + 'static>(
    py: Python<'_>,
    show: Option<&Bound<'_, PyAny>>,
    work: impl FnOnce(&Shared) -> Result<R> + Send + 'static,
) -> PyResult<R> {
    log::start();
    let shared = Arc::new(Shared::default());
    let (sender, receiver) = crossbeam_channel::bounded(1);
    let lent = shared.clone();
    let noted = shared.clone();
    let note = move |title, share| noted.note(Some((title, share)));
    std::thread::Builder::new().stack_size(python::STACK_BYTES).spawn(move || {
        let mut outcome = None;
        python::on_this_thread(|| outcome = Some(progress::watch(note, || work(&lent))));
        // Nobody may be waiting any more.
        let _ = outcome.map(|outcome| sender.send(outcome));
    })?;
    loop {
        if let Some(outcome) = poll(py, &receiver) {
            return outcome.map_err(errors::to_exception);
        }
        if let Err(interruption) = py.check_signals().and_then(|()| report(&shared, show)) {
            shared.stop.store(true, Relaxed);
            wait_for_stop(py, &receiver)?;
            return Err(interruption);
        }
    }
}

fn poll<R: Send>(py: Python<'_>, receiver: &Receiver<Result<R>>) -> Option<Result<R>> {
    match py.detach(|| receiver.recv_timeout(POLL)) {
        Ok(outcome) => Some(outcome),
        Err(RecvTimeoutError::Timeout) => None,
        Err(RecvTimeoutError::Disconnected) => Some(Err(anyhow!("tdlab has a fault: it panicked"))),
    }
}

fn report(shared: &Shared, show: Option<&Bound<'_, PyAny>>) -> PyResult<()> {
    let progress = *shared.progress.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((show, progress)) = show.zip(progress) {
        show.call1(progress)?;
    }
    Ok(())
}

/// Gives the study time to store its finished runs. A second Ctrl-C does not wait.
fn wait_for_stop<R: Send>(py: Python<'_>, receiver: &Receiver<Result<R>>) -> PyResult<()> {
    let began = Instant::now();
    while began.elapsed() < LONGEST_WAIT {
        if let Some(outcome) = poll(py, receiver) {
            outcome.err().inspect(|error| tracing::warn!("{error:#}"));
            return Ok(());
        }
        py.check_signals()?;
        if began.elapsed() > GRACE {
            py.import("tdlab._threads")?.call_method0("interrupt")?;
        }
    }
    tracing::warn!("some work has not stopped yet, and is left to end in the background");
    Ok(())
}
