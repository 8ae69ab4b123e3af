//! The other driver: plays transcripts and recorded hook events through `Session::apply`.

mod tracker;
mod wide;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use tracker::Tracker;
pub use tracker::{Found, Played};
pub use wide::stuck_runs;

use crate::breaker::{Context, Mode, Session, Settings};
use crate::event::{Event, Kind, Presence};
use crate::host::Host;
use crate::host::transcript::{Lines, Record, SessionFiles, Stream};
use crate::text::safe;

pub enum Recording {
    Transcript(SessionFiles),
    HookEvents(&'static dyn Host, PathBuf),
}

impl Recording {
    pub fn file(&self) -> &Path {
        match self {
            Self::Transcript(files) => files.first(),
            Self::HookEvents(_, path) => path,
        }
    }

    pub fn play(&self, settings: &Settings) -> Result<Played> {
        match self {
            Self::Transcript(files) => transcript(files, settings, |_| {}),
            Self::HookEvents(host, path) => {
                hook_events(*host, path, settings).with_context(|| unreadable(path))
            }
        }
    }
}

pub fn unreadable(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

/// Nothing can be denied after the fact, and what was recorded ran under no budget.
fn observing(settings: &Settings) -> Settings {
    Settings { mode: Mode::Observe, budgets: Default::default(), ..settings.clone() }
}

fn new_session(host: &dyn Host, id: String, root: &str) -> Session {
    Session { id, project: safe(root), client: host.client(), ..Session::default() }
}

/// `time` is in milliseconds since 1970.
fn context<'a>(time: u64, settings: &'a Settings, root: &'a str) -> Context<'a> {
    Context {
        now: time / 1000,
        settings,
        root,
        on_default_branch: &|| false,
        presence: Presence::Unknown,
    }
}

/// `visit` sees every record on the way.
pub fn transcript(
    files: &SessionFiles,
    settings: &Settings,
    mut visit: impl FnMut(&Record),
) -> Result<Played> {
    let settings = observing(settings);
    let opening = files.opening().with_context(|| unreadable(files.first()))?;
    let root = opening.cwd.unwrap_or_default();
    let mut session = new_session(files.host, opening.session_id.unwrap_or_default(), &root);
    let (mut stream, mut tracker) = (Stream::new(files), Tracker::default());
    let mut play = |event: &Event, file: &Path, time| {
        let context = Context { presence: opening.presence, ..context(time, &settings, &root) };
        let decision = session.apply(event, &context);
        tracker.follow(&session, event, decision, (file, time));
    };
    let mut time = opening.time;
    while let Some((record, file)) = stream.next_record()? {
        visit(&record);
        time = record.time;
        play(&record.event, file, time);
    }
    play(&Event::by(None, Kind::SessionEnded), files.first(), time);
    Ok(tracker.finish(&[session], stream.damaged_lines))
}

fn hook_events(host: &dyn Host, path: &Path, settings: &Settings) -> std::io::Result<Played> {
    let settings = observing(settings);
    let mut lines = Lines::open(path)?;
    let mut sessions = HashMap::new();
    let mut tracker = Tracker::default();
    let mut damaged_lines = 0;
    while let Some(line) = lines.next_line()? {
        let Some(input) = host.decode(&line) else {
            damaged_lines += 1;
            continue;
        };
        let root = input.cwd.as_deref().unwrap_or_default();
        let session = sessions
            .entry(input.session_id.clone())
            .or_insert_with(|| new_session(host, input.session_id.clone(), root));
        // Recorded events carry no time.
        let decision = session.apply(&input.event, &context(0, &settings, root));
        tracker.follow(session, &input.event, decision, (path, 0));
    }
    Ok(tracker.finish(&sessions.into_values().collect::<Vec<_>>(), damaged_lines))
}
