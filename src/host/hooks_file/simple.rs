//! The wiring of a host that has one file of hooks for the user and one in the project.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::coverage::{self, Wired};
use super::edit;
use super::entry::{self, Subscription};
use crate::host::original_file::OriginalFile;
use crate::host::product::Product;
use crate::host::wiring::{Fault, Folders, Installation, Layer, Startup, Survey, Wiring};
use crate::system::json_file::{Dialect, JsonFile, member_or};
use crate::system::user_file::UserFile;

pub struct SimpleWiring {
    pub host: &'static Product,
    /// Below the host's config folder.
    pub user_file: &'static str,
    /// Below `project_folder`.
    pub project_file: &'static str,
    pub project_folder: fn(&Folders) -> &Path,
    /// The flags that move the client to another folder.
    pub folder_flags: &'static [&'static str],
    /// The variables that each entry asks the client to pass on to the hook.
    pub passed_variables: &'static [&'static str],
    pub dialect: Dialect,
    /// The `version` that the file must state, if any.
    pub version: Option<u32>,
    pub subscriptions: &'static [Subscription],
    /// What the person must do before the hooks of a layer run.
    pub trust_step: fn(Layer) -> Option<&'static str>,
    /// Why the hook in this file would not run.
    pub obstacle: fn(&WiredFile, &Folders, &Startup) -> Option<Fault>,
    /// The event of a failed shell command, less its session, folder and id.
    pub failure: fn() -> Value,
}

/// A settings file that starts the hook.
pub struct WiredFile<'a> {
    pub layer: Layer,
    pub path: &'a Path,
    pub settings: &'a Value,
    pub entries: &'a [Wired],
}

impl SimpleWiring {
    fn read(&self, file: &UserFile) -> Result<JsonFile> {
        ensure!(
            file.marked_as.is_none(),
            "it starts with a byte order mark, with which {} cannot read it. Save it as plain \
             UTF-8",
            self.host.name
        );
        JsonFile::read(file, self.dialect)
    }
}

impl Wiring for SimpleWiring {
    fn file(&self, layer: Layer, folders: &Folders) -> Option<PathBuf> {
        match layer {
            Layer::User => Some((self.host.config_dir)()?.join(self.user_file)),
            Layer::Project => Some((self.project_folder)(folders).join(self.project_file)),
            Layer::Local => None,
        }
    }

    fn wire(&self, file: &UserFile, request: &Installation) -> Result<String> {
        let settings = self.read(file)?;
        if let Some(version) = self.version {
            member_or(&settings.root(), "version", version.into());
        }
        let command = entry::command(&request.launcher, self.host);
        let mut entry = json!({"type": "command", "command": command});
        for &name in self.passed_variables {
            entry["env"][name] = format!("${{{name}:-}}").into();
        }
        edit::wire(&settings, self.subscriptions, &entry)?;
        Ok(settings.text())
    }

    fn unwire(&self, file: &UserFile, before: &OriginalFile) -> Result<Option<String>> {
        edit::unwire(file, self.dialect, before, |settings| {
            // `wire` added the version, and a file that holds nothing else can go.
            if let [only] = &settings.root().properties()[..]
                && self.version.is_some()
                && only.decoded_name().is_some_and(|name| name == "version")
            {
                only.clone().remove();
            }
        })
    }

    fn survey(&self, folders: &Folders, start: &Startup) -> Survey {
        let mut wired = Vec::new();
        let mut blocked = Vec::new();
        let mut obstacles = Vec::new();
        let mut faults = Vec::new();
        let mut files: Vec<_> = Layer::ALL
            .iter()
            .filter_map(|&layer| Some((layer, self.file(layer, folders)?)))
            .collect();
        // In the home folder the project's file is the user's.
        files.dedup_by(|a, b| a.1 == b.1);
        for (layer, path) in files {
            let settings = match UserFile::open(&path).and_then(|file| self.read(&file)) {
                Ok(settings) => settings.value,
                Err(error) => {
                    let detail = format!("{}: {error:#}", path.display());
                    faults.push(Fault::impaired(detail, "correct that file"));
                    continue;
                }
            };
            let own = Wired::all_in(&settings, layer, self.subscriptions);
            let file = WiredFile { layer, path: &path, settings: &settings, entries: &own };
            if !own.is_empty()
                && let Some(obstacle) = (self.obstacle)(&file, folders, start)
            {
                obstacles.push(obstacle);
                blocked.extend(own);
            } else {
                wired.extend(own);
            }
        }
        // A file whose hooks do not run is no fault while the other file guards the client.
        if wired.is_empty() {
            wired = blocked;
            faults.extend(obstacles);
        }
        let mut survey = coverage::survey(self.host, wired, self.subscriptions);
        survey.faults.splice(..0, faults);
        survey
    }

    fn made_up_failure(&self, folder: &Path, attempt: u32) -> Value {
        let mut event = (self.failure)();
        event["session_id"] = "doctor".into();
        event["cwd"] = json!(folder);
        event["tool_use_id"] = format!("doctor_{attempt}").into();
        event
    }

    /// A client that takes a worktree's hooks from the main checkout still looks for its folder in
    /// the worktree first.
    fn needed_folder(&self, folders: &Folders) -> Option<PathBuf> {
        let holder = (self.project_folder)(folders);
        let is_in_main_checkout = holder != folders.root && holder != folders.start;
        let in_worktree = folders.root.join(Path::new(self.project_file).parent()?);
        Some(in_worktree).filter(|_| is_in_main_checkout)
    }

    fn chosen_folder<'a>(&self, start: &Startup<'a>) -> Option<&'a str> {
        start.flags(self.folder_flags).last().map(|(_, folder)| folder)
    }

    fn advice(&self, request: &Installation) -> Vec<String> {
        let ready = format!("New {} sessions will use it.", self.host.name);
        vec![(self.trust_step)(request.layer).map_or(ready, str::to_owned)]
    }
}
