//! The live driver: looks for a pause, takes one event through the store, and words the reply.

mod live;

use std::cell::LazyCell;
use std::time::Duration;

use anyhow::Result;

use crate::effects;
use crate::engine::event::{Presence, Reply, SIGNATURE};
use crate::engine::guards::hold::{self, Hold};
use crate::engine::step::{self, Command};
use crate::engine::{Context, Decision, Job, words};
use crate::host::{self, Calls, Host, Input, Reach};
use crate::render::{notification, paused};
use crate::store::pause::Pause;
use crate::store::{JOB_VARIABLE, RunReport, SessionStore, Store, current_run};
use crate::workspace::Workspace;
use live::Live;

/// For a second lock, and for one that a stop must not wait on.
const SHORT_PATIENCE: Duration = Duration::from_millis(100);

/// The calls of `input` are blank: they are read from `json`, after the pause has been looked for.
/// Without `json` the event can only be stopped.
pub fn answer(host: &'static dyn Host, input: &Input, json: Option<&str>) -> Reply {
    let workspace = Workspace::of_event(host, input);
    let store = workspace.store.as_ref().ok();
    let parked = || store?.parked(&input.session_id);
    let mut reply = Reply::default();
    let mut pause = if input.reach >= Reach::Hold { workspace.pause() } else { None };
    if (pause.is_none() || hold::is_tracked(&input.event, parked().is_some()))
        && let Some(store) = store
        && let Some(json) = json
    {
        match track(host, input, json, &workspace, store) {
            Ok(decision) => {
                reply = decision.reply;
                if let Some(entry) = &decision.parked {
                    pause = pause.or_else(parked);
                    if pause.is_none() {
                        reply.person.push(words::not_parked(entry));
                    }
                }
            }
            Err(error) => store.note_error(&format!("{error:#}")),
        }
    }
    if let Some(pause) = &pause {
        hold(host, input, pause, parked().is_some(), &workspace, &mut reply);
    }
    if let (Some(run), Some(store)) = (current_run(), store) {
        let report = RunReport {
            session_id: input.session_id.clone(),
            pid: host.client_pid(),
            paused: reason_for_stop(&reply, pause.as_ref()),
        };
        if let Err(error) = store.report_to_run(&run, &report) {
            store.note_error(&format!("cannot report to `retry-breaker run`: {error}"));
        }
    }
    reply
}

/// Loads the session, takes the step, saves, and carries out what follows.
fn track(
    host: &'static dyn Host,
    blank: &Input,
    json: &str,
    workspace: &Workspace,
    store: &Store,
) -> Result<Decision> {
    let settings = workspace.config().settings;
    let files = store.session(&blank.session_id);
    let whole = LazyCell::new(|| host.decode(json, Calls::Read));
    let whole_event = || whole.as_ref().map(|input| &input.event);
    if !step::is_needed(&blank.event, whole_event, &settings, || files.awaits_calls()) {
        return Ok(Decision::default());
    }
    let Some(input) = whole.as_ref() else { return Ok(Decision::default()) };
    let mut locked = files.lock()?;
    let project = &workspace.project;
    let job = std::env::var(JOB_VARIABLE).ok().and_then(|name| Job::parse_name(&name).ok());
    let context = Context {
        now: workspace.now,
        settings: &settings,
        root: &project.root.to_string_lossy(),
        on_default_branch: &|| project.is_on_default_branch(),
        // `run` takes the client's output, so no terminal UI works under it.
        presence: match current_run() {
            Some(_) => Presence::Absent,
            None => host.presence(),
        },
        job: job.as_deref(),
        agents: host::AGENTS,
    };
    let mut live = Live { host, input, store, project, files: &locked.files, context: &context };
    let mut decision = step::event(&mut locked.session, &input.event, &context, &mut live);
    locked.save()?;
    effects::carry_out(store, &input.session_id, &decision, &settings);
    decision.reply.terminal_sequence = notification::of_decision(&decision);
    let is_new = locked.is_new;
    // The other session is locked only after this one is released, or two could wait on each other.
    drop(locked);

    if let Some(collision) = &decision.collision {
        let other = store.session_named(collision.other_name.clone());
        let command = Command::Collided { file: &collision.file, other_id: &input.session_id };
        if let Err(error) = command_briefly(other, command, workspace.now) {
            store.note_error(&format!("{error:#}"));
        }
    }
    if is_new {
        store.prune();
    }
    Ok(decision)
}

fn hold(
    host: &dyn Host,
    input: &Input,
    pause: &Pause,
    is_parked: bool,
    workspace: &Workspace,
    reply: &mut Reply,
) {
    let files = workspace.store.as_ref().ok().map(|store| store.session(&input.session_id));
    let session = || files.as_ref().and_then(SessionStore::read).unwrap_or_default();
    let told = paused::to_person(pause, &input.session_id, host.product().has_slash_command);
    match hold::decide(&input.event, session, is_parked, workspace.now) {
        Hold::Pass => {}
        Hold::Remind => reply.person.push(told),
        Hold::Answer => reply.answer = Some(format!("{told}\n{}", paused::PROMPT_NOT_SENT)),
        Hold::Stop => {
            reply.person.push(told);
            reply.stop = Some(paused::to_model(pause));
            if let Some(files) = files.filter(|files| files.written_at().is_some()) {
                let command = Command::Stopped { agent_id: input.event.agent().id };
                // Only `watch` and the parent's notice depend on this.
                let _ = command_briefly(files, command, workspace.now);
            }
        }
    }
}

/// For a command from which nothing follows outside the session's state.
fn command_briefly(files: SessionStore, command: Command, now: u64) -> Result<()> {
    let mut locked = files.lock_within(SHORT_PATIENCE)?;
    step::command(&mut locked.session, command, now, &mut Decision::default());
    locked.save()
}

fn reason_for_stop(reply: &Reply, pause: Option<&Pause>) -> Option<String> {
    match pause {
        Some(pause) if reply.stop.is_some() || reply.answer.is_some() => Some(pause.describe()),
        _ => Some(reply.stop.as_deref()?.strip_prefix(SIGNATURE)?.to_owned()),
    }
}
