//! Asking for memory before work begins, since an allocation that fails ends the process.

use anyhow::Result;
use indicatif::HumanBytes;

use crate::error::refuse;

/// Whether the system grants so much more. Nothing is written there, so asking costs nothing.
pub fn is_granted(bytes: u64) -> bool {
    let mut block = Vec::<u8>::new();
    let is_granted = block.try_reserve_exact(bytes as usize).is_ok();
    // The compiler may take an allocation that is never used to succeed.
    std::hint::black_box(block);
    is_granted
}

/// `what` needs `bytes`, and `remedy` says how to need less.
pub fn check(bytes: u64, what: &str, remedy: &str) -> Result<()> {
    if !is_granted(bytes) {
        refuse!(
            "not enough memory: {what} needs about {} more, which the system does not grant; \
             {remedy}, or give tdlab more memory",
            HumanBytes(bytes)
        );
    }
    Ok(())
}
