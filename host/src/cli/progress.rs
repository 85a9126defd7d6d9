//! The progress bar, shown only on a terminal.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::engine::Sink;
use crate::progress;
use crate::sinks::Progress;

/// Log lines are written through this, so that they do not tear the bar.
pub(super) static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// The bar counts in whole numbers, and runs come in fractions.
const BAR_LENGTH: u64 = 1_000_000;
/// Planning or solving that is over sooner needs no bar.
const DELAY: Duration = Duration::from_millis(500);

/// For the stages of a study.
pub(super) fn bar() -> impl Sink {
    let mut bar = Bar::default();
    Progress::new(move |progress| match progress {
        Some((title, share)) => bar.show(title, share),
        None => bar = Bar::default(),
    })
}

/// Plans or solves, with a bar if that takes long.
pub(super) fn showing<R>(work: impl FnOnce() -> R) -> R {
    let began = Instant::now();
    let mut bar = Bar::default();
    let show = move |title, share| {
        if began.elapsed() > DELAY {
            bar.show(title, share);
        }
    };
    progress::watch(show, work)
}

/// A line that is cleared when this is dropped.
#[derive(Default)]
struct Bar(Option<(&'static str, ProgressBar)>);

impl Bar {
    fn show(&mut self, title: &'static str, share: f64) {
        let position = (BAR_LENGTH as f64 * share) as u64;
        self.0.take_if(|(shown, _)| *shown != title);
        let (_, bar) = self.0.get_or_insert_with(|| (title, new_bar(title, position)));
        bar.set_position(position);
    }
}

fn new_bar(title: &'static str, position: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left");
    let bar = ProgressBar::new(BAR_LENGTH)
        .with_style(style.expect("the template is sound"))
        .with_message(title)
        .with_position(position)
        .with_finish(ProgressFinish::AndClear);
    BARS.add(bar)
}
