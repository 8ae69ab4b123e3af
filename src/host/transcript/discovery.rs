//! Finds sessions: where their hosts keep them, or in the files and folders that a person names.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::format::Format;
use super::session::{SessionFiles, Transcript, group, subagents_of};
use crate::host::reading::{LeftOut, Source, Walk, Wanted};
use crate::host::{self, Host};

const UNKNOWN_FORMAT: &str = "neither a known client's transcript or JSON log, nor hook events";

/// Which sessions are a project's.
pub struct Scope<'a> {
    pub root: &'a Path,
    /// The folders of all its worktrees.
    pub checkouts: &'a [PathBuf],
    /// Whether a session that recorded this folder is the project's.
    pub holds: &'a dyn Fn(&str) -> bool,
}

#[derive(Default)]
pub struct Discovered {
    pub sessions: Vec<SessionFiles>,
    pub hook_events: Vec<(&'static dyn Host, PathBuf)>,
    pub left_out: LeftOut,
}

impl Discovered {
    /// The past sessions of every project, on every host.
    pub fn everywhere(here: &Path) -> Self {
        let mut found = Self::default();
        for &host in host::ALL {
            let sessions = kept_by(host, &Wanted::All { here }, &|_| true, &mut found.left_out);
            found.sessions.extend(sessions);
        }
        found
    }

    /// A project's past sessions. Each says itself where it ran, since the folders in which clients
    /// file them are named after paths in ways that several projects can share.
    pub fn in_project(scope: &Scope) -> Self {
        let mut found = Self::default();
        let wanted = Wanted::Project { root: scope.root, holds: scope.holds };
        for &host in host::ALL {
            let is_filed_here = |file: &Path| {
                scope.checkouts.iter().any(|each| host.transcripts().is_filed_under(file, each))
            };
            let is_own = |files: &SessionFiles| match files.cwd() {
                Some(cwd) => (scope.holds)(cwd),
                None => is_filed_here(files.first()),
            };
            let sessions = kept_by(host, &wanted, &is_filed_here, &mut found.left_out);
            found.sessions.extend(sessions.into_iter().filter(is_own));
        }
        found
    }

    /// Only a path that does not exist is an error. A named transcript brings its subagents' files.
    pub fn in_paths(paths: &[PathBuf]) -> Result<Self> {
        let mut found = Self::default();
        let mut walk = Walk::default();
        let mut in_folders = Vec::new();
        let mut named = Vec::new();
        for path in paths {
            let metadata =
                path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
            if metadata.is_dir() {
                in_folders.extend(walk.files_below(path, &mut found.left_out));
            } else if walk.is_new(path) {
                named.push(path.clone());
            }
        }
        in_folders
            .retain(|file| !host::ALL.iter().any(|host| host.transcripts().is_companion(file)));
        let mut named = found.sort_out(named);
        let mut in_folders = found.sort_out(in_folders);
        for &host in host::ALL {
            let take_own = |all: &mut Vec<(&dyn Host, Transcript)>| -> Vec<Transcript> {
                let own = all.extract_if(.., |(owner, _)| owner.id() == host.id());
                own.map(|(_, transcript)| transcript).collect()
            };
            let mut transcripts = take_own(&mut named);
            let subagents = subagents_of(host, &transcripts, None);
            transcripts.extend(subagents.into_iter().filter(|each| walk.is_new(&each.source.path)));
            transcripts.extend(take_own(&mut in_folders));
            found.sessions.extend(group(host, transcripts));
        }
        Ok(found)
    }

    /// Returns the transcripts among these files, and takes note of the rest.
    fn sort_out(&mut self, files: Vec<PathBuf>) -> Vec<(&'static dyn Host, Transcript)> {
        let sources: Vec<Source> = files.into_iter().map(Source::file).collect();
        let formats: Vec<_> = sources.par_iter().map(Format::of).collect();
        let mut transcripts = Vec::new();
        for (source, format) in sources.into_iter().zip(formats) {
            match format {
                Ok(Format::Transcript(host, opening)) => {
                    transcripts.push((host, Transcript { source, opening }));
                }
                Ok(Format::HookEvents(host)) => self.hook_events.push((host, source.path)),
                Ok(Format::Empty) => {}
                Ok(Format::Other) => self.left_out.add(source.path.display(), UNKNOWN_FORMAT),
                Err(error) => self.left_out.add(source.path.display(), error),
            }
        }
        transcripts
    }
}

/// A file that is not understood is noted only if it `may_matter`.
fn kept_by(
    host: &'static dyn Host,
    wanted: &Wanted,
    may_matter: &dyn Fn(&Path) -> bool,
    left_out: &mut LeftOut,
) -> Vec<SessionFiles> {
    let format = host.transcripts();
    let mut sources: Vec<_> = files_of(host, left_out).into_iter().map(Source::file).collect();
    sources.extend(format.export(wanted, left_out));
    let openings: Vec<_> = sources.par_iter().map(|source| format.opening(source)).collect();
    let mut transcripts = Vec::new();
    for (source, opening) in sources.into_iter().zip(openings) {
        match opening {
            Ok(Some(opening)) => transcripts.push(Transcript { source, opening }),
            // A session that has only just started has an empty file.
            Ok(None) if !may_matter(&source.path) || is_empty(&source.path) => {}
            Ok(None) => {
                left_out.add(source.path.display(), format!("no transcript of {}", host.name()));
            }
            Err(error) => left_out.add(source.path.display(), error),
        }
    }
    group(host, transcripts)
}

fn is_empty(file: &Path) -> bool {
    file.metadata().is_ok_and(|found| found.len() == 0)
}

fn files_of(host: &dyn Host, left_out: &mut LeftOut) -> Vec<PathBuf> {
    let format = host.transcripts();
    let mut walk = Walk::default();
    let mut folders = format.folders();
    folders.retain(|folder| !matches!(folder.try_exists(), Ok(false)));
    let files = folders.iter().flat_map(|folder| walk.files_below(folder, left_out));
    files.filter(|file| format.has_own_name(file) && !format.is_companion(file)).collect()
}

/// A session's transcript, at the path that was recorded or else wherever its host keeps it.
pub fn find(host: &'static dyn Host, recorded: &str, session_id: &str) -> Option<SessionFiles> {
    if Path::new(recorded).is_file() {
        return Some(SessionFiles::of(host, Path::new(recorded)));
    }
    let wanted = Wanted::Session(session_id);
    let sessions = kept_by(host, &wanted, &|_| false, &mut LeftOut::default());
    sessions
        .into_iter()
        .find(|files| files.opening().thread == session_id || files.id() == session_id)
}
