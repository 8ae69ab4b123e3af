//! What `run` and `watch` share about a session that shows no sign of life.

use std::time::Duration;

use crate::engine::units::show_duration;

pub const DEFAULT: &str = "15m";

pub fn summary(silence: Duration) -> String {
    format!("the run stalled, with no sign of life for {}", show_duration(silence.as_secs().max(1)))
}
