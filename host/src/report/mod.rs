//! `report.html`, and each of its figures as an SVG file with its data as CSV.

mod curves;
mod figure;
mod scale;
mod searches;
mod svg;
mod sweeps;

use anyhow::Result;
use itertools::Itertools;
use minijinja::value::Serde;
use serde_json::{Value as Json, json};

use crate::analysis::{self, Table, Verdict};
use crate::files;
use crate::results::{Figures, Results};
use figure::Figure;

/// More than this would make a page that is slow and that nobody reads. The CSV files have all.
const MOST_ROWS: usize = 5000;
const MOST_PROBLEMS: usize = 6;
/// The best so many are drawn, which leaves one line for the truth.
const MOST_ENTRIES: usize = figure::MOST_SERIES - 1;

pub fn write(results: &Results, verdict: &Verdict) -> Result<()> {
    let (manifest, comparison) = (&results.manifest, &verdict.comparison);
    let problems = comparison.problems.iter().take(MOST_PROBLEMS).map(|entries| {
        let outcomes = entries.iter().take(MOST_ENTRIES).map(|entry| &entry.outcome);
        outcomes.sorted_by_key(|outcome| outcome.contest.configurations[0]).collect_vec()
    });
    let problems = problems.collect_vec();
    let sections = [
        (
            "Learning curves",
            problems.iter().flat_map(|it| curves::learning(results, it)).collect_vec(),
        ),
        ("Sensitivity", sweeps::figures(results, &problems)),
        (
            "Learned values",
            problems.iter().flat_map(|it| curves::values(results, it)).collect_vec(),
        ),
        ("Searches", searches::figures(results)?),
    ];
    let mut folder = Figures::new(&results.folder);
    let mut drawn = Vec::new();
    for (title, figures) in sections.into_iter().filter(|section| !section.1.is_empty()) {
        let figures: Vec<Json> =
            figures.iter().map(|figure| save(figure, &mut folder)).try_collect()?;
        drawn.push(json!({"title": title, "figures": figures}));
    }
    folder.finish()?;
    let is_crowded = comparison.problems.iter().any(|entries| entries.len() > MOST_ENTRIES);
    let context = json!({
        "manifest": {"name": manifest.name, "tdlab": manifest.tdlab, "format": manifest.format},
        "plugins": manifest.plugins,
        "inputs": manifest.inputs,
        "scenario": serde_yaml::to_string(&manifest.scenario)?,
        "headlines": comparison.headlines().take(MOST_PROBLEMS).collect_vec(),
        "tables": comparison.tables().iter().chain(&verdict.searches).map(table).collect_vec(),
        "notes": comparison.notes,
        "warnings": comparison.warnings,
        "undrawn": comparison.problems.len() - problems.len(),
        "drawn_entries": is_crowded.then_some(MOST_ENTRIES),
        "sections": drawn,
        "ranking": table(&analysis::ranking(results, MOST_ROWS)),
    });
    let mut templates = minijinja::Environment::new();
    templates.add_template("report.html", include_str!("report.html"))?;
    let page = templates.get_template("report.html")?.render(Serde(context))?;
    files::write_bytes(&results.folder.join("report.html"), page)
}

fn table(table: &Table) -> Json {
    let numeric = (0..table.header.len()).map(|column| table.is_numeric(column)).collect_vec();
    json!({"title": table.title, "header": table.header, "rows": table.rows, "numeric": numeric})
}

/// Writes a figure's files, and returns what the page needs of it.
fn save(figure: &Figure, folder: &mut Figures) -> Result<Json> {
    let (name, drawing) = (folder.add(&figure.name), svg::draw(figure)?);
    let [svg, csv] = folder.paths(&name);
    files::write_bytes(&svg, &drawing.svg)?;
    figure.write_csv(&csv)?;
    Ok(
        json!({"name": name, "caption": figure.caption, "svg": drawing.svg, "hints": drawing.hints, "size": svg::SIZE}),
    )
}
