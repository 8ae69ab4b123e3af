//! `card`: a recovery card for the latest incident.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::playback::{Listener, play_all};
use crate::engine::event::Kind;
use crate::engine::record::Record;
use crate::engine::{Cause, Entry, Tripwire};
use crate::host;
use crate::host::transcript::{self, Format, SessionFiles, Stream};
use crate::place::Place;
use crate::render;
use crate::render::terminal::json_line;
use crate::replay::{Applied, Found, Originals, Recording, Series, unreadable};
use crate::store::Project;
use crate::views::card::Card;
use crate::views::card::runs::RunRow;
use crate::views::card::story::Story;
use crate::views::overview::log;

#[derive(clap::Args)]
pub struct Args {
    /// A session's id, or its start [default: that of this project's latest incident]
    session: Option<String>,
    /// Make the card from this transcript
    #[arg(long, value_name = "FILE", conflicts_with = "session")]
    transcript: Option<PathBuf>,
    /// Print only the goal, the findings and the next action, as a prompt for a fresh session
    #[arg(long, conflicts_with = "json")]
    prompt: bool,
    /// With --prompt: first take a snapshot, and say in the prompt where its diff can be read
    #[arg(long, requires = "prompt")]
    snapshot: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, place: &Place, out: &mut dyn Write) -> Result<()> {
    let card = match &args.transcript {
        Some(file) => from_transcript(file, place)?,
        None => from_store_or_transcript(args.session.as_deref(), place)?,
    };
    let scope =
        if args.session.is_some() || args.transcript.is_some() { "session" } else { "project" };
    match card {
        Some(card) if args.json => json_line(out, &card)?,
        Some(card) if args.prompt => {
            write!(out, "{}", render::prompt::render(&card)?)?;
            if args.snapshot {
                super::snapshot::for_prompt(&card, place, out)?;
            }
        }
        Some(card) => write!(out, "{}", render::card::render(&card)?)?,
        None if args.json => json_line(out, &serde_json::json!({"incident": null}))?,
        // Anything on stdout would become a new session's task.
        None if args.prompt => bail!("no incident in this {scope}, so there is no prompt to give"),
        None => writeln!(out, "There is no incident in this {scope}.")?,
    }
    Ok(())
}

/// The id of the session named, or else of the one with this project's latest incident.
pub fn session_in_question(
    named: Option<&str>,
    incidents: &[Entry],
    place: &Place,
) -> Result<Option<String>> {
    let Some(named) = named else {
        // A collision is no sign of being stuck, so it must not hide a session that is.
        let covers = place.coverage();
        let own = || incidents.iter().filter(|entry| covers(&entry.project));
        let latest = own()
            .find(|entry| place.session.as_ref() == Some(&entry.session_id))
            .or_else(|| own().find(|entry| entry.rule != Cause::Tripwire(Tripwire::Collision)))
            .or_else(|| own().next());
        return Ok(latest.map(|entry| entry.session_id.clone()));
    };
    // The log outlasts a session's state.
    let logged = || {
        incidents
            .iter()
            .find(|entry| entry.session_id.starts_with(named))
            .map(|entry| entry.session_id.clone())
    };
    match place.session_named(named) {
        Ok(files) => Ok(files.read().map(|session| session.id).or_else(logged)),
        Err(error) if place.store()?.sessions().any(|files| files.name.starts_with(named)) => {
            Err(error)
        }
        Err(error) => logged().map(Some).ok_or(error),
    }
}

/// A session that was never hooked, or only after its loop, has its card in its transcript.
fn from_store_or_transcript(named: Option<&str>, place: &Place) -> Result<Option<Card>> {
    let stored = from_store(named, place);
    let Some(named) = named.filter(|named| !named.is_empty()) else { return stored };
    if matches!(stored, Ok(Some(_))) {
        return stored;
    }
    let mut found = sessions_named(named, transcript::sessions_of(&place.project.root));
    if found.is_empty() {
        found = sessions_named(named, transcript::all_sessions());
    }
    // A session that moved to another folder has its latest transcript there.
    let Some((id, files)) = found.pop() else { return stored };
    if found.iter().any(|(other, _)| *other != id) {
        bail!("{} sessions start with `{named}`: give more of the id", found.len() + 1);
    }
    let project = Project::around(Path::new(&files.opening()?.cwd.unwrap_or_default()), None);
    from_files(files, place, || transcript::sessions_of(&project.root))
}

/// Those whose ids start so, with their ids, the latest last.
fn sessions_named(start: &str, sessions: Vec<SessionFiles>) -> Vec<(String, SessionFiles)> {
    let with_id = |files: SessionFiles| {
        let opening = files.opening().ok()?;
        let id = opening.session_id.filter(|id| id.starts_with(start))?;
        Some((opening.time, id, files))
    };
    let mut named: Vec<_> = sessions.into_par_iter().filter_map(with_id).collect();
    if named.iter().any(|(_, id, _)| id == start) {
        named.retain(|(_, id, _)| id == start);
    }
    named.sort_by_key(|(time, ..)| *time);
    named.into_iter().map(|(_, id, files)| (id, files)).collect()
}

