//! The escape sequence that makes a terminal raise a desktop notification.

use crate::engine::text::shown;
use crate::engine::{Decision, words};

const WIDTH: usize = 160;

/// For the latest incident that opened or parked the session, if one did.
pub fn of_decision(decision: &Decision) -> Option<String> {
    let entry = decision.news().last()?;
    let parked = if decision.parked.is_some() { "parked: " } else { "" };
    Some(of_text(&format!("{parked}{}: {}", entry.label, entry.summary)))
}

/// Terminals that know both sequences would show both, so one is chosen.
pub fn of_text(text: &str) -> String {
    let text = shown(text, WIDTH).replace(';', ",");
    let term = std::env::var("TERM").unwrap_or_default();
    if std::env::var_os("VTE_VERSION").is_some()
        || term.starts_with("rxvt")
        || term.starts_with("foot")
    {
        format!("\x1b]777;notify;retry-breaker;{text}\x07")
    } else {
        format!("\x1b]9;{}\x07", words::signed(&text))
    }
}
