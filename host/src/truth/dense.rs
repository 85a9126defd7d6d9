//! Gaussian elimination on a dense square matrix, without pivoting.

use fearless_simd::{Level, dispatch};

/// The pivots that are taken together, so that a row is read and written once for all of them.
const PANEL_ROWS: usize = 32;
/// The entries that stay in registers meanwhile. Rows do not wait for one another, as columns do.
const TILE_ROWS: usize = 4;
const TILE_COLUMNS: usize = 8;

/// Rows whose pivots are in the columns from `first`.
#[derive(Clone, Copy)]
struct Panel<'a> {
    rows: &'a [f64],
    size: usize,
    first: usize,
}

/// Eliminates the first `pivots` unknowns of a matrix with rows of `size`. Their rows and columns then
/// hold U and L, without L's diagonal of ones, and the rest is the Schur complement.
pub(super) fn eliminate(matrix: &mut [f64], size: usize, pivots: usize) {
    dispatch!(Level::new(), _ => {
        for first in (0..pivots).step_by(PANEL_ROWS) {
            let height = PANEL_ROWS.min(pivots - first);
            let (rows, below) = matrix[first * size..].split_at_mut(height * size);
            for row in 1..height {
                let (above, rest) = rows.split_at_mut(row * size);
                Panel { rows: above, size, first }.reduce::<1>(rest);
            }
            let panel = Panel { rows, size, first };
            let mut groups = below.chunks_exact_mut(TILE_ROWS * size);
            for group in &mut groups {
                panel.reduce::<TILE_ROWS>(group);
            }
            for row in groups.into_remainder().chunks_exact_mut(size) {
                panel.reduce::<1>(row);
            }
        }
    });
}

impl Panel<'_> {
    /// Takes a multiple of each of its rows from the first `ROWS` of `others`, and leaves the
    /// multipliers in the columns that this clears.
    #[inline(always)]
    fn reduce<const ROWS: usize>(self, others: &mut [f64]) {
        let Self { rows, size, first } = self;
        let height = rows.len() / size;
        let mut multipliers = [[0.0; ROWS]; PANEL_ROWS];
        for pivot in 0..height {
            let column = first + pivot;
            let reduced = self.reduce_tile::<ROWS, 1>(others, column, &multipliers[..pivot]);
            multipliers[pivot] = reduced.map(|[entry]| entry / rows[pivot * size + column]);
            self.store(others, column, multipliers[pivot].map(|multiplier| [multiplier]));
        }
        let multipliers = &multipliers[..height];
        let mut column = first + height;
        while column + TILE_COLUMNS <= size {
            let tile = self.reduce_tile::<ROWS, TILE_COLUMNS>(others, column, multipliers);
            self.store(others, column, tile);
            column += TILE_COLUMNS;
        }
        for column in column..size {
            let tile = self.reduce_tile::<ROWS, 1>(others, column, multipliers);
            self.store(others, column, tile);
        }
    }

    /// The entries of `others` from `column` on, less these multiples of the panel's first rows.
    #[inline(always)]
    fn reduce_tile<const ROWS: usize, const COLUMNS: usize>(
        self,
        others: &[f64],
        column: usize,
        multipliers: &[[f64; ROWS]],
    ) -> [[f64; COLUMNS]; ROWS] {
        let mut tile = [[0.0; COLUMNS]; ROWS];
        for (row, entries) in tile.iter_mut().enumerate() {
            entries.copy_from_slice(&others[row * self.size + column..][..COLUMNS]);
        }
        for (pivot, of_pivot) in multipliers.iter().enumerate() {
            let pivot_entries = &self.rows[pivot * self.size + column..][..COLUMNS];
            for (entries, &multiplier) in tile.iter_mut().zip(of_pivot) {
                subtract(entries, multiplier, pivot_entries);
            }
        }
        tile
    }

    #[inline(always)]
    fn store<const ROWS: usize, const COLUMNS: usize>(
        self,
        others: &mut [f64],
        column: usize,
        tile: [[f64; COLUMNS]; ROWS],
    ) {
        for (row, entries) in tile.iter().enumerate() {
            others[row * self.size + column..][..COLUMNS].copy_from_slice(entries);
        }
    }
}

#[inline(always)]
pub(super) fn subtract(entries: &mut [f64], multiplier: f64, others: &[f64]) {
    for (entry, other) in entries.iter_mut().zip(others) {
        *entry -= multiplier * other;
    }
}

/// Over the length of `entries`. It makes several sums, which need not wait for one another.
pub(super) fn inner(entries: &[f64], others: &[f64]) -> f64 {
    let (tiles, rest) = entries.as_chunks::<TILE_COLUMNS>();
    let (other_tiles, other_rest) = others[..entries.len()].as_chunks::<TILE_COLUMNS>();
    let mut sum = rest.iter().zip(other_rest).map(|(entry, other)| entry * other).sum();
    if !tiles.is_empty() {
        let mut sums = [0.0; TILE_COLUMNS];
        for (tile, other_tile) in tiles.iter().zip(other_tiles) {
            sums = std::array::from_fn(|at| sums[at] + tile[at] * other_tile[at]);
        }
        sum += sums.iter().sum::<f64>();
    }
    sum
}
