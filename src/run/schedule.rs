//! What the project's history means for one more run.

use anyhow::Result;

use super::options::Options;
use crate::engine::call::Hash;
use crate::engine::event::{Prompt, Sender};
use crate::engine::guards::{budget, quota};
use crate::engine::record::Run;
use crate::engine::{Refusal, Settings, words};
use crate::render::terminal::{complain, short_id};
use crate::system;
use crate::workspace::Workspace;

/// Says why, and notes it for `check --since`, if a `PAUSED` file, a spent budget or its job's
/// stuck runs keep a run from starting. A job with no name is known here only if its prompt is an
/// argument. Otherwise the hook refuses the prompt.
pub fn refuses(options: &Options, settings: &Settings, workspace: &Workspace) -> bool {
    let history = workspace.history();
    let job = history.job(options.name.as_deref(), &prompts(options));
    let paused = workspace.switches().first().map(|pause| {
        let cause = pause.describe();
        let resume = pause.resume_command();
        format!("it is {cause}, so this run was not started. To go on, run `{resume}`.")
    });
    let held = paused.or_else(|| budget_refusal(options, workspace));
    let is_stuck = held.is_none();
    let Some(message) = held.or_else(|| job?.circuit.refusal(settings, workspace.now)) else {
        return false;
    };
    complain(&message);
    if let Err(error) = note(&message, is_stuck, options, workspace) {
        complain(&format!("{error:#}"));
    }
    true
}

/// Notes a run that could not start, or that no hook saw, so that `check --since` does not pass a
/// night without work. The cause may be that nothing can be stored, and has been told already.
pub fn note_failure(cause: &str, options: &Options, workspace: &Workspace) {
    let _ = note(cause, false, options, workspace);
}

fn note(message: &str, is_stuck: bool, options: &Options, workspace: &Workspace) -> Result<()> {
    let prompts = prompts(options);
    let key = match (&options.name, workspace.history().job(None, &prompts)) {
        (Some(name), _) => Run::job_named(name),
        (None, Some(job)) => job.key,
        (None, None) => prompts.iter().fold(Hash::default(), |all, prompt| all.and(*prompt)),
    };
    workspace
        .note_refusal(Refusal::new(workspace.now, key, options.name.clone(), message), is_stuck)
}

/// Any of the command's arguments may be its prompt.
fn prompts(options: &Options) -> Vec<Hash> {
    let arguments = options.command[1..].iter().filter_map(|argument| argument.to_str());
    arguments.map(|text| Prompt::new(Sender::Person, text).digest()).collect()
}

/// Why the day's budget or the quota lets no run start now.
pub fn budget_refusal(options: &Options, workspace: &Workspace) -> Option<String> {
    let settings = workspace.config().settings;
    let now = system::now();
    let reading = options.host().and_then(|host| workspace.quota(host));
    quota::refusal(reading.as_ref(), &settings, now)
        .or_else(|| budget::refusal(&workspace.history().day, &settings, now))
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
