//! The mean of many curves.

/// A mean and its standard error.
#[derive(Clone, Copy)]
pub struct Mean {
    pub value: f64,
    pub error: f64,
}

/// The mean of lists of numbers, position by position. NaN is left out.
#[derive(Default)]
pub struct Average(Vec<RunningMean>);

impl Average {
    pub fn add(&mut self, values: impl ExactSizeIterator<Item = f64>) {
        if self.0.len() < values.len() {
            self.0.resize(values.len(), RunningMean::default());
        }
        for (running, value) in self.0.iter_mut().zip(values) {
            if !value.is_nan() {
                running.add(value);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether some positions are means of fewer lists than others.
    pub fn is_uneven(&self) -> bool {
        self.0.windows(2).any(|pair| pair[0].count != pair[1].count)
    }

    pub fn means(&self) -> impl ExactSizeIterator<Item = Mean> {
        self.0.iter().map(RunningMean::mean)
    }
}

/// Welford's method. The mean is infinite once any value has been.
#[derive(Clone, Default)]
struct RunningMean {
    count: f64,
    mean: f64,
    squares: f64,
}

impl RunningMean {
    fn add(&mut self, value: f64) {
        self.count += 1.0;
        let change = value - self.mean;
        self.mean =
            if change.is_finite() { self.mean + change / self.count } else { f64::INFINITY };
        self.squares += change * (value - self.mean);
    }

    fn mean(&self) -> Mean {
        if self.count == 0.0 {
            return Mean { value: f64::NAN, error: f64::NAN };
        }
        Mean { value: self.mean, error: (self.squares / (self.count - 1.0) / self.count).sqrt() }
    }
}
