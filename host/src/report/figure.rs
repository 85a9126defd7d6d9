//! What a figure shows and says, apart from how it is drawn.

use serde::Serialize;

use super::chart::Chart;
use super::heat_map::HeatMap;
use super::policies::PolicyMap;

/// A part of the page, which shows one of its figures at a time.
#[derive(Clone, Copy, PartialEq, Serialize, strum::IntoStaticStr)]
#[serde(into = "&str")]
pub enum Section {
    #[strum(serialize = "Overall scores")]
    Overall,
    #[strum(serialize = "Regret")]
    Regret,
    #[strum(serialize = "Learning curves")]
    Curves,
    #[strum(serialize = "Searches")]
    Searches,
    #[strum(serialize = "Fixed values")]
    Reference,
    #[strum(serialize = "Sensitivity")]
    Sensitivity,
    #[strum(serialize = "Two parameters")]
    Planes,
    #[strum(serialize = "Across problems")]
    AcrossProblems,
    #[strum(serialize = "Learned values")]
    Values,
    #[strum(serialize = "Learned policies")]
    Policies,
}

impl Section {
    /// A key to sort by. The first section stands beside the answer.
    pub fn order(self, is_lone_sweep: bool) -> impl Ord + use<> {
        let lead = match self {
            Self::Overall | Self::Regret => 0,
            Self::Planes if is_lone_sweep => 1,
            Self::Sensitivity if is_lone_sweep => 2,
            _ => 3,
        };
        (lead, self as usize)
    }
}

/// A name and its value.
pub type Pair = (String, String);

#[derive(Serialize)]
pub struct Figure {
    pub section: Section,
    /// What a reader picks to see it, such as its metric.
    pub choices: Vec<Pair>,
    /// The stem of its files' names.
    pub name: String,
    pub title: String,
    /// How to read it.
    pub caption: String,
    /// What it leaves out.
    pub notes: Vec<String>,
    /// What all its data have in common. Each is a last column of its CSV.
    pub context: Vec<Pair>,
    /// Whether it gets files. The page has the others too.
    #[serde(skip)]
    pub is_main: bool,
    #[serde(skip)]
    pub content: Content,
}

pub enum Content {
    Chart(Chart),
    HeatMap(HeatMap),
    Policy(PolicyMap),
}

impl Content {
    /// The points or cells that it has.
    pub fn size(&self) -> usize {
        match self {
            Self::Chart(chart) => chart.series.iter().map(|series| series.points.len()).sum(),
            Self::HeatMap(map) => map.cells.len(),
            Self::Policy(map) => map.states().count(),
        }
    }

    /// Cuts it down to what can be drawn. Returns a note for each cut.
    pub fn trim(&mut self) -> Vec<String> {
        match self {
            Self::Chart(chart) => chart.trim(),
            Self::HeatMap(map) => map.trim(),
            Self::Policy(_) => Vec::new(),
        }
    }
}

impl Figure {
    pub const PROBLEM: &str = "problem";

    pub fn new(
        section: Section,
        name: String,
        title: String,
        caption: String,
        content: Content,
    ) -> Self {
        Self {
            section,
            choices: Vec::new(),
            name,
            title,
            caption,
            notes: Vec::new(),
            context: Vec::new(),
            is_main: true,
            content,
        }
    }

    pub fn chosen_by(mut self, choice: &str, value: impl ToString) -> Self {
        self.choices.push((choice.to_owned(), value.to_string()));
        self
    }

    pub fn holding(mut self, name: &str, value: impl ToString) -> Self {
        self.context.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn noting(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.notes.extend(notes);
        self
    }

    /// Ends the caption with what its bars or bands are. One run has none.
    pub fn with_standard_errors(mut self) -> Self {
        if matches!(&self.content, Content::Chart(chart) if chart.has_errors()) {
            self.caption += " Bars or bands are one standard error.";
        }
        self
    }

    pub fn main_if(self, holds: bool) -> Self {
        Self { is_main: self.is_main && holds, ..self }
    }

    pub fn problem(&self) -> Option<&str> {
        let (_, name) = self.choices.iter().find(|(choice, _)| choice == Self::PROBLEM)?;
        Some(name)
    }
}
