//! Warnings that a reader of the results should see too, and not only whoever ran the study.

use std::cell::RefCell;

thread_local! {
    static COLLECTED: RefCell<Option<Vec<String>>> = const { RefCell::new(None) };
}

/// Logs a warning, and adds it to those that this thread is collecting.
pub fn warn(text: impl ToString) {
    let text = text.to_string();
    tracing::warn!("{text}");
    COLLECTED.with_borrow_mut(|collected| {
        if let Some(collected) = collected
            && !collected.contains(&text)
        {
            collected.push(text);
        }
    });
}

/// Does `work`, and returns the different warnings that it gave on this thread.
pub fn collect<R>(work: impl FnOnce() -> R) -> (R, Vec<String>) {
    let outer = COLLECTED.replace(Some(Vec::new()));
    let result = work();
    (result, COLLECTED.replace(outer).unwrap_or_default())
}
