//! `hook`: answers one event. Whatever happens, it exits 0 and lets the call through, unless paused.

mod collisions;
mod hold;
mod slash;
mod track;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::Exit;
use super::place::Place;
use crate::host::claude::event::{Event, Kind};
use crate::host::claude::reply::Reply;
use crate::host::claude::{self, intake};
use crate::store::pause::{self, Pause};
use crate::store::{Project, RUN_VARIABLE, Sighting, Store};

pub fn from_stdin() -> Exit {
    answer_stdin();
    Exit::FINE
}

/// Says whether there was any input.
pub fn answer_stdin() -> bool {
    exit_quietly_on_panic();
    let Ok(input) = intake::read(io::stdin().lock()) else { return false };
    if input.bytes.trim_ascii().is_empty() {
        return false;
    }
    let json = intake::repair(&input.bytes);
    match Event::parse(&json).or_else(|| input.oversized.then(|| Event::salvage(&json))) {
        Some(event) if event.kind != Kind::Unknown => {
            if let Some(reply) = answer(&event, !input.oversized).to_json(event.kind) {
                // With stdout closed there is nobody left to tell.
                let _ = io::stdout().lock().write_all((reply + "\n").as_bytes());
            }
        }
        Some(_) => {}
        None => {
            note_error("an event was not a JSON object of the expected shape, and was let through")
        }
    }
    true
}

pub(super) fn exit_quietly_on_panic() {
    crate::system::signals::survive_file_size_limit();
    std::panic::set_hook(Box::new(|panic| {
        note_error(&format!("a bug, which is worth reporting: {panic}"));
        std::process::exit(0);
    }));
}

fn note_error(message: &str) {
    Store::locate().into_iter().for_each(|store| store.note_error(message));
}

/// Where an event happened, and what pauses it there. `launch` is the client's launch folder, if known.
pub(super) fn locate(
    event: &Event,
    launch: Option<PathBuf>,
) -> (Place, impl Fn(&Place) -> Option<Pause>) {
    let cwd = event
        .cwd()
        .map(PathBuf::from)
        .or_else(|| launch.clone())
        .or_else(|| std::env::current_dir().ok())
        .unwrap_or_default();
    let place = Place::at(Project::around(launch.as_deref().unwrap_or(&cwd), None));
    let find_pause = move |place: &Place| {
        let store = place.store.as_ref().ok();
        let after_cd = || {
            (cwd != place.project.start).then(|| {
                pause::in_project(&Project::around(&cwd, launch.as_deref().map(Path::new))).next()
            })?
        };
        pause::in_project(&place.project)
            .next()
            .or_else(after_cd)
            .or_else(|| pause::global(store).next())
            .or_else(|| store?.parked(event.session_id()))
    };
    (place, find_pause)
}

fn answer(event: &Event, countable: bool) -> Reply {
    let (mut place, find_pause) = locate(event, claude::launch_dir());
    let mut reply = Reply::default();
    if event.kind == Kind::UserPromptExpansion {
        place.session = Some(event.session_id().to_owned());
        reply.answer = event.slash_command().map(|words| slash::answer(&words, &place));
        return reply;
    }
    let mut pause = event.kind.reaches_model().then(|| find_pause(&place)).flatten();
    // The person's prompt ends the streaks, paused or not.
    let tracked =
        pause.is_none() || (event.kind == Kind::UserPromptSubmit && event.is_persons_prompt());
    if let (true, Ok(store)) = (tracked && countable, &place.store) {
        match track::track(event, &place, store, &mut reply) {
            Ok(parked) => pause = pause.or(parked),
            Err(error) => store.note_error(&format!("{error:#}")),
        }
    }
    if let Some(pause) = &pause {
        hold::hold(event, pause, &place, &mut reply);
    }
    if let (Ok(run), Ok(store)) = (std::env::var(RUN_VARIABLE), &place.store) {
        let paused = pause.filter(|_| reply.stop.is_some()).map(|pause| pause.describe());
        let sighting = Sighting {
            session_id: event.session_id().to_owned(),
            pid: claude::client_pid(),
            paused,
        };
        store.report_to_run(&run, &sighting).unwrap_or_else(|error| {
            store.note_error(&format!("cannot report to `retry-breaker run`: {error}"))
        });
    }
    reply
}
