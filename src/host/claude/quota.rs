//! Only a mod can see Claude Code's quota. Ours leaves it in a variable, which hooks inherit.

use serde::Deserialize;

use crate::engine::quota::Window;
use crate::host::json::Field;
use crate::host::quota::{Helper, QuotaSource, Reported};

const VARIABLE: &str = "RETRY_BREAKER_QUOTA";

pub const SOURCE: &QuotaSource = &QuotaSource {
    read,
    billing_variables: &[
        "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK",
        "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY",
    ],
    helper: Some(Helper {
        variable: "CLAUDE_CODE_PLUGIN_DIRS",
        files: &[
            (".claude-plugin/plugin.json", r#"{"name": "retry-breaker-quota"}"#),
            ("hooks/hooks.json", r#"{"hooks": {}, "modules": ["./quota.ts"]}"#),
            ("hooks/quota.ts", include_str!("quota.ts")),
        ],
    }),
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Handed<'a> {
    /// Milliseconds since 1970.
    at: u64,
    #[serde(borrow)]
    rate_limits: Vec<Limit<'a>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Limit<'a> {
    kind: &'a str,
    percent_used: Option<f64>,
    #[serde(borrow, default)]
    resets_at: Field<'a>,
}

fn read(_transcript: &str) -> Option<Reported> {
    let text = std::env::var(VARIABLE).ok()?;
    let handed: Handed = serde_json::from_str(&text).ok()?;
    let at = handed.at / 1000;
    let window = |limit: &Limit| {
        let hours = match limit.kind {
            "five_hour" => 5,
            "seven_day" => 7 * 24,
            _ => return None,
        };
        let resets_at = limit.resets_at.time().map(|time| time / 1000);
        Some(Window::new(hours * 60, limit.percent_used?, resets_at, at))
    };
    Some((at, handed.rate_limits.iter().filter_map(window).collect()))
}
