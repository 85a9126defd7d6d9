//! Features of a point in the unit cube: tiles, and the Fourier basis.

use std::f64::consts::PI;

use anyhow::Result;
use fearless_simd::{Level, dispatch};
use tdlab_plugin_api::{Features, math};

use super::size::check_feature_table;
use crate::limits::FEATURES;
use crate::plugins::loader::States;

/// The points that are encoded at once for a table.
const BATCH: usize = 16;

#[derive(Clone, Copy)]
pub struct Encoding {
    dimensions: u32,
    basis: Basis,
    /// The number of features.
    count: u32,
}

#[derive(Clone, Copy)]
enum Basis {
    Tiles(Tiles),
    /// cos(π c · s) for every vector c of whole numbers below `frequencies`.
    Fourier {
        frequencies: u32,
    },
}

/// Sutton and Barto, section 9.5.4. Each tiling has `side` tiles, of width 1 / `tiles`, along
/// each coordinate, and is offset from the last by 1, 3, 5… cells: a tile over `tilings`.
#[derive(Clone, Copy)]
struct Tiles {
    tilings: u32,
    tiles: u32,
    side: u32,
}

impl Encoding {
    /// State aggregation is one tiling, with no offset.
    pub fn aggregation(dimensions: u32, groups: u32) -> Result<Self> {
        Self::new(dimensions, Basis::Tiles(Tiles { tilings: 1, tiles: groups, side: groups }))
    }

    pub fn tiles(dimensions: u32, tilings: u32, tiles: u32) -> Result<Self> {
        // An offset tiling needs one more tile to cover the far edge.
        Self::new(dimensions, Basis::Tiles(Tiles { tilings, tiles, side: tiles + 1 }))
    }

    pub fn fourier(dimensions: u32, frequencies: u32) -> Result<Self> {
        Self::new(dimensions, Basis::Fourier { frequencies })
    }

    fn new(dimensions: u32, basis: Basis) -> Result<Self> {
        let (repeats, side) = match basis {
            Basis::Tiles(Tiles { tilings, side, .. }) => (tilings, side),
            Basis::Fourier { frequencies } => (1, frequencies),
        };
        let count = f64::from(repeats) * f64::from(side).powf(dimensions.into());
        FEATURES.check(count)?;
        Ok(Self { dimensions, basis, count: repeats * side.pow(dimensions) })
    }

    /// The (feature, value) entries of a point.
    pub fn entries(self) -> usize {
        match self.basis {
            Basis::Tiles(tiles) => tiles.tilings as usize,
            Basis::Fourier { .. } => self.count as usize,
        }
    }

    /// Whether every entry's value is 1.
    pub fn is_binary(self) -> bool {
        matches!(self.basis, Basis::Tiles(_))
    }

    /// Where a state lies if it has no coordinates: along a line, by its number.
    pub fn along_line(self, state: u32, states: u32) -> f64 {
        match self.basis {
            // In the middle of its cell, so that each cell has an equal share whatever the rounding.
            Basis::Tiles(Tiles { tilings, tiles, .. }) => {
                let cells = u64::from(tilings) * u64::from(tiles);
                ((u64::from(state) * cells / u64::from(states)) as f64 + 0.5) / cells as f64
            }
            Basis::Fourier { .. } => f64::from(state) / f64::from((states - 1).max(1)),
        }
    }

    /// The table whose states are these points, given one after another.
    pub fn table(self, points: &[f64]) -> Result<Features> {
        let dimensions = self.dimensions as usize;
        let states = points.len() / dimensions;
        let entries = self.entries();
        check_feature_table(states as f64 * entries as f64)?;
        let mut table = Features::with_capacity(self.count, states, states * entries);
        let mut rows = Vec::new();
        let mut batch = States::default();
        for points in points.chunks(BATCH * dimensions) {
            let lanes = points.len() / dimensions;
            rows.clear();
            rows.extend(
                (0..dimensions).flat_map(|first| points[first..].iter().step_by(dimensions)),
            );
            self.encode(&rows, &mut batch);
            for lane in 0..lanes {
                let entry = |at| (batch.indices[at], batch.values.get(at).copied().unwrap_or(1.0));
                table.push_row((0..entries).map(|row| entry(row * lanes + lane)));
            }
        }
        Ok(table)
    }

