//! The signs of life that `run` and `watch` look for in a session, besides its hook events.

use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::engine::Session;
use crate::engine::units::show_duration;
use crate::host;

pub const DEFAULT_STALL: &str = "15m";

/// When one of the session's transcripts last grew.
pub fn transcript_grew(session: &Session) -> Option<SystemTime> {
    let main = Path::new(&session.transcript);
    host::stored(&session.client.host)
        .transcripts()
        .subagent_files(main)
        .iter()
        .map(AsRef::as_ref)
        .chain([main])
        .filter_map(|file| Path::metadata(file).ok()?.modified().ok())
        .max()
}

pub fn stall_summary(silence: Duration) -> String {
    format!("the run stalled, with no sign of life for {}", show_duration(silence.as_secs().max(1)))
}
