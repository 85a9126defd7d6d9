//! Placing states that are numbers or vectors in the unit cube, for features such as tiles.

use tdlab_plugin_api::Result;
use tdlab_plugin_api::table::{Table, parse_number};

use super::Settings;
use crate::labels::{Labels, Numbering};

/// The dimensions, and the coordinates of each of `count` states in turn. There are none if states
/// have names, or if they stand for their own numbers and no range is given.
pub(super) fn coordinates(
    table: &Table<'_>,
    labels: &Labels,
    numbering: &Numbering,
    count: u32,
    Settings { low, high, .. }: &Settings,
) -> Result<(u32, Vec<f64>)> {
    let is_needed = low.is_some() || high.is_some() || labels.first_fraction().is_some();
    if !is_needed && numbering.names.is_empty() {
        return Ok((0, Vec::new()));
    }
    let dimensions = labels.in_use().next().map_or(0, |(_, first, _)| first.coordinates().len());
    let mut least = vec![f64::INFINITY; dimensions];
    let mut greatest = vec![f64::NEG_INFINITY; dimensions];
    let mut points = vec![0.0; count as usize * dimensions];
    for (id, label, line) in labels.in_use() {
        let point = label.coordinates();
        if point.is_empty() || point.len() != dimensions {
            if !is_needed {
                return Ok((0, Vec::new()));
            }
            let place = table.place(line);
            let expected =
                if point.is_empty() { "numbers".into() } else { format!("{dimensions} numbers") };
            return Err(format!("{place}: the state `{label}` is not {expected}, as others are"));
        }
        for (dimension, &number) in point.iter().enumerate() {
            least[dimension] = least[dimension].min(number);
            greatest[dimension] = greatest[dimension].max(number);
        }
        points[numbering.of(id) as usize * dimensions..][..dimensions].copy_from_slice(&point);
    }
    let is_given = low.is_some() && high.is_some();
    let low = given_or(low.as_deref(), least, "low")?;
    let high = given_or(high.as_deref(), greatest, "high")?;
    if low.iter().zip(&high).any(|(low, high)| low > high || (is_given && low == high)) {
        return Err("each number in `low` must be less than its partner in `high`".into());
    }
    for point in points.chunks_mut(dimensions) {
        for ((number, low), high) in point.iter_mut().zip(&low).zip(&high) {
            // Halves, so that no difference overflows.
            let share = (*number / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
            *number = if low < high { share.clamp(0.0, 1.0) } else { 0.0 };
        }
    }
    Ok((dimensions as u32, points))
}

fn given_or(given: Option<&[String]>, seen: Vec<f64>, key: &str) -> Result<Vec<f64>> {
    let Some(given) = given else { return Ok(seen) };
    let numbers: Option<Vec<f64>> = given.iter().map(|text| parse_number(text)).collect();
    let dimensions = seen.len();
    let numbers = numbers.filter(|numbers| numbers.len() == dimensions);
    numbers.ok_or(format!("`{key}` needs {dimensions} finite numbers, one for each in a state"))
}
