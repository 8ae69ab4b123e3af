//! Plays recordings for a command, and shows on stderr how that goes.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;

use anyhow::{Result, ensure};

use crate::engine::Settings;
use crate::render::terminal::complain;
use crate::replay::{self, Listener, Progress, Recording};
use crate::workspace::Workspace;

pub const NOTHING_READ: &str = "no session could be read";
const CLEAR_LINE: &str = "\r\x1b[K";

pub fn play_all(
    recordings: &[Recording],
    settings: &Settings,
    workspace: &Workspace,
    listener: &mut impl Listener,
) -> Result<()> {
    let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
    let is_drawn = io::stderr().is_terminal() && !is_dumb;
    let draw = |line: &str| {
        if is_drawn {
            let _ = write!(io::stderr(), "{CLEAR_LINE}{line}");
        }
    };
    let played = Mutex::new(0);
    let progress = |progress| match progress {
        Progress::Played => {
            let mut played = played.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            *played += 1;
            draw(&format!("Reading session {played} of {}", recordings.len()));
        }
        Progress::LeftOut(what) => {
            draw("");
            complain(&what);
        }
    };
    let read =
        replay::play_all(recordings, settings, &workspace.repositories(), &progress, listener);
    draw("");
    ensure!(read > 0 || recordings.is_empty(), NOTHING_READ);
    Ok(())
}
