//! `check`: an exit code for scripts, since a stopped `claude -p` exits 0 and reports success.

use std::io::Write;
use std::time::Duration;

use anyhow::Result;

use super::Exit;
use crate::engine::rules::Rule;
use crate::engine::units::{parse_duration, show_duration};
use crate::engine::{Cause, Decision, Lapse, Session};
use crate::place::{Place, effects};
use crate::render::terminal::{json_line, session_name};

#[derive(clap::Args)]
pub struct Args {
    /// Judge this session, not the project's most recent one
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Exit 5 if the project has had no activity for twice this long
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, allow_hyphen_values = true)]
    expect_every: Option<Duration>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(serde::Serialize)]
struct Verdict<'a> {
    code: u8,
    host: Option<&'a String>,
    reason: &'a str,
    session_id: Option<&'a String>,
    state: &'a str,
}

pub fn run(args: &Args, place: &Place, out: &mut dyn Write) -> Result<Exit> {
    // The kill switch needs no store, and its verdict must not wait on one.
    let switches = place.switches();
    let latest = match place.own_sessions() {
        Err(_) if !switches.is_empty() => None,
        sessions => sessions?.into_iter().next(),
    };
    let mut verdicts =
        vec![(Exit::FINE, "fine", "no loop is open and nothing is paused".to_owned())];
    if let Some(interval) = args.expect_every {
        let pruned = place
            .store()?
            .last_active_of_pruned()
            .into_iter()
            .filter(|(project, _)| place.project.owns(project));
        let last_active = pruned
            .map(|(_, time)| time)
            .chain(latest.as_ref().map(|session| session.active_at))
            .max();
        if let Some(silence) = missed_heartbeat(last_active, interval, place) {
            log_missed_heartbeat(latest.as_ref(), last_active, &silence, place)?;
            verdicts.push((Exit::STALLED, "stale", silence));
        }
    }
    let session = match &args.session {
        Some(id) => Some(
            place
                .session_named(id)?
                .read()
                .unwrap_or_else(|| Session { id: id.clone(), ..Session::default() }),
        ),
        None => latest,
    };
    if let Some(session) = &session {
        let open = session
            .streaks(place.now)
            .into_iter()
            .filter(|streak| streak.open && !streak.dismissed);
        verdicts.extend(
            open.rev()
                .map(|streak| (Exit::LOOP, "loop", crate::engine::words::one_line(&streak.entry))),
        );
        verdicts.extend(session.alerts.iter().map(|alert| match alert.rule {
            Cause::Session(Lapse::Stall) => (Exit::STALLED, "stalled", alert.summary.clone()),
            _ => (Exit::LOOP, "budget", alert.summary.clone()),
        }));
        verdicts.extend(
            place.store()?.parked(&session.id).map(|pause| (Exit::PAUSED, "parked", pause.reason)),
        );
    }
    if args.session.is_none() {
        verdicts.extend(project_verdicts(place));
    }
    verdicts.extend(
        switches
            .iter()
            .map(|pause| (Exit::PAUSED, "paused", pause.describe().replacen("paused by ", "", 1))),
    );

    let (exit, state, reason) = verdicts.into_iter().max_by_key(|(exit, ..)| *exit).unwrap_or((
        Exit::FINE,
        "fine",
        String::new(),
    ));
    if args.json {
        let host = session.as_ref().map(|session| &session.client.host);
        let session_id = session.as_ref().map(|session| &session.id);
        let verdict = Verdict { code: exit.0, host, reason: &reason, session_id, state };
        json_line(out, &verdict)?;
    } else {
        let foreign = session.filter(|session| session.client.host != crate::host::DEFAULT.id());
        let whose = foreign.map(|own| format!(" ({})", session_name(&own.client.host, &own.id)));
        writeln!(out, "{state}: {reason}{}", whose.unwrap_or_default())?;
    }
    Ok(exit)
}

/// What holds for the project, whichever session was its last.
fn project_verdicts(place: &Place) -> Vec<(Exit, &'static str, String)> {
    let settings = place.config().settings;
    let history = place.history();
    let mut verdicts = Vec::new();
    if !settings.enabled {
        return verdicts;
    }
    if let Some(stuck) = history.circuit.incident().map(|incident| incident.as_streak())
        && !stuck.dismissed
        && settings.applies(Rule::StuckRuns)
    {
        verdicts.push((Exit::LOOP, "loop", crate::engine::words::one_line(&stuck.entry)));
    }
    if let Some(overrun) = history.day.overrun(&settings, place.now) {
        verdicts.push((Exit::LOOP, "budget", overrun));
    }
    verdicts
}

fn missed_heartbeat(last_active: Option<u64>, interval: Duration, place: &Place) -> Option<String> {
    let expected = format!("a run is expected every {}", show_duration(interval.as_secs()));
    match last_active.map(|time| place.now.saturating_sub(time)) {
        None => Some(format!("this project has had no activity on record, and {expected}")),
        Some(silence) => (Duration::from_secs(silence) > interval * 2).then(|| {
            format!(
                "this project has had no activity for {}, and {expected}",
                show_duration(silence)
            )
        }),
    }
}

/// Once for each silence, however often the check runs.
fn log_missed_heartbeat(
    latest: Option<&Session>,
    last_active: Option<u64>,
    silence: &str,
    place: &Place,
) -> Result<()> {
    let (store, since) = (place.store()?, last_active.unwrap_or(0));
    if !store.incidents().iter().any(|entry| {
        entry.rule == Cause::Session(Lapse::Heartbeat)
            && entry.at > since
            && place.project.owns(&entry.project)
    }) {
        let session = latest.cloned().unwrap_or_else(|| Session {
            id: "none".to_owned(),
            project: place.project.name(),
            ..Session::default()
        });
        let decision = Decision {
            opened: vec![session.missed_heartbeat(silence.to_owned(), place.now)],
            ..Decision::default()
        };
        effects::carry_out(store, &session.id, &decision, &place.config().settings);
    }
    Ok(())
}
