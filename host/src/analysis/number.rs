//! A number for the report's page.

use serde::{Serialize, Serializer};

/// JSON has no infinity, so that is written as the text that JavaScript reads it from.
#[derive(Clone, Copy)]
pub struct Number(pub f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            f64::INFINITY => serializer.serialize_str("Infinity"),
            f64::NEG_INFINITY => serializer.serialize_str("-Infinity"),
            whole if whole as i32 as f64 == whole => serializer.serialize_i32(whole as i32),
            number => serializer.serialize_f64(number),
        }
    }
}
