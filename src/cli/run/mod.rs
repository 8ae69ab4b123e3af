//! `run`: wraps a scheduled `claude -p`, and gives the scheduler an exit code that tells the truth.

mod output;
mod preflight;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};

use super::output::{complain, short_id};
use super::place::Place;
use super::{Exit, Misuse, effects, pulse};
use crate::breaker::{Activity, Lapse};
use crate::store::config::{Key, MODE_VARIABLE};
use crate::store::{RUN_VARIABLE, Sighting, Store};
use crate::system::processes::{self, Table};
use crate::system::{self, signals};
use crate::units::parse_duration;
use output::Output;

/// How often the child and the signals are looked at, and how often the signs of life.
const TICK: Duration = Duration::from_millis(20);
const MAX_SAMPLE: Duration = Duration::from_secs(5);
const SAMPLES_PER_STALL: u32 = 4;

#[derive(clap::Args)]
pub struct Args {
    /// The mode for this run: observe, block or pause
    #[arg(long, default_value = "block")]
    mode: String,
    /// Stop and park the run after this long with no sign of life
    #[arg(long, value_name = "DURATION", default_value = pulse::DEFAULT_STALL, value_parser = parse_duration, allow_hyphen_values = true)]
    stall: Duration,
    /// Do not start unless this program is on PATH. May be given several times
    #[arg(long, value_name = "PROGRAM")]
    require: Vec<OsString>,
    /// The command to run, after `--`
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

/// What the run's hooks have reported.
#[derive(Default)]
struct Seen {
    sessions: Vec<String>,
    /// The clients themselves, which tick over even when nothing is happening.
    clients: Vec<u32>,
    paused: Option<String>,
}

impl Seen {
    /// Says whether there was any news.
    fn add(&mut self, news: Vec<Sighting>) -> bool {
        let any = !news.is_empty();
        for sighting in news {
            self.sessions.retain(|known| *known != sighting.session_id);
            self.sessions.push(sighting.session_id);
            self.clients.extend(sighting.pid.filter(|pid| !self.clients.contains(pid)));
            self.paused = sighting.paused.or(self.paused.take());
        }
        any
    }

    fn transcripts_grew(&self, store: &Store, since: SystemTime) -> bool {
        self.sessions
            .iter()
            .filter_map(|id| pulse::transcript_grew(&store.session(id).read()?))
            .any(|grew| grew > since && grew <= SystemTime::now())
    }
}

pub fn run(args: &Args, place: &Place) -> Result<Exit> {
    let mode = Key::Mode.parse(std::slice::from_ref(&args.mode)).map_err(Misuse)?;
    if let Some(pause) = place.switches().first() {
        complain(&format!(
            "not started, as it is {}. To go on, run `{}`.",
            pause.describe(),
            pause.resume_command()
        ));
        return Ok(Exit::PAUSED);
    }
    let program = preflight::check(args, place)?;
    let (store, id) = (place.store()?, format!("run-{}-{}", place.now, std::process::id()));
    let feed = store
        .start_run(&id)
        .with_context(|| format!("cannot write to {}", store.state_dir.display()))?;
    let mut relay = signals::Relay::start()?;
    processes::adopt_orphans();
    let mut command = Command::new(&program);
    command
        .args(&args.command[1..])
        .env(RUN_VARIABLE, &id)
        .env(MODE_VARIABLE, mode.as_str().unwrap_or_default());
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start {}", program.display()))?;
    let output = Output::pass_through(&mut child);

    let (mut seen, mut table, mut printed) = (Seen::default(), Table::read(), 0);
    let (mut alive_at, mut sampled_at, mut sampled_on) =
        (Instant::now(), Instant::now(), SystemTime::now());
    let status = loop {
        relay.pass_to(child.id());
        processes::reap_orphans(&child);
        if let Some(status) = child.try_wait()? {
            break Some(status);
        }
        if sampled_at.elapsed() >= MAX_SAMPLE.min(args.stall / SAMPLES_PER_STALL) {
            let (earlier, since) = (
                std::mem::replace(&mut table, Table::read()),
                std::mem::replace(&mut sampled_on, SystemTime::now()),
            );
            sampled_at = Instant::now();
            let signs = [
                seen.add(feed.news()),
                std::mem::replace(&mut printed, output.progress()) != printed,
                seen.transcripts_grew(store, since),
                table.is_busy(&earlier, std::process::id(), &seen.clients),
            ];
            if signs.contains(&true) {
                alive_at = sampled_at;
            } else if alive_at.elapsed() >= args.stall {
                processes::stop_tree(&mut child, true);
                break None;
            }
        }
        thread::sleep(TICK);
    };
    output.drain();
    seen.add(feed.news());
    match status {
        None => stalled(seen.sessions.last().unwrap_or(&id), args.stall, place),
        Some(status) => {
            Ok(held(&seen, store)
                .unwrap_or(Exit(signals::exit_code(status).try_into().unwrap_or(1))))
        }
    }
}

fn card_hint(session_id: &str) -> String {
    format!("For a recovery card, run `retry-breaker card {}`.", short_id(session_id))
}

fn held(seen: &Seen, store: &Store) -> Option<Exit> {
    match seen.sessions.iter().rev().find_map(|id| Some((id, store.parked(id)?))) {
        Some((id, pause)) => complain(&format!("{}\n{}", pause.describe(), card_hint(id))),
        None => complain(&format!("the run was stopped: {}", seen.paused.as_ref()?)),
    }
    Some(Exit::PAUSED)
}

/// A run whose hooks never spoke is recorded under the run's own id.
fn stalled(session_id: &str, silence: Duration, place: &Place) -> Result<Exit> {
    let (summary, now) = (pulse::stall_summary(silence), system::now());
    complain(&format!("{summary}, so it was stopped and parked.\n{}", card_hint(session_id)));
    let recorded = place.update(place.store()?.session(session_id), |session, decision| {
        if session.id.is_empty() {
            (session.id, session.project, session.active_at) =
                (session_id.to_owned(), place.project.name(), now);
        }
        session.activity = Activity::Ended;
        session.raise(Lapse::Stall, summary, true, now, decision);
        effects::terminal_notification(decision)
    });
    match recorded {
        Ok(Some(sequence)) if io::IsTerminal::is_terminal(&io::stderr()) => {
            drop(io::stderr().write_all(sequence.as_bytes()))
        }
        Ok(_) => {}
        Err(error) => complain(&format!("{error:#}")),
    }
    Ok(Exit::STALLED)
}
