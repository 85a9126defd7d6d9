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

    pub fn shrink_to_fit(&mut self) {
        self.offsets.shrink_to_fit();
        self.entries.shrink_to_fit();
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

    /// A counting sort of (row, column, value) by row, which keeps their order within one.
    pub fn from_entries(size: usize, all: impl Iterator<Item = (u32, u32, f64)> + Clone) -> Self {
        let mut offsets = vec![0; size + 1];
        for (row, _, _) in all.clone() {
            offsets[row as usize + 1] += 1;
        }
        for row in 1..offsets.len() {
            offsets[row] += offsets[row - 1];
        }
        let mut next_free = offsets.clone();
        let mut entries = vec![(0, 0.0); offsets[size]];
        for (row, column, value) in all {
            entries[next_free[row as usize]] = (column, value);
            next_free[row as usize] += 1;
        }
        Self { offsets, entries }
    }

    pub fn transposed(&self) -> Self {
        let swapped = |row: usize| {
            self.row(row).iter().map(move |&(column, value)| (column, row as u32, value))
        };
        Self::from_entries(self.row_count(), (0..self.row_count()).flat_map(swapped))
    }

    /// The most rows that are the same number of steps from `root`.
    pub fn breadth_from(&self, root: usize) -> usize {
        let mut is_seen = vec![false; self.row_count()];
        is_seen[root] = true;
        let mut level = vec![root];
        let mut breadth = 0;
        while !level.is_empty() {
            breadth = breadth.max(level.len());
            let next =
                level.iter().flat_map(|&row| self.row(row)).map(|&(column, _)| column as usize);
            level = next.filter(|&row| !std::mem::replace(&mut is_seen[row], true)).collect();
        }
        breadth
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
