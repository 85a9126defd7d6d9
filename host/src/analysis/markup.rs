//! A user's text in Markdown or LaTeX, where it stays text.

use crate::text::printable;

const GREEK: [(char, &str); 9] = [
    ('α', "alpha"),
    ('β', "beta"),
    ('γ', "gamma"),
    ('δ', "delta"),
    ('ε', "epsilon"),
    ('η', "eta"),
    ('κ', "kappa"),
    ('λ', "lambda"),
    ('ρ', "rho"),
];

pub fn markdown(text: &str) -> String {
    let escape = |character: char| match character {
        '<' => "&lt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '\\' | '`' | '*' | '_' | '|' | '~' | '$' => format!("\\{character}"),
        _ => character.to_string(),
    };
    let escaped: String = printable(text).chars().map(escape).collect();
    // A bracket starts a link only if a parenthesis follows it, so intervals can stay readable.
    escaped.replace("](", "]\\(")
}

pub fn latex(text: &str) -> String {
    let escape = |character: char| match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' => "\\textless{}".to_owned(),
        '>' => "\\textgreater{}".to_owned(),
        '|' => "\\textbar{}".to_owned(),
        _ => match GREEK.iter().find(|&&(letter, _)| letter == character) {
            Some((_, name)) => format!("$\\{name}$"),
            None => character.to_string(),
        },
    };
    printable(text).chars().map(escape).collect()
}
