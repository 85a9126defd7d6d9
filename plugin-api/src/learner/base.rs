//! The weights under a trace.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};

use super::weights::Weights;
use crate::lanes::Shape;

/// Weights that can catch up with a deferred update while they are only being read. A `RefCell`
/// would count its borrows in every step of every learner.
pub(super) struct Base<S: Shape>(UnsafeCell<Weights<S>>);

impl<S: Shape> Base<S> {
    pub fn new(weights: Weights<S>) -> Self {
        Self(UnsafeCell::new(weights))
    }

    /// # Safety
    ///
    /// No other reference to the weights may be used until `change` has returned.
    #[inline(always)]
    pub unsafe fn change<R>(&self, change: impl FnOnce(&mut Weights<S>) -> R) -> R {
        // SAFETY: the caller has promised that this is the only reference.
        change(unsafe { &mut *self.0.get() })
    }
}

impl<S: Shape> Deref for Base<S> {
    type Target = Weights<S>;

    #[inline(always)]
    fn deref(&self) -> &Weights<S> {
        // SAFETY: only `change` writes through a shared borrow, and never while this is in use.
        unsafe { &*self.0.get() }
    }
}

impl<S: Shape> DerefMut for Base<S> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Weights<S> {
        self.0.get_mut()
    }
}
