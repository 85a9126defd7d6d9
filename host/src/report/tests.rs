//! From stored runs to the report, when more is better and the scores are negative.

use anyhow::{Result, bail};
use serde_json::{Value as Json, json};
use tempfile::TempDir;

use super::entries::DrawnProblem;
use super::figure::Content;
use super::style::Styles;
use crate::analysis::{Analysis, Format};
use crate::format::Manifest;
use crate::metrics::{Better, Conditions, Definition, Meter, Metric, RunStart};
use crate::record::{Record, RunId, Scores, SearchRecord, Stage};
use crate::results::{Claim, Outputs, Results, Store};

const RUNS: u64 = 30;

struct Profit;

impl Definition for Profit {
    fn name(&self) -> &'static str {
        "profit"
    }

    fn better(&self) -> Better {
        Better::More
    }

    fn check_problem(&self, _: Conditions<'_>) -> Result<()> {
        Ok(())
    }

    fn meter<'a>(&self, _: Conditions<'a>, _: &RunStart) -> Result<Box<dyn Meter + 'a>> {
        bail!("its scores are written by the tests")
    }
}

/// A configuration, and what each of its runs is to score.
struct Planted {
    label: &'static str,
    alpha: f64,
    lambda: f64,
    score: f64,
    /// Makes it a search, which chooses the candidate with this index.
    choice: Option<usize>,
}

fn planted(label: &'static str, alpha: f64, lambda: f64, score: f64) -> Planted {
    Planted { label, alpha, lambda, score, choice: None }
}

/// Those after the first `studied` are a reference sweep, with `selection`.
fn manifest(all: &[Planted], studied: usize, selection: Json) -> Manifest {
    let column = |name| {
        json!({"name": name, "role": "learner", "parameter": name, "kind": "real",
            "swept": selection.is_null(), "bounds": [null, null]})
    };
    let configuration = |(key, planted): (usize, &Planted)| {
        json!({"key": key, "label": planted.label, "learner": "any", "problem": 0,
            "strategy": planted.choice.map(|_| "any"), "reference": planted.choice.map(|_| studied),
            "values": [planted.alpha, planted.lambda]})
    };
    let mut manifest: Manifest = serde_json::from_value(json!({
        "format": 2, "tdlab": "", "name": "", "scenario": {}, "plugins": [], "inputs": [],
        "protocol": {"seed": 0, "runs": RUNS, "length": {"unit": "steps", "count": 1}, "every": 1,
            "metrics": ["rmse"], "sinks": [], "selection": selection},
        "has_contest": false,
        "problems": [{"key": "", "environment": "market", "recorded": false,
            "average_reward": false, "states": [], "values": []}],
        "columns": [column("alpha"), column("lambda")],
        "studied": studied,
        "configurations": Vec::from_iter(all.iter().enumerate().map(configuration)),
    }))
    .unwrap();
    manifest.protocol.metrics = vec![Metric(&Profit)];
    manifest.protocol.ranking.metric = Metric(&Profit);
    manifest
}

fn record(id: RunId, planted: &Planted) -> Record {
    let luck = if id.run.is_multiple_of(2) { 1.0 } else { -1.0 };
    let score = planted.score + luck;
    let mut scores = Scores::with_capacity(1, 1);
    scores.push(score, score, [score]);
    let search = planted.choice.map(|selected| {
        let path = vec![selected; 2];
        Box::new(SearchRecord { selected, trials: 1, path, ..SearchRecord::default() })
    });
    let weights = Vec::new();
    Record {
        id,
        diverged_at: None,
        diverged_by: None,
        scores,
        reward_rate: f64::NAN,
        weights,
        values: Vec::new(),
        search,
    }
}

fn store(folder: &TempDir, all: &[Planted], studied: usize, selection: Json) -> Results {
    let manifest = manifest(all, studied, selection);
    for (configuration, planted) in all.iter().enumerate() {
        let stage = if configuration < studied { Stage::Study } else { Stage::Reference };
        let records =
            Vec::from_iter((0..RUNS).map(|run| record(RunId { configuration, run }, planted)));
        let store = Store::new(folder.path(), &manifest, stage);
        store.open().unwrap();
        store.write(&Vec::from_iter(&records), &[], &Claim::of(folder.path(), &manifest)).unwrap();
    }
    Results::with_manifest(folder.path(), manifest).unwrap()
}

#[test]
fn the_highest_score_wins_everywhere_when_more_is_better() {
    let all = [
        planted("poor", 0.1, 0.0, -30.0),
        planted("rich", 0.1, 0.0, -50.0),
        planted("rich", 0.1, 0.9, -40.0),
        planted("rich", 0.2, 0.0, -20.0),
        planted("rich", 0.2, 0.9, -60.0),
    ];
    let folder = TempDir::new().unwrap();
    let results = store(&folder, &all, all.len(), Json::Null);
    let analysis = Analysis::of(&results).unwrap();

    let headline = analysis.comparison.headline_of(&analysis.comparison.problems[0]);
    assert!(
        headline.contains("rich alpha=0.2 lambda=0 has the highest mean profit: -20.00"),
        "{headline}"
    );
    assert!(headline.contains("better than poor (50% worse)"), "{headline}");
    let json: Json =
        serde_json::from_str(&analysis.comparison.render(Format::Json).unwrap()).unwrap();
    let poor = &json["entries"][1];
    assert_eq!([&poor["median"], &poor["difference"], &poor["share_won"]], [-30.0, -10.0, 0.0]);

    let styles = Styles::new(&analysis.comparison);
    let problems = DrawnProblem::first_few(&[&results], &analysis.comparison, &styles);
    let figures = super::describe(&[&results], &analysis.comparison, &problems, &styles).unwrap();
    let content = |name| &figures.iter().find(|figure| figure.name == name).unwrap().content;
    let Content::Chart(tuned) = content("sensitivity-alpha-tuned") else { panic!() };
    assert_eq!(Vec::from_iter(tuned.series[0].points.iter().map(|point| point.y)), [-40.0, -20.0]);
    let Content::HeatMap(map) = content("heat-map-alpha-lambda-rich") else { panic!() };
    assert_eq!(map.cells[map.best().unwrap()].score.value, -20.0);
    let mut outputs = Outputs::open(&results.folder, None).unwrap();
    super::write(&[&results], &analysis, &mut outputs).unwrap();
}

#[test]
fn regret_is_a_positive_share_of_the_size_of_the_best_when_scores_are_negative() {
    let search =
        |label, choice| Planted { choice: Some(choice), ..planted(label, 0.0, 0.0, -99.0) };
    let all = [
        search("hasty", 0),
        search("wise", 1),
        planted("any", 0.1, 0.0, -25.0),
        planted("any", 0.2, 0.0, -20.0),
    ];
    let selection = json!({"parameter": "alpha", "candidates": [0.1, 0.2], "objective": "rmse",
        "budget": 1, "reference_runs": RUNS});
    let folder = TempDir::new().unwrap();
    let results = store(&folder, &all, 2, selection);
    let table = Analysis::of(&results).unwrap().strategies.unwrap().table(&results);
    assert_eq!(table.rows[0][..5], ["wise", "0.2", "0.2", "-20.00", "0.00%"]);
    assert_eq!(table.rows[1][..5], ["hasty", "0.1", "0.2", "-25.00", "25.00%"]);
}
