//! `report.html`, and each of its figures as an SVG file with its data as CSV.

mod curves;
mod drawn;
mod figure;
mod policies;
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
use crate::results::{Outputs, Results};
use drawn::{DrawnProblem, MOST_ENTRIES};
use figure::Figure;
use policies::PolicyMap;
use svg::Drawing;

/// More than this would make a page that is slow and that nobody reads. The CSV files have all.
const MOST_ROWS: usize = 5000;
const MOST_PROBLEMS: usize = 6;

/// A figure whose files are written.
#[derive(Clone, serde::Serialize)]
pub struct SavedFigure {
    /// Its files are `figures/NAME.svg` and `figures/NAME.csv`.
    pub name: String,
    pub caption: String,
    pub svg: String,
    hints: Json,
    size: Json,
}

#[derive(serde::Serialize)]
struct Section {
    title: &'static str,
    figures: Vec<SavedFigure>,
}

/// `analysis` is of these folders, in this order.
pub fn write(
    folders: &[&Results],
    analysis: &Analysis,
    outputs: &mut Outputs,
) -> Result<Vec<SavedFigure>> {
    let comparison = &analysis.comparison;
    let problems =
        comparison.problems.iter().take(MOST_PROBLEMS).map(DrawnProblem::of).collect_vec();
    let is_crowded = comparison.problems.iter().any(|board| board.standings.len() > MOST_ENTRIES);
    let mut tables = comparison.tables();
    let mut ranking = None;
    if let [results] = folders {
        tables.extend(analysis.strategies.as_ref().map(|strategies| strategies.table(results)));
        ranking = Some(analysis::ranking(results, comparison, MOST_ROWS)?);
    }

    let studies: Vec<Json> = folders.iter().map(|results| study_context(results)).try_collect()?;
    let sections = draw_sections(folders, &problems, outputs)?;
    let context = json!({
        "title": folders.iter().map(|results| &results.manifest.name).unique().join(" and "),
        "studies": studies,
        "headlines": comparison.headlines(MOST_PROBLEMS),
        "tables": tables.iter().map(table_context).collect_vec(),
        "notes": comparison.remarks.notes,
        "warnings": comparison.remarks.warnings,
        "undrawn": comparison.problems.len() - problems.len(),
        "drawn_entries": is_crowded.then_some(MOST_ENTRIES),
        "sections": sections,
        "ranking": ranking.as_ref().map(table_context),
    });
    let mut templates = minijinja::Environment::new();
    templates.add_template("report.html", include_str!("report.html"))?;
    let page = templates.get_template("report.html")?.render(Serde(context))?;
    outputs.write_text("report.html", &page)?;
    Ok(sections.into_iter().flat_map(|section| section.figures).collect())
}

/// Writes every figure's files, and returns what the page needs of them.
fn draw_sections(
    folders: &[&Results],
    problems: &[DrawnProblem<'_>],
    outputs: &mut Outputs,
) -> Result<Vec<Section>> {
    let learning = problems.iter().flat_map(|problem| curves::learning(folders, problem));
    let values = problems.iter().filter_map(|problem| curves::values(folders, problem));
    let maps = problems.iter().flat_map(|problem| policies::maps(folders, problem));
    let searches = if let [results] = folders { searches::figures(results)? } else { Vec::new() };
    let sections = [
        ("Learning curves", save_figures(learning, outputs)?),
        ("Sensitivity", save_figures(sweeps::figures(folders, problems), outputs)?),
        ("Learned values", save_figures(values, outputs)?),
        ("Learned policies", maps.map(|map| save_map(&map, outputs)).try_collect()?),
        ("Searches", save_figures(searches, outputs)?),
    ];
    let drawn = sections.into_iter().filter(|(_, figures)| !figures.is_empty());
    Ok(drawn.map(|(title, figures)| Section { title, figures }).collect())
}

fn save_figures(
    figures: impl IntoIterator<Item = Figure>,
    outputs: &mut Outputs,
) -> Result<Vec<SavedFigure>> {
    let mut saved = Vec::new();
    for figure in figures.into_iter().filter(|figure| !figure.is_empty()) {
        let path = outputs.name_figure(&figure.name)?;
        figure.write_csv(outputs, &format!("{path}.csv"))?;
        saved.push(save(&path, &figure.caption, svg::draw(&figure)?, outputs)?);
    }
    Ok(saved)
}

fn save_map(map: &PolicyMap<'_>, outputs: &mut Outputs) -> Result<SavedFigure> {
    let path = outputs.name_figure("policy")?;
    map.write_csv(outputs, &format!("{path}.csv"))?;
    save(&path, &map.caption, map.draw()?, outputs)
}

fn save(path: &str, caption: &str, drawing: Drawing, outputs: &mut Outputs) -> Result<SavedFigure> {
    outputs.write_text(&format!("{path}.svg"), &drawing.svg)?;
    Ok(SavedFigure {
        name: path.rsplit('/').next().unwrap_or(path).to_owned(),
        caption: caption.to_owned(),
        svg: drawing.svg,
        hints: json!(drawing.hints),
        size: json!(svg::SIZE),
    })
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
