//! Names and numbers as people write and read them.

use itertools::Itertools;

/// A known name is suggested from this similarity, where 1 is the same name.
const SUGGEST_FROM: f64 = 0.6;
/// Jaro-Winkler similarity catches abbreviations, but is generous, so this is taken off it.
const JARO_WINKLER_HANDICAP: f64 = 0.25;
const FILE_NAME_CHARACTERS: usize = 60;

/// The usual spelling of a plugin's or metric's name: `N_Step_TD` is `n-step-td`.
pub fn hyphenated(name: &str) -> String {
    name.trim().to_lowercase().replace(['_', ' '], "-")
}

/// The end of a message about an unknown name: the nearest known one, or else all of them.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    let likeness = |other: &str| similarity(name, other);
    match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(nearest) if likeness(nearest) >= SUGGEST_FROM => format!("did you mean `{nearest}`?"),
        Some(_) => format!("expected one of: {}", known.iter().join(", ")),
        None => "none is expected here".to_owned(),
    }
}

fn similarity(first: &str, second: &str) -> f64 {
    let first = hyphenated(first);
    let second = hyphenated(second);
    let as_typo = strsim::normalized_damerau_levenshtein(&first, &second);
    let as_abbreviation = strsim::jaro_winkler(&first, &second) - JARO_WINKLER_HANDICAP;
    as_typo.max(as_abbreviation)
}

/// The shortest text that reads back as the same number. Empty for NaN, which means "no value".
pub fn exact(number: f64) -> String {
    match number.abs() {
        size if size.is_nan() => String::new(),
        0.0 => "0".to_owned(),
        1e-5..1e16 => number.to_string(),
        _ => format!("{number:e}"),
    }
}

/// A number to `digits` significant digits, for reading.
pub fn rounded(number: f64, digits: usize) -> String {
    match number.abs() {
        size if size.is_nan() => "-".to_owned(),
        0.0 => "0".to_owned(),
        size @ 1e-4..1e6 => {
            let decimals = digits as f64 - 1.0 - size.log10().floor();
            format!("{number:.0$}", decimals.max(0.0) as usize)
        }
        _ => format!("{number:.0$e}", digits - 1),
    }
}

/// "1 run", "2,000 runs".
pub fn count(amount: u64, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(amount), if amount == 1 { "" } else { "s" })
}

/// Keeps a spreadsheet from taking a user's text for a formula.
pub fn escape_formula(text: &str) -> std::borrow::Cow<'_, str> {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}").into() } else { text.into() }
}

/// Text that stays on one line and cannot steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A user's text as the name of one file or folder, which cannot lead anywhere else.
pub fn file_name(text: &str) -> String {
    let is_safe = |character: char| character.is_alphanumeric() || "._-".contains(character);
    let beginning: String = text.chars().take(FILE_NAME_CHARACTERS).collect();
    let safe = beginning.replace(|character| !is_safe(character), "-");
    match safe.trim_matches(['.', '-']) {
        "" => "study".to_owned(),
        name => name.to_owned(),
    }
}

/// `name`, and then `name` with `separator` and 2, 3 and so on: for taking the first that is free.
pub fn numbered(name: &str, separator: &str) -> impl Iterator<Item = String> {
    let copies = (2..).map(move |copy| format!("{name}{separator}{copy}"));
    std::iter::once(name.to_owned()).chain(copies)
}

/// A path or any other text as one word of a shell command.
pub fn quoted(word: impl AsRef<std::ffi::OsStr>) -> String {
    shlex::try_quote(&word.as_ref().to_string_lossy()).unwrap_or_default().into_owned()
}

/// A label and then its settings, if it has any.
pub fn with_settings(label: &str, settings: &str) -> String {
    format!("{label} {settings}").trim_end().to_owned()
}

/// A paragraph in lines of at most `width` characters. A longer word stays whole.
pub fn wrap(text: &str, width: usize) -> String {
    let whole_words = textwrap::WordSplitter::NoHyphenation;
    let options = textwrap::Options::new(width).break_words(false).word_splitter(whole_words);
    textwrap::fill(&printable(text), options)
}

/// Whether it is lower-case letters, digits and `joiner`, starting with a letter.
pub fn is_name(name: &str, joiner: char) -> bool {
    let is_allowed =
        |character: char| matches!(character, 'a'..='z' | '0'..='9') || character == joiner;
    name.starts_with(|first: char| first.is_ascii_lowercase()) && name.chars().all(is_allowed)
}
