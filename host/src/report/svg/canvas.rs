//! A sheet that is filled from the top down, and text on it. A unit is a hundredth of an inch.

use std::fmt::{self, Write};

use minijinja::HtmlEscape;

use crate::text::printable;

pub const WIDTH: f64 = 340.0;
pub const MARGIN: f64 = 4.0;
/// 8 points.
pub const FONT: f64 = 11.0;
const NOTE_FONT: f64 = 10.0;
pub const LINE_HEIGHT: f64 = 14.0;
/// Text is cut short after so many lines.
const MOST_LINES: usize = 4;
const INK: &str = "#222";

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Anchor {
    Start,
    Middle,
    End,
}

pub struct Canvas {
    body: String,
    /// How far down it is filled.
    pub bottom: f64,
}

impl Default for Canvas {
    fn default() -> Self {
        Self { body: String::new(), bottom: MARGIN }
    }
}

impl Canvas {
    pub fn add(&mut self, markup: fmt::Arguments<'_>) {
        // A string cannot fail to be written to.
        let _ = self.body.write_fmt(markup);
    }

    /// `y` is the middle of the letters.
    pub fn text(&mut self, [x, y]: [f64; 2], anchor: Anchor, text: &str) {
        let baseline = y + 0.35 * FONT;
        let text = escaped(text);
        self.add(format_args!(
            r#"<text x="{x:.1}" y="{baseline:.1}" text-anchor="{anchor}">{text}</text>"#
        ));
    }

    /// Adds lines at the bottom, each from or about `x`.
    pub fn lines(&mut self, x: f64, anchor: Anchor, lines: &[String]) {
        for line in lines {
            self.text([x, self.bottom + LINE_HEIGHT / 2.0], anchor, line);
            self.bottom += LINE_HEIGHT;
        }
    }

    pub fn title(&mut self, title: &str) {
        self.lines(MARGIN, Anchor::Start, &wrap(title, WIDTH - 2.0 * MARGIN));
    }

    pub fn note(&mut self, note: &str) {
        self.add(format_args!(r#"<g font-size="{NOTE_FONT}" opacity="0.75">"#));
        self.lines(MARGIN, Anchor::Start, &wrap(note, (WIDTH - 2.0 * MARGIN) * FONT / NOTE_FONT));
        self.add(format_args!("</g>"));
    }

    /// The page recolours it by its classes, and by `color`.
    pub fn finish(self, title: &str, caption: &str) -> String {
        let height = (self.bottom + MARGIN).ceil();
        let [inches_wide, inches_high] = [WIDTH, height].map(|units| units / 100.0);
        let title = escaped(title);
        let caption = escaped(caption);
        let body = self.body;
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{inches_wide}in" height="{inches_high}in" viewBox="0 0 {WIDTH} {height}" font-family="Helvetica, Arial, sans-serif" font-size="{FONT}" color="{INK}" fill="currentColor" role="img" aria-label="{title}">
<desc>{caption}</desc><rect class="paper" width="{WIDTH}" height="{height}" fill="#fff"/>
{body}
</svg>
"##
        )
    }
}

pub fn escaped(text: &str) -> String {
    HtmlEscape(&printable(text)).to_string()
}

/// The reader's font is not known, so these are about the widths in DejaVu Sans, the widest of the
/// usual sans-serif fonts.
pub fn width(text: &str) -> f64 {
    let ems = |letter: char| match letter {
        'i' | 'j' | 'l' | '.' | ',' | ' ' | '\'' | ':' | ';' | '|' => 0.33,
        'f' | 'r' | 't' | 'I' | '-' | '(' | ')' | '[' | ']' | '/' => 0.42,
        'm' | 'M' | 'W' | '%' | '@' => 1.0,
        'w' | '=' | '+' | '<' | '>' | '^' | '#' | '&' | '~' | 'A'..='Z' => 0.84,
        _ if letter.is_ascii() => 0.64,
        _ => 1.05,
    };
    FONT * text.chars().map(ems).sum::<f64>()
}

/// Lines that each fit in `room`. A word is broken only if it does not fit alone.
pub fn wrap(text: &str, room: f64) -> Vec<String> {
    let mut lines = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        if lines.len() + 1 == MOST_LINES {
            lines.push(cut_short(rest, room));
            break;
        }
        let fitting = longest_start(rest, room);
        let ends_a_word = rest[fitting.len()..].chars().next().is_none_or(|next| next == ' ');
        let line =
            fitting.rsplit_once(' ').filter(|_| !ends_a_word).map_or(fitting, |(line, _)| line);
        lines.push(line.to_owned());
        rest = rest[line.len()..].trim_start();
    }
    lines
}

pub fn cut_short(text: &str, room: f64) -> String {
    if width(text) <= room {
        return text.to_owned();
    }
    format!("{}…", longest_start(text, room - width("…")))
}

/// The longest start of the text that fits in `room`, or else its first letter.
fn longest_start(text: &str, room: f64) -> &str {
    let mut used = 0.0;
    let overflows = |&(position, letter): &(usize, char)| {
        used += width(letter.encode_utf8(&mut [0; 4]));
        used > room && position > 0
    };
    text.char_indices().find(overflows).map_or(text, |(position, _)| &text[..position])
}
