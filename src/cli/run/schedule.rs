//! What the project's history means for one more run.

use anyhow::Result;
use serde_json::Value;

use crate::cli::Misuse;
use crate::engine::words;
use crate::place::Place;
use crate::render::terminal::complain;
use crate::store::config::Key;

/// Says why, if stuck runs or a spent daily budget keep a run in this mode from starting.
pub fn refuses(mode: &Value, place: &Place) -> Result<bool> {
    let mut settings = place.config().settings;
    Key::Mode.apply(mode, &mut settings).map_err(Misuse)?;
    let Some(refusal) = place.history().refusal(&settings, place.now) else { return Ok(false) };
    complain(&refusal);
    let files = place.store()?.history(&place.project);
    if let Err(error) = place.update_history(&files, |all, decision| all.circuit.block(decision)) {
        complain(&format!("{error:#}"));
    }
    Ok(true)
}

/// A client that runs unattended shows nothing of what its hooks tell the person.
pub fn report(place: &Place) {
    let stuck = place.history().circuit.incident().map(|incident| incident.as_streak());
    if let Some(stuck) = stuck.filter(|stuck| !stuck.dismissed) {
        complain(&format!("{}. See `retry-breaker card`.", words::one_line(&stuck.entry)));
    }
}
