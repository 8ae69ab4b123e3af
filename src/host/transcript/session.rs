//! The files that make up one session.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::host::Host;
use crate::host::reading::{Opening, Source, entries};

/// Subagents start subagents, but never this deep. It ends a circle of parents.
const MAX_DEPTH: usize = 16;

/// One file, of a main thread or of a subagent.
#[derive(Clone)]
pub struct Transcript {
    pub source: Source,
    pub opening: Opening,
}

#[derive(Clone)]
pub struct SessionFiles {
    pub host: &'static dyn Host,
    /// The main thread's comes first, unless that is missing. There is at least one.
    pub(super) transcripts: Vec<Transcript>,
}

impl SessionFiles {
    /// One transcript with its subagents' files, wherever its host keeps those.
    pub fn of(host: &'static dyn Host, path: &Path) -> Self {
        Self { host, transcripts: with_subagents(host, path, None) }
    }

    pub fn first(&self) -> &Path {
        &self.transcripts[0].source.path
    }

    pub fn opening(&self) -> &Opening {
        &self.transcripts[0].opening
    }

    /// A transcript that names no session is known by its file's name.
    pub fn id(&self) -> String {
        let stem = || self.first().file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.opening().session_id.clone().unwrap_or_else(stem)
    }

    /// The folder that it recorded first.
    pub fn cwd(&self) -> Option<&str> {
        self.transcripts.iter().find_map(|each| each.opening.cwd.as_deref())
    }
}

/// The files of a live session's subagents, or only those that were written `since` a time.
pub fn subagent_files(host: &dyn Host, main: &Path, since: Option<SystemTime>) -> Vec<PathBuf> {
    // A session that keeps no transcript names none.
    if main.as_os_str().is_empty() {
        return Vec::new();
    }
    with_subagents(host, main, since).into_iter().skip(1).map(|each| each.source.path).collect()
}

fn with_subagents(host: &dyn Host, path: &Path, since: Option<SystemTime>) -> Vec<Transcript> {
    let source = Source::file(path);
    // A live session's subagent can have rows before its main thread has.
    let unwritten = || {
        let thread = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Opening { thread, ..Opening::default() }
    };
    let opening = path.is_file().then(|| host.transcripts().opening(&source).ok().flatten());
    let main = Transcript { source, opening: opening.flatten().unwrap_or_else(unwritten) };
    let mut family = subagents_of(host, std::slice::from_ref(&main), since);
    family.insert(0, main);
    family
}

/// The subagents that belong to any of `mains`. Each folder is listed once, however many there are.
pub(super) fn subagents_of(
    host: &dyn Host,
    mains: &[Transcript],
    since: Option<SystemTime>,
) -> Vec<Transcript> {
    let format = host.transcripts();
    let mains = mains.iter().filter(|each| each.opening.parent.is_none());
    let mut places = BTreeSet::new();
    for nearby in mains.clone().map(|main| format.nearby(&main.source.path)) {
        places.extend(nearby.folders.into_iter().map(|folder| (folder, nearby.prefix)));
    }
    let mut found = Vec::new();
    for (folder, prefix) in &places {
        let is_candidate = |path: &PathBuf| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(prefix))
                && format.has_own_name(path)
                && path.metadata().is_ok_and(|it| it.is_file() && it.modified().ok() >= since)
        };
        for source in entries(folder).filter(is_candidate).map(Source::file) {
            if let Ok(Some(opening)) = format.opening(&source)
                && opening.parent.is_some()
            {
                found.push(Transcript { source, opening });
            }
        }
    }
    let threads: BTreeSet<&str> = mains.map(|main| &*main.opening.thread).collect();
    let parents = parents(&found);
    found.retain(|agent| threads.contains(root_of(&agent.opening, &parents)));
    found.sort_by(|a, b| a.source.path.cmp(&b.source.path));
    found
}

/// Puts each subagent's file with its session's.
pub(super) fn group(host: &'static dyn Host, transcripts: Vec<Transcript>) -> Vec<SessionFiles> {
    let (mains, agents): (Vec<_>, Vec<_>) =
        transcripts.into_iter().partition(|each| each.opening.parent.is_none());
    let mut by_thread: BTreeMap<String, Vec<SessionFiles>> = BTreeMap::new();
    for main in mains {
        let namesakes = by_thread.entry(main.opening.thread.clone()).or_default();
        namesakes.push(SessionFiles { host, transcripts: vec![main] });
    }
    let parents = parents(&agents);
    for agent in agents {
        let namesakes = by_thread.entry(root_of(&agent.opening, &parents).to_owned()).or_default();
        // A backup has the same ids, and lies farther away.
        let shared_folders = |session: &&mut SessionFiles| {
            let pairs = session.first().iter().zip(&agent.source.path);
            pairs.take_while(|(own, other)| own == other).count()
        };
        match namesakes.iter_mut().max_by_key(shared_folders) {
            Some(session) => session.transcripts.push(agent),
            None => namesakes.push(SessionFiles { host, transcripts: vec![agent] }),
        }
    }
    by_thread.into_values().flatten().collect()
}

fn parents(agents: &[Transcript]) -> HashMap<String, String> {
    let link =
        |each: &Transcript| Some((each.opening.thread.clone(), each.opening.parent.clone()?));
    agents.iter().filter_map(link).collect()
}

/// The main thread from which a subagent descends.
fn root_of<'a>(agent: &'a Opening, parents: &'a HashMap<String, String>) -> &'a str {
    let ancestors = std::iter::successors(agent.parent.as_ref(), |thread| parents.get(*thread));
    ancestors.take(MAX_DEPTH).last().unwrap_or(&agent.thread)
}
