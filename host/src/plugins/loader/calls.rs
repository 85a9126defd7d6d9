//! One call into a plugin, and the messages that come back during it.

use std::cell::{Cell, RefCell};
use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use tdlab_plugin_api::abi::{self, Host, Level, Slice, Status, Text};

use super::plugin::Plugin;
use super::{crash, extensions};
use crate::error::refusal;
use crate::warnings::warn;

pub(super) static HOST: LazyLock<Host> = LazyLock::new(|| Host {
    abi_version: abi::ABI_VERSION,
    size: size_of::<Host>() as u32,
    log,
    diagnostic,
    extensions: Slice::new(extensions::of_host().leak()),
});

/// What a plugin has to say, other than why a call failed.
pub enum Message {
    Log { plugin: &'static str, level: Level, text: String },
    Diagnostic { name: String, values: Vec<f64> },
}

impl Message {
    pub(crate) fn trace(&self) {
        match self {
            Self::Log { plugin, level: abi::WARNING, text } => {
                warn(format_args!("{plugin}: {text}"))
            }
            Self::Log { plugin, level: abi::INFO, text } => tracing::info!("{plugin}: {text}"),
            Self::Log { plugin, text, .. } => tracing::debug!("{plugin}: {text}"),
            Self::Diagnostic { name, values } => tracing::trace!("{name} = {values:?}"),
        }
    }
}

type Listener = Box<dyn Fn(Message)>;

thread_local! {
    static CURRENT_PLUGIN: Cell<&'static str> = const { Cell::new("plugin") };
    static ERROR: RefCell<Option<String>> = const { RefCell::new(None) };
    static LISTENER: RefCell<Option<Listener>> = const { RefCell::new(None) };
}

/// Sends the messages of plugins on this thread to `listener` while `work` runs, not to the log.
pub fn listen<R>(listener: impl Fn(Message) + 'static, work: impl FnOnce() -> R) -> R {
    let before = LISTENER.replace(Some(Box::new(listener)));
    let result = work();
    LISTENER.set(before);
    result
}

/// Gives a message to this thread's listener, or else to the log.
pub fn deliver(message: Message) {
    LISTENER.with_borrow(|listener| match listener {
        Some(listener) => listener(message),
        None => message.trace(),
    });
}

extern "C" fn log(level: Level, text: Text<'_>) {
    let text = text.get().to_owned();
    match level {
        abi::ERROR => ERROR.set(Some(text)),
        _ => deliver(Message::Log { plugin: CURRENT_PLUGIN.get(), level, text }),
    }
}

extern "C" fn diagnostic(name: Text<'_>, values: Slice<'_, f64>) {
    deliver(Message::Diagnostic { name: name.get().to_owned(), values: values.get().to_vec() });
}

pub(super) fn take_error() -> String {
    ERROR.take().unwrap_or_else(|| "it gave no reason".to_owned())
}

impl Plugin {
    /// Calls one of the plugin's functions, which loading has found not to be null.
    #[inline(always)]
    pub(super) fn call<F>(
        &'static self,
        function: Option<F>,
        call: impl FnOnce(F) -> Status,
    ) -> Result<()> {
        CURRENT_PLUGIN.set(self.name);
        match crash::blaming(&self.culprit, || function.map_or(abi::FAILED, call)) {
            abi::OK => Ok(()),
            status => Err(self.error(status)),
        }
    }

    #[cold]
    fn error(&self, status: Status) -> anyhow::Error {
        let message = format!("{}: {}", self.name, take_error());
        if status == abi::REFUSED { refusal(message) } else { anyhow!(message) }
    }

    /// Frees a handle. A panic in a `Drop` comes too late to spoil a result, so it is only logged.
    ///
    /// # Safety
    /// `free` is this plugin's function for the handle, which is not used again.
    pub(super) unsafe fn free(
        &'static self,
        free: Option<unsafe extern "C" fn(*mut abi::Opaque)>,
        handle: *mut abi::Opaque,
    ) {
        // SAFETY: the caller's promise.
        crash::blaming(&self.culprit, || free.map(|free| unsafe { free(handle) }));
        if let Some(text) = ERROR.take() {
            deliver(Message::Log { plugin: self.name, level: abi::WARNING, text });
        }
    }
}
