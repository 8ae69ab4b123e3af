//! Reads the settings as a client would, to tell whether the hook would run.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::files::{FOLDER, LOCAL_FILE, SHARED_FILE, launch_folder, read, user_file};
use super::switches::{self, SOURCES_FLAG};
use super::wiring::{FIRST_TO_SKIP_UNKNOWN_EVENTS, fatal_events, is_at_least, subscriptions};
use crate::host::claude::product::PRODUCT;
use crate::host::hooks_file::{self, Wired};
use crate::host::json::items;
use crate::host::launcher::Launcher;
use crate::host::wiring::{Fault, Folders, Harm, Layer, Startup, Survey, Version};

/// A malformed entry under one of these stops all hooks of its file. Elsewhere it is skipped.
const GUARDING_EVENTS: &[&str] = &["PreToolUse", "PermissionRequest"];
const ENTRY_TYPES: &[&str] = &["command", "prompt", "agent", "http", "mcp_tool"];

/// What the settings in force say, put together.
#[derive(Default)]
pub struct InForce {
    pub wired: Vec<Wired>,
    /// The entries of the administrator's settings, which no other setting turns off.
    managed: Vec<Wired>,
    plugin_enabled: bool,
    /// The setting that turns off the hooks in `wired` and the plugin's, and its file.
    pub disabled_by: Option<(&'static str, PathBuf)>,
    /// Why the client reads no hooks from a file, and the fix.
    pub ignored: Vec<(String, String)>,
}

/// A client reads the shared file of its launch folder alone, and the repository's local one too.
fn files(launch: &Path, folders: &Folders) -> Vec<(Layer, PathBuf)> {
    let in_folder = |folder: &Path, name| folder.join(FOLDER).join(name);
    let candidates = [
        (Layer::User, user_file()),
        (Layer::Project, Some(in_folder(launch, SHARED_FILE))),
        (Layer::Local, Some(in_folder(launch, LOCAL_FILE))),
        (Layer::Local, folders.main_checkout.as_ref().map(|main| in_folder(main, LOCAL_FILE))),
    ];
    let mut files: Vec<_> =
        candidates.into_iter().filter_map(|(layer, path)| Some((layer, path?))).collect();
    // In the home folder the project's file is the user's, and the launch folder may be the main
    // one.
    files.dedup_by(|one, other| one.1 == other.1);
    files
}

impl InForce {
    pub fn read(launch: &Path, folders: &Folders, start: &Startup) -> Self {
        let mut found = Self::default();
        for (layer, path) in files(launch, folders) {
            if !switches::reads(layer, start) {
                continue;
            }
            match read(&path) {
                Ok(settings) => found.add(layer, &path, &settings, start.version),
                Err(error) => found.ignored.push((
                    format!("{error:#}"),
                    "correct that file, as Claude Code reads no hooks from it".to_owned(),
                )),
            }
        }
        for (path, settings) in switches::managed_settings() {
            found.add_managed(path, &settings);
        }
        found
    }

    fn add(&mut self, layer: Layer, path: &Path, settings: &Value, version: Option<Version>) {
        let shown = path.display();
        if let Some(event) = fatal_events(version).find(|event| settings["hooks"][event].is_array())
        {
            return self.ignored.push((
                format!(
                    "{shown} names {event}, for which this Claude Code ignores the whole file, \
                     permission rules included"
                ),
                format!("run {}, or `claude update`", layer.command("install", PRODUCT)),
            ));
        }
        // Its hooks still count as wired, since a newer client may know more values.
        if let Some((name, expected)) = super::invalid::first_in(settings) {
            self.ignored.push((
                format!("{shown}: {name} is not valid, so Claude Code ignores the whole file"),
                format!("make it {expected}"),
            ));
        }
        if let Some(place) = malformed(settings, version) {
            self.ignored.push((
                format!("{shown}: {place} is malformed, which stops every hook of that file"),
                "make it like {\"matcher\": \"Bash\", \"hooks\": [{\"type\": \"command\", \
                 \"command\": \"…\"}]}, or remove it"
                    .to_owned(),
            ));
        } else {
            // The same entry in a worktree's local file and in the repository's runs once.
            let mut wired = Wired::all_in(settings, layer, &subscriptions(None));
            wired.retain(|new| {
                !self.wired.iter().any(|old| (old.event, &old.entry) == (new.event, &new.entry))
            });
            self.wired.extend(wired);
        }
        if let Some(disabled) = settings["disableAllHooks"].as_bool() {
            self.disabled_by = Some(("disableAllHooks", path.to_owned())).filter(|_| disabled);
        }
        self.plugin_enabled = enables_plugin(settings).unwrap_or(self.plugin_enabled);
    }

    fn add_managed(&mut self, path: PathBuf, settings: &Value) {
        self.managed.extend(Wired::all_in(settings, Layer::User, &subscriptions(None)));
        self.plugin_enabled = enables_plugin(settings).unwrap_or(self.plugin_enabled);
        if settings["disableAllHooks"] == true {
            self.managed.clear();
            self.disabled_by = Some(("disableAllHooks", path));
        } else if settings["allowManagedHooksOnly"] == true {
            if enables_plugin(settings) == Some(true) {
                self.managed.extend(plugin_entries());
            }
            self.disabled_by = Some(("allowManagedHooksOnly", path));
        }
    }

