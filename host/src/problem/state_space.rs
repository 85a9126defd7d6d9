//! Features that go by where a state lies: tiles and the Fourier basis.

use std::f64::consts::PI;

use anyhow::Result;
use tdlab_plugin_api::Features;
use tdlab_plugin_api::abi::Description;

use crate::error::refuse;
use crate::limits::{FEATURE_ENTRIES, FEATURES};

/// States lie at their coordinates, or else along a line by their numbers.
#[derive(Clone, Copy)]
pub(super) struct StateSpace<'a> {
    states: u32,
    dimensions: u32,
    /// A row for each state, from 0 to 1. Empty if the environment gives none.
    coordinates: &'a [f64],
}

impl<'a> StateSpace<'a> {
    pub fn new(description: &Description<'a>) -> Result<Self> {
        if description.dimensions == 0
            && let [first, ..] = description.state_names.get()
        {
            refuse!(
                "these features go by a state's number, but here states have names, such as `{}`; \
                 number them all from 0, or use a file of features",
                first.get()
            );
        }
        Ok(Self {
            states: description.states,
            dimensions: description.dimensions.max(1),
            coordinates: description.coordinates.get(),
        })
    }

    fn coordinate(self, state: u32, dimension: u32) -> Option<f64> {
        let position = state as usize * self.dimensions as usize + dimension as usize;
        self.coordinates.get(position).copied()
    }

    /// State aggregation is one tiling, with no offset.
    pub fn aggregation(self, groups: u32) -> Result<Features> {
        self.tile_coding(1, groups, groups)
    }

    pub fn tiles(self, tilings: u32, tiles: u32) -> Result<Features> {
        // An offset tiling needs one more tile to cover the far edge.
        self.tile_coding(tilings, tiles, tiles + 1)
    }

    /// Sutton and Barto, section 9.5.4. Each tiling has `side` tiles, of width 1 / `tiles`, along
    /// each coordinate, and is offset from the last by 1, 3, 5… cells: a tile over `tilings`.
    fn tile_coding(self, tilings: u32, tiles: u32, side: u32) -> Result<Features> {
        let Self { states, dimensions, .. } = self;
        FEATURES.check(f64::from(tilings) * f64::from(side).powf(dimensions.into()))?;
        FEATURE_ENTRIES.check(f64::from(states) * f64::from(tilings))?;
        let cells = u64::from(tiles) * u64::from(tilings);
        let active_feature = move |state: u32, tiling: u32| {
            let mut feature = tiling;
            for dimension in 0..dimensions {
                let cell = match self.coordinate(state, dimension) {
                    Some(coordinate) => ((coordinate * cells as f64) as u64).min(cells - 1),
                    None => u64::from(state) * cells / u64::from(states),
                };
                let offset = u64::from(tiling) * u64::from(2 * dimension + 1) % u64::from(tilings);
                let tile = (cell + offset) / u64::from(tilings);
                feature = feature * side + tile as u32;
            }
            feature
        };
        let row = |state| (0..tilings).map(move |tiling| (active_feature(state, tiling), 1.0));
        Ok(Features::new(tilings * side.pow(dimensions), (0..states).map(row)))
    }

    /// cos(π c · s) for every vector c of whole numbers below `frequencies`.
    pub fn fourier(self, frequencies: u32) -> Result<Features> {
        let Self { states, dimensions, .. } = self;
        let count = f64::from(frequencies).powf(dimensions.into());
        FEATURES.check(count)?;
        FEATURE_ENTRIES.check(f64::from(states) * count)?;
        let count = count as u32;
        let value = move |state: u32, feature: u32| {
            let term = |dimension: u32| {
                // c is the feature's number, written in base `frequencies`.
                let frequency = feature / frequencies.pow(dimensions - 1 - dimension) % frequencies;
                let along_line = f64::from(state) / f64::from((states - 1).max(1));
                f64::from(frequency) * self.coordinate(state, dimension).unwrap_or(along_line)
            };
            (PI * (0..dimensions).map(term).sum::<f64>()).cos()
        };
        let row = |state| (0..count).map(move |feature| (feature, value(state, feature)));
        Ok(Features::new(count, (0..states).map(row)))
    }
}
