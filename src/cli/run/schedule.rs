//! What the project's history means for one more run.

use anyhow::Result;
use serde_json::Value;

use super::Args;
use crate::cli::Misuse;
use crate::engine::event::{Prompt, Sender};
use crate::engine::guards::budget;
use crate::engine::step::ProjectInput;
use crate::engine::words;
use crate::render::terminal::{complain, short_id};
use crate::store::config::Key;
use crate::workspace::Workspace;

/// Says why, if its job's stuck runs or a spent daily budget keep a run from starting. A job with no
/// name is known here only if its prompt is an argument. Otherwise the hook refuses the prompt.
pub fn refuses(args: &Args, mode: &Value, workspace: &Workspace) -> Result<bool> {
    let mut settings = workspace.config().settings;
    Key::Mode.apply(mode, &mut settings).map_err(Misuse)?;
    let history = workspace.history();
    if let Some(refusal) = budget::refusal(&history.day, &settings, workspace.now) {
        complain(&refusal);
        return Ok(true);
    }
    let arguments = args.command[1..].iter().filter_map(|argument| argument.to_str());
    let prompts: Vec<_> =
        arguments.map(|text| Prompt::new(Sender::Person, text).digest()).collect();
    let Some(job) = history.job(args.name.as_deref(), &prompts) else { return Ok(false) };
    let Some(refusal) = job.circuit.refusal(&settings, workspace.now) else { return Ok(false) };
    complain(&refusal);
    let files = workspace.store()?.history(&workspace.project);
    if let Err(error) = workspace.command_project(&files, ProjectInput::Refused(job.key)) {
        complain(&format!("{error:#}"));
    }
    Ok(true)
}

/// A client that runs unattended shows nothing of what its hooks tell the person.
pub fn report(session_id: Option<&str>, workspace: &Workspace) {
    let Some(session_id) = session_id else { return };
    for incident in workspace.history().incidents() {
        if incident.entry.session_id == session_id && !incident.dismissed {
            let summary = words::one_line(&incident.entry);
            complain(&format!("{summary}. See `retry-breaker card {}`.", short_id(session_id)));
        }
    }
}
