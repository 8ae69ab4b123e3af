//! The live driver: takes one event past the kill switch and through the store.

mod collisions;
mod hold;
mod project;
mod spending;
mod track;

use std::path::PathBuf;

use crate::engine::event::{Reply, SIGNATURE};
use crate::host::{Calls, Host, Input, Reach};
use crate::place::Place;
use crate::store::pause::{self, Pause};
use crate::store::{Project, RUN_VARIABLE, RunReport};

/// Where an event happened.
pub struct Location {
    pub place: Place,
    cwd: PathBuf,
    /// The folder in which the client was started, if that is known.
    launch: Option<PathBuf>,
}

impl Location {
    pub fn of(host: &dyn Host, input: &Input) -> Self {
        let launch = input.launch_dir.clone().or_else(|| host.launch_dir());
        let cwd = (input.cwd.as_ref().map(PathBuf::from))
            .or_else(|| launch.clone())
            .or_else(|| std::env::current_dir().ok())
            .unwrap_or_default();
        let place = Place::at(Project::around(launch.as_deref().unwrap_or(&cwd), None));
        Self { place, cwd, launch }
    }

    /// What pauses a session here.
    pub fn pause(&self, session_id: &str) -> Option<Pause> {
        let store = self.place.store.as_ref().ok();
        let after_cd = || {
            if self.cwd == self.place.project.start {
                return None;
            }
            pause::in_project(&Project::around(&self.cwd, self.launch.as_deref())).next()
        };
        pause::in_project(&self.place.project)
            .next()
            .or_else(after_cd)
            .or_else(|| pause::global(store).next())
            .or_else(|| store?.parked(session_id))
    }
}

/// The calls of `input` are blank: they are read from `json`, after the pause has been looked for.
/// Without `json` the event can only be stopped.
pub fn answer(host: &'static dyn Host, input: &Input, json: Option<&str>) -> Reply {
    let location = Location::of(host, input);
    let place = &location.place;
    let mut reply = Reply::default();
    let mut pause =
        if input.reach >= Reach::Hold { location.pause(&input.session_id) } else { None };
    // The person's prompt ends the streaks if it reaches the model, as it does under a kill switch.
    let tracked =
        pause.is_none() || (input.event.is_persons_prompt() && !hold::is_parked(input, place));
    if tracked
        && let Ok(store) = &place.store
        && let Some(whole) = json.and_then(|json| host.decode(json, Calls::Read))
    {
        match track::track(host, &whole, place, store, &mut reply) {
            Ok(parked) => pause = pause.or(parked),
            Err(error) => store.note_error(&format!("{error:#}")),
        }
    }
    if let Some(pause) = &pause {
        hold::hold(host, input, pause, place, &mut reply);
    }
    if let (Ok(run), Ok(store)) = (std::env::var(RUN_VARIABLE), &place.store) {
        let paused = pause
            .filter(|_| reply.stop.is_some() || reply.answer.is_some())
            .map(|pause| pause.describe());
        let refusal = reply.stop.as_deref().and_then(|stop| stop.strip_prefix(SIGNATURE));
        let paused = paused.or(refusal.map(str::to_owned));
        let report =
            RunReport { session_id: input.session_id.clone(), pid: host.client_pid(), paused };
        store.report_to_run(&run, &report).unwrap_or_else(|error| {
            store.note_error(&format!("cannot report to `retry-breaker run`: {error}"))
        });
    }
    reply
}