fn from_store(named: Option<&str>, place: &Place) -> Result<Option<Card>> {
    let mut incidents = log::incidents(place.store()?, place.now);
    // Stuck runs that still hold the project come before what happened within the latest of them.
    if let Some(stuck) = place.history().circuit.incident() {
        incidents.sort_by_key(|entry| entry.id != stuck.entry.id);
    }
    let Some(id) = session_in_question(named, &incidents, place)? else { return Ok(None) };
    incidents.retain(|entry| entry.session_id == id);
    let Some(incident) = take_main(&mut incidents) else { return Ok(None) };
    let files = place.store()?.session(&id);
    let session = files.read().unwrap_or_default();
    let transcript = transcript::find(host::stored(&incident.host), &session.transcript, &id);
    let story = transcript.and_then(|files| read_story(&files, &incident).ok());
    let folder = if incident.project == place.project.name() {
        place.project.root.clone()
    } else {
        incident.project.clone().into()
    };
    // The incident's own folder may be a worktree that is gone.
    let theirs = place.store()?.history(&Project::around(&folder, None)).read();
    let history = theirs.unwrap_or_else(|| place.history());
    let runs = history.circuit.runs_of(incident.id).iter().map(RunRow::of).collect();
    let card = Card::new(incident, incidents, &session.record, story, &folder);
    Ok(Some(Card { runs, ..card }))
}

fn from_transcript(file: &Path, place: &Place) -> Result<Option<Card>> {
    let files = match Format::of(file).with_context(|| unreadable(file))? {
        Format::Transcript(host) => SessionFiles::of(host, file),
        Format::Empty => return Ok(None),
        Format::HookEvents(_) | Format::Other => bail!(
            "{} is not a {} transcript, nor another host's",
            file.display(),
            host::DEFAULT.name()
        ),
    };
    from_files(files, place, Vec::new)
}

/// Gathers the `stuck-runs` incidents that opened in one session.
struct StuckIn<'a> {
    session_id: &'a str,
    incidents: Vec<Entry>,
}

impl Listener for StuckIn<'_> {
    type Notes = ();

    fn note(&self, (): &mut (), _: &Applied) {}

    fn add_notes(&mut self, (): (), _: &mut Originals) {}

    fn add_incident(&mut self, found: Found) {
        if found.entry.session_id == self.session_id {
            self.incidents.push(found.entry);
        }
    }
}

/// A session without an incident of its own may be one of several stuck runs, which only its
/// `neighbours` can show.
fn from_files(
    files: SessionFiles,
    place: &Place,
    neighbours: impl FnOnce() -> Vec<SessionFiles>,
) -> Result<Option<Card>> {
    let start = files.opening().with_context(|| unreadable(files.first()))?;
    let settings = place.config().sound()?.settings;
    let mut record = Record::default();
    let mut note = |applied: &Applied| {
        if matches!(applied.event.kind, Kind::SessionEnded) {
            record.clone_from(&applied.session.record);
        }
    };
    let (recording, mut series) = (Recording::Transcript(files.clone()), Series::new(&settings));
    let found = series.add(&recording, recording.play(&settings, &mut note)?);
    let mut incidents: Vec<Entry> =
        found.into_iter().chain(series.finish()).rev().map(|found| found.entry).collect();
    if incidents.is_empty() {
        let all: Vec<_> = neighbours().into_iter().map(Recording::Transcript).collect();
        let session_id = start.session_id.as_deref().unwrap_or_default();
        let mut stuck = StuckIn { session_id, incidents };
        play_all(&all, &settings, &mut stuck);
        incidents = stuck.incidents;
    }
    let Some(incident) = take_main(&mut incidents) else { return Ok(None) };
    let story = read_story(&files, &incident)?;
    Ok(Some(Card::new(
        incident,
        incidents,
        &record,
        Some(story),
        Path::new(&start.cwd.unwrap_or_default()),
    )))
}

/// The latest incident, unless that is only a tripwire set off by an earlier one.
fn take_main(incidents: &mut Vec<Entry>) -> Option<Entry> {
    let at =
        incidents.iter().position(|entry| !matches!(entry.rule, Cause::Tripwire(_))).unwrap_or(0);
    (!incidents.is_empty()).then(|| incidents.remove(at))
}

fn read_story(files: &SessionFiles, incident: &Entry) -> Result<Story> {
    let (mut stream, mut story) = (Stream::new(files), Story::default());
    while let Some((record, _)) = stream.next_record()? {
        story.see(&record, incident.at);
    }
    Ok(story)
}
