//! The progress bar, shown only on a terminal.

use std::sync::LazyLock;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::engine::Sink;
use crate::sinks::Progress;

/// Log lines are written through this, so that they do not tear the bar.
pub(super) static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// The bar counts in whole numbers, and runs come in fractions.
const BAR_LENGTH: u64 = 1_000_000;

pub(super) fn bar() -> impl Sink {
    let mut bar = None;
    Progress::new(move |progress| match progress {
        Some((title, share)) => {
            let bar = bar.get_or_insert_with(|| new_bar(title));
            bar.set_position((BAR_LENGTH as f64 * share) as u64);
        }
        None => bar.take().iter().for_each(ProgressBar::finish_and_clear),
    })
}

fn new_bar(title: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left");
    let style = style.expect("the template is sound");
    BARS.add(ProgressBar::new(BAR_LENGTH).with_style(style).with_message(title))
}
