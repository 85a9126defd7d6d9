//! Where the candidates lie, as points of the unit cube.

use tdlab_plugin_api::{GridAxis, SearchGrid};

pub struct Space {
    pub grid: SearchGrid,
    pub scales: Vec<Scale>,
}

/// One parameter's values, from 0 to 1. One that is always positive, such as n or α, acts by its
/// ratios, so its scale is logarithmic. Any other's values are spaced evenly.
pub struct Scale {
    pub positions: Vec<f64>,
}

impl Space {
    pub fn new(grid: SearchGrid) -> Self {
        Self { scales: grid.axes.iter().map(Scale::new).collect(), grid }
    }

    pub fn dimensions(&self) -> usize {
        self.scales.len()
    }

    pub fn point(&self, candidate: usize) -> Vec<f64> {
        let scales = self.scales.iter().enumerate();
        scales.map(|(axis, scale)| scale.positions[self.grid.index(candidate, axis)]).collect()
    }

    pub fn nearest(&self, point: &[f64]) -> usize {
        let indices = self.scales.iter().zip(point).map(|(scale, &at)| scale.nearest(at));
        self.grid.candidate(indices)
    }
}

impl Scale {
    fn new(GridAxis { values, .. }: &GridAxis) -> Self {
        let is_logarithmic = values[0] > 0.0;
        let distance = |index: usize| {
            if is_logarithmic { values[index].ln() - values[0].ln() } else { index as f64 }
        };
        let length = distance(values.len() - 1).max(f64::MIN_POSITIVE);
        Self { positions: (0..values.len()).map(|index| distance(index) / length).collect() }
    }

    pub fn last(&self) -> usize {
        self.positions.len() - 1
    }

    pub fn nearest(&self, position: f64) -> usize {
        let above = self.positions.partition_point(|&other| other < position).min(self.last());
        let below = above.saturating_sub(1);
        let is_below_nearer = position - self.positions[below] <= self.positions[above] - position;
        if is_below_nearer { below } else { above }
    }

    /// The values nearest to two positions, moved apart if they would be the same.
    pub fn around(&self, low: f64, high: f64) -> [usize; 2] {
        let [below, above] = [low, high].map(|position| self.nearest(position));
        if below < above {
            return [below, above];
        }
        let leans_up = below == 0 || (low + high) / 2.0 > self.positions[below];
        let above = (below + usize::from(leans_up)).min(self.last());
        [above.saturating_sub(1), above]
    }
}
