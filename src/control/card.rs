//! Finds the incident that a card is about, in the store or in transcripts, and all that goes with
//! it.

use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::engine::{Cause, Entry, Tripwire, shown_id};
use crate::host;
use crate::host::transcript::{self, Discovered, Format, SessionFiles, Source, Stream};
use crate::replay::{Recording, unreadable};
use crate::store::Project;
use crate::views::card::{CardInput, TranscriptFacts};
use crate::views::overview::log;
use crate::views::replay::PastSessions;
use crate::workspace::Workspace;

pub struct Search<'a> {
    pub workspace: &'a Workspace,
    /// The incident's id, if the person gave one.
    pub wanted: Option<u64>,
    /// Replays recordings, and shows how that goes.
    pub play: &'a dyn Fn(&[Recording], &mut PastSessions) -> Result<()>,
}

impl Search<'_> {
    /// A session that was never hooked, or only after its loop, has its card in its transcript.
    pub fn in_session(&self, named: Option<&str>) -> Result<Option<CardInput>> {
        let workspace = self.workspace;
        let stored = self.in_store(named);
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
        self.replayed(files, || workspace.transcripts(&project).sessions)
    }

    fn in_store(&self, named: Option<&str>) -> Result<Option<CardInput>> {
        let Self { workspace, wanted, .. } = *self;
        let store = workspace.store()?;
        let mut incidents = log::incidents(store, workspace.now);
        // Stuck runs that still hold the project come before what happened within the latest of
        // them.
        let history = workspace.history();
        incidents.sort_by_key(|entry| history.incidents().all(|open| open.entry.id != entry.id));
        incidents.sort_by_key(|entry| Some(entry.id.number()) != wanted);
        let Some(id) = session_in_question(named, &incidents, workspace)? else { return Ok(None) };
        incidents.retain(|entry| entry.session_id == id);
        let Some(incident) = CardInput::take_main(&mut incidents, wanted) else { return Ok(None) };
        let session = store.session(&id).read().unwrap_or_default();
        let host = host::stored(&incident.host);
        let transcript = transcript::find(host, &session.transcript, &id);
        let facts = transcript.and_then(|files| read_facts(&files, &incident).ok());
        let facts = facts.unwrap_or_else(|| TranscriptFacts::of(&incident, host.client().agent));
        let folder = workspace.project.folder_of(&incident.project).to_owned();
        // The incident's own folder may be a worktree that is gone.
        let theirs = store.history(&Project::around(&folder, None)).read();
        let history = theirs.unwrap_or(history);
        let mut runs = history.runs_of(incident.id).to_vec();
        if runs.is_empty() {
            let earlier = session.runs.earlier_attempts.iter();
            runs.extend(earlier.filter_map(|id| store.session(id).read()?.runs.latest().cloned()));
        }
        let record = session.record;
        Ok(Some(CardInput { incident, other_incidents: incidents, record, runs, facts, folder }))
    }

    pub fn in_file(&self, file: &Path) -> Result<Option<CardInput>> {
        let files = match Format::of(&Source::file(file)).with_context(|| unreadable(file))? {
            Format::Transcript(host, _) => SessionFiles::of(host, file),
            Format::Empty => return Ok(None),
            Format::HookEvents(_) | Format::Other => {
                bail!("{} is not the transcript of any known client", file.display())
            }
        };
        self.replayed(files, Vec::new)
    }

    /// A session without an incident of its own may be one of several stuck runs, which only its
    /// `neighbours` can show.
    fn replayed(
        &self,
        files: SessionFiles,
        neighbours: impl FnOnce() -> Vec<SessionFiles>,
    ) -> Result<Option<CardInput>> {
        let Self { wanted, play, .. } = *self;
        let mut past = PastSessions::default();
        play(&[Recording::Transcript(files.clone())], &mut past)?;
        if !past.incidents.iter().any(|entry| wanted.is_none_or(|id| entry.id.number() == id)) {
            let all: Vec<_> = neighbours().into_iter().map(Recording::Transcript).collect();
            play(&all, &mut past)?;
        }
        let PastSessions { mut incidents, mut records } = past;
        let Some(incident) = CardInput::take_main(&mut incidents, wanted) else { return Ok(None) };
        incidents.retain(|other| other.session_id == incident.session_id);
        let record = records.remove(&incident.session_id).unwrap_or_default();
        Ok(Some(CardInput {
            facts: read_facts(&files, &incident)?,
            incident,
            other_incidents: incidents,
            record,
            runs: Vec::new(),
            folder: files.cwd().unwrap_or_default().into(),
        }))
    }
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

fn read_facts(files: &SessionFiles, incident: &Entry) -> Result<TranscriptFacts> {
    let mut facts = TranscriptFacts::of(incident, files.host.client().agent);
    let mut stream = Stream::new(files);
    let mut is_own = true;
    while let Some((record, _)) = stream.next_record()? {
        is_own = record.session_id.map_or(is_own, |id| shown_id(&id) == incident.session_id);
        if is_own {
            facts.see(&record.event, record.time / 1000);
        }
    }
    Ok(facts)
}
