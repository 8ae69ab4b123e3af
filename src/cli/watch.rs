//! `watch`: a live view of all sessions.

use std::io::{self, IsTerminal, Write};
use std::thread;
use std::time::Duration;

use anyhow::Result;

use crate::engine::step::Command;
use crate::engine::units::parse_duration;
use crate::store::Store;
use crate::views::overview::watch::{
    DEFAULT_STALL, SessionState, WatchedSession, Watcher, stall_summary,
};
use crate::workspace::Workspace;
use crate::{render, system};

const REFRESH: Duration = Duration::from_secs(1);
const CLEAR_SCREEN: &[u8] = b"\x1b[H\x1b[J";

#[derive(clap::Args)]
pub struct Args {
    /// Call a working session stalled after this long with no sign of life
    #[arg(long, value_name = "DURATION", default_value = DEFAULT_STALL)]
    #[arg(value_parser = parse_duration, allow_hyphen_values = true)]
    stall: Duration,
    /// Print the view once and exit
    #[arg(long)]
    once: bool,
}

pub fn run(args: &Args, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let store = workspace.store()?;
    let is_live = io::stdout().is_terminal() && !args.once;
    let mut watcher = Watcher::new(args.stall);
    // Whether a process is busy shows only between two looks.
    thread::sleep(REFRESH / 4);
    for look in 0_u64.. {
        let now = system::now();
        let sessions = watcher.look(store, now);
        sessions.iter().for_each(|watched| record_stall(watched, store, workspace));
        if is_live {
            // Escape sequences bypass `out`, which strips them all under NO_COLOR.
            io::stdout().write_all(CLEAR_SCREEN)?;
            render::watch::screen(out, &sessions)?;
            for worse in sessions.iter().filter(|it| look > 0 && it.changed && it.state.is_bad()) {
                let sequence = render::notification::of_text(&render::watch::headline(worse));
                io::stdout().write_all(sequence.as_bytes())?;
            }
        } else if look == 0 {
            render::watch::plain(out, &sessions)?;
        } else {
            render::watch::changes(out, &sessions, now)?;
        }
        out.flush()?;
        if args.once {
            break;
        }
        thread::sleep(REFRESH);
    }
    Ok(())
}

/// No hook runs in a stalled session, so whoever sees the stall has to record it.
fn record_stall(watched: &WatchedSession, store: &Store, workspace: &Workspace) {
    let seen = &watched.session;
    if watched.state != SessionState::Stalled || seen.is_stalled() {
        return;
    }
    let stalled = Command::Stalled { since: seen.active_at, summary: stall_summary(watched.idle) };
    if let Err(error) = workspace.command(store.session(&seen.id), stalled) {
        store.note_error(&format!("{error:#}"));
    }
}
