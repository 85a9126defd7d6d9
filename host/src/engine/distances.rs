//! Weighted distances between predictions and their aim, for all of a bank's lanes at once.

use anyhow::Result;
use fearless_simd::{Level, dispatch};

/// Scratch space.
#[derive(Default)]
pub(super) struct Distances {
    means: Vec<f64>,
}

/// One pass over the states. Every lane adds in their order, however many lanes there are.
pub(super) struct Pass<'a> {
    /// Each lane's sum of errors or, given offsets, of the squares of its errors less its offset.
    sums: &'a mut [f64],
    offsets: Option<&'a [f64]>,
    is_first: bool,
}

impl Distances {
    /// Each lane's distance; if `centred`, after its mean error is taken away. `states` gives all
    /// the states to a pass.
    pub fn measure(
        &mut self,
        centred: bool,
        out: &mut [f64],
        mut states: impl FnMut(&mut Pass<'_>) -> Result<()>,
    ) -> Result<()> {
        self.means.clear();
        self.means.resize(out.len(), 0.0);
        if centred {
            states(&mut Pass { sums: &mut self.means, offsets: None, is_first: true })?;
        }
        out.fill(0.0);
        states(&mut Pass { sums: out, offsets: Some(&self.means), is_first: !centred })?;
        dispatch!(Level::new(), _ => out.iter_mut().for_each(|squares| *squares = squares.sqrt()));
        Ok(())
    }
}

impl Pass<'_> {
    pub fn is_first(&self) -> bool {
        self.is_first
    }

    /// Adds some states: a row of lanes, an aim and a weight for each.
    pub fn rows(&mut self, rows: &[f64], aim: &[f64], weights: &[f64]) {
        dispatch!(Level::new(), _ => {
            // Several vectors at once hide the wait for each one's sum.
            let done = self.add::<32>(0, rows, aim, weights);
            let done = self.add::<8>(done, rows, aim, weights);
            self.add::<1>(done, rows, aim, weights);
        });
    }

    /// Does the lanes from `first`, `N` at a time while so many are left. Returns where it stopped.
    #[inline(always)]
    fn add<const N: usize>(
        &mut self,
        mut first: usize,
        rows: &[f64],
        aim: &[f64],
        weights: &[f64],
    ) -> usize {
        let lanes = self.sums.len();
        while let Some(out) = self.sums[first..].first_chunk_mut::<N>() {
            let states = aim.iter().zip(weights).enumerate();
            let states =
                states.map(|(at, (&aim, &weight))| (&rows[at * lanes + first..], aim, weight));
            *out = match self.offsets.and_then(|it| it[first..].first_chunk()) {
                None => sum(*out, states, [0.0; N], |error| error),
                Some(&offsets) => sum(*out, states, offsets, |error| error * error),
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
    for (row, aim, weight) in states {
        let row = &row[..N];
        for lane in 0..N {
            sums[lane] += weight * term(row[lane] - aim - offsets[lane]);
        }
    }
    sums
}
