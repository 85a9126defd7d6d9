//! A configuration's key is stored as text, because jq and JavaScript round numbers of 63 bits.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

#[derive(Deserialize)]
#[serde(untagged)]
enum StoredKey {
    Text(String),
    /// In format 1.
    Number(u64),
}

pub(super) fn serialize<S: Serializer>(key: &u64, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(key)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    match StoredKey::deserialize(input)? {
        StoredKey::Text(text) => text.parse().map_err(D::Error::custom),
        StoredKey::Number(number) => Ok(number),
    }
}
