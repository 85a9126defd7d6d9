//! The step size α, and how it falls.

use std::ops::Range;

use crate::lanes::{Lanes, Shape, flushed};

crate::parameters! {
    pub struct StepSize<S> {
        /// Step size.
        alpha: Lanes<S> = default(0.1).at_least(0).adjustable(),
        /// The step size is multiplied by this after each step.
        alpha_decay: Lanes<S> = default(1).above(0).at_most(1),
        /// t0 in the further factor (t0 / (t0 + t))^p, which meets the Robbins-Monro conditions.
        alpha_offset: Option<f64> = above(0),
        /// p in that factor. Default: 1, if alpha_offset is given.
        alpha_power: Option<f64> = between(0, 1),
    }
}

/// The step size at each step of a run.
#[derive(Clone, Copy)]
pub struct Schedule<S: Shape> {
    alpha: Lanes<S>,
    decay: Lanes<S>,
    /// Whether the step size changes from step to step.
    falls: bool,
    /// The product of the decays so far.
    decayed: Lanes<S>,
    current: Lanes<S>,
}

impl<S: Shape> Schedule<S> {
    pub fn new(settings: Option<&StepSize<S>>) -> Self {
        let one = Lanes::splat(1.0);
        let alpha = settings.map_or(one, |it| it.alpha);
        Self {
            alpha,
            current: alpha,
            decay: settings.map_or(one, |it| it.alpha_decay),
            falls: settings.is_some_and(StepSize::falls),
            decayed: one,
        }
    }

    pub fn adjust(&mut self, settings: Option<&StepSize<S>>) {
        *self = Self { decayed: self.decayed, ..Self::new(settings) };
    }

    #[cfg(feature = "bridge")]
    pub fn restart(&mut self) {
        self.decayed = Lanes::splat(1.0);
    }

    /// That of the latest step.
    pub fn latest(&self) -> Lanes<S> {
        self.current
    }

    /// The step size, unless it falls.
    #[inline(always)]
    pub fn constant(&self) -> Option<Lanes<S>> {
        (!self.falls).then_some(self.alpha)
    }

    /// The step size for the step at `index` in a chunk that has these Robbins-Monro factors, if any.
    #[inline(always)]
    pub fn next(&mut self, factors: &[f64], index: usize) -> Lanes<S> {
        if self.falls {
            // Not rare, but a constant step size should have the registers.
            std::hint::cold_path();
            self.current = self.alpha * self.decayed * *factors.get(index).unwrap_or(&1.0);
            self.decayed = flushed(self.decayed * self.decay);
        }
        self.current
    }
}

impl<S: Shape> StepSize<S> {
    /// Whether it changes from step to step in any lane.
    pub fn falls(&self) -> bool {
        self.alpha_decay.common() != Some(1.0) || self.robbins_monro().is_some()
    }

    /// The further factor, if its offset or its power is given.
    #[inline(always)]
    pub fn robbins_monro(&self) -> Option<RobbinsMonro> {
        let is_given = self.alpha_offset.is_some() || self.alpha_power.is_some();
        is_given.then(|| RobbinsMonro {
            offset: self.alpha_offset.unwrap_or(1.0),
            power: self.alpha_power.unwrap_or(1.0),
        })
    }
}

/// The factor (offset / (offset + t))^power on the step size. All lanes of a bank share it.
#[derive(Clone, Copy)]
pub struct RobbinsMonro {
    pub offset: f64,
    pub power: f64,
}

impl RobbinsMonro {
    /// Makes `factors` the factor at each of `times`.
    pub fn fill(self, times: Range<u64>, factors: &mut Vec<f64>) {
        factors.clear();
        factors.extend(times.map(|time| self.at(time)));
    }

    #[inline(always)]
    pub fn at(self, time: u64) -> f64 {
        let factor = self.offset / (self.offset + time as f64);
        if self.power == 1.0 { factor } else { factor.powf(self.power) }
    }
}
