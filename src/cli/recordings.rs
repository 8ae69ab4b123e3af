//! Finds the recordings that a command is pointed at.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::host;
use crate::host::transcript::{self, SessionFiles};
use crate::render::terminal::complain;
use crate::replay::{Recording, recordings_in};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Sources {
    /// Transcripts or recorded hook events, or folders of them [default: this project's past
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

    pub fn find(&self, workspace: &Workspace) -> Result<Vec<Recording>> {
        if !self.paths.is_empty() {
            return recordings_in(&self.paths, &complain);
        }
        Ok(self.past_sessions(workspace)?.into_iter().map(Recording::Transcript).collect())
    }

    fn past_sessions(&self, workspace: &Workspace) -> Result<Vec<SessionFiles>> {
        let usual = host::DEFAULT.transcripts().folder();
        let usual = usual.context("there is no home folder: set HOME, or name a file")?;
        let (sessions, hint) = if self.all {
            (transcript::all_sessions(), "")
        } else {
            let hint = " for this project; --all reads every project's";
            (workspace.transcripts(&workspace.project), hint)
        };
        if sessions.is_empty() {
            complain(&format!("found no past sessions in {}{hint}", usual.display()));
        }
        Ok(sessions)
    }
}
