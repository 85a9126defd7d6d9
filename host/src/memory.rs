//! Asking for memory before work begins, since an allocation that fails ends the process.

use std::sync::LazyLock;

use anyhow::Result;
use indicatif::HumanBytes;

use crate::error::refuse;

/// Whether the system grants so much more.
pub fn is_granted(bytes: u64) -> bool {
    static IS_IN_A_JOB: LazyLock<bool> = LazyLock::new(|| room_in_job().is_some());
    let room = if *IS_IN_A_JOB { room_in_job() } else { None };
    room.is_none_or(|room| bytes <= room) && can_reserve(bytes)
}

/// What is left of the limit of a container or a Slurm job, if there is one. The allocator does not
/// heed it: the kernel kills the process once it uses more.
#[cfg(target_os = "linux")]
fn room_in_job() -> Option<u64> {
    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

    let own = sysinfo::get_current_pid().ok()?;
    let mut system = System::new().ok()?;
    let no_details = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, no_details);
    let limits = system.process(own)?.cgroup_limits()?;
    // Its `free_memory` counts cached files as used, though the kernel would drop them.
    Some(limits.total_memory.saturating_sub(limits.rss))
}

#[cfg(not(target_os = "linux"))]
fn room_in_job() -> Option<u64> {
    None
}

/// Nothing is written there, so asking costs nothing.
fn can_reserve(bytes: u64) -> bool {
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
