//! Codex writes its quota into the rollout after each request's calls.

use serde::Deserialize;

use super::rollout::{RolloutRow, last_row_with};
use crate::engine::quota::Window;
use crate::host::quota::{QuotaSource, Reported};

pub const SOURCE: &QuotaSource =
    &QuotaSource { read, billing_variables: &["CODEX_API_KEY"], helper: None };

/// On some plans the week is the primary window, so only their lengths tell them apart.
#[derive(Deserialize)]
struct Limits {
    /// Some models have an allowance of their own, beside the plan's.
    limit_id: Option<String>,
    primary: Option<Limit>,
    secondary: Option<Limit>,
}

#[derive(Deserialize)]
struct Limit {
    used_percent: f64,
    window_minutes: Option<u64>,
    resets_at: Option<u64>,
}

fn read(transcript: &str) -> Option<Reported> {
    last_row_with(transcript, "\"used_percent\"", |row: RolloutRow| {
        let limits: Limits = row.payload.rate_limits.parse()?;
        if limits.limit_id.is_some_and(|id| id != "codex") {
            return None;
        }
        let at = row.timestamp.time()? / 1000;
        let window = |limit: Limit| {
            Some(Window::new(limit.window_minutes?, limit.used_percent, limit.resets_at, at))
        };
        let windows = [limits.primary, limits.secondary].into_iter().flatten().filter_map(window);
        Some((at, windows.collect()))
    })
}
