//! A feature table that a plugin can safely index by.

use anyhow::{Result, ensure};
use tdlab_plugin_api::Features;
use tdlab_plugin_api::abi::{self, FeatureTable, Layout};

pub struct CheckedFeatures {
    features: Features,
    is_one_hot: bool,
    is_dense: bool,
}

impl CheckedFeatures {
    pub fn new(features: Features) -> Result<Self> {
        let table = features.table();
        let offsets = table.offsets.get();
        let indices = table.indices.get();
        let values = table.values.get();
        let is_sound = |span: &[usize]| {
            let row = &indices[span[0]..span[1]];
            row.is_sorted_by(|a, b| a < b)
                && row.last().is_none_or(|&last| (last as usize) < table.count())
        };
        ensure!(
            offsets.windows(2).all(is_sound),
            "a row's features must increase, below their count"
        );
        let states = offsets.len() - 1;
        let has_one_entry_each = offsets.iter().copied().eq(0..=states);
        let is_one_hot = has_one_entry_each && values.iter().all(|&value| value == 1.0);
        let is_dense = values.len() == states * table.count();
        Ok(Self { features, is_one_hot, is_dense })
    }

    pub fn table(&self) -> FeatureTable<'_> {
        self.features.table()
    }

    /// Whether it keeps what a layout promises.
    pub fn has_layout(&self, layout: Layout) -> bool {
        match layout {
            abi::ONE_HOT => self.is_one_hot,
            abi::DENSE => self.is_dense,
            _ => layout == abi::SPARSE,
        }
    }
}
