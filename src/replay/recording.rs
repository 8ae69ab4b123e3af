//! Plays one transcript, or one file of recorded hook events.

use std::collections::HashMap;
use std::mem::replace;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result};

use super::applied::Applied;
use super::tracker::{Played, Tracker};
use crate::engine::call::Hash;
use crate::engine::event::{Event, Kind, Presence};
use crate::engine::step::{self, Origin, Recorded};
use crate::engine::{Context, Mode, Session, Settings};
use crate::host::Host;
use crate::host::transcript::{Record, SessionFiles, Skipped, Source, Stream};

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

    /// In milliseconds since 1970, or 0 for one without times.
    pub fn started_at(&self) -> u64 {
        match self {
            Self::Transcript(files) => files.opening().time,
            Self::HookEvents(..) => 0,
        }
    }

    /// `visit` sees every event on the way.
    pub(super) fn play(
        &self,
        settings: &Settings,
        visit: &mut dyn FnMut(&Applied),
    ) -> Result<Played> {
        match self {
            Self::Transcript(files) => transcript(files, settings, visit),
            Self::HookEvents(host, path) => {
                hook_events(*host, path, settings, visit).with_context(|| unreadable(path))
            }
        }
    }
}

pub fn unreadable(path: &Path) -> String {
    format!("cannot read {}", path.display())
}

/// Nothing can be denied after the fact, and what was recorded ran under no budget.
pub(super) fn observing(settings: &Settings) -> Settings {
    Settings { mode: Mode::Observe, budgets: Default::default(), ..settings.clone() }
}

/// `time` is in milliseconds since 1970.
fn context<'a>(time: u64, settings: &'a Settings, root: &'a str) -> Context<'a> {
    Context {
        job: None,
        now: time / 1000,
        settings,
        root,
        on_default_branch: &|| false,
        presence: Presence::Unknown,
        agents: crate::host::AGENTS,
    }
}

fn transcript(
    files: &SessionFiles,
    settings: &Settings,
    visit: &mut dyn FnMut(&Applied),
) -> Result<Played> {
    let settings = observing(settings);
    let opening = files.opening();
    let root = files.cwd().unwrap_or_default();
    let mut sessions = HashMap::new();
    let mut stream = Stream::new(files);
    let mut tracker =
        Tracker::new(&settings.prices, files.host.transcripts().shows_turn_ends(), visit);
    let mut play = |session: &mut Session, session_id: &str, record: &Record, file: &Path| {
        let mut recorded = Recorded(Origin { session_id, client: files.host.client() });
        let context =
            Context { presence: opening.presence, ..context(record.time, &settings, root) };
        let decision = step::event(session, &record.event, &context, &mut recorded);
        tracker.follow(session, record, file, decision);
    };
    let end = |time: u64| {
        Record::new(time, Hash::of(time.to_le_bytes()), Event::by(None, Kind::SessionEnded))
    };
    let (mut id, mut session) = (files.id(), Session::default());
    let mut time = opening.time;
    while let Some((record, file)) = stream.next_record()? {
        if let Some(next) = record.session_id.clone().filter(|next| *next != id) {
            play(&mut session, &id, &end(time), file);
            let resumed = sessions.remove(&next).unwrap_or_default();
            sessions.insert(replace(&mut id, next), replace(&mut session, resumed));
        }
        time = record.time;
        play(&mut session, &id, &record, file);
    }
    play(&mut session, &id, &end(time), files.first());
    let sessions: Vec<_> = sessions.into_values().chain([session]).collect();
    Ok(tracker.finish(&sessions, stream.skipped))
}

fn hook_events(
    host: &dyn Host,
    path: &Path,
    settings: &Settings,
    visit: &mut dyn FnMut(&Applied),
) -> std::io::Result<Played> {
    let settings = observing(settings);
    let mut lines = Source::file(path).lines()?;
    let mut sessions = HashMap::new();
    let mut tracker = Tracker::new(&settings.prices, host.transcripts().shows_turn_ends(), visit);
    let mut damaged = 0;
    // Recorded events carry no time, so nothing can show that one file is a copy of another.
    let stamp = Hash::of(path.as_os_str().as_encoded_bytes());
    while let Some(line) = lines.next_line()? {
        let Some(input) = host.decode(&line, crate::host::Calls::Read) else {
            damaged += 1;
            continue;
        };
        let root = input.cwd.as_deref().unwrap_or_default();
        let session: &mut Session = sessions.entry(input.session_id.clone()).or_default();
        let mut recorded =
            Recorded(Origin { session_id: &input.session_id, client: host.client() });
        let context = context(0, &settings, root);
        let decision = step::event(session, &input.event, &context, &mut recorded);
        tracker.follow(session, &Record::new(0, stamp, input.event), path, decision);
    }
    let skipped = Skipped { damaged, too_long: lines.too_long, foreign: 0 };
    Ok(tracker.finish(&sessions.into_values().collect::<Vec<_>>(), skipped))
}
