//! The wiring of a host that has one file of hooks for the user and one in the project.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::{Before, Subscription, Wired};
use crate::host::Host;
use crate::host::wiring::{Fault, Harm, Layer, Request, Site, Start, Survey, Wiring};
use crate::system::json_file::{self, Dialect, JsonFile};
use crate::system::user_file::UserFile;

pub struct SimpleWiring {
    pub host: &'static dyn Host,
    pub program: &'static str,
    /// Below the host's config folder, and below the project's root.
    pub user_file: &'static str,
    pub project_file: &'static str,
    pub dialect: Dialect,
    /// The `version` that the file must state, if any.
    pub version: Option<u32>,
    pub subscriptions: &'static [Subscription],
    pub folder_variables: &'static [&'static str],
    /// What the person must do before the hooks of a layer run.
    pub trust_step: fn(Layer) -> Option<&'static str>,
    /// Why the hook in this file, with these settings, would not run.
    pub obstacle: fn(&Path, &Value, &Start) -> Option<Fault>,
    /// The event of a failed shell command, less its session, folder and id.
    pub failure: fn() -> Value,
}

impl SimpleWiring {
    fn read(&self, file: &UserFile) -> Result<JsonFile> {
        ensure!(
            file.marked_as.is_none(),
            "it starts with a byte order mark, with which {} cannot read it. Save it as plain \
             UTF-8",
            self.host.name()
        );
        JsonFile::read(file, self.dialect)
    }
}

impl Wiring for SimpleWiring {
    fn program(&self) -> &'static str {
        self.program
    }

    fn file(&self, layer: Layer, site: &Site) -> Option<PathBuf> {
        match layer {
            Layer::User => Some(self.host.config_dir()?.join(self.user_file)),
            Layer::Project => Some(site.root.join(self.project_file)),
            Layer::Local => None,
        }
    }

    fn wire(&self, file: &UserFile, request: &Request) -> Result<String> {
        let settings = self.read(file)?;
        if let Some(version) = self.version {
            json_file::member_or(
                &settings.root(),
                "version",
                json_file::input_value(&version.into()),
            );
        }
        let command = super::command(&request.launcher, self.host);
        super::wire(
            &settings,
            self.subscriptions,
            &json!({"type": "command", "command": command}),
        )?;
        Ok(settings.text())
    }

    fn unwire(&self, file: &UserFile, before: &Before) -> Result<Option<String>> {
        super::unwire(file, self.dialect, before, |settings| {
            // A version alone states nothing.
            if let [only] = &settings.root().properties()[..]
                && self.version.is_some()
                && only.decoded_name().is_some_and(|name| name == "version")
            {
                only.clone().remove();
            }
        })
    }

    fn survey(&self, site: &Site, start: &Start) -> Survey {
        let mut wired = Vec::new();
        let mut faults = Vec::new();
        let mut files: Vec<_> =
            Layer::ALL.iter().filter_map(|&layer| Some((layer, self.file(layer, site)?))).collect();
        // In the home folder the project's file is the user's.
        files.dedup_by(|a, b| a.1 == b.1);
        for (layer, path) in files {
            match UserFile::open(&path).and_then(|file| self.read(&file)) {
                Ok(settings) => {
                    let own = Wired::all_in(&settings.value, layer, self.subscriptions);
                    if !own.is_empty() {
                        faults.extend((self.obstacle)(&path, &settings.value, start));
                    }
                    wired.extend(own);
                }
                Err(error) => {
                    faults.push(Fault::new(
                        Harm::Impaired,
                        format!("{}: {error:#}", path.display()),
                        "correct that file",
                    ));
                }
            }
        }
        let mut survey = super::survey(self.host, wired, self.subscriptions);
        survey.faults.splice(..0, faults);
        survey
    }

    fn made_up_failure(&self, folder: &Path, attempt: u32) -> Vec<Value> {
        let mut event = (self.failure)();
        event["session_id"] = "doctor".into();
        event["cwd"] = json!(folder);
        event["tool_use_id"] = format!("doctor_{attempt}").into();
        vec![event]
    }

    fn folder_variables(&self) -> &'static [&'static str] {
        self.folder_variables
    }

    fn advice(&self, request: &Request) -> Vec<String> {
        let ready = format!("New {} sessions will use it.", self.host.name());
        vec![(self.trust_step)(request.layer).map_or(ready, str::to_owned)]
    }
}
