//! Taking a sample of a sweep, without falling in step with any of its axes.

/// No fraction with a small denominator comes near the golden ratio.
const GOLDEN_SHARE: f64 = 0.618_033_988_749_895;

/// A sequence from 0 to 1 that starts at 0, and is evenly spread however short it is cut.
pub fn point(step: usize) -> f64 {
    (GOLDEN_SHARE * step as f64).fract()
}
