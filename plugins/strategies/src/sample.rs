//! Running statistics of losses.

/// The mean and variance of a sample, by Welford's method.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    pub count: usize,
    mean: f64,
    squares: f64,
}

impl Sample {
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let change = value - self.mean;
        self.mean += change / self.count as f64;
        self.squares += change * (value - self.mean);
    }

    /// Infinite if there are no values, or one of them was not finite.
    pub fn mean(&self) -> f64 {
        if self.count > 0 && self.squares.is_finite() { self.mean } else { f64::INFINITY }
    }

    pub fn variance(&self) -> f64 {
        self.squares / (self.count.max(2) - 1) as f64
    }
}

impl FromIterator<f64> for Sample {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut sample = Self::default();
        values.into_iter().for_each(|value| sample.add(value));
        sample
    }
}

/// The position of the least value; the first, if several tie.
pub fn argmin(values: impl IntoIterator<Item = f64>) -> usize {
    let lowest = values.into_iter().enumerate().min_by(|(_, a), (_, b)| a.total_cmp(b));
    lowest.map_or(0, |(position, _)| position)
}
