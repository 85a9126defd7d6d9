//! Differences of losses, in multiples of their usual size, so that the objective's scale does not matter.

/// How fast the scale follows the size of the differences.
const SCALE_RATE: f64 = 0.1;
/// A difference this far below the scale shows that the scale came from a learner that blew up.
const FALSE_SCALE: f64 = 1e-6;

pub struct Slopes {
    /// The most that one difference counts for.
    clip: f64,
    /// A running geometric mean, which one huge loss cannot swamp.
    scale: f64,
}

impl Slopes {
    pub fn new(clip: f64) -> Self {
        Self { clip, scale: 0.0 }
    }

    /// `None` if the difference shows no way down.
    pub fn of(&mut self, difference: f64) -> Option<f64> {
        let size = difference.abs();
        if size == 0.0 || size.is_nan() {
            return None;
        }
        if size.is_finite() && (self.scale == 0.0 || size < FALSE_SCALE * self.scale) {
            self.scale = size;
        }
        let slope = (difference / self.scale).clamp(-self.clip, self.clip);
        self.scale *= slope.abs().powf(SCALE_RATE);
        Some(slope)
    }
}
