//! A different number for each lane, fetched without checking each one's bounds.
//!
//! A lane whose return is not due may look past either end of the chunk. It then wraps around,
//! and gets a number that has no meaning.

use crate::lanes::{Lanes, Shape};
use crate::learner::chunk::{CHUNK_STEPS, Chunk};

/// The one-hot feature that each of a chunk's steps reaches, and how far ahead each lane looks.
pub(super) struct Gather {
    /// Each feature's first number among the weights. They are here twice over, which does the
    /// wrapping around. None is above `greatest`.
    offsets: Box<[u32; 2 * CHUNK_STEPS]>,
    greatest: usize,
    /// Each lane's n − 1, wrapped to less than `CHUNK_STEPS`.
    distances: Vec<usize>,
}

/// For one visit, the last step of each lane's return.
#[derive(Clone, Copy)]
pub(super) struct Lookahead<'a> {
    offsets: &'a [u32; 2 * CHUNK_STEPS],
    greatest: usize,
    distances: &'a [usize],
    /// The visit's position in the chunk, wrapped to less than `CHUNK_STEPS`.
    visit: usize,
    /// Aligned groups of this many lanes have the same distance.
    pitch: usize,
}

impl Gather {
    pub fn new(depths: impl Iterator<Item = usize>) -> Self {
        let distances = depths.map(|n| (n - 1) % CHUNK_STEPS).collect();
        Self { offsets: Box::new([0; 2 * CHUNK_STEPS]), greatest: 0, distances }
    }

    #[inline(always)]
    pub fn load<S: Shape>(&mut self, chunk: &Chunk<'_>) {
        let rows = chunk.rows::<S>();
        let (offsets, copies) = self.offsets.split_at_mut(CHUNK_STEPS);
        let mut greatest = self.greatest;
        for ((offset, copy), step) in offsets.iter_mut().zip(copies).zip(chunk.transitions) {
            let first_number = rows.of(step.next).active_feature() * S::LANES;
            greatest = greatest.max(first_number);
            *offset = first_number as u32;
            *copy = *offset;
        }
        assert!(u32::try_from(greatest).is_ok(), "too many features for lanes that differ in n");
        self.greatest = greatest;
    }

    /// `visit` is a position in the chunk, or has wrapped below 0.
    #[inline(always)]
    pub fn at(&self, visit: usize, pitch: usize) -> Lookahead<'_> {
        let Self { offsets, greatest, distances } = self;
        Lookahead { offsets, greatest: *greatest, distances, visit: visit % CHUNK_STEPS, pitch }
    }
}

impl Lookahead<'_> {
    /// Goes on to the next visit.
    #[inline(always)]
    pub fn advance(&mut self) {
        self.visit = (self.visit + 1) % CHUNK_STEPS;
    }

    /// From a row for each of the chunk's steps, what each lane looks at.
    #[inline(always)]
    pub fn of_steps<S: Shape>(self, rows: &[Lanes<S>]) -> Lanes<S> {
        Lanes::from_fn(|lane| {
            let step = (self.visit + self.distances[lane]) % CHUNK_STEPS;
            rows[step.min(rows.len() - 1)].get(lane)
        })
    }

    /// Likewise from a row for each group of lanes. A row starts with a number for each step, and
    /// has room for a power of two.
    #[inline(always)]
    pub fn of_groups<S: Shape>(self, rows: &[f64], stride: usize) -> Lanes<S> {
        let step_mask = (1 << stride.ilog2()) - 1;
        let distances = &self.distances[..S::LANES];
        let rows = &rows[..S::LANES.div_ceil(self.pitch).strict_mul(stride)];
        Lanes::from_fn(
            #[inline(always)]
            |lane| {
                let group = lane / self.pitch;
                let step = (self.visit + distances[group * self.pitch]) & step_mask;
                // SAFETY: the group has a row, and the mask is less than its length.
                unsafe { *rows.get_unchecked(group * stride + step) }
            },
        )
    }

    /// The weight of the feature that each lane looks at.
    #[inline(always)]
    pub fn of_features<S: Shape>(self, weights: &[Lanes<S>]) -> Lanes<S> {
        const { assert!(size_of::<Lanes<S>>() == S::LANES * size_of::<f64>()) };
        assert!(self.greatest + S::LANES <= weights.len() * S::LANES);
        let distances = &self.distances[..S::LANES];
        let offsets = &self.offsets[self.visit..][..CHUNK_STEPS];
        let numbers = weights.as_ptr().cast::<f64>();
        Lanes::from_fn(
            #[inline(always)]
            |lane| {
                let distance = distances[lane / self.pitch * self.pitch];
                // SAFETY: the distance is less than `CHUNK_STEPS`. The weights are numbers and
                // nothing else, and they reach a whole `Lanes` past the greatest offset.
                unsafe { *numbers.add(*offsets.get_unchecked(distance) as usize).add(lane) }
            },
        )
    }
}
