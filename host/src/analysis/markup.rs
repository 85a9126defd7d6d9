//! A user's text in Markdown or LaTeX, where it stays text.

use crate::text::printable;

/// Characters that LaTeX has in its mathematics, with no package.
#[rustfmt::skip]
const MATHEMATICS: &[(char, &str)] = &[
    ('α', r"\alpha"), ('β', r"\beta"), ('γ', r"\gamma"), ('δ', r"\delta"), ('ε', r"\epsilon"),
    ('ζ', r"\zeta"), ('η', r"\eta"), ('θ', r"\theta"), ('ι', r"\iota"), ('κ', r"\kappa"),
    ('λ', r"\lambda"), ('μ', r"\mu"), ('ν', r"\nu"), ('ξ', r"\xi"), ('ο', "o"), ('π', r"\pi"),
    ('ρ', r"\rho"), ('σ', r"\sigma"), ('ς', r"\varsigma"), ('τ', r"\tau"), ('υ', r"\upsilon"),
    ('φ', r"\varphi"), ('χ', r"\chi"), ('ψ', r"\psi"), ('ω', r"\omega"), ('ϵ', r"\epsilon"),
    ('ϕ', r"\phi"), ('µ', r"\mu"), ('ℓ', r"\ell"), ('Γ', r"\Gamma"), ('Δ', r"\Delta"),
    ('Θ', r"\Theta"), ('Λ', r"\Lambda"), ('Ξ', r"\Xi"), ('Π', r"\Pi"), ('Σ', r"\Sigma"),
    ('Υ', r"\Upsilon"), ('Φ', r"\Phi"), ('Ψ', r"\Psi"), ('Ω', r"\Omega"),
    ('×', r"\times"), ('·', r"\cdot"), ('÷', r"\div"), ('±', r"\pm"), ('−', "-"), ('≤', r"\leq"),
    ('≥', r"\geq"), ('≠', r"\neq"), ('≈', r"\approx"), ('∞', r"\infty"), ('∇', r"\nabla"),
    ('∂', r"\partial"), ('√', r"\surd"), ('∈', r"\in"), ('→', r"\rightarrow"), ('←', r"\leftarrow"),
    ('′', "'"), ('†', r"\dagger"), ('°', r"^\circ"), ('⁺', "^+"), ('⁻', "^-"),
];
const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹";
const SUBSCRIPTS: &str = "₀₁₂₃₄₅₆₇₈₉";
/// The Latin letters that its default font lacks.
const MISSING_LETTERS: &str = "ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲųſ";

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
    printable(text).chars().map(latex_character).collect()
}

fn latex_character(character: char) -> String {
    if let Some((_, command)) = MATHEMATICS.iter().find(|&&(known, _)| known == character) {
        return format!("${command}$");
    }
    for (mark, digits) in [('^', SUPERSCRIPTS), ('_', SUBSCRIPTS)] {
        if let Some(digit) = digits.chars().position(|known| known == character) {
            return format!("${mark}{digit}$");
        }
    }
    match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        '\\' => "\\textbackslash{}".to_owned(),
        '~' => "\\textasciitilde{}".to_owned(),
        '^' => "\\textasciicircum{}".to_owned(),
        '<' => "\\textless{}".to_owned(),
        '>' => "\\textgreater{}".to_owned(),
        '|' => "\\textbar{}".to_owned(),
        ' '..='~' | '–' | '—' | '‘' | '’' | '“' | '”' | '…' => character.to_string(),
        'À'..='ſ' if !MISSING_LETTERS.contains(character) => character.to_string(),
        // Any other would stop pdflatex, so its number stands for it.
        _ => format!("\\texttt{{U+{:04X}}}", u32::from(character)),
    }
}
