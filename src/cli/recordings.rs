//! Finds the recordings that a command is pointed at.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::playback::NOTHING_READ;
use crate::host::transcript::Discovered;
use crate::render::terminal::complain;
use crate::replay::Recording;
use crate::system::home_dir;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Sources {
    /// Transcripts, JSON logs or recorded hook events, or folders of them [default: this project's past
    /// sessions]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Read every project's past sessions
    #[arg(long, conflicts_with = "paths")]
    all: bool,
}

/// Whose sessions a command is pointed at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    ThisProject,
    AllProjects,
    Paths,
}

impl Sources {
    pub fn extent(&self) -> Extent {
        match (self.all, self.paths.is_empty()) {
            (true, _) => Extent::AllProjects,
            (false, true) => Extent::ThisProject,
            (false, false) => Extent::Paths,
        }
    }

    /// Says on stderr what it leaves out. It is an error if that is all that there is.
    pub fn find(&self, workspace: &Workspace) -> Result<Vec<Recording>> {
        let found = match self.extent() {
            Extent::Paths => Discovered::in_paths(&self.paths)?,
            Extent::AllProjects => Discovered::everywhere(&workspace.project.root),
            Extent::ThisProject => workspace.transcripts(&workspace.project),
        };
        let recordings = readable(found)?;
        if recordings.is_empty() {
            ensure!(self.paths.is_empty(), "found no transcript or log there");
            ensure!(home_dir().is_some(), "there is no home folder: set HOME, or name a file");
            let hint = if self.all { "" } else { " for this project; --all reads every project's" };
            complain(&format!("found no past sessions{hint}"));
        }
        Ok(recordings)
    }
}

pub fn readable(found: Discovered) -> Result<Vec<Recording>> {
    found.left_out.notes().for_each(|note| complain(&note));
    let sessions = found.sessions.into_iter().map(Recording::Transcript);
    let events =
        found.hook_events.into_iter().map(|(host, file)| Recording::HookEvents(host, file));
    let recordings: Vec<_> = sessions.chain(events).collect();
    ensure!(!recordings.is_empty() || found.left_out.is_empty(), NOTHING_READ);
    Ok(recordings)
}
