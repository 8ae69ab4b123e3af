//! `card`: a recovery card for the latest incident.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::playback::play_all;
use crate::engine::{Cause, Entry, Tripwire};
use crate::host;
use crate::host::transcript::{self, Discovered, Format, SessionFiles, Stream};
use crate::render;
use crate::render::terminal::json_line;
use crate::replay::{Recording, unreadable};
use crate::store::Project;
use crate::views::card::{Card, Source, Story};
use crate::views::overview::log;
use crate::views::replay::PastSession;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Args {
    /// A session's id, or its start [default: that of this project's latest incident]
    session: Option<String>,
    /// Make the card from this transcript
    #[arg(long, value_name = "FILE", conflicts_with = "session")]
    transcript: Option<PathBuf>,
    /// The incident with this id, as `report` gives it [default: the session's latest]
    #[arg(long, value_name = "ID")]
    incident: Option<u64>,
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

pub fn run(args: &Args, workspace: &Workspace, out: &mut dyn Write) -> Result<()> {
    let source = match &args.transcript {
        Some(file) => in_file(file, args.incident, workspace)?,
        None => in_store_or_transcripts(args.session.as_deref(), args.incident, workspace)?,
    };
    if let (None, Some(id)) = (&source, args.incident) {
        bail!(
            "no incident there has the id {id}: `retry-breaker report` gives each loop's command"
        );
    }
    let card = source.map(Card::of);
    let scope =
        if args.session.is_some() || args.transcript.is_some() { "session" } else { "project" };
    match card {
        Some(card) if args.json => json_line(out, &card)?,
        Some(card) if args.prompt => {
            write!(out, "{}", render::prompt::render(&card)?)?;
            if args.snapshot {
                super::snapshot::for_prompt(&card, workspace, out)?;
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
    workspace: &Workspace,
) -> Result<Option<String>> {
    let Some(named) = named else {
        // A collision is no sign of being stuck, so it must not hide a session that is.
        let covers = workspace.coverage();
        let own = || incidents.iter().filter(|entry| covers(&entry.project));
        let latest = own()
            .find(|entry| workspace.session.as_ref() == Some(&entry.session_id))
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
    match workspace.session_named(named) {
        Ok(files) => Ok(files.read().map(|session| session.id).or_else(logged)),
        Err(error) if workspace.store()?.sessions().any(|files| files.name.starts_with(named)) => {
            Err(error)
        }
        Err(error) => logged().map(Some).ok_or(error),
    }
}

/// A session that was never hooked, or only after its loop, has its card in its transcript.
fn in_store_or_transcripts(
    named: Option<&str>,
    wanted: Option<u64>,
    workspace: &Workspace,
) -> Result<Option<Source>> {
    let stored = in_store(named, wanted, workspace);
    let Some(named) = named.filter(|named| !named.is_empty()) else { return stored };
    if matches!(stored, Ok(Some(_))) {
        return stored;
    }
    let mut found = sessions_named(named, workspace.transcripts(&workspace.project).sessions);
    if found.is_empty() {
        found = sessions_named(named, Discovered::everywhere(&workspace.project.root).sessions);
    }
    // A session that moved to another folder has its latest transcript there.
    let Some((id, files)) = found.pop() else { return stored };
    if found.iter().any(|(other, _)| *other != id) {
        bail!("{} sessions start with `{named}`: give more of the id", found.len() + 1);
    }
    let project = Project::around(Path::new(files.cwd().unwrap_or_default()), None);
    replayed(files, wanted, workspace, || workspace.transcripts(&project).sessions)
}

/// Those whose ids start so, with their ids, the latest last.
fn sessions_named(start: &str, sessions: Vec<SessionFiles>) -> Vec<(String, SessionFiles)> {
    let with_id = |files: SessionFiles| (files.opening().time, files.id(), files);
    let mut named: Vec<_> = sessions.into_iter().map(with_id).collect();
    named.retain(|(_, id, _)| id.starts_with(start));
    if named.iter().any(|(_, id, _)| id == start) {
        named.retain(|(_, id, _)| id == start);
    }
    named.sort_by_key(|(time, ..)| *time);
    named.into_iter().map(|(_, id, files)| (id, files)).collect()
}

fn in_store(
    named: Option<&str>,
    wanted: Option<u64>,
    workspace: &Workspace,
) -> Result<Option<Source>> {
    let mut incidents = log::incidents(workspace.store()?, workspace.now);
    // Stuck runs that still hold the project come before what happened within the latest of them.
    let history = workspace.history();
    incidents.sort_by_key(|entry| history.incidents().all(|open| open.entry.id != entry.id));
    incidents.sort_by_key(|entry| Some(entry.id.number()) != wanted);
    let Some(id) = session_in_question(named, &incidents, workspace)? else { return Ok(None) };
    incidents.retain(|entry| entry.session_id == id);
    let Some(incident) = Source::take_main(&mut incidents, wanted) else { return Ok(None) };
    let files = workspace.store()?.session(&id);
    let session = files.read().unwrap_or_default();
    let transcript = transcript::find(host::stored(&incident.host), &session.transcript, &id);
    let story = transcript.and_then(|files| read_story(&files, &incident).ok());
    let story =
        story.unwrap_or_else(|| Story::of(&incident, host::stored(&incident.host).client().agent));
    let folder = if incident.project == workspace.project.name() {
        workspace.project.root.clone()
    } else {
        incident.project.clone().into()
    };
    // The incident's own folder may be a worktree that is gone.
    let theirs = workspace.store()?.history(&Project::around(&folder, None)).read();
    let history = theirs.unwrap_or(history);
    let mut runs = history.runs_of(incident.id).to_vec();
    if runs.is_empty() {
        let store = workspace.store()?;
        let earlier = session.runs.earlier_attempts.iter();
        runs.extend(earlier.filter_map(|id| store.session(id).read()?.runs.latest().cloned()));
    }
    let record = session.record;
    Ok(Some(Source { incident, other_incidents: incidents, record, runs, story, folder }))
}

fn in_file(file: &Path, wanted: Option<u64>, workspace: &Workspace) -> Result<Option<Source>> {
    let files =
        match Format::of(&transcript::Source::file(file)).with_context(|| unreadable(file))? {
            Format::Transcript(host, _) => SessionFiles::of(host, file),
            Format::Empty => return Ok(None),
            Format::HookEvents(_) | Format::Other => {
                bail!("{} is not the transcript of any known client", file.display())
            }
        };
    replayed(files, wanted, workspace, Vec::new)
}

/// A session without an incident of its own may be one of several stuck runs, which only its
/// `neighbours` can show.
fn replayed(
    files: SessionFiles,
    wanted: Option<u64>,
    workspace: &Workspace,
    neighbours: impl FnOnce() -> Vec<SessionFiles>,
) -> Result<Option<Source>> {
    let settings = workspace.config().sound()?.settings;
    let session_id = &files.id();
    let mut past = PastSession::named(session_id);
    play_all(&[Recording::Transcript(files.clone())], &settings, workspace, &mut past)?;
    if !past.incidents.iter().any(|entry| wanted.is_none_or(|id| entry.id.number() == id)) {
        let all: Vec<_> = neighbours().into_iter().map(Recording::Transcript).collect();
        play_all(&all, &settings, workspace, &mut past)?;
    }
    let PastSession { mut incidents, record, .. } = past;
    let Some(incident) = Source::take_main(&mut incidents, wanted) else { return Ok(None) };
    Ok(Some(Source {
        story: read_story(&files, &incident)?,
        incident,
        other_incidents: incidents,
        record,
        runs: Vec::new(),
        folder: files.cwd().unwrap_or_default().into(),
    }))
}

fn read_story(files: &SessionFiles, incident: &Entry) -> Result<Story> {
    let mut story = Story::of(incident, files.host.client().agent);
    let mut stream = Stream::new(files);
    while let Some((record, _)) = stream.next_record()? {
        story.see(&record.event, record.time / 1000);
    }
    Ok(story)
}
