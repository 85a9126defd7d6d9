//! Steering a bank of either kind.

use anyhow::Result;
use tdlab_plugin_api::abi::{Opaque, Slice, SteeringTable};

use super::Plugin;
use crate::plugins::Setting;

/// `handle` is that of a live bank of so many lanes, from this table, whose lanes have all started.
pub(super) fn steer(
    plugin: &'static Plugin,
    table: &SteeringTable,
    handle: *mut Opaque,
    lanes: usize,
    settings: &[Setting],
    sources: &[u32],
) -> Result<()> {
    assert_eq!(settings.len(), lanes * plugin.parameters.len());
    assert!(sources.is_empty() || sources.len() == lanes);
    assert!(sources.iter().all(|&source| (source as usize) < lanes));
    Setting::lend(settings, plugin.parameters, |values| {
        // SAFETY: the handle is live, there is a value for each lane and parameter, and each source is a lane.
        plugin.call(table.steer, |steer| unsafe { steer(handle, values, Slice::new(sources)) })
    })
}
