//! `report.html`, and its main figures as SVG files with their data as CSV.
//!
//! `curves`, `sweeps`, `planes`, `searches`, `overall` and `policies` describe figures: what they show,
//! on which scales, and what they leave out. The `gallery` has `svg` draw them for files, and the `page`
//! carries the same descriptions to its own script.

mod axis;
mod chart;
mod curves;
mod data;
mod entries;
mod figure;
mod focus;
mod gallery;
mod heat_map;
mod overall;
mod page;
mod paths;
mod planes;
mod policies;
mod searches;
mod style;
mod svg;
mod sweeps;
mod swept;
#[cfg(test)]
mod tests;

use anyhow::Result;
use entries::DrawnProblem;
use figure::Figure;
use gallery::Gallery;
pub use gallery::SavedFigure;
use style::Styles;

use crate::analysis::{Analysis, Comparison};
use crate::results::{Outputs, Results};

/// `analysis` is of these folders, in this order. Returns the figures that have files, with the one
/// that shows the answer first.
pub fn write(
    folders: &[&Results],
    analysis: &Analysis,
    outputs: &mut Outputs,
) -> Result<Vec<SavedFigure>> {
    let comparison = &analysis.comparison;
    let styles = Styles::new(comparison);
    let problems = DrawnProblem::first_few(folders, comparison, &styles);
    let mut gallery = Gallery::new(comparison.problems.len() > 1);
    for figure in describe(folders, comparison, &problems, &styles)? {
        gallery.add(figure, outputs)?;
    }
    let page = page::render(folders, analysis, problems.len(), &gallery)?;
    outputs.write_text("report.html", &page)?;
    Ok(gallery.saved)
}

/// Every figure, in the order of the page.
fn describe(
    folders: &[&Results],
    comparison: &Comparison,
    problems: &[DrawnProblem<'_>],
    styles: &Styles,
) -> Result<Vec<Figure>> {
    let mut figures = Vec::from_iter(overall::scores(comparison, styles));
    if let [results] = folders {
        figures.extend(searches::figures(results, problems, styles)?);
        figures.extend(overall::across_problems(results, comparison, styles));
    }
    for problem in problems {
        figures.extend(curves::learning(problem));
        figures.extend(sweeps::figures(problem));
        figures.extend(planes::figures(problem));
        figures.extend(curves::values(problem));
        figures.extend(policies::figures(problem));
    }
    // With one entry, the answer is its best setting. With more, it is how they compare.
    let is_lone_sweep = problems.iter().all(|problem| problem.entries.len() == 1);
    figures.sort_by_key(|figure| figure.section.order(is_lone_sweep));
    Ok(figures)
}
