//! Gaussian elimination on a dense square matrix, without pivoting.

use fearless_simd::{Level, dispatch};

/// The pivots that are taken together, so that a row is read and written once for all of them.
const PANEL_ROWS: usize = 32;
/// The entries of a row that stay in registers meanwhile.
const WIDE_TILE: usize = 32;
const NARROW_TILE: usize = 8;

/// Eliminates the first `pivots` unknowns of a matrix with rows of `size`. Their rows and columns then
/// hold U and L, without L's diagonal of ones, and the rest is the Schur complement.
pub(super) fn eliminate(matrix: &mut [f64], size: usize, pivots: usize) {
    dispatch!(Level::new(), _ => {
        for first in (0..pivots).step_by(PANEL_ROWS) {
            let end = pivots.min(first + PANEL_ROWS);
            for row in first + 1..size {
                let (above, below) = matrix.split_at_mut(row * size);
                let panel = &above[first * size..end.min(row) * size];
                reduce(&mut below[..size], panel, first);
            }
        }
    });
}

/// Takes from `row` a multiple of each row of `panel`, whose pivots are in the columns from `first`.
#[inline(always)]
fn reduce(row: &mut [f64], panel: &[f64], first: usize) {
    let size = row.len();
    let end = first + panel.len() / size;
    for (pivot, pivot_row) in (first..).zip(panel.chunks_exact(size)) {
        let multiplier = row[pivot] / pivot_row[pivot];
        row[pivot] = multiplier;
        subtract(&mut row[pivot + 1..end], multiplier, &pivot_row[pivot + 1..]);
    }
    let (done, rest) = row.split_at_mut(end);
    let multipliers = &done[first..];
    let rest = reduce_tiles::<WIDE_TILE>(rest, multipliers, panel, size);
    let rest = reduce_tiles::<NARROW_TILE>(rest, multipliers, panel, size);
    reduce_tiles::<1>(rest, multipliers, panel, size);
}

/// Does the same for the whole tiles at the start of a row's `tail`, and returns what is left of it.
#[inline(always)]
fn reduce_tiles<'a, const TILE: usize>(
    tail: &'a mut [f64],
    multipliers: &[f64],
    panel: &[f64],
    size: usize,
) -> &'a mut [f64] {
    let mut column = size - tail.len();
    let (tiles, rest) = tail.as_chunks_mut::<TILE>();
    for tile in tiles {
        let mut entries = *tile;
        for (pivot, &multiplier) in multipliers.iter().enumerate() {
            subtract(&mut entries, multiplier, &panel[pivot * size + column..][..TILE]);
        }
        *tile = entries;
        column += TILE;
    }
    rest
}

#[inline(always)]
pub(super) fn subtract(entries: &mut [f64], multiplier: f64, others: &[f64]) {
    for (entry, other) in entries.iter_mut().zip(others) {
        *entry -= multiplier * other;
    }
}
