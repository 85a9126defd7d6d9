//! How a [`Protocol`] is stored.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tdlab_plugin_api::{GridAxis, SearchGrid};

use crate::metrics::Metric;
use crate::protocol::{Mode, Protocol, Selection};
use crate::ranking::Ranking;
use crate::scenario::{Length, Output, Unit};

#[derive(Serialize, Deserialize)]
struct StoredProtocol {
    seed: u64,
    runs: u64,
    length: StoredLength,
    every: u64,
    metrics: Vec<String>,
    /// Left out if it is the first metric, over the whole run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rank: Option<StoredRanking>,
    horizon: Option<u64>,
    sinks: Vec<String>,
    selection: Option<StoredSelection>,
}

#[derive(Serialize, Deserialize)]
struct StoredLength {
    unit: String,
    count: u64,
}

#[derive(Serialize, Deserialize)]
struct StoredRanking {
    metric: String,
    last: f64,
}

#[derive(Serialize, Deserialize)]
struct StoredAxis {
    parameter: String,
    candidates: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
struct StoredSelection {
    #[serde(flatten)]
    first: StoredAxis,
    /// The other parameters, if several are chosen.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    also: Vec<StoredAxis>,
    objective: String,
    budget: u64,
    /// Null in trials.
    segment: Option<u64>,
    reference_runs: u64,
}

pub(super) fn serialize<S: Serializer>(protocol: &Protocol, out: S) -> Result<S::Ok, S::Error> {
    let stored_axis = |axis: &GridAxis| StoredAxis {
        parameter: axis.name.clone(),
        candidates: axis.values.clone(),
    };
    let selection = protocol.selection.as_ref().map(|selection| StoredSelection {
        first: stored_axis(&selection.grid.axes[0]),
        also: selection.grid.axes[1..].iter().map(stored_axis).collect(),
        objective: selection.objective.to_string(),
        budget: selection.budget,
        segment: selection.mode.segment(),
        reference_runs: selection.reference_runs,
    });
    let Length { unit, count } = protocol.length;
    let stored_ranking =
        |Ranking { metric, last }| StoredRanking { metric: metric.to_string(), last };
    let stored = StoredProtocol {
        seed: protocol.seed,
        runs: protocol.runs,
        length: StoredLength { unit: unit.to_string(), count },
        every: protocol.every,
        metrics: protocol.metrics.iter().map(|metric| metric.stored_name()).collect(),
        rank: protocol.chosen_ranking().map(stored_ranking),
        horizon: protocol.horizon,
        sinks: protocol.outputs.iter().map(Output::to_string).collect(),
        selection,
    };
    stored.serialize(out)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Protocol, D::Error> {
    let stored = StoredProtocol::deserialize(input)?;
    read_protocol(stored).ok_or_else(|| D::Error::custom("the protocol has an unknown name"))
}

fn read_protocol(stored: StoredProtocol) -> Option<Protocol> {
    let selection = match stored.selection {
        Some(selection) => Some(read_selection(selection)?),
        None => None,
    };
    let unit: Unit = stored.length.unit.parse().ok()?;
    let metrics = stored.metrics.iter().map(|name| Metric::from_stored_name(name));
    let metrics: Vec<Metric> = metrics.collect::<Option<_>>()?;
    let ranking = match stored.rank {
        Some(StoredRanking { metric, last }) => Ranking { metric: Metric::named(&metric)?, last },
        None => Ranking::whole(*metrics.first()?),
    };
    Some(Protocol {
        seed: stored.seed,
        runs: stored.runs,
        length: Length { unit, count: stored.length.count },
        every: stored.every,
        metrics,
        ranking,
        horizon: stored.horizon,
        outputs: stored.sinks.iter().map(|name| name.parse().ok()).collect::<Option<_>>()?,
        selection,
    })
}

fn read_selection(stored: StoredSelection) -> Option<Selection> {
    let axes = [stored.first].into_iter().chain(stored.also);
    let axes = axes.map(|axis| GridAxis { name: axis.parameter, values: axis.candidates });
    Some(Selection {
        grid: SearchGrid { axes: axes.collect() },
        objective: Metric::named(&stored.objective)?,
        mode: stored.segment.map_or(Mode::Trials, |segment| Mode::Online { segment }),
        budget: stored.budget,
        reference_runs: stored.reference_runs,
    })
}