    fn is_wired(&self) -> bool {
        self.plugin_enabled || !self.wired.is_empty() || !self.managed.is_empty()
    }
}

fn enables_plugin(settings: &Value) -> Option<bool> {
    let plugins = settings["enabledPlugins"].as_object()?;
    let (_, enabled) = plugins.iter().find(|(name, _)| name.starts_with("retry-breaker@"))?;
    Some(*enabled == true)
}

/// The plugin holds the shared wiring.
fn plugin_entries() -> Vec<Wired> {
    let groups = json!([{"hooks": [{"command": hooks_file::command(&Launcher::Path, PRODUCT)}]}]);
    let events = subscriptions(None);
    let hooks: Value = events.iter().map(|wanted| (wanted.event, groups.clone())).collect();
    Wired::all_in(&json!({"hooks": hooks}), Layer::Project, &events)
}

/// The place of an entry, of whichever tool, for which the client drops all the file's hooks.
fn malformed(settings: &Value, version: Option<Version>) -> Option<String> {
    let is_sound_entry = |entry: &Value| {
        entry["type"].as_str().is_some_and(|kind| ENTRY_TYPES.contains(&kind))
            && (entry["type"] != "command" || entry["command"].is_string())
            && entry.get("timeout").is_none_or(Value::is_number)
    };
    let is_sound = |group: &Value| {
        group.get("matcher").is_none_or(Value::is_string)
            && group["hooks"].as_array().is_some_and(|entries| entries.iter().all(is_sound_entry))
    };
    let is_lenient = is_at_least(version, FIRST_TO_SKIP_UNKNOWN_EVENTS);
    let events = settings["hooks"].as_object()?.iter();
    let mut checked =
        events.filter(|(event, _)| !is_lenient || GUARDING_EVENTS.contains(&event.as_str()));
    checked.find_map(|(event, groups)| {
        if !groups.is_array() {
            return Some(format!("hooks.{event}"));
        }
        let at = items(groups).iter().position(|group| !is_sound(group))?;
        Some(format!("hooks.{event}[{at}]"))
    })
}

/// The folder to start in, if a client started here would miss wiring that is near.
pub fn only_when_started_in(folders: &Folders, start: &Startup) -> Option<PathBuf> {
    let is_wired = |folder: &Path| InForce::read(folder, folders, start).is_wired();
    let nearby = [launch_folder(folders), &folders.root];
    let home = nearby.into_iter().find(|folder| !is_wired(&folders.start) && is_wired(folder))?;
    Some(home.to_owned())
}

/// For a client that reads no wiring: whether its flags are why.
fn wiring_left_out(folders: &Folders, start: &Startup) -> Option<Fault> {
    let layer = InForce::read(&folders.start, folders, &Startup::default()).wired.first()?.layer;
    let sources = switches::chosen_sources(start)?;
    Some(Fault::unguarded(
        format!("{SOURCES_FLAG} {sources} leaves out the wiring, which is in {}", layer.describe()),
        "add that source, or leave the flag out",
    ))
}

pub fn survey(folders: &Folders, start: &Startup) -> Survey {
    let found = InForce::read(&folders.start, folders, start);
    let mut causes: Vec<Fault> = switches::hooks_skipped(start).into_iter().collect();
    let is_wired = found.is_wired();
    let InForce { wired, managed, plugin_enabled, disabled_by, ignored } = found;
    let is_managed = !managed.is_empty();
    if let Some((setting, file)) = disabled_by.filter(|_| !is_managed) {
        let detail = format!("disabled by {setting} in {}", file.display());
        let fix = if file.starts_with(switches::managed_folder()) {
            "ask the administrator to remove that setting, or to allow the hook in that file"
        } else {
            "remove that setting"
        };
        causes.push(Fault::unguarded(detail, fix));
    }
    // These flags bring settings of their own, which cannot be seen from here.
    if switches::brings_settings(start) {
        return Survey { faults: causes, ..Survey::default() };
    }
    let harm = if is_wired { Harm::Impaired } else { Harm::Unguarded };
    causes.extend(ignored.into_iter().map(|(detail, fix)| Fault::new(harm, detail, fix)));
    if let Some(home) = only_when_started_in(folders, start) {
        causes.push(Fault::unguarded(
            format!(
                "wired only for a Claude Code started in {}, not for one started here",
                home.display()
            ),
            "change to that folder, or move the wiring: `retry-breaker uninstall`, then \
             `retry-breaker install --local`",
        ));
    }
    if !is_wired {
        causes.extend(wiring_left_out(folders, start));
        if !causes.is_empty() {
            return Survey { faults: causes, ..Survey::default() };
        }
    }
    let (source, entries) = match wired.first() {
        _ if is_managed => (Some("the managed settings"), managed),
        None if plugin_enabled => (Some("the plugin"), plugin_entries()),
        Some(first) if plugin_enabled => {
            causes.push(Fault::impaired(
                "wired twice, through the plugin and the settings, so the hook runs twice",
                format!("run {}", first.layer.command("uninstall", PRODUCT)),
            ));
            (Some("the plugin"), plugin_entries())
        }
        _ => {
            if is_wired && wired.iter().all(|found| found.layer == Layer::Project) {
                causes.extend(switches::missing_from_worktree(folders, start));
            }
            (None, wired)
        }
    };
    let mut wanted = subscriptions(None);
    wanted.retain(|each| fatal_events(start.version).all(|event| event != each.event));
    let mut survey = hooks_file::survey(PRODUCT, entries, &wanted);
    survey.source = source.map(str::to_owned).or(survey.source);
    causes.append(&mut survey.faults);
    Survey { faults: causes, ..survey }
}
