//! How the report's fields are written as JSON, where what is not known is null.

use serde::{Serialize, Serializer};

use crate::engine::units::timestamp;

/// Seconds since 1970, in RFC 3339. Recorded hook events have no times.
pub fn time<S: Serializer>(at: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    if *at == 0 { serializer.serialize_none() } else { serializer.collect_str(&timestamp(*at)) }
}

pub fn text_or_null<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    Some(text).filter(|text| !text.is_empty()).serialize(serializer)
}
