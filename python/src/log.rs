//! The host's log, sent to Python's logger `tdlab`.

use std::io::{self, Write};
use std::sync::Once;

use pyo3::prelude::*;
use tracing::{Level, Metadata};
use tracing_subscriber::fmt::MakeWriter;

pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let lines = tracing_subscriber::fmt().without_time().with_target(false).with_level(false);
        // If the command has run in this process, its log stays.
        let _ = lines.with_max_level(Level::INFO).with_writer(Logger { method: "info" }).try_init();
    });
}

struct Logger {
    method: &'static str,
}

impl MakeWriter<'_> for Logger {
    type Writer = Self;

    fn make_writer(&self) -> Self {
        Self { method: self.method }
    }

    fn make_writer_for(&self, metadata: &Metadata<'_>) -> Self {
        match *metadata.level() {
            Level::ERROR => Self { method: "error" },
            Level::WARN => Self { method: "warning" },
            _ => self.make_writer(),
        }
    }
}

impl Write for Logger {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(line);
        Python::attach(|py| {
            let logger = py.import("logging")?.call_method1("getLogger", ("tdlab",))?;
            logger.call_method1(self.method, (text.trim(),)).map(drop)
        })?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
