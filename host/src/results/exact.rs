//! Sums with no rounding until they are read, so that the order of runs cannot change a digit.

/// Shewchuk's expansion (1997): parts of increasing size, whose bits do not overlap.
#[derive(Clone, Default)]
pub struct ExactSum {
    parts: Vec<f64>,
}

impl ExactSum {
    pub fn add(&mut self, mut value: f64) {
        let mut kept = 0;
        for position in 0..self.parts.len() {
            let (sum, error) = two_sum(value, self.parts[position]);
            self.parts[kept] = error;
            // Without a branch: an error of 0 is overwritten by the next.
            kept += usize::from(error != 0.0);
            value = sum;
        }
        self.parts.truncate(kept);
        self.parts.push(value);
    }

    pub fn add_product(&mut self, a: f64, b: f64) {
        let product = a * b;
        let error = a.mul_add(b, -product);
        self.add(error);
        self.add(product);
    }

    /// The nearest number to the sum.
    pub fn value(&self) -> f64 {
        let mut parts = self.parts.iter().rev().copied().filter(|&part| part != 0.0);
        let mut total = 0.0;
        while let Some(part) = parts.next() {
            let (sum, error) = two_sum(total, part);
            total = sum;
            if error != 0.0 {
                // What looks like a tie is none, if the smaller parts lean the same way.
                let leans = parts.next().is_some_and(|next| (next < 0.0) == (error < 0.0));
                let beyond = total + 2.0 * error;
                return if leans && beyond - total == 2.0 * error { beyond } else { total };
            }
        }
        total
    }
}

/// Knuth's TwoSum: the rounded sum, and exactly what rounding took from it.
fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let taken = sum - a;
    let error = (a - (sum - taken)) + (b - taken);
    (sum, error)
}

/// A sample's mean and standard error.
#[derive(Clone, Default)]
pub struct Moments {
    count: f64,
    sum: ExactSum,
    squares: ExactSum,
}

impl Moments {
    pub fn count(&self) -> f64 {
        self.count
    }

    pub fn add(&mut self, value: f64) {
        self.count += 1.0;
        self.sum.add(value);
        self.squares.add_product(value, value);
    }

    pub fn mean(&self) -> f64 {
        self.sum.value() / self.count
    }

    /// NaN for fewer than two values.
    pub fn standard_error(&self) -> f64 {
        // n Σx² − (Σx)², exactly, because the two terms can cancel in all their digits.
        let mut spread = ExactSum::default();
        for &part in &self.squares.parts {
            spread.add_product(self.count, part);
        }
        for &a in &self.sum.parts {
            for &b in &self.sum.parts {
                spread.add_product(-a, b);
            }
        }
        (spread.value().max(0.0) / (self.count - 1.0)).sqrt() / self.count
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_sum_is_the_rounded_exact_one(terms in prop::collection::vec((-999_i128..999, 0..110_u32), 0..40)) {
            let mut sum = ExactSum::default();
            terms.iter().for_each(|&(digits, shift)| sum.add((digits << shift) as f64));
            let exact: i128 = terms.iter().map(|&(digits, shift)| digits << shift).sum();
            prop_assert_eq!(sum.value(), exact as f64);
        }
    }

    #[test]
    fn a_tiny_spread_survives_a_large_mean() {
        let mut moments = Moments::default();
        [1e15 - 1.0, 1e15 + 1.0].into_iter().for_each(|value| moments.add(value));
        assert_eq!((moments.mean(), moments.standard_error()), (1e15, 1.0));
    }
}
