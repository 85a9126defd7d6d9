//! The legend under a figure.

use super::canvas::{Anchor, Canvas, LINE_HEIGHT, MARGIN, WIDTH, width, wrap};
use super::mark::Mark;

pub const SAMPLE_WIDTH: f64 = 24.0;
const SAMPLE_GAP: f64 = 4.0;
const ITEM_GAP: f64 = 12.0;

/// Items flow like words, in rows at the bottom of the canvas.
pub struct Legend<'a> {
    canvas: &'a mut Canvas,
    /// Where the next item of the last row would start.
    next: f64,
}

impl<'a> Legend<'a> {
    pub fn new(canvas: &'a mut Canvas) -> Self {
        Self { canvas, next: WIDTH }
    }

    pub fn heading(&mut self, heading: &str) {
        self.write(&format!("{heading}:"), 0.0);
    }

    /// `sample` draws round the place that it is given.
    pub fn item(&mut self, label: &str, sample: impl FnOnce(&mut Canvas, [f64; 2])) {
        let [x, y] = self.write(label, SAMPLE_WIDTH + SAMPLE_GAP);
        sample(self.canvas, [x + SAMPLE_WIDTH / 2.0, y]);
    }

    pub fn mark(&mut self, mark: Mark) {
        self.item(mark.meaning(), |canvas, at| mark.draw(canvas, at, "currentColor"));
    }

    /// Returns where the label's indent starts.
    fn write(&mut self, label: &str, indent: f64) -> [f64; 2] {
        let fits = self.next + indent + width(label) <= WIDTH - MARGIN;
        let x = if fits { self.next } else { MARGIN };
        if fits {
            self.canvas.bottom -= LINE_HEIGHT;
        }
        let y = self.canvas.bottom + LINE_HEIGHT / 2.0;
        let lines = wrap(label, WIDTH - MARGIN - x - indent);
        self.canvas.lines(x + indent, Anchor::Start, &lines);
        self.canvas.bottom = self.canvas.bottom.max(y + LINE_HEIGHT / 2.0);
        self.next = x + indent + width(label) + ITEM_GAP;
        [x, y]
    }
}
