//! The log, on standard error.

use std::io::{self, Write};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::progress::BARS;

pub(super) fn start(verbosity: u8) {
    let levels = [LevelFilter::WARN, LevelFilter::INFO, LevelFilter::DEBUG, LevelFilter::TRACE];
    let asked = std::env::var("RUST_LOG")
        .ok()
        .filter(|it| !it.is_empty())
        .and_then(|it| it.parse::<Targets>().ok());
    let mut filter =
        asked.unwrap_or_else(|| Targets::new().with_default(levels[usize::from(verbosity.min(3))]));
    // A RUST_LOG meant for another program should not hide our warnings.
    if filter.default_level().is_none() {
        filter = filter.with_default(LevelFilter::WARN);
    }
    let lines = tracing_subscriber::fmt::layer()
        .without_time()
        .with_target(false)
        .with_writer(|| AboveBars);
    // A program that calls this may have a log of its own already.
    let _ = tracing_subscriber::registry().with(lines).with(filter).try_init();
}

struct AboveBars;

impl Write for AboveBars {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        BARS.suspend(|| io::stderr().write(line))
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
