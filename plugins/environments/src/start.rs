//! The parameter `start` of the environments that move continuously.

use tdlab_plugin_api::Result;

/// The state in which every episode starts, if one is given.
pub fn read<const N: usize>(given: Option<Vec<String>>) -> Result<Option<[f64; N]>> {
    let Some(texts) = given else { return Ok(None) };
    let finite = |text: &String| text.parse().ok().filter(|number: &f64| number.is_finite());
    let numbers: Option<Vec<f64>> = texts.iter().map(finite).collect();
    let state = numbers.and_then(|numbers| numbers.try_into().ok());
    state.map(Some).ok_or(format!("`start` must be a list of {N} numbers"))
}
