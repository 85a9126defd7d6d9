//! Numbers as papers write them, such as `2^-5` and `0.1/8`.

/// Few enough to drop the rounding errors of a few operations.
const SIGNIFICANT_DIGITS: usize = 13;
/// The share of a number that those errors can amount to.
const ROUNDING: f64 = 4.0 * f64::EPSILON;

/// A number, or products and quotients of powers, from left to right.
pub(super) fn evaluate(text: &str) -> Option<f64> {
    let text = text.replace('_', "").replace('−', "-").replace("**", "^").replace('×', "*");
    if let Ok(number) = text.trim().parse() {
        return Some(number);
    }
    let mut result = 1.0;
    for quotient in text.split('*') {
        let mut powers = quotient.split('/').map(power);
        result *= powers.next()??;
        for divisor in powers {
            result /= divisor?;
        }
    }
    Some(tidy(result))
}

fn power(text: &str) -> Option<f64> {
    let Some((base, exponent)) = text.split_once('^') else { return text.trim().parse().ok() };
    let base: f64 = base.trim().parse().ok()?;
    let exponent = exponent.trim();
    let within = |[open, close]: [char; 2]| exponent.strip_circumfix(open, close);
    let exponent = within(['(', ')']).or(within(['{', '}'])).unwrap_or(exponent);
    // A sign applies last, so -2^2 is -4.
    Some(base.abs().powf(exponent.parse().ok()?).copysign(base))
}

/// The decimal that was meant, such as 0.3 for 0.1 × 3. A number like 1/3 stays as it is.
pub(super) fn tidy(number: f64) -> f64 {
    let decimal = format!("{number:.0$e}", SIGNIFICANT_DIGITS - 1).parse().unwrap_or(number);
    if (decimal - number).abs() <= ROUNDING * number.abs() { decimal } else { number }
}
