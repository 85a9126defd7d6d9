//! Makes figures into files, and into what the page carries of them.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;

use super::chart::Chart;
use super::data::Data;
use super::figure::{Content, Figure, Section};
use super::svg;
use crate::results::{Csv, Outputs};
use crate::text;

/// A figure whose files are written.
pub struct SavedFigure {
    /// Its files are `figures/NAME.svg` and `figures/NAME.csv`.
    pub name: String,
    pub caption: String,
    pub svg: String,
}

pub struct Gallery {
    has_several_problems: bool,
    pub saved: Vec<SavedFigure>,
    /// In order.
    pub sections: Vec<Section>,
    /// Each figure as JSON.
    pub carried: Vec<String>,
}

/// The page's script draws a chart itself, so that it can be zoomed. The others it shows as they are.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Carried<'a> {
    #[serde(flatten)]
    figure: &'a Figure,
    chart: Option<&'a Chart>,
    svg: Option<&'a str>,
    csv: Option<String>,
    /// Whether it holds less than the figure's data.
    is_partial: bool,
    /// The file that has all of that, if there is one.
    file: Option<String>,
}

impl Gallery {
    pub fn new(has_several_problems: bool) -> Self {
        Self { has_several_problems, saved: Vec::new(), sections: Vec::new(), carried: Vec::new() }
    }

    pub fn add(&mut self, mut figure: Figure, outputs: &mut Outputs) -> Result<()> {
        if figure.content.size() == 0 {
            return Ok(());
        }
        figure.name = self.full_name(&figure);
        let path = figure.is_main.then(|| outputs.name_figure(&figure.name)).transpose()?;
        if let Some(path) = &path {
            outputs.write_csv(&format!("{path}.csv"), |csv| write_csv(&figure, csv))?;
        }
        let points = figure.content.size();
        let notes = figure.content.trim();
        figure.notes.extend(notes);

        let chart = if let Content::Chart(chart) = &figure.content { Some(chart) } else { None };
        let svg = (path.is_some() || chart.is_none()).then(|| svg::draw(&figure));
        let csv =
            chart.is_none().then(|| Csv::to_text(|csv| write_csv(&figure, csv))).transpose()?;
        self.carried.push(serde_json::to_string(&Carried {
            figure: &figure,
            chart,
            svg: svg.as_deref().filter(|_| chart.is_none()),
            csv,
            is_partial: figure.content.size() < points,
            file: path.as_ref().map(|path| format!("{path}.csv")),
        })?);
        if !self.sections.contains(&figure.section) {
            self.sections.push(figure.section);
        }
        if let Some((path, svg)) = path.zip(svg) {
            outputs.write_text(&format!("{path}.svg"), &svg)?;
            let name = path.rsplit('/').next().unwrap_or(&path).to_owned();
            let caption = format!("{}. {}", figure.title, figure.caption);
            self.saved.push(SavedFigure { name, caption, svg });
        }
        Ok(())
    }

    fn full_name(&self, figure: &Figure) -> String {
        let is_named = matches!(figure.section, Section::Regret | Section::Searches);
        let name = match figure.problem().filter(|_| self.has_several_problems && !is_named) {
            Some(problem) => format!("{}-{problem}", figure.name),
            None => figure.name.clone(),
        };
        text::file_name(&name).to_lowercase()
    }
}

fn write_csv(figure: &Figure, csv: &mut Csv<impl Write>) -> Result<()> {
    let data = &mut Data { csv, context: &figure.context };
    match &figure.content {
        Content::Chart(chart) => chart.write_csv(data),
        Content::HeatMap(map) => map.write_csv(data),
        Content::Policy(map) => map.write_csv(data),
    }
}
