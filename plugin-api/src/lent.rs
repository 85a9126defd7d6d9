//! Reading a large file where the host holds it, without a copy.

use std::cell::RefCell;

use crate::abi::{self, Parameter, Text, Value};
use crate::{Column, Field, Result};

thread_local! {
    /// The texts of the call that this thread is in.
    static LENT: RefCell<Vec<*const Text<'static>>> = const { RefCell::new(Vec::new()) };
}

/// Like [`File`](crate::File), but it can be read only during
/// [`Environment::build`](crate::Environment::build).
pub struct LentFile {
    /// The name to use in messages.
    pub name: String,
    text: *const Text<'static>,
}

impl LentFile {
    /// Calls `read` with the content.
    pub fn read<R>(&self, read: impl FnOnce(&str) -> Result<R>) -> Result<R> {
        if !LENT.with_borrow(|lent| lent.contains(&self.text)) {
            return Err(format!("{} can be read only while an environment is built", self.name));
        }
        // SAFETY: `lend` is still running on this thread, so its values outlast this call.
        read(unsafe { *self.text }.get())
    }
}

impl Field for LentFile {
    fn declare(name: &'static str, help: &'static str) -> Parameter {
        Parameter::new(name, help, abi::TEXT_FILE)
    }

    fn read(column: Column<'_>) -> Self {
        let value = column.lane(0);
        Self { name: value.text.get().into(), text: first_item(&value) }
    }
}

/// Lets the files among `values` be read during `call`.
pub(crate) fn lend<R>(values: &[Value<'_>], call: impl FnOnce() -> R) -> R {
    /// Ends the loan after a panic too.
    struct Loan;
    impl Drop for Loan {
        fn drop(&mut self) {
            LENT.take();
        }
    }
    let with_items = values.iter().filter(|value| !value.items.get().is_empty());
    LENT.set(with_items.map(first_item).collect());
    let _loan = Loan;
    call()
}

fn first_item(value: &Value<'_>) -> *const Text<'static> {
    value.items.get().as_ptr().cast()
}
