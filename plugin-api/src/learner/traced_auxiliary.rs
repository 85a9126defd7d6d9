//! Auxiliary weights that learn along a trace.

use super::fade::Fade;
use super::rows::Row;
use super::setup::Setup;
use super::steps::Step;
use super::trace::Traced;
use super::weights::Linear;
use crate::lanes::{Lanes, Number, Shape};

/// A second weight vector h, from 0, with a trace z. It carries z · h and z · z from step to step, so a
/// step costs only its active features, however long the trace.
pub struct TracedAuxiliary<S: Shape> {
    h: Traced<S>,
    z_dot_h: Lanes<S>,
    z_dot_z: Lanes<S>,
}

impl<S: Shape> TracedAuxiliary<S> {
    /// All zeros.
    pub fn new(setup: &Setup<'_, S>) -> Self {
        Self { h: Traced::zeros(setup), z_dot_h: Lanes::zero(), z_dot_z: Lanes::zero() }
    }

    /// z ← decay × z + amount × x
    #[inline(always)]
    pub fn accumulate(&mut self, decay: impl Fade<S, S::Grouping>, amount: f64, x: Row<'_, S>) {
        let kept = decay.factor().lanes();
        let cross = 2.0 * amount * self.h.trace_dot(x);
        self.z_dot_z = (kept * self.z_dot_z + cross).faded(kept) + amount * amount * x.dot_row(x);
        self.z_dot_h = self.z_dot_h.faded(kept) + amount * self.h.value(x);
        self.h.accumulate(decay, amount, x);
    }

    /// z ← 0. Call it after an episode's last step.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.h.clear();
        self.z_dot_h = Lanes::zero();
        self.z_dot_z = Lanes::zero();
    }

    /// h · x
    #[inline(always)]
    pub fn value(&self, x: Row<'_, S>) -> Lanes<S> {
        self.h.value(x)
    }

    /// z · x
    #[inline(always)]
    pub fn trace_dot(&self, x: Row<'_, S>) -> Lanes<S> {
        self.h.trace_dot(x)
    }

    /// z · h
    #[inline(always)]
    pub fn trace_dot_weights(&self) -> Lanes<S> {
        self.z_dot_h
    }

    /// z · z
    #[inline(always)]
    pub fn trace_dot_trace(&self) -> Lanes<S> {
        self.z_dot_z
    }

    /// h += amount × z
    #[inline(always)]
    pub fn add_along_trace(&mut self, amount: Lanes<S>) {
        self.z_dot_h += amount * self.z_dot_z;
        self.h.add_along_trace(amount);
    }

    /// h += amount × x
    #[inline(always)]
    pub fn add(&mut self, amount: Lanes<S>, x: Row<'_, S>) {
        self.z_dot_h += amount * self.h.trace_dot(x);
        self.h.add(amount, x);
    }

    /// h += amount × (γx′ − x)
    #[inline(always)]
    pub fn add_difference(&mut self, amount: Lanes<S>, step: &Step<'_, S>) {
        self.add(amount * step.discount, step.next_x);
        self.add(-amount, step.x);
    }
}
