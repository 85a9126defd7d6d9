//! A point in the unit cube, and the two candidates to either side of it that are being compared.

use super::iterate::Iterate;
use crate::space::Space;

pub struct Probe {
    pub space: Space,
    pub point: Vec<f64>,
    /// The least perturbation, as a share of each range.
    least_delta: f64,
    /// Δ: the second candidate is on this side along each axis, and the first on the other.
    pub signs: Vec<f64>,
}

impl Probe {
    pub fn new(iterate: &mut Iterate, least_delta: f64) -> Self {
        let space = Space::new(iterate.search.grid.clone());
        let point = match iterate.settings.start {
            Some(_) => space.point(iterate.nearest()),
            None => vec![0.5; space.dimensions()],
        };
        Self { space, point, least_delta, signs: iterate.draw_signs() }
    }

    pub fn candidates(&self, iterate: &Iterate) -> [usize; 2] {
        let mut pairs = Vec::new();
        for ((scale, &position), &sign) in
            self.space.scales.iter().zip(&self.point).zip(&self.signs)
        {
            let delta = self.least_delta.max(iterate.settings.delta / scale.positions.len() as f64);
            let [below, above] = scale.around(position - delta, position + delta);
            pairs.push(if sign > 0.0 { [below, above] } else { [above, below] });
        }
        [0, 1].map(|side| self.space.grid.candidate(pairs.iter().map(|pair| pair[side])))
    }

    /// Moves towards the second candidate by this share of each range, and has the iterate follow.
    pub fn step(&mut self, iterate: &mut Iterate, step: f64) {
        for (axis, (position, sign)) in self.point.iter_mut().zip(&self.signs).enumerate() {
            *position = (*position + step * sign).clamp(0.0, 1.0);
            iterate.positions[axis] = self.space.scales[axis].nearest(*position) as f64;
        }
    }

    pub fn nearest(&self) -> usize {
        self.space.nearest(&self.point)
    }
}
