//! Sums or products over any n steps in a row, with no subtraction or division to lose digits.

/// Level k holds, for each step, the total over the 2ᵏ steps from there. Any other length is put
/// together from its binary digits, so a total does not depend on where the stream was cut.
#[derive(Default)]
pub(super) struct Spans {
    levels: Vec<Vec<f64>>,
}

/// Joins a total over `length` steps to the one that follows it.
pub(super) trait Join: Copy {
    fn after(self, length: usize) -> impl Fn(f64, f64) -> f64;
}

/// A discounted sum, given γ's powers.
#[derive(Clone, Copy)]
pub(super) struct Discounted<'a>(pub &'a [f64]);

#[derive(Clone, Copy)]
pub(super) struct Product;

impl Join for Discounted<'_> {
    #[inline(always)]
    fn after(self, length: usize) -> impl Fn(f64, f64) -> f64 {
        let discount = self.0[length];
        move |earlier, later| earlier + discount * later
    }
}

impl Join for Product {
    #[inline(always)]
    fn after(self, _: usize) -> impl Fn(f64, f64) -> f64 {
        |earlier, later| earlier * later
    }
}

impl Spans {
    /// Catches up with `steps`, for totals of up to `longest` of them.
    pub fn extend<T>(
        &mut self,
        steps: &[T],
        value: impl Fn(&T) -> f64,
        longest: usize,
        join: impl Join,
    ) {
        let count = longest.min(steps.len()).ilog2() as usize + 1;
        self.levels.resize_with(count.max(self.levels.len()), Vec::new);
        let known = self.levels[0].len();
        self.levels[0].extend(steps[known..].iter().map(value));
        for level in 1..count {
            let (lower, upper) = self.levels.split_at_mut(level);
            let halves = &lower[level - 1][upper[0].len()..];
            let half = 1 << (level - 1);
            let join = join.after(half);
            upper[0].extend(halves.iter().zip(&halves[half..]).map(|(&a, &b)| join(a, b)));
        }
    }

    pub fn forget(&mut self, count: usize) {
        for level in &mut self.levels {
            level.drain(..count.min(level.len()));
        }
    }

    /// Makes `out` the total over `n` steps from `first`, and from each step after it.
    #[inline(always)]
    pub fn totals(&self, first: usize, n: usize, join: impl Join, out: &mut [f64]) {
        let mut covered = 1 << n.ilog2();
        out.copy_from_slice(&self.levels[n.ilog2() as usize][first..][..out.len()]);
        while covered < n {
            let level = (n - covered).ilog2();
            let join = join.after(covered);
            let later = &self.levels[level as usize][first + covered..];
            for (total, &later) in out.iter_mut().zip(later) {
                *total = join(*total, later);
            }
            covered += 1 << level;
        }
    }
}
