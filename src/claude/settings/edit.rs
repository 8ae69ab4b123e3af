//! Adds the wiring to a settings file, and takes it out again.

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstNode, CstObject};
use jsonc_parser::json;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::wiring::{EVENTS, Launcher, foreign_status_line, is_own_hook, own_status_line};
use crate::json_file::JsonFile;

/// What the wired file no longer shows of how it was before. It holds none of the person's settings.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Before {
    pub missing: bool,
    /// The whole text, if the file had no settings in it.
    blank: Option<String>,
    /// Containers that were there and empty.
    empty: Vec<String>,
}

impl Before {
    pub fn of(file: &JsonFile) -> Self {
        let is_empty = |value: &Value| {
            value.as_object().is_some_and(|fields| fields.is_empty()) || value.as_array().is_some_and(Vec::is_empty)
        };
        let hooks = &file.value["hooks"];
        let events = hooks.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value));
        Self {
            missing: !file.exists(),
            blank: file.original.clone().filter(|_| is_empty(&file.value)),
            empty: events
                .chain([("hooks", hooks)])
                .filter(|(_, value)| is_empty(value))
                .map(|(name, _)| name.to_owned())
                .collect(),
        }
    }
}

fn value_of(node: &CstNode) -> Value {
    serde_json::from_str(&node.to_string()).unwrap_or_default()
}

/// The binary's own entries in one event's list, each with the group that holds it.
fn own_hooks(hooks: &CstObject, event: &str) -> Vec<(CstObject, CstNode)> {
    let groups = hooks.array_value(event).map(|list| list.elements()).unwrap_or_default();
    let entries = groups.iter().filter_map(CstNode::as_object).flat_map(|group| {
        let entries = group.array_value("hooks").map(|list| list.elements()).unwrap_or_default();
        entries.into_iter().map(move |entry| (group.clone(), entry))
    });
    entries.filter(|(_, entry)| is_own_hook(&value_of(entry))).collect()
}

fn remove_hook(group: CstObject, entry: CstNode) {
    entry.remove();
    if group.array_value("hooks").is_some_and(|list| list.elements().is_empty()) {
        group.remove();
    }
}

/// Leaves exactly one sound entry for each event.
pub fn wire(file: &JsonFile, launcher: &Launcher) -> Result<()> {
    let misshapen = |what: &str| format!("{} was left as it is: {what}", file.path.display());
    let hooks =
        file.root().object_value_or_create("hooks").with_context(|| misshapen("\"hooks\" must be an object"))?;
    for event in EVENTS {
        let name = event.name();
        let list = hooks
            .array_value_or_create(&name)
            .with_context(|| misshapen(&format!("\"hooks.{name}\" must be a list")))?;
        let mut wired = false;
        for (group, entry) in own_hooks(&hooks, &name) {
            let matcher = value_of(&group.clone().into())["matcher"].take();
            if !wired && launcher.is_behind(&value_of(&entry)) && super::covers(event, &matcher) {
                wired = true;
            } else {
                remove_hook(group, entry);
            }
        }
        if !wired {
            list.append(launcher.group(event));
        }
    }
    Ok(())
}

pub fn wire_status_line(file: &JsonFile, launcher: &Launcher, inherit: bool) {
    let current = file.value["statusLine"]["command"].as_str();
    let below = current.and_then(foreign_status_line);
    let command = launcher.status_line(below.as_deref(), inherit);
    match (file.root().object_value("statusLine").and_then(|line| line.get("command")), file.root().get("statusLine")) {
        (Some(property), _) => property.set_value(command.into()),
        (None, Some(property)) => property.set_value(json!({"type": "command", "command": command})),
        (None, None) => drop(file.root().append("statusLine", json!({"type": "command", "command": command}))),
    }
}

/// Returns the file's text without the wiring, or `None` if the file should go.
pub fn unwire(file: &JsonFile, before: &Before) -> Option<String> {
    let root = file.root();
    let was_empty = |name: &str| before.empty.iter().any(|empty| empty == name);
    if let (Some(property), Some(hooks)) = (root.get("hooks"), root.object_value("hooks")) {
        let mut removed = false;
        for name in file.value["hooks"].as_object().into_iter().flat_map(|events| events.keys()) {
            let own = own_hooks(&hooks, name);
            let had_own = !own.is_empty();
            own.into_iter().for_each(|(group, entry)| remove_hook(group, entry));
            let emptied = had_own && hooks.array_value(name).is_some_and(|list| list.elements().is_empty());
            hooks.get(name).filter(|_| emptied && !was_empty(name)).into_iter().for_each(|event| event.remove());
            removed |= had_own;
        }
        if removed && hooks.properties().is_empty() && !was_empty("hooks") {
            property.remove();
        }
    }
    match file.value["statusLine"]["command"].as_str().and_then(own_status_line) {
        Some(Some(replaced)) => root.object_value("statusLine")?.get("command")?.set_value(replaced.into()),
        Some(None) => root.get("statusLine")?.remove(),
        None => {}
    }
    match root.properties().is_empty() {
        true if before.missing => None,
        true => Some(before.blank.clone().unwrap_or_else(|| file.text())),
        false => Some(file.text()),
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;
    use serde::Serialize;
    use serde_json::json;

    use super::*;
    use crate::json_file::Dialect;

    fn open(text: &str) -> JsonFile {
        JsonFile::from_bytes(Path::new("settings.json"), Some(text.as_bytes()), Dialect::Strict).unwrap()
    }

    fn settings() -> impl Strategy<Value = String> {
        let other_hook = json!([{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}]);
        let hooks = prop::sample::select(vec![
            json!({}),
            json!({"Stop": []}),
            json!({"PreToolUse": other_hook, "Notification": other_hook}),
        ]);
        let status_line = "[ -~]{1,20}".prop_filter("someone else's", |command| own_status_line(command).is_none());
        let layout = (
            prop::sample::select(vec!["", "  ", "    ", "\t"]),
            prop::sample::select(vec!["\n", "\r\n"]),
            any::<bool>(),
        );
        (
            prop::collection::btree_map("[a-z]{1,4}", "\\PC{0,6}", 0..3),
            prop::option::of(hooks),
            prop::option::of(status_line),
            layout,
        )
            .prop_map(|(others, hooks, status_line, (indent, newline, final_newline))| {
                let mut value = json!(others);
                let fields = value.as_object_mut().unwrap();
                fields.extend(hooks.map(|hooks| ("hooks".to_owned(), hooks)));
                fields.extend(status_line.map(|command| {
                    ("statusLine".to_owned(), json!({"type": "command", "command": command, "padding": 1}))
                }));
                let mut pretty = serde_json::Serializer::with_formatter(
                    Vec::new(),
                    serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes()),
                );
                value.serialize(&mut pretty).unwrap();
                let text =
                    if indent.is_empty() { value.to_string() } else { String::from_utf8(pretty.into_inner()).unwrap() };
                (text + if final_newline { "\n" } else { "" }).replace('\n', newline)
            })
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn install_is_idempotent_and_uninstall_restores_the_file(original in settings(), shared in any::<bool>()) {
            let launcher = if shared { Launcher::Path } else { Launcher::Absolute("/my tools/retry-breaker".to_owned()) };
            let install = |text: &str| {
                let file = open(text);
                wire(&file, &launcher).unwrap();
                wire_status_line(&file, &launcher, shared);
                file.text()
            };
            let installed = install(&original);
            prop_assert_eq!(&install(&installed), &installed);
            prop_assert_eq!(unwire(&open(&installed), &Before::of(&open(&original))), Some(original));
        }
    }
}
