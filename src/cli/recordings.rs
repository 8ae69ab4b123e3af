//! Finds the recordings that a command is pointed at.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use crate::host::transcript::{self, Format, SessionFiles};
use crate::host::{self, Host};
use crate::render::terminal::complain;
use crate::replay::{Recording, unreadable};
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
        if self.paths.is_empty() {
            return Ok(self
                .past_sessions(workspace)?
                .into_iter()
                .map(Recording::Transcript)
                .collect());
        }
        let mut given = Given::default();
        self.paths.iter().try_for_each(|path| given.add(path))?;
        let mut recordings = Vec::new();
        for &host in host::ALL {
            let own = given.transcripts.extract_if(.., |(owner, _)| owner.id() == host.id());
            let sessions = transcript::group(host, own.map(|(_, file)| file).collect());
            recordings.extend(sessions.into_iter().map(Recording::Transcript));
        }
        recordings.extend(given.hook_events);
        Ok(recordings)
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

/// What the paths on the command line hold.
#[derive(Default)]
struct Given {
    transcripts: Vec<(&'static dyn Host, PathBuf)>,
    hook_events: Vec<Recording>,
}

impl Given {
    fn add(&mut self, path: &Path) -> Result<()> {
        if path.metadata().with_context(|| unreadable(path))?.is_dir() {
            return self.add_folder(path);
        }
        match Format::of(path).with_context(|| unreadable(path))? {
            Format::Transcript(host) => {
                let files = SessionFiles::of(host, path);
                self.transcripts.extend(files.all().map(|file| (host, file.clone())));
            }
            Format::HookEvents(host) => {
                self.hook_events.push(Recording::HookEvents(host, path.to_owned()));
            }
            Format::Empty => {}
            Format::Other => bail!(
                "{} is neither an agent's transcript nor recorded hook events, one JSON object a \
                 line",
                path.display()
            ),
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        let files = transcript::files_in_any_form(folder).with_context(|| unreadable(folder))?;
        if files.is_empty() {
            complain(&format!("found no .jsonl file in {}", folder.display()));
        }
        let formats: Vec<_> = files.par_iter().map(|file| Format::of(file)).collect();
        for (file, format) in files.into_iter().zip(formats) {
            match format.with_context(|| unreadable(&file)) {
                Ok(Format::Transcript(host)) => self.transcripts.push((host, file)),
                Ok(Format::HookEvents(host)) => {
                    self.hook_events.push(Recording::HookEvents(host, file));
                }
                Ok(Format::Empty) => {}
                // Clients keep other JSON beside their transcripts.
                Ok(Format::Other) if file.extension().is_some_and(|ending| ending == "json") => {}
                Ok(Format::Other) => {
                    complain(&format!("passed over {}, which is no transcript", file.display()));
                }
                Err(error) => complain(&format!("{error:#}")),
            }
        }
        Ok(())
    }
}
