//! How much of a subscription's allowance an account has used.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::units::{show_duration, timestamp};

pub const OVERRUN_OPENING: &str = "the account has used";
const WEEK_MINUTES: u64 = 7 * 24 * 60;
/// A reset may lie this much further off than its window is long, as two clocks differ.
const CLOCK_SLACK_SECONDS: u64 = 60 * 60;

/// One reading.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quota {
    /// The client's id.
    pub host: String,
    /// Seconds since 1970.
    pub at: u64,
    pub windows: Vec<Window>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// Its length.
    pub minutes: u64,
    pub percent: f64,
    /// Seconds since 1970.
    pub resets_at: u64,
}

impl Window {
    /// As reported at the time `at`. Whatever reset is named, a window ends within its own length.
    pub fn new(minutes: u64, percent: f64, resets_at: Option<u64>, at: u64) -> Self {
        let end = at.saturating_add(minutes.saturating_mul(60));
        let resets_at = resets_at.unwrap_or(end).min(end.saturating_add(CLOCK_SLACK_SECONDS));
        Self { minutes, percent, resets_at }
    }

    /// Says that it is at or over `limit` percent, and until when.
    pub fn overrun(&self, limit: u64, now: u64) -> String {
        format!(
            "{OVERRUN_OPENING} {self}, and budget.quota is {limit}% (that window resets in {}, at \
             {} UTC)",
            show_duration(self.resets_at.saturating_sub(now)),
            timestamp(self.resets_at).strftime("%Y-%m-%d %H:%M"),
        )
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let percent = (self.percent * 10.0).round() / 10.0;
        match self.minutes {
            WEEK_MINUTES => write!(f, "{percent}% of its weekly quota"),
            minutes if minutes % 60 == 0 => {
                write!(f, "{percent}% of its {}-hour quota", minutes / 60)
            }
            minutes => write!(f, "{percent}% of its {minutes}-minute quota"),
        }
    }
}

impl Quota {
    /// Those that have not been reset since the reading.
    pub fn open_windows(&self, now: u64) -> impl Iterator<Item = &Window> {
        self.windows.iter().filter(move |window| window.resets_at > now)
    }

    /// Of the windows at or over `limit` percent, the one that resets last.
    pub fn spent(&self, limit: u64, now: u64) -> Option<&Window> {
        let spent = self.open_windows(now).filter(|window| window.percent >= limit as f64);
        spent.max_by_key(|window| window.resets_at)
    }
}

pub fn parse_percent(text: &str) -> Result<u64, String> {
    let number = text.strip_suffix('%').unwrap_or(text).trim_end().parse().ok();
    number.filter(|percent| (1..=100).contains(percent)).ok_or_else(|| {
        format!("budget.quota is a whole percentage from 1% to 100%, such as 80%, not `{text}`")
    })
}
