//! The signs for a value that has no place on the scale.

use super::canvas::Canvas;

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Above,
    Below,
    Diverged,
}

impl Mark {
    pub fn draw(self, canvas: &mut Canvas, [x, y]: [f64; 2], colour: &str) {
        let (shape, fill) = match self {
            Self::Above => ("m0 -3l3.2 5.5h-6.4z", colour),
            Self::Below => ("m0 3l3.2 -5.5h-6.4z", colour),
            Self::Diverged => ("m-2.6 -2.6l5.2 5.2m0 -5.2l-5.2 5.2", "none"),
        };
        canvas.add(format_args!(r#"<path d="M{x:.1} {y:.1}{shape}" fill="{fill}" stroke="{colour}" stroke-width="1.1"/>"#));
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::Above => "above the scale",
            Self::Below => "below the scale",
            Self::Diverged => "diverged",
        }
    }
}
