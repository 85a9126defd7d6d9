//! `tdlab example`

use anyhow::Result;

use super::print;
use crate::analysis::Table;
use crate::embedded::SCENARIOS;
use crate::error::refuse;
use crate::text;

pub(super) fn execute(name: Option<&str>) -> Result<()> {
    let all = SCENARIOS.iter().map(|&(file, text)| (file.trim_end_matches(".yaml"), text));
    let Some(name) = name else {
        // A scenario's first line is a comment that says what it shows.
        let about =
            |text: &str| text.lines().next().unwrap_or("").trim_start_matches("# ").to_owned();
        let rows = all.map(|(name, text)| vec![name.to_owned(), about(text)]).collect();
        let title = "Print one with `tdlab example NAME`".to_owned();
        return print(
            Table { title, header: vec!["name".into(), "shows".into()], rows }.to_terminal(),
        );
    };
    match all.clone().find(|it| it.0 == text::hyphenated(name.trim_end_matches(".yaml"))) {
        Some((_, text)) => print(text),
        None => {
            refuse!("no example is called `{name}`; {}", text::suggestion(name, all.map(|it| it.0)))
        }
    }
}
