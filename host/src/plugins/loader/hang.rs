//! The calls into plugins that are under way, so that another thread can tell which one hangs.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::crash::Culprit;

static THREADS: Mutex<Vec<Weak<Activity>>> = Mutex::new(Vec::new());

thread_local! {
    static ACTIVITY: Arc<Activity> = enrol();
}

/// What one thread is doing. It is written at every call, so it has a cache line to itself.
#[derive(Default)]
#[repr(align(128))]
struct Activity {
    /// Null outside plugins.
    culprit: AtomicPtr<Culprit>,
    /// How often the thread has entered or left a plugin.
    crossings: AtomicU64,
}

fn threads() -> MutexGuard<'static, Vec<Weak<Activity>>> {
    THREADS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn enrol() -> Arc<Activity> {
    let activity = Arc::default();
    let mut threads = threads();
    threads.retain(|thread| thread.strong_count() > 0);
    threads.push(Arc::downgrade(&activity));
    activity
}

/// Tells other threads whose code this one now runs.
#[inline(always)]
pub(super) fn publish(culprit: Option<&'static Culprit>) {
    let culprit = culprit.map_or(std::ptr::null(), std::ptr::from_ref);
    // This fails only on a thread that is ending, which nobody waits for.
    let _ = ACTIVITY.try_with(|activity| {
        // No other thread writes it, so the cost of an atomic addition is spared.
        activity.crossings.store(activity.crossings.load(Relaxed) + 1, Relaxed);
        activity.culprit.store(culprit.cast_mut(), Release);
    });
}

/// One call into a plugin.
pub struct Call {
    /// Names the plugin and its file.
    pub culprit: &'static str,
    activity: Arc<Activity>,
    crossings: u64,
}

impl Call {
    /// Those of all threads, at this moment.
    pub fn under_way() -> Vec<Self> {
        threads().iter().filter_map(Weak::upgrade).filter_map(Self::of).collect()
    }

    fn of(activity: Arc<Activity>) -> Option<Self> {
        let crossings = activity.crossings.load(Acquire);
        // SAFETY: `publish` stores only null, or a reference that lasts for ever.
        let culprit = unsafe { activity.culprit.load(Acquire).as_ref() }?;
        Some(Self { culprit: &culprit.0, activity, crossings })
    }

    pub fn has_returned(&self) -> bool {
        self.activity.crossings.load(Relaxed) != self.crossings
            || self.activity.culprit.load(Relaxed).is_null()
    }
}
