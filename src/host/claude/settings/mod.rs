//! Claude Code's settings files, and what they say about the binary's wiring.

pub mod edit;
mod splice;
pub mod wiring;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::event::Kind;
use crate::json_file::{Dialect, JsonFile};

/// The settings files, from the lowest precedence to the highest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layer {
    User,
    Project,
    Local,
}

impl Layer {
    pub const ALL: [Self; 3] = [Self::User, Self::Project, Self::Local];

    /// `project_folder` is the project's `.claude` folder.
    pub fn file(self, project_folder: &Path) -> Option<PathBuf> {
        match self {
            Self::User => Some(super::config_dir()?.join("settings.json")),
            Self::Project => Some(project_folder.join("settings.json")),
            Self::Local => Some(project_folder.join("settings.local.json")),
        }
    }

    /// The flag with which `install` and `uninstall` choose it.
    pub fn flag(self) -> &'static str {
        match self {
            Self::User => " --user",
            Self::Project => "",
            Self::Local => " --local",
        }
    }
}

/// One of the binary's hook entries.
#[derive(Debug)]
pub struct Wired {
    pub layer: Layer,
    pub event: Kind,
    pub hook: Value,
}

/// What the settings in force for a project say.
#[derive(Default)]
pub struct Survey {
    pub wired: Vec<Wired>,
    pub plugin_enabled: bool,
    /// The file whose `disableAllHooks` is in force.
    pub disabled_by: Option<PathBuf>,
    pub unreadable: Vec<String>,
}

/// Whether a group's matcher lets every occurrence of the event through.
fn covers(event: Kind, matcher: &Value) -> bool {
    event == Kind::UserPromptExpansion
        || matches!(matcher.as_str().unwrap_or_default(), "" | "*" | ".*")
}

pub fn survey(project_folder: &Path) -> Survey {
    let (mut survey, mut read) = (Survey::default(), Vec::new());
    for (layer, path) in
        Layer::ALL.into_iter().filter_map(|layer| Some((layer, layer.file(project_folder)?)))
    {
        // In the home folder, the project's file is the user's.
        if !read.contains(&path) {
            if let Err(error) = survey.add(layer, &path) {
                survey.unreadable.push(format!("{error:#}").replace(" was left as it is", ""));
            }
            read.push(path);
        }
    }
    survey
}

/// The status line that the binary's hides: the project's or the user's own, or one that the binary's replaced there.
pub fn inherited_status_line(project_folder: &Path) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct Settings {
        #[serde(rename = "statusLine")]
        status_line: StatusLine,
    }
    #[derive(serde::Deserialize)]
    struct StatusLine {
        command: String,
    }
    [Layer::Project, Layer::User].into_iter().find_map(|layer| {
        let text = crate::encoding::decode_lossy(&std::fs::read(layer.file(project_folder)?).ok()?);
        wiring::foreign_status_line(
            &serde_json::from_str::<Settings>(&text).ok()?.status_line.command,
        )
    })
}

impl Survey {
    fn add(&mut self, layer: Layer, path: &Path) -> Result<()> {
        let settings = JsonFile::open(path, Dialect::Strict)?.value;
        let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
        for event in wiring::EVENTS {
            let groups = items(&settings["hooks"][event.name()])
                .into_iter()
                .filter(|group| covers(event, &group["matcher"]));
            self.wired.extend(
                groups
                    .flat_map(|group| items(&group["hooks"]))
                    .filter(wiring::is_own_hook)
                    .map(|hook| Wired { layer, event, hook }),
            );
        }
        if let Some(disabled) = settings["disableAllHooks"].as_bool() {
            self.disabled_by = disabled.then(|| path.to_owned());
        }
        if let Some((_, enabled)) = settings["enabledPlugins"]
            .as_object()
            .into_iter()
            .flatten()
            .find(|(name, _)| name.starts_with("retry-breaker@"))
        {
            self.plugin_enabled = *enabled == true;
        }
        Ok(())
    }

    /// The folder to start in, if a client started in `launch` would miss the wiring. From a subfolder it reads
    /// the repository's local settings, but not its shared ones.
    pub fn only_when_started_in<'a>(
        &self,
        project_folder: &'a Path,
        launch: &Path,
    ) -> Option<&'a Path> {
        let shared_only =
            !self.wired.is_empty() && self.wired.iter().all(|wired| wired.layer == Layer::Project);
        project_folder
            .parent()
            .filter(|home| shared_only && !self.plugin_enabled && *home != launch)
    }

    pub fn is_wired(&self, event: Kind) -> bool {
        self.plugin_enabled || self.wired.iter().any(|wired| wired.event == event)
    }
}
