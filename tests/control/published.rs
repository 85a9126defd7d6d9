//! Other people's figures and transitions.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;
use tdlab::plugins::Setting;
use tdlab::plugins::loader::{Environment, Moves, PluginCopies};
use tdlab_plugin_api::abi;

use super::{bundled, settings};
use crate::support::*;

#[test]
fn scores_are_those_of_other_programs() {
    let lab = Lab::new();
    let figures: Vec<Value> = serde_json::from_str(&data("control-figures.json")).unwrap();
    assert_eq!(figures.len(), 14);
    for figure in figures {
        let scenario = &figure["scenario"];
        let summary = lab.run_with(&scenario.to_string(), "--set runs=400").summary();
        let [mean, error] = ["mean", "se"].map(|key| figure[key].as_f64().unwrap());
        // Their tiles start at 0, and ours at the edge of the valley.
        let tiling =
            if scenario["environment"] == "mountain-car" { 0.015 * mean.abs() } else { 0.0 };
        let allowed = 4.0 * error.hypot(summary.number("stderr")) + tiling;
        assert!((summary.number("mean") - mean).abs() <= allowed, "{summary:?} against {figure}");
    }
}

#[test]
fn every_transition_is_gymnasiums() {
    for (name, version) in [("mountain-car", "v0"), ("cart-pole", "v1"), ("acrobot", "v1")] {
        let text = data(&format!("gymnasium-{name}-{version}.csv"));
        let columns = text.split(',').take_while(|&column| column != "action").collect_vec();
        let rows = Rows::parse(&text);
        assert!(rows.texts("terminated").contains(&"true"));
        for row in rows.0 {
            let number = |column: &str| row[column].parse::<f64>().unwrap();
            let start = Setting::List(columns.iter().map(|&column| row[column].clone()).collect());
            let plugin = bundled(name);
            let environment =
                Arc::new(Environment::new(plugin, &settings(plugin, &[("start", start)])).unwrap());
            // A whole vector of lanes and one more, as the two are stepped by different code.
            let mut moves = Moves::new(&environment, 9);
            let mut copies = PluginCopies::new(environment, 9).unwrap();
            moves.phases.fill(abi::TRUNCATED);
            for _ in 0..2 {
                copies.step(&[number("action") as u32; 9], &mut moves).unwrap();
            }

            let mut has_terminated = row["terminated"] == "true";
            let (rows_of_lanes, _) = moves.observations.as_chunks::<9>();
            assert!(rows_of_lanes.iter().all(|lanes| lanes.iter().all_equal()));
            let mut found = rows_of_lanes.iter().map(|lanes| lanes[0]).collect_vec();
            if name == "mountain-car" {
                // Past the goal, where no episode goes on here, Gymnasium has a wall and lets a car roll back.
                has_terminated |= number("next_position") >= 0.5;
                found[0] = found[0].min(0.6);
            }
            let expected =
                columns.iter().map(|column| number(&format!("next_{column}"))).collect_vec();
            assert_close(&found, &expected, 1e-12);
            assert_eq!(
                (moves.rewards[0], moves.phases[0] == abi::TERMINATED),
                (number("reward"), has_terminated),
                "{row:?}"
            );
        }
    }
}
