//! Finds the recordings in files and folders.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use super::recording::{Recording, unreadable};
use crate::host::transcript::{self, Format, SessionFiles};
use crate::host::{self, Host};

/// A file that is named and cannot be used is an error. One in a folder goes to `complain`.
pub fn recordings_in(paths: &[PathBuf], complain: &dyn Fn(&str)) -> Result<Vec<Recording>> {
    let mut given = Given::default();
    paths.iter().try_for_each(|path| given.add(path, complain))?;
    let mut recordings = Vec::new();
    for &host in host::ALL {
        let own = given.transcripts.extract_if(.., |(owner, _)| owner.id() == host.id());
        let sessions = transcript::group(host, own.map(|(_, file)| file).collect());
        recordings.extend(sessions.into_iter().map(Recording::Transcript));
    }
    recordings.extend(given.hook_events);
    Ok(recordings)
}

/// What the paths on the command line hold.
#[derive(Default)]
struct Given {
    transcripts: Vec<(&'static dyn Host, PathBuf)>,
    hook_events: Vec<Recording>,
}

impl Given {
    fn add(&mut self, path: &Path, complain: &dyn Fn(&str)) -> Result<()> {
        if path.metadata().with_context(|| unreadable(path))?.is_dir() {
            return self.add_folder(path, complain);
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

    fn add_folder(&mut self, folder: &Path, complain: &dyn Fn(&str)) -> Result<()> {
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
