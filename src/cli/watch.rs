//! `watch`: a live view of all sessions.

use std::collections::HashMap;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::pulse;
use crate::engine::text::file_name;
use crate::engine::units::{parse_duration, show_count, show_duration};
use crate::engine::{Activity, Lapse, Mark, Session};
use crate::host::transcript::TokenMeter;
use crate::place::{Place, effects};
use crate::render::terminal::{BOLD, DIM, GREEN, RED, YELLOW, fit, local_time, short_id, table};
use crate::system::{self, processes::Processes};

const REFRESH: Duration = Duration::from_secs(1);
/// A session that has been silent for longer drops out of view, unless it is parked.
const IN_VIEW: Duration = Duration::from_secs(12 * 60 * 60);
const HEADINGS: [&str; 8] =
    ["PROJECT", "SESSION", "AGENT", "STATE", "IDLE", "TOKENS", "LATEST CALLS", "HOST"];

#[derive(clap::Args)]
pub struct Args {
    /// Call a working session stalled after this long with no sign of life
    #[arg(long, value_name = "DURATION", default_value = pulse::DEFAULT_STALL)]
    #[arg(value_parser = parse_duration, allow_hyphen_values = true)]
    stall: Duration,
    /// Print the view once and exit
    #[arg(long)]
    once: bool,
}

/// The worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum State {
    Stalled,
    Parked,
    Looping,
    Working,
    Waiting,
    Gone,
}

impl State {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn is_bad(self) -> bool {
        self <= Self::Looping
    }
}

/// What is remembered about a session from one look to the next.
#[derive(Default)]
struct Followed {
    meter: TokenMeter,
    busy_at: u64,
    state: Option<State>,
}

struct Row {
    state: State,
    /// Its state differs from that at the last look.
    changed: bool,
    idle: u64,
    cells: Vec<String>,
}

struct Watcher<'a> {
    place: &'a Place,
    stall: Duration,
    followed: HashMap<String, Followed>,
    processes: Processes,
}

pub fn run(args: &Args, place: &Place, out: &mut dyn Write) -> Result<()> {
    let live = io::stdout().is_terminal() && !args.once;
    let mut watcher = Watcher {
        place,
        stall: args.stall,
        followed: HashMap::new(),
        processes: Processes::read(),
    };
    // Whether a process is busy shows only between two looks.
    std::thread::sleep(REFRESH / 4);
    for look in 0_u64.. {
        let rows = watcher.look()?;
        let lines = table(
            &[
                vec![HEADINGS.map(str::to_owned).to_vec()],
                rows.iter().map(|row| row.cells.clone()).collect(),
            ]
            .concat(),
        );
        if live {
            draw(&rows, &lines, out)?;
            for row in rows.iter().filter(|row| look > 0 && row.changed && row.state.is_bad()) {
                io::stdout().write_all(
                    effects::notification(&format!(
                        "{} in {} is {}",
                        row.cells[2],
                        row.cells[0],
                        row.state.name()
                    ))
                    .as_bytes(),
                )?;
            }
        } else if look == 0 {
            writeln!(
                out,
                "{}",
                if rows.is_empty() { "No sessions.".to_owned() } else { lines.join("\n") }
            )?;
        } else {
            rows.iter()
                .zip(&lines[1..])
                .filter(|(row, _)| row.changed)
                .try_for_each(|(_, line)| writeln!(out, "{}  {line}", local_time(system::now())))?;
        }
        out.flush()?;
        if args.once {
            break;
        }
        std::thread::sleep(REFRESH);
    }
    Ok(())
}

fn draw(rows: &[Row], lines: &[String], out: &mut dyn Write) -> io::Result<()> {
    let (width, height) = terminal_size::terminal_size()
        .map_or((100, 40), |(width, height)| (width.0.into(), usize::from(height.0)));
    // Straight to the terminal: with NO_COLOR, `out` would strip the cursor movements too.
    io::stdout().write_all(b"\x1b[H\x1b[J")?;
    writeln!(out, "{BOLD}{}{BOLD:#}", fit(&lines[0], width))?;
    for (row, line) in rows.iter().zip(&lines[1..]).take(height.saturating_sub(4)) {
        let style = match row.state {
            State::Stalled | State::Parked => RED,
            State::Looping => YELLOW,
            State::Working => GREEN,
            State::Waiting => anstyle::Style::new(),
            State::Gone => DIM,
        };
        writeln!(out, "{style}{}{style:#}", fit(line, width))?;
    }
    writeln!(out, "\n{DIM}{}{DIM:#}", fit(&format!("{}    Ctrl-C quits", Mark::LEGEND), width))
}

impl Watcher<'_> {
    fn look(&mut self) -> Result<Vec<Row>> {
        let (store, now) = (self.place.store()?, system::now());
        let earlier = std::mem::replace(&mut self.processes, Processes::read());
        let mut rows = Vec::new();
        for files in store.sessions() {
            let parked = store.parked_by_name(files.name.clone()).is_some();
            let recent = files.written_at().is_some_and(|written| {
                SystemTime::now().duration_since(written).unwrap_or_default() < IN_VIEW
            });
            let Some(session) = (parked || recent).then(|| files.read()).flatten() else {
                continue;
            };
            let followed = self.followed.entry(files.name.clone()).or_default();
            if session.pid.is_some_and(|pid| self.processes.is_busy(&earlier, pid, &[])) {
                followed.busy_at = now;
            }
            let alive_at = session
                .active_at
                .max(followed.busy_at)
                .max(pulse::transcript_grew(&session).map_or(0, system::seconds));
            let idle = now.saturating_sub(alive_at);
            let looping =
                session.streaks(now).into_iter().find(|streak| streak.open && !streak.dismissed);
            let gone = session.activity == Activity::Ended
                || session.pid.is_some_and(|pid| !self.processes.may_be_alive(pid));
            let state = match session.activity {
                _ if parked => State::Parked,
                _ if gone => State::Gone,
                Activity::Working if Duration::from_secs(idle) >= self.stall => State::Stalled,
                _ if looping.is_some() => State::Looping,
                Activity::Working => State::Working,
                _ => State::Waiting,
            };
            if state == State::Stalled && !session.is_stalled() {
                let summary = pulse::stall_summary(Duration::from_secs(idle));
                let raised = self.place.update(files, |current, decision| {
                    (current.active_at == session.active_at && !current.is_stalled())
                        .then(|| current.raise(Lapse::Stall, summary, false, now, decision))
                });
                raised.map(drop).unwrap_or_else(|error| store.note_error(&format!("{error:#}")));
            }
            let agent = looping
                .map(|streak| streak.entry.label)
                .or_else(|| Some(session.agents.last()?.label()))
                .unwrap_or_else(|| session.client.agent.clone());
            let tokens = followed
                .meter
                .advance(
                    crate::host::stored(&session.client.host).transcripts(),
                    Path::new(&session.transcript),
                    None,
                    &Default::default(),
                    session.active_at,
                )
                .total
                .tokens;
            rows.push(Row {
                state,
                changed: followed.state.replace(state) != Some(state),
                idle,
                cells: cells(&session, &agent, state, idle, tokens),
            });
        }
        rows.sort_by_key(|row| (row.state, row.idle));
        Ok(rows)
    }
}

fn cells(session: &Session, agent: &str, state: State, idle: u64, tokens: u64) -> Vec<String> {
    vec![
        fit(file_name(&session.project), 24),
        short_id(&session.id),
        fit(agent, 24),
        state.name(),
        show_duration(idle),
        show_count(tokens),
        session.strip.clone(),
        crate::host::stored(&session.client.host).id().to_owned(),
    ]
}
