//! Drawing a figure as SVG, the width of a paper's column.

mod canvas;
mod frame;
mod legend;
mod lines;
mod maps;
mod mark;
mod ticks;

use canvas::Canvas;

use super::figure::{Content, Figure};

pub fn draw(figure: &Figure) -> String {
    let mut canvas = Canvas::default();
    canvas.title(&figure.title);
    match &figure.content {
        Content::Chart(chart) => lines::draw(&mut canvas, chart),
        Content::HeatMap(map) => maps::draw_scores(&mut canvas, map),
        Content::Policy(map) => maps::draw_policy(&mut canvas, map),
    }
    figure.notes.iter().for_each(|note| canvas.note(note));
    canvas.finish(&figure.title, &figure.caption)
}
