//! A different weight for each lane, fetched without checking each one's bounds.

use crate::lanes::{Lanes, Shape};
use crate::learner::chunk::Chunk;

/// The one-hot feature that each of a chunk's steps reaches, and how far ahead each lane looks.
#[derive(Default)]
pub(super) struct Gather {
    /// Each feature's first number among the weights. None is above `greatest`.
    offsets: Vec<usize>,
    greatest: usize,
    /// None is above `farthest`.
    distances: Vec<u32>,
    farthest: usize,
    clamped: Vec<u32>,
}

/// A step for each lane. Every position is within `offsets`, and no offset is above `greatest`.
#[derive(Clone, Copy)]
pub(super) struct Lookahead<'a> {
    offsets: &'a [usize],
    greatest: usize,
    positions: &'a [u32],
    /// The chunk's step at which `offsets` starts.
    first: usize,
    /// Aligned groups of this many lanes have the same position.
    pitch: usize,
}

impl Gather {
    pub fn new(distances: Vec<u32>) -> Self {
        let farthest = distances.iter().fold(0, |farthest, &it| farthest.max(it as usize));
        Self { clamped: distances.clone(), distances, farthest, ..Self::default() }
    }

    #[inline(always)]
    pub fn load<S: Shape>(&mut self, chunk: &Chunk<'_>) {
        let rows = chunk.rows::<S>();
        self.offsets.clear();
        self.offsets.extend(
            chunk.transitions.iter().map(|step| rows.of(step.next).active_feature() * S::LANES),
        );
        self.greatest = self.offsets.iter().fold(0, |greatest, &it| greatest.max(it));
    }

    /// Has each lane look ahead by its distance from the step `first`.
    #[inline(always)]
    pub fn ahead(&self, first: usize, pitch: usize) -> Lookahead<'_> {
        let offsets = &self.offsets[first..][..=self.farthest];
        Lookahead { offsets, greatest: self.greatest, positions: &self.distances, first, pitch }
    }

    /// Likewise, but at no step before the chunk's first, or after `last`.
    #[inline(always)]
    pub fn clamped<S: Shape>(&mut self, first: i32, last: u16, pitch: usize) -> Lookahead<'_> {
        let positions = &mut self.clamped[..S::LANES];
        let distances = &self.distances[..S::LANES];
        for (position, &distance) in positions.iter_mut().zip(distances) {
            *position = first.wrapping_add(distance as i32).clamp(0, last.into()) as u32;
        }
        let offsets = &self.offsets[..=last.into()];
        Lookahead { offsets, greatest: self.greatest, positions, first: 0, pitch }
    }
}

impl Lookahead<'_> {
    /// From a row for each of the chunk's steps, what each lane looks at.
    #[inline(always)]
    pub fn of_steps<S: Shape>(self, rows: &[Lanes<S>]) -> Lanes<S> {
        Lanes::from_fn(|lane| rows[self.first + self.positions[lane] as usize].get(lane))
    }

    /// Likewise from a row for each group of lanes, with a number for each step.
    #[inline(always)]
    pub fn of_groups<S: Shape>(self, rows: &[f64], stride: usize) -> Lanes<S> {
        assert!(self.first + self.offsets.len() <= stride);
        let positions = &self.positions[..S::LANES];
        let rows = &rows[..S::LANES.div_ceil(self.pitch) * stride];
        Lanes::from_fn(
            #[inline(always)]
            |lane| {
                let group = lane / self.pitch;
                let step = self.first + positions[group * self.pitch] as usize;
                // SAFETY: the group has a row, and the step is within it.
                unsafe { *rows.get_unchecked(group * stride + step) }
            },
        )
    }

    /// The weight of the feature that each lane looks at.
    #[inline(always)]
    pub fn of_features<S: Shape>(self, weights: &[Lanes<S>]) -> Lanes<S> {
        const { assert!(size_of::<Lanes<S>>() == S::LANES * size_of::<f64>()) };
        assert!(self.greatest + S::LANES <= weights.len() * S::LANES);
        let positions = &self.positions[..S::LANES];
        let numbers = weights.as_ptr().cast::<f64>();
        Lanes::from_fn(
            #[inline(always)]
            |lane| {
                let position = positions[lane / self.pitch * self.pitch] as usize;
                // SAFETY: the position is within `offsets`. The weights are numbers and nothing
                // else, and they reach a whole `Lanes` past the greatest offset.
                unsafe { *numbers.add(*self.offsets.get_unchecked(position)).add(lane) }
            },
        )
    }
}
