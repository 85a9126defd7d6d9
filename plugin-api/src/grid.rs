//! The candidates of a search, as the points of a grid.

/// The values of each parameter that is to be chosen. A candidate is one value of each, and they are
/// numbered with the last parameter changing fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct SearchGrid {
    /// One for each parameter.
    pub axes: Vec<GridAxis>,
}

/// One parameter of a [`SearchGrid`].
#[derive(Clone, Debug, PartialEq)]
pub struct GridAxis {
    /// Its name.
    pub name: String,
    /// Its values, increasing.
    pub values: Vec<f64>,
}

impl SearchGrid {
    /// The number of candidates.
    pub fn count(&self) -> usize {
        self.axes.iter().fold(1, |count, axis| count.saturating_mul(axis.values.len()))
    }

    /// The candidate that has this index along each axis.
    pub fn candidate(&self, indices: impl IntoIterator<Item = usize>) -> usize {
        let digits = self.axes.iter().zip(indices);
        digits.fold(0, |candidate, (axis, index)| candidate * axis.values.len() + index)
    }

    /// A candidate's index along one axis.
    pub fn index(&self, candidate: usize, axis: usize) -> usize {
        let stride: usize = self.axes[axis + 1..].iter().map(|later| later.values.len()).product();
        candidate / stride % self.axes[axis].values.len()
    }

    /// A candidate's value of one parameter.
    pub fn value(&self, candidate: usize, axis: usize) -> f64 {
        self.axes[axis].values[self.index(candidate, axis)]
    }

    /// Each parameter's name, with a candidate's value of it.
    pub fn values(&self, candidate: usize) -> impl Iterator<Item = (&str, f64)> {
        let axes = self.axes.iter().enumerate();
        axes.map(move |(position, axis)| (axis.name.as_str(), self.value(candidate, position)))
    }
}
