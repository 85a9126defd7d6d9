//! How a [`Protocol`] is stored.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::metrics::Metric;
use crate::protocol::{Mode, Protocol, Selection};
use crate::scenario::{Length, Output, Unit};

#[derive(Serialize, Deserialize)]
struct StoredProtocol {
    seed: u64,
    runs: u64,
    length: StoredLength,
    every: u64,
    metrics: Vec<String>,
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
struct StoredSelection {
    parameter: String,
    candidates: Vec<f64>,
    objective: String,
    budget: u64,
    /// Null in trials.
    segment: Option<u64>,
    reference_runs: u64,
}

pub(super) fn serialize<S: Serializer>(protocol: &Protocol, out: S) -> Result<S::Ok, S::Error> {
    let selection = protocol.selection.as_ref().map(|selection| StoredSelection {
        parameter: selection.parameter.clone(),
        candidates: selection.candidates.clone(),
        objective: selection.objective.to_string(),
        budget: selection.budget,
        segment: selection.mode.segment(),
        reference_runs: selection.reference_runs,
    });
    let Length { unit, count } = protocol.length;
    let stored = StoredProtocol {
        seed: protocol.seed,
        runs: protocol.runs,
        length: StoredLength { unit: unit.to_string(), count },
        every: protocol.every,
        metrics: protocol.metrics.iter().map(Metric::to_string).collect(),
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
    Some(Protocol {
        seed: stored.seed,
        runs: stored.runs,
        length: Length { unit, count: stored.length.count },
        every: stored.every,
        metrics: stored.metrics.iter().map(|name| Metric::named(name)).collect::<Option<_>>()?,
        horizon: stored.horizon,
        outputs: stored.sinks.iter().map(|name| name.parse().ok()).collect::<Option<_>>()?,
        selection,
    })
}

fn read_selection(stored: StoredSelection) -> Option<Selection> {
    Some(Selection {
        parameter: stored.parameter,
        candidates: stored.candidates,
        objective: Metric::named(&stored.objective)?,
        mode: stored.segment.map_or(Mode::Trials, |segment| Mode::Online { segment }),
        budget: stored.budget,
        reference_runs: stored.reference_runs,
    })
}
