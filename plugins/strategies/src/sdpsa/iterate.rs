//! The settings and the iterate, which all forms of the update share.

use tdlab_plugin_api::GridAxis;
use tdlab_plugin_api::prelude::*;

parameters! {
    pub struct Settings {
        /// The value to start from. Default: the middle candidate.
        start: Option<f64>,
        /// `paired` needs no tuning. `printed` is the recursion exactly as published.
        update: Choice = one_of(["paired", "printed"]),
        /// δ, the size of the perturbation, in candidates. When paired, it is at least 12% of the range online, and 6% for several parameters.
        delta: f64 = default(0.5).above(0),
        /// The slow step sizes are a / (m + 1)^a_power. When paired, a is relative to the range.
        a: f64 = default(1).above(0),
        /// See a. Default: 1 as printed. When paired, 0.7 in trials and 0.2 online.
        a_power: Option<f64> = between(0, 1),
        /// As printed, the step sizes of Y are b / (m + 1)^b_power.
        b: f64 = default(1).above(0).at_most(1),
        /// See b.
        b_power: f64 = default(0.6).between(0, 1),
    }
}

/// A position among each parameter's values, from 0 to the index of the last.
pub struct Iterate {
    pub settings: Settings,
    pub search: Search,
    pub positions: Vec<f64>,
    /// Trials or segments asked for so far.
    pub asked: usize,
}

impl Iterate {
    pub fn new(settings: Settings, search: Search) -> Result<Self> {
        let positions = match (settings.start, &search.grid.axes[..]) {
            (None, axes) => axes.iter().map(|axis| (axis.values.len() - 1) as f64 / 2.0).collect(),
            (Some(start), [axis]) => vec![position_of(start, &axis.values)?],
            (Some(_), _) => {
                return Err("`start` is for one parameter; several start in the middle".into());
            }
        };
        Ok(Self { settings, search, positions, asked: 0 })
    }

    pub fn last(&self, axis: usize) -> f64 {
        (self.search.grid.axes[axis].values.len() - 1) as f64
    }

    /// Moves, and then applies Γ̄, the projection onto the range.
    pub fn step(&mut self, axis: usize, step: f64) {
        self.positions[axis] = (self.positions[axis] + step).clamp(0.0, self.last(axis));
    }

    /// Δ. Only the signs relative to the first matter, so that one is always +1.
    pub fn draw_signs(&mut self) -> Vec<f64> {
        let generator = &mut self.search.generator;
        let sign = |axis: usize| if axis == 0 || generator.random() { 1.0 } else { -1.0 };
        (0..self.positions.len()).map(sign).collect()
    }

    pub fn draw_uniforms(&mut self) -> Vec<f64> {
        self.positions.iter().map(|_| self.search.generator.random()).collect()
    }

    /// Γ(position + δΔ): the random projection onto a neighbouring candidate, given uniform draws.
    pub fn perturbed(&self, signs: &[f64], draws: &[f64]) -> usize {
        self.search.grid.candidate(self.positions.iter().enumerate().map(|(axis, position)| {
            let last = self.last(axis);
            let shifted = (position + self.settings.delta * signs[axis]).clamp(0.0, last);
            (shifted + draws[axis]).floor().min(last) as usize
        }))
    }

    pub fn nearest(&self) -> usize {
        self.search.grid.candidate(self.positions.iter().map(|position| position.round() as usize))
    }

    /// The positions in the parameters' own units.
    pub fn values(&self) -> Vec<f64> {
        let value = |(position, axis): (&f64, &GridAxis)| {
            let below = axis.values[position.floor() as usize];
            let above = axis.values[position.ceil() as usize];
            below + position.fract() * (above - below)
        };
        self.positions.iter().zip(&self.search.grid.axes).map(value).collect()
    }
}

fn position_of(value: f64, candidates: &[f64]) -> Result<f64> {
    let first = candidates[0];
    let last = candidates[candidates.len() - 1];
    if !(first..=last).contains(&value) {
        return Err(format!("start is {value}, outside the candidates from {first} to {last}"));
    }
    Ok(match candidates.partition_point(|&candidate| candidate < value) {
        0 => 0.0,
        above => {
            above as f64 - (candidates[above] - value) / (candidates[above] - candidates[above - 1])
        }
    })
}
