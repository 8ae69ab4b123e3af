//! `status`: the settings, what is paused, and the live streaks of all sessions.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use crate::engine::text::counted;
use crate::engine::units::show_duration;
use crate::engine::{Cause, Entry, Lapse, LiveStreak, Mode};
use crate::place::Place;
use crate::render::terminal::{BOLD, DIM, GREEN, RED, YELLOW, json_line, session_name};
use crate::store::pause::{Pause, Scope};
use crate::store::{HookError, Store};

/// How long tripwires, missed heartbeats and the service's errors stay in view.
const RECENT_SECONDS: u64 = 24 * 60 * 60;
const MAX_RECENT: usize = 10;

#[derive(Default, clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Status {
    enabled: bool,
    mode: Mode,
    threshold: u32,
    paused: Vec<Paused>,
    streaks: Vec<LiveStreak>,
    /// Open stalls and spent budgets, and recent tripwires and missed heartbeats.
    alerts: Vec<Entry>,
    api_errors: Vec<ApiError>,
    hook_errors: Vec<HookError>,
}

#[derive(Serialize)]
struct Paused {
    path: String,
    reason: String,
    /// Set for a parked session.
    session_id: Option<String>,
    #[serde(skip)]
    pause: Pause,
}

#[derive(Serialize)]
struct ApiError {
    project: String,
    host: String,
    session_id: String,
    error: String,
    at: u64,
}

pub fn run(args: &Args, place: &Place, out: &mut dyn Write) -> Result<()> {
    let config = place.config();
    let (store, settings) = (place.store()?, &config.settings);
    let paused = place.switches().into_iter().chain(store.all_parked()).map(|pause| {
        let session_id = if let Scope::Session(name) = &pause.scope {
            Some(
                store.session_named(name.clone()).read().map_or(name.clone(), |session| session.id),
            )
        } else {
            None
        };
        Paused { path: pause.shown_path(), reason: pause.reason.clone(), session_id, pause }
    });
    let mut status = Status {
        enabled: settings.enabled,
        mode: settings.mode,
        threshold: settings.threshold,
        paused: paused.collect(),
        streaks: Vec::new(),
        alerts: Vec::new(),
        api_errors: Vec::new(),
        hook_errors: store.recent_errors(place.now),
    };
    status.gather(store, place.now);
    if args.json {
        json_line(out, &status)?
    } else {
        status.print(place.now, out)?
    }
    config.ignored_keys.iter().for_each(|ignored| crate::render::terminal::complain(ignored));
    // The hook goes on with defaults in place of a broken layer, so that is what was shown.
    config.sound().map(drop)
}

impl Status {
    fn gather(&mut self, store: &Store, now: u64) {
        let recent = |at: u64| now.saturating_sub(at) < RECENT_SECONDS;
        let notable: Vec<_> = store.notable_sessions().collect();
        let sessions: Vec<_> = notable.par_iter().filter_map(|files| files.read()).collect();
        for session in sessions {
            self.streaks.extend(session.streaks(now));
            let error = session.api_error.filter(|_| recent(session.active_at));
            self.api_errors.extend(error.map(|error| ApiError {
                project: session.project,
                host: session.client.host,
                session_id: session.id,
                error,
                at: session.active_at,
            }));
            self.alerts.extend(session.alerts);
        }
        self.streaks.extend(store.stuck_runs());
        self.streaks.sort_by_key(|streak| std::cmp::Reverse((streak.open, streak.entry.at)));
        let single = |entry: &Entry| {
            matches!(entry.rule, Cause::Tripwire(_) | Cause::Session(Lapse::Heartbeat))
                && recent(entry.at)
        };
        self.alerts.extend(store.incidents().into_iter().filter(single).take(MAX_RECENT));
    }

    fn print(&self, now: u64, out: &mut dyn Write) -> std::io::Result<()> {
        match self.enabled {
            true => writeln!(
                out,
                "retry-breaker is {GREEN}on{GREEN:#}: mode {}, threshold {}",
                self.mode.name(),
                self.threshold
            )?,
            false => writeln!(
                out,
                "retry-breaker is {YELLOW}off{YELLOW:#}: only PAUSED files work. `retry-breaker \
                 on` starts it again."
            )?,
        }
        for Paused { pause, .. } in &self.paused {
            writeln!(
                out,
                "{RED}[PAUSED]{RED:#} {}\n         {DIM}to go on: {}{DIM:#}",
                pause.describe(),
                pause.resume_command()
            )?;
        }
        let ago = |at: u64| show_duration(now.saturating_sub(at));
        let mut projects = BTreeMap::<&str, Vec<String>>::new();
        // One failure is not yet worth a person's attention.
        let streaks: Vec<&LiveStreak> = self
            .streaks
            .iter()
            .filter(|streak| !streak.dismissed && (streak.open || streak.entry.count > 1))
            .collect();
        for LiveStreak { entry, open, .. } in &streaks {
            let tag = if *open {
                format!("{YELLOW}[LOOP]{YELLOW:#}")
            } else {
                format!("{DIM}[streak]{DIM:#}")
            };
            let rows = projects.entry(&entry.project).or_default();
            rows.push(format!("{tag} {}: {}", entry.label, entry.summary));
            rows.extend(
                (!entry.last_error.is_empty())
                    .then(|| format!("  last error: {}", entry.last_error)),
            );
            rows.push(format!(
                "  {DIM}{}, {}{DIM:#}",
                entry.kind(),
                session_name(&entry.host, &entry.session_id)
            ));
        }
        for entry in &self.alerts {
            let row = format!(
                "{RED}[{}]{RED:#} {}: {} {DIM}({} ago, {}){DIM:#}",
                entry.rule.name().to_uppercase(),
                entry.label,
                entry.summary,
                ago(entry.at),
                session_name(&entry.host, &entry.session_id)
            );
            projects.entry(&entry.project).or_default().push(row);
        }
        for error in &self.api_errors {
            let row = format!(
                "{YELLOW}[SERVICE]{YELLOW:#} the model's API failed with {}, which is not the \
                 agent's doing {DIM}({} ago, {}){DIM:#}",
                error.error,
                ago(error.at),
                session_name(&error.host, &error.session_id)
            );
            projects.entry(&error.project).or_default().push(row);
        }
        for (project, rows) in &projects {
            writeln!(out, "\n{BOLD}{project}{BOLD:#}\n  {}", rows.join("\n  "))?;
        }
        match self.streaks.iter().filter(|streak| streak.dismissed).count() {
            0 if streaks.is_empty() => {
                writeln!(out, "{}No loops.", if projects.is_empty() { "" } else { "\n" })?
            }
            0 => {}
            dismissed => writeln!(out, "{DIM}{} dismissed.{DIM:#}", counted(dismissed, "streak"))?,
        }
        if let Some(last) = self.hook_errors.last() {
            writeln!(
                out,
                "\n{YELLOW}The hook met {} in the last day{YELLOW:#}; see `retry-breaker doctor`. \
                 The latest: {}",
                counted(self.hook_errors.len(), "error"),
                last.message
            )?;
        }
        Ok(())
    }
}
