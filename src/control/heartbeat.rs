//! Notices that a schedule has stopped starting runs, which no hook can.

use std::time::Duration;

use anyhow::Result;

use crate::effects;
use crate::engine::units::show_duration;
use crate::engine::{Alert, Cause, Decision, Entry, Session};
use crate::workspace::Workspace;

/// Says so if the project, or a named `job`, has been silent for more than twice the interval between its runs. Each
/// silence is logged once. `latest` is its most recent session.
pub fn missed(
    interval: Duration,
    job: Option<&str>,
    latest: Option<&Session>,
    workspace: &Workspace,
) -> Result<Option<String>> {
    let store = workspace.store()?;
    let project = &workspace.project;
    let pruned = store.last_active_of_pruned().into_iter();
    let times = pruned.filter(|(stored, _)| project.owns(stored)).map(|(_, time)| time);
    let (subject, earlier) = match job {
        Some(name) => (
            format!("the job {name}"),
            workspace.history().jobs.named(name).map(|job| job.active_at),
        ),
        None => ("this project".to_owned(), times.max()),
    };
    let last_active = earlier.max(latest.map(|session| session.active_at));
    let how_long = match last_active.map(|time| workspace.now.saturating_sub(time)) {
        None => "on record".to_owned(),
        Some(silence) if Duration::from_secs(silence) <= interval * 2 => return Ok(None),
        Some(silence) => format!("for {}", show_duration(silence)),
    };
    let summary = format!(
        "{subject} has had no activity {how_long}, and a run is expected every {}",
        show_duration(interval.as_secs())
    );
    let is_of_this_silence = |entry: &Entry| {
        entry.rule == Cause::Session(Alert::Heartbeat)
            && entry.at > last_active.unwrap_or(0)
            && project.owns(&entry.project)
            && entry.job.as_deref() == job
    };
    if !store.incidents().iter().any(is_of_this_silence) {
        let stand_in = Session { id: "none".into(), project: project.name(), ..Session::default() };
        let session = latest.unwrap_or(&stand_in);
        let entry = session.missed_heartbeat(summary.clone(), workspace.now);
        let opened = vec![Entry { job: job.map(str::to_owned), project: project.name(), ..entry }];
        let decision = Decision { opened, ..Decision::default() };
        effects::carry_out(store, &session.id, &decision, &workspace.config().settings);
    }
    Ok(Some(summary))
}
