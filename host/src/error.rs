//! The difference between a request that cannot be met and a failure.

use std::fmt::{self, Display};

/// Bad usage or a bad scenario: exit status 2. Any other error is a failure: exit status 1.
#[derive(Debug)]
pub struct Refusal(pub String);

impl Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for Refusal {}

pub fn refusal(message: impl Display) -> anyhow::Error {
    Refusal(format!("{message:#}")).into()
}

/// Returns a [`Refusal`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::error::refusal(format_args!($($message)*)))
    };
}

pub(crate) use refuse;
