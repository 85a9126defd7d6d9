//! `report.html`, and each of its figures as an SVG file with its data as CSV.

mod curves;
mod drawn;
mod figure;
mod scale;
mod searches;
mod svg;
mod sweeps;
#[cfg(test)]
mod tests;

use anyhow::Result;
use itertools::Itertools;
use minijinja::value::Serde;
use serde_json::{Value as Json, json};

use crate::analysis::{self, Analysis, Table};
use crate::files;
use crate::results::{Figures, Results};
use drawn::{DrawnProblem, MOST_ENTRIES};
use figure::Figure;

/// More than this would make a page that is slow and that nobody reads. The CSV files have all.
const MOST_ROWS: usize = 5000;
const MOST_PROBLEMS: usize = 6;

pub fn write(results: &Results, analysis: &Analysis) -> Result<()> {
    let manifest = &results.manifest;
    let comparison = &analysis.comparison;
    let problems =
        comparison.problems.iter().take(MOST_PROBLEMS).map(DrawnProblem::of).collect_vec();
    let is_crowded = comparison.problems.iter().any(|board| board.standings.len() > MOST_ENTRIES);
    let headlines = comparison.headlines().take(comparison.overall.len() + MOST_PROBLEMS);
    let mut tables = comparison.tables();
    tables.extend(analysis.strategies.as_ref().map(|strategies| strategies.table(results)));

    let context = json!({
        "manifest": {"name": manifest.name, "tdlab": manifest.tdlab, "format": manifest.format},
        "plugins": manifest.plugins,
        "inputs": manifest.inputs,
        "scenario": serde_yaml::to_string(&manifest.scenario)?,
        "headlines": headlines.collect_vec(),
        "tables": tables.iter().map(table_context).collect_vec(),
        "notes": comparison.remarks.notes,
        "warnings": comparison.remarks.warnings,
        "undrawn": comparison.problems.len() - problems.len(),
        "drawn_entries": is_crowded.then_some(MOST_ENTRIES),
        "sections": draw_sections(results, &problems)?,
        "ranking": table_context(&analysis::ranking(results, comparison, MOST_ROWS)?),
    });
    let mut templates = minijinja::Environment::new();
    templates.add_template("report.html", include_str!("report.html"))?;
    let page = templates.get_template("report.html")?.render(Serde(context))?;
    files::write_bytes(&results.folder.join("report.html"), page)
}

/// Writes every figure's files, and returns what the page needs of them.
fn draw_sections(results: &Results, problems: &[DrawnProblem<'_>]) -> Result<Vec<Json>> {
    let learning = problems.iter().flat_map(|problem| curves::learning(results, problem));
    let values = problems.iter().filter_map(|problem| curves::values(results, problem));
    let sections = [
        ("Learning curves", learning.collect()),
        ("Sensitivity", sweeps::figures(results, problems)),
        ("Learned values", values.collect()),
        ("Searches", searches::figures(results)?),
    ];
    let mut folder = Figures::new(&results.folder);
    let mut drawn = Vec::new();
    for (title, mut figures) in sections {
        figures.retain(|figure| !figure.is_empty());
        if !figures.is_empty() {
            let saved: Vec<Json> =
                figures.iter().map(|figure| save(figure, &mut folder)).try_collect()?;
            drawn.push(json!({"title": title, "figures": saved}));
        }
    }
    folder.finish()?;
    Ok(drawn)
}

fn save(figure: &Figure, folder: &mut Figures) -> Result<Json> {
    let name = folder.add(&figure.name);
    let drawing = svg::draw(figure)?;
    let [svg_path, csv_path] = folder.paths(&name);
    files::write_bytes(&svg_path, &drawing.svg)?;
    figure.write_csv(&csv_path)?;
    Ok(json!({
        "name": name,
        "caption": figure.caption,
        "svg": drawing.svg,
        "hints": drawing.hints,
        "size": svg::SIZE,
    }))
}

fn table_context(table: &Table) -> Json {
    let numeric = (0..table.header.len()).map(|column| table.is_numeric(column)).collect_vec();
    json!({"title": table.title, "header": table.header, "rows": table.rows, "numeric": numeric})
}
