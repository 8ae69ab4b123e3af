//! Supervises one attempt, and says how it ended.

use std::io::{self, IsTerminal, Write};
use std::process::ExitStatus;
use std::time::Instant;

use anyhow::Result;

use super::client::Client;
use super::options::Options;
use super::schedule;
use super::sessions::{Sessions, Stuck, card_hint};
use super::supervise::{Finish, HELD_PATIENCE, Supervisor};
use crate::engine::units::show_duration;
use crate::engine::{Alert, step, words};
use crate::exit::Exit;
use crate::render::notification;
use crate::render::terminal::complain;
use crate::system::signals;
use crate::views::overview::watch::stall_summary;
use crate::workspace::Workspace;

/// A shell gives a command that a signal ended this code, plus the signal's number.
const SIGNALLED: i32 = 128;

pub struct AttemptEnd {
    pub exit: Exit,
    /// Set if a loop, and nothing else, is why the attempt failed.
    pub stuck: Option<Stuck>,
    /// Its session failed before its first call.
    pub failed_at_once: bool,
}

impl From<Exit> for AttemptEnd {
    fn from(exit: Exit) -> Self {
        Self { exit, stuck: None, failed_at_once: false }
    }
}

/// An attempt whose hooks never spoke is parked under `run_id`.
pub fn supervise_attempt(
    supervisor: &mut Supervisor,
    options: &Options,
    deadline: Option<Instant>,
    run_id: &str,
    workspace: &Workspace,
) -> Result<AttemptEnd> {
    let finish = supervisor.watch(options.stall, deadline)?;
    supervisor.sessions.listen();
    supervisor.sessions.forget_earlier_attempts();
    let session_id = supervisor.sessions.latest().unwrap_or(run_id).to_owned();
    let time_spent = format!(
        "the run has spent its budget of {} (--max-time)",
        show_duration(options.max_time.unwrap_or_default().as_secs().max(1))
    );
    if matches!(finish, Finish::OutOfTime) {
        // Parked first, a client stops at its next hook and leaves its files in order.
        park(&session_id, Alert::Budget, &time_spent, workspace);
        supervisor.watch(options.stall.max(HELD_PATIENCE), Some(Instant::now() + HELD_PATIENCE))?;
    }
    let halt = supervisor.sessions.why_halted();
    if halt.is_some() || !matches!(finish, Finish::Exited(_)) {
        supervisor.child.end()?;
    }
    supervisor.output.drain();
    let stopped = |summary: &str| {
        complain(&format!("{summary}, so it was stopped and parked.\n{}", card_hint(&session_id)));
    };
    let sessions = &supervisor.sessions;
    match (finish, halt) {
        (Finish::Stalled, _) => {
            let summary = stall_summary(options.stall.as_secs());
            stopped(&summary);
            park(&session_id, Alert::Stall, &summary, workspace);
            return Ok(Exit::STALLED.into());
        }
        (Finish::OutOfTime, _) => {
            stopped(&time_spent);
            return Ok(Exit::PAUSED.into());
        }
        (_, Some(cause)) => complain(&cause),
        (Finish::Held, None) => complain("the run was stopped, as its session was parked"),
        (Finish::Exited(status), None) => return Ok(exited(status, sessions, options, workspace)),
    }
    let stuck = sessions.stuck().filter(|_| !sessions.was_stopped_from_outside());
    Ok(AttemptEnd { stuck, ..Exit::PAUSED.into() })
}

/// The command's own code, unless that would hide a loop, or that nothing guarded the run.
fn exited(
    status: ExitStatus,
    sessions: &Sessions,
    options: &Options,
    workspace: &Workspace,
) -> AttemptEnd {
    let own = Exit(signals::exit_code(status).try_into().unwrap_or(1));
    if let Some(stuck) = sessions.stuck().filter(|_| own.code() <= SIGNALLED) {
        complain(&format!(
            "the session ended inside a loop. {}\n{}",
            words::one_line(&stuck.entry),
            card_hint(&stuck.session.id)
        ));
        return AttemptEnd { stuck: Some(stuck), ..Exit::LOOP.into() };
    }
    if sessions.latest().is_some() {
        return AttemptEnd {
            failed_at_once: own != Exit::FINE && !sessions.made_a_call(),
            ..own.into()
        };
    }
    let client = options.clients().into_iter().next();
    let silence =
        |client: &Client| format!("no hook event came from {}", client.host.product().name);
    if let Some(cause) = client.as_ref().filter(|client| client.is_certain()).map(silence) {
        complain(&format!(
            "{cause}, so nothing guarded this run. Check its flags, and run `retry-breaker doctor`."
        ));
        schedule::note_failure(&cause, options, workspace);
        return own.max(Exit::ERROR).into();
    }
    // A script or a wrapper may have found nothing for the client to do.
    if let Some(cause) = client.as_ref().map(silence) {
        complain(&format!("{cause}. If it ran, nothing guarded it: run `retry-breaker doctor`."));
    }
    if own != Exit::FINE {
        let cause = format!("the command exited with {} before any session began", own.code());
        schedule::note_failure(&cause, options, workspace);
    }
    own.into()
}

fn park(session_id: &str, alert: Alert, summary: &str, workspace: &Workspace) {
    let project = workspace.project.name();
    let ended =
        step::Command::Ended { id: session_id, project, alert, summary: summary.to_owned() };
    let recorded =
        workspace.store().and_then(|store| workspace.command(store.session(session_id), ended));
    match recorded.map(|(decision, _)| notification::of_decision(&decision)) {
        Ok(Some(sequence)) if io::stderr().is_terminal() => {
            let _ = io::stderr().write_all(sequence.as_bytes());
        }
        Ok(_) => {}
        Err(error) => complain(&format!("{error:#}")),
    }
}
