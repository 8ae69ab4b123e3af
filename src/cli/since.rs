//! `--since`, which `report`, `replay` and `log` share.

use std::time::Duration;

use crate::engine::units::{parse_duration, show_duration};
use crate::render::terminal::{complain, path};
use crate::replay::Recording;

#[derive(clap::Args)]
pub struct Since {
    /// Only what happened this long ago or later, such as 12h or 7d
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, allow_hyphen_values = true)]
    since: Option<Duration>,
}

impl Since {
    pub fn seconds(&self) -> Option<u64> {
        self.since.map(|duration| duration.as_secs())
    }

    /// The earliest time that counts, in seconds since 1970.
    pub fn start(&self, now: u64) -> u64 {
        self.seconds().map_or(0, |seconds| now.saturating_sub(seconds))
    }

    /// " in the last 12h", to end a sentence with.
    pub fn phrase(&self) -> String {
        let phrase = |seconds| format!(" in the last {}", show_duration(seconds));
        self.seconds().map(phrase).unwrap_or_default()
    }

    pub fn warn_of_undated(&self, recordings: &[Recording]) {
        for recording in recordings {
            if self.since.is_some() && recording.started_at() == 0 {
                let file = recording.file();
                complain(&format!("--since leaves out {}: its events have no times", path(file)));
            }
        }
    }
}
