//! Short rows of lanes, a vector at a time. The compiler's own loops take longer to set up than
//! such a row takes to do.

use std::ops::{Deref, DerefMut};

/// The lanes in the widest vector.
pub const VECTOR_LANES: usize = 8;

/// A number for each lane. It can be used as a slice, or as vectors that have some idle lanes at the end.
#[derive(Clone)]
pub struct Row<T> {
    vectors: Vec<[T; VECTOR_LANES]>,
    lanes: usize,
}

impl<T: Copy> Row<T> {
    pub fn new(number: T, lanes: usize) -> Self {
        Self { vectors: vec![[number; VECTOR_LANES]; lanes.div_ceil(VECTOR_LANES)], lanes }
    }

    pub fn vectors(&self) -> &[[T; VECTOR_LANES]] {
        &self.vectors
    }

    pub fn vectors_mut(&mut self) -> &mut [[T; VECTOR_LANES]] {
        &mut self.vectors
    }
}

impl<T> Deref for Row<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.vectors.as_flattened()[..self.lanes]
    }
}

impl<T> DerefMut for Row<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.vectors.as_flattened_mut()[..self.lanes]
    }
}

/// Whether something holds of every item. With no early exit, it is one pass over whole vectors.
#[inline(always)]
pub fn all<T: Copy>(items: &[T], holds: impl Fn(T) -> bool) -> bool {
    let (vectors, rest) = items.as_chunks::<{ 2 * VECTOR_LANES }>();
    let in_all = |items: &[T]| items.iter().fold(true, |all, &item| all & holds(item));
    vectors.iter().all(|vector| in_all(vector)) && in_all(rest)
}
