//! The colour and dash of each line. An entry has the same in every figure.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;

use crate::analysis::Comparison;

/// For a light page and a dark one. They are from Okabe and Ito and from Paul Tol, whose colours stay
/// apart for colour-blind readers.
const PALETTE: [[u32; 2]; 8] = [
    [0x0072b2, 0x56b4e9],
    [0xd55e00, 0xff8c42],
    [0x009e73, 0x2fd0a2],
    [0xaa3377, 0xf08fc4],
    [0x999933, 0xddcc77],
    [0x332288, 0xa99bff],
    [0x33bbee, 0xb8f0ff],
    [0x777777, 0xaaaaaa],
];
const INK: [u32; 2] = [0x111111, 0xf0f0f0];
/// They tell lines apart in grey print, and where one lies on another.
const DASHES: [&str; 4] = ["", "7 2.5", "7 2 1.5 2", "3 2"];
const TRUTH_DASH: &str = "1.5 3";

/// Even steps along viridis, by Smith and van der Walt.
const VIRIDIS: [u32; 9] =
    [0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725];
/// One end of viridis is too pale for a line on a light page, and the other too dark on a dark one.
const LINE_SHARES: [[f64; 2]; 2] = [[0.0, 0.85], [0.4, 1.0]];

#[derive(Clone, Serialize)]
pub struct Style {
    /// For a light page and a dark one.
    pub colours: [String; 2],
    pub dash: &'static str,
}

impl Style {
    pub fn numbered(number: usize) -> Self {
        let round = number / PALETTE.len();
        let dash = DASHES[(number + round) % DASHES.len()];
        Self { colours: PALETTE[number % PALETTE.len()].map(hex), dash }
    }

    pub fn of_truth() -> Self {
        Self { colours: INK.map(hex), dash: TRUTH_DASH }
    }

    /// For one of several lines that have an order.
    pub fn in_order(position: usize, count: usize) -> Self {
        let share = position as f64 / (count - 1).max(1) as f64;
        Self {
            colours: LINE_SHARES.map(|[low, high]| viridis(low + share * (high - low))),
            dash: "",
        }
    }
}

/// From dark at 0 to pale at 1.
pub fn viridis(share: f64) -> String {
    let place = share.clamp(0.0, 1.0) * (VIRIDIS.len() - 1) as f64;
    let [below, above] =
        [place.floor(), place.ceil()].map(|stop| VIRIDIS[stop as usize].to_be_bytes());
    let mix = |part: usize| {
        let [from, to] = [below[part], above[part]].map(f64::from);
        (from + place.fract() * (to - from)).round() as u8
    };
    hex(u32::from_be_bytes(std::array::from_fn(mix)))
}

fn hex(colour: u32) -> String {
    format!("#{colour:06x}")
}

/// By label. They go by the scenario's order, so that more runs or another ranking change no colour.
pub struct Styles(HashMap<String, usize>);

impl Styles {
    pub fn new(comparison: &Comparison) -> Self {
        let contenders = comparison.problems.iter().flat_map(|board| board.contenders());
        let in_order =
            contenders.sorted_by_key(|entry| (entry.folder, entry.tuning.configurations[0]));
        Self(in_order.map(|contender| contender.label.clone()).unique().zip(0..).collect())
    }

    pub fn of(&self, label: &str) -> Style {
        self.of_variant(label, 0)
    }

    /// For an entry that has several lines in a figure. Only its first has the entry's own style.
    pub fn of_variant(&self, label: &str, variant: usize) -> Style {
        Style::numbered(self.0.get(label).unwrap_or(&0) + variant * self.0.len())
    }
}
