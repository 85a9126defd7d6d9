//! How far long work has come that is no run, such as solving a model.

use std::cell::RefCell;

type Listener = Box<dyn FnMut(&'static str, f64)>;

thread_local! {
    static LISTENER: RefCell<Option<Listener>> = const { RefCell::new(None) };
}

/// Does `work`, and tells `show` what this thread is at, and the share of that which is done. It is
/// told of short work too, and very often, so it must be quick.
pub fn watch<R>(show: impl FnMut(&'static str, f64) + 'static, work: impl FnOnce() -> R) -> R {
    let outer = LISTENER.replace(Some(Box::new(show)));
    let result = work();
    LISTENER.set(outer);
    result
}

/// Does one of many parts of some work, whose own progress would hide that of the whole.
pub(crate) fn unwatched<R>(work: impl FnOnce() -> R) -> R {
    watch(|_, _| {}, work)
}

pub(crate) fn report(title: &'static str, share: f64) {
    LISTENER.with_borrow_mut(|listener| {
        if let Some(show) = listener {
            show(title, share);
        }
    });
}
