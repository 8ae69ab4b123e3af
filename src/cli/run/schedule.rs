//! What the project's history means for one more run.

use anyhow::Result;
use serde_json::Value;

use crate::engine::step::ProjectInput;
use crate::engine::words;
use crate::misuse::Misuse;
use crate::render::terminal::complain;
use crate::store::config::Key;
use crate::workspace::Workspace;

/// Says why, if stuck runs or a spent daily budget keep a run in this mode from starting.
pub fn refuses(mode: &Value, workspace: &Workspace) -> Result<bool> {
    let mut settings = workspace.config().settings;
    Key::Mode.apply(mode, &mut settings).map_err(Misuse)?;
    let Some(refusal) = workspace.history().refusal(&settings, workspace.now) else {
        return Ok(false);
    };
    complain(&refusal);
    let files = workspace.store()?.history(&workspace.project);
    if let Err(error) = workspace.command_project(&files, ProjectInput::Refused) {
        complain(&format!("{error:#}"));
    }
    Ok(true)
}

/// A client that runs unattended shows nothing of what its hooks tell the person.
pub fn report(workspace: &Workspace) {
    let stuck = workspace.history().circuit.incident().map(|incident| incident.as_streak());
    if let Some(stuck) = stuck.filter(|stuck| !stuck.dismissed) {
        complain(&format!("{}. See `retry-breaker card`.", words::one_line(&stuck.entry)));
    }
}
