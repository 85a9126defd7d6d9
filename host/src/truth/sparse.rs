//! A square sparse matrix, which is also a directed graph.

/// Compressed rows of (column, value).
pub(super) struct SparseMatrix {
    offsets: Vec<usize>,
    entries: Vec<(u32, f64)>,
}

impl SparseMatrix {
    pub fn empty() -> Self {
        Self { offsets: vec![0], entries: Vec::new() }
    }

    /// Adds an entry to the row that [`Self::end_row`] will end.
    pub fn push(&mut self, column: u32, value: f64) {
        self.entries.push((column, value));
    }

    pub fn end_row(&mut self) {
        self.offsets.push(self.entries.len());
    }

    pub fn row(&self, row: usize) -> &[(u32, f64)] {
        &self.entries[self.offsets[row]..self.offsets[row + 1]]
    }

    pub fn row_count(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn entry_count(&self) -> usize {
        self.entries.len()
    }

    pub fn row_times(&self, row: usize, vector: &[f64]) -> f64 {
        self.row(row).iter().map(|&(column, value)| value * vector[column as usize]).sum()
    }

    /// A counting sort of the entries by column.
    pub fn transposed(&self) -> Self {
        let mut offsets = vec![0; self.offsets.len()];
        for &(column, _) in &self.entries {
            offsets[column as usize + 1] += 1;
        }
        for row in 1..offsets.len() {
            offsets[row] += offsets[row - 1];
        }
        let mut next_free = offsets.clone();
        let mut entries = vec![(0, 0.0); self.entries.len()];
        for row in 0..self.row_count() {
            for &(column, value) in self.row(row) {
                entries[next_free[column as usize]] = (row as u32, value);
                next_free[column as usize] += 1;
            }
        }
        Self { offsets, entries }
    }

    /// Whether each row is one of `roots`, or can be reached from them.
    pub fn reachable_from(&self, roots: &[usize]) -> Vec<bool> {
        let mut marked = vec![false; self.row_count()];
        self.mark_from(roots, &mut marked);
        marked
    }

    /// Marks all that `roots` lead to, without going through what is marked already.
    pub fn mark_from(&self, roots: &[usize], marked: &mut [bool]) {
        let mut pending = roots.to_vec();
        while let Some(row) = pending.pop() {
            if !marked[row] {
                marked[row] = true;
                pending.extend(self.row(row).iter().map(|&(column, _)| column as usize));
            }
        }
    }
}