    /// Sets the features of some points. `rows` has a row of lanes for each coordinate.
    pub fn encode(self, rows: &[f64], out: &mut States) {
        let lanes = rows.len() / self.dimensions as usize;
        out.indices.resize(self.entries() * lanes, 0);
        out.values.resize(if self.is_binary() { 0 } else { out.indices.len() }, 0.0);
        dispatch!(Level::new(), _ => {
            let done = self.encode_lanes::<16>(0, lanes, rows, out);
            let done = self.encode_lanes::<8>(done, lanes, rows, out);
            self.encode_lanes::<1>(done, lanes, rows, out);
        });
    }

    /// Does the lanes from `first`, `N` at a time while so many are left. Returns where it stopped.
    #[inline(always)]
    fn encode_lanes<const N: usize>(
        self,
        mut first: usize,
        lanes: usize,
        rows: &[f64],
        out: &mut States,
    ) -> usize {
        while first + N <= lanes {
            let part = Part::<N> { first, lanes };
            match self.basis {
                Basis::Tiles(tiles) => tiles.encode(self.dimensions, part, rows, &mut out.indices),
                Basis::Fourier { frequencies } => self.encode_waves(frequencies, part, rows, out),
            }
            first += N;
        }
        first
    }

    #[inline(always)]
    fn encode_waves<const N: usize>(
        self,
        frequencies: u32,
        part: Part<N>,
        rows: &[f64],
        out: &mut States,
    ) {
        let count = self.count;
        for feature in 0..count {
            let mut half_turns = [0.0; N];
            // c is the feature's number, written in base `frequencies`.
            let mut place = count;
            for dimension in 0..self.dimensions {
                place /= frequencies;
                let frequency = f64::from(feature / place % frequencies);
                for (sum, coordinate) in half_turns.iter_mut().zip(part.of(rows, dimension)) {
                    *sum += frequency * coordinate;
                }
            }
            *part.of_mut(&mut out.indices, feature) = [feature; N];
            for (value, half_turns) in
                part.of_mut(&mut out.values, feature).iter_mut().zip(half_turns)
            {
                *value = math::cos(PI * half_turns);
            }
        }
    }
}

impl Tiles {
    #[inline(always)]
    fn encode<const N: usize>(
        self,
        dimensions: u32,
        part: Part<N>,
        rows: &[f64],
        indices: &mut [u32],
    ) {
        let Self { tilings, tiles, side } = self;
        let cells = f64::from(tilings) * f64::from(tiles);
        // A feature's number is its tiling and then its tile along each coordinate, in base `side`.
        let mut place = side.pow(dimensions);
        for tiling in 0..tilings {
            *part.of_mut(indices, tiling) = [tiling * place; N];
        }
        for dimension in 0..dimensions {
            place /= side;
            // What the first tiling's tile adds to the number, and the cell within that tile.
            let mut digits = [0; N];
            let mut within = [0; N];
            for (lane, &coordinate) in part.of(rows, dimension).iter().enumerate() {
                let cell = (coordinate * cells).floor();
                let cell = if cell < cells { cell } else { cells - 1.0 };
                let tile = ((cell + 0.5) * (1.0 / f64::from(tilings))).floor();
                digits[lane] = math::whole_to_u32(tile * f64::from(place));
                within[lane] = math::whole_to_u32(cell - tile * f64::from(tilings));
            }
            let stride = (2 * dimension + 1) % tilings;
            let mut offset = 0;
            for tiling in 0..tilings {
                let features = part.of_mut(indices, tiling);
                for lane in 0..N {
                    let is_in_next = within[lane] >= tilings - offset;
                    features[lane] += digits[lane] + if is_in_next { place } else { 0 };
                }
                offset += stride;
                offset -= if offset >= tilings { tilings } else { 0 };
            }
        }
    }
}

/// `N` lanes, out of rows of `lanes`.
#[derive(Clone, Copy)]
struct Part<const N: usize> {
    first: usize,
    lanes: usize,
}

impl<const N: usize> Part<N> {
    #[inline(always)]
    fn of<T>(self, rows: &[T], row: u32) -> &[T; N] {
        rows[row as usize * self.lanes + self.first..].first_chunk().expect("the row is whole")
    }

    #[inline(always)]
    fn of_mut<T>(self, rows: &mut [T], row: u32) -> &mut [T; N] {
        rows[row as usize * self.lanes + self.first..].first_chunk_mut().expect("the row is whole")
    }
}
