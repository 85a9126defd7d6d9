//! `report.html`: one file, with its style, its script and its data inside.

use anyhow::Result;
use itertools::Itertools;
use minijinja::value::Serde;
use serde_json::{Value as Json, json};

use super::entries::MOST_SAVED_PROBLEMS;
use super::gallery::Gallery;
use crate::analysis::{self, Analysis, Table};
use crate::results::Results;

/// More than this would make a page that is slow to open. `summary.csv` has all.
const MOST_CONFIGURATIONS: usize = 100_000;

/// The script's modules, each after those that it imports.
const MODULES: &[&str] = &[
    include_str!("elements.js"),
    include_str!("numbers.js"),
    include_str!("lettering.js"),
    include_str!("scale.js"),
    include_str!("view.js"),
    include_str!("drawing.js"),
    include_str!("readout.js"),
    include_str!("saving.js"),
    include_str!("plot.js"),
    include_str!("figure.js"),
    include_str!("panel.js"),
    include_str!("filter.js"),
    include_str!("table.js"),
    include_str!("main.js"),
];

/// The first `drawn` problems have figures.
pub(super) fn render(
    folders: &[&Results],
    analysis: &Analysis,
    drawn: usize,
    gallery: &Gallery,
) -> Result<String> {
    let comparison = &analysis.comparison;
    let mut tables = comparison.tables_of_all_problems();
    let mut configurations = None;
    if let [results] = folders {
        tables.extend(analysis.strategies.as_ref().map(|strategies| strategies.table(results)));
        configurations = Some(analysis::ranking(results, comparison, MOST_CONFIGURATIONS)?);
    }
    let problems = comparison.problems[..drawn].iter().map(|board| {
        let tables = comparison.tables_of(board).iter().map(table_context).collect_vec();
        json!({"name": board.problem, "headline": comparison.headline_of(board), "tables": tables})
    });
    let studies: Vec<Json> = folders.iter().map(|results| study_context(results)).try_collect()?;
    let context = json!({
        "title": folders.iter().map(|results| &results.manifest.name).unique().join(" and "),
        "studies": studies,
        "headlines": comparison.overall_headlines(),
        "tables": tables.iter().map(table_context).collect_vec(),
        "problems": problems.collect_vec(),
        "undrawn": comparison.problems.len() - drawn,
        "saved_problems": MOST_SAVED_PROBLEMS,
        "notes": comparison.remarks.notes,
        "warnings": comparison.remarks.warnings,
        "sections": gallery.sections,
        "configurations": configurations.as_ref().map(|rows| &rows.title),
        "style": include_str!("report.css"),
    });
    let mut templates = minijinja::Environment::new();
    templates.add_template("report.html", include_str!("report.html"))?;
    templates.add_template("table.html", include_str!("table.html"))?;
    let mut page = templates.get_template("report.html")?.render(Serde(context))?;

    // The data is too large to be worth the template's copies.
    add_data(&mut page, "figures", &format!("[{}]", gallery.carried.join(",")));
    add_data(&mut page, "rows", &serde_json::to_string(&configurations)?);
    // The modules become one, so that the page needs no other file.
    let lines = MODULES.iter().flat_map(|module| module.lines());
    let script = lines.filter(|line| !line.starts_with("import ")).join("\n");
    page += &format!("<script type=\"module\">\n{script}\n</script>\n</body>\n</html>\n");
    Ok(page)
}

/// With no markup in it, no text of a user's can end the element.
fn add_data(page: &mut String, name: &str, json: &str) {
    *page += &format!("\n<script type=\"application/json\" id=\"{name}-data\">");
    *page += &json.replace('<', "\\u003c").replace('&', "\\u0026");
    *page += "</script>\n";
}

fn study_context(Results { folder, manifest, .. }: &Results) -> Result<Json> {
    Ok(json!({
        "folder": folder.display().to_string(),
        "tdlab": manifest.tdlab,
        "format": manifest.format,
        "plugins": manifest.plugins,
        "inputs": manifest.inputs,
        "scenario": serde_yaml::to_string(&manifest.scenario)?,
    }))
}

fn table_context(table: &Table) -> Json {
    let numeric = (0..table.header.len()).map(|column| table.is_numeric(column)).collect_vec();
    json!({"title": table.title, "header": table.header, "rows": table.rows, "numeric": numeric})
}
