//! When a lane counts as diverged.

use anyhow::Result;
use fearless_simd::{Level, dispatch};

use super::definition::Scratch;
use crate::experience::Learners;

/// A weight or a metric larger than this has diverged.
const LARGEST_SOUND: f64 = 1e100;

/// False for NaN too.
pub fn is_sound(number: f64) -> bool {
    number.abs() <= LARGEST_SOUND
}

/// Marks the lanes that have a weight that is not sound. A learner that acts says so itself when
/// its action values are not, so its weights are read only at the run's last measurement.
pub fn mark_diverged_weights(
    learners: &mut Learners,
    is_last: bool,
    scratch: &mut Scratch,
    diverged: &mut [bool],
) -> Result<()> {
    let bank = match learners {
        Learners::Predicting(bank) => bank,
        Learners::Acting(seat) => {
            diverged[0] |= seat.has_diverged();
            if is_last {
                seat.weights(&mut scratch.rows)?;
                mark_diverged(&scratch.rows, diverged);
            }
            return Ok(());
        }
    };
    let features = bank.problem().features;
    let tile = Scratch::TILE / bank.lanes();
    for first in (0..features).step_by(tile) {
        bank.weights(first..features.min(first + tile as u32), &mut scratch.rows)?;
        mark_diverged(&scratch.rows, diverged);
    }
    Ok(())
}

/// Marks the lanes in which any of the rows has a number that is not sound.
pub(super) fn mark_diverged(rows: &[f64], diverged: &mut [bool]) {
    dispatch!(Level::new(), _ => {
        // No early exit, so that the usual case is one pass over whole vectors.
        let all_sound = rows.iter().fold(true, |sound, &number| sound & is_sound(number));
        if !all_sound {
            for row in rows.chunks_exact(diverged.len()) {
                for (lane, &number) in diverged.iter_mut().zip(row) {
                    *lane |= !is_sound(number);
                }
            }
        }
    });
}
