//! Weighted distances between predictions and their targets, for all of a bank's lanes at once.

use anyhow::Result;
use fearless_simd::{Level, dispatch};

/// One pass over the states. Every lane adds in their order, however many lanes there are.
pub(super) struct Pass<'a> {
    /// Each lane's sum of errors or, given offsets, of the squares of its errors less its offset.
    sums: &'a mut [f64],
    offsets: Option<&'a [f64]>,
    is_first: bool,
}

/// Writes each lane's distance to `distances`; if `is_centred`, after its mean error is taken
/// away. `add_states` gives all the states to a pass. `offsets` is a buffer.
pub(super) fn measure(
    is_centred: bool,
    offsets: &mut Vec<f64>,
    distances: &mut [f64],
    mut add_states: impl FnMut(&mut Pass<'_>) -> Result<()>,
) -> Result<()> {
    offsets.clear();
    offsets.resize(distances.len(), 0.0);
    if is_centred {
        add_states(&mut Pass { sums: offsets, offsets: None, is_first: true })?;
    }
    distances.fill(0.0);
    add_states(&mut Pass { sums: distances, offsets: Some(offsets), is_first: !is_centred })?;
    dispatch!(Level::new(), _ => {
        for distance in distances.iter_mut() {
            *distance = distance.sqrt();
        }
    });
    Ok(())
}

impl Pass<'_> {
    pub fn is_first(&self) -> bool {
        self.is_first
    }

    /// Adds some states: a row of lanes, a target and a weight for each.
    pub fn add(&mut self, rows: &[f64], targets: &[f64], weights: &[f64]) {
        dispatch!(Level::new(), _ => {
            // Several vectors at once hide the wait for each one's sum.
            let done = self.add_lanes::<32>(0, rows, targets, weights);
            let done = self.add_lanes::<8>(done, rows, targets, weights);
            self.add_lanes::<1>(done, rows, targets, weights);
        });
    }

    /// Does the lanes from `first`, `N` at a time while so many are left. Returns where it stopped.
    #[inline(always)]
    fn add_lanes<const N: usize>(
        &mut self,
        mut first: usize,
        rows: &[f64],
        targets: &[f64],
        weights: &[f64],
    ) -> usize {
        let lanes = self.sums.len();
        while let Some(sums) = self.sums[first..].first_chunk_mut::<N>() {
            let states = targets.iter().zip(weights).enumerate();
            let states = states.map(|(state, (&target, &weight))| {
                (&rows[state * lanes + first..], target, weight)
            });
            *sums = match self.offsets.and_then(|offsets| offsets[first..].first_chunk()) {
                None => sum(*sums, states, [0.0; N], |error| error),
                Some(&offsets) => sum(*sums, states, offsets, |error| error * error),
            };
            first += N;
        }
        first
    }
}

#[inline(always)]
fn sum<'a, const N: usize>(
    mut sums: [f64; N],
    states: impl Iterator<Item = (&'a [f64], f64, f64)>,
    offsets: [f64; N],
    term: impl Fn(f64) -> f64,
) -> [f64; N] {
    for (row, target, weight) in states {
        let row = &row[..N];
        for lane in 0..N {
            sums[lane] += weight * term(row[lane] - target - offsets[lane]);
        }
    }
    sums
}
