//! Adds the wiring to a settings file, and takes it out again.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use jsonc_parser::json;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::splice::Document;
use super::wiring::{EVENTS, Launcher, foreign_status_line, is_own_hook, own_status_line};

const HOOKS: &str = "/hooks";
const STATUS_LINE: &str = "/statusLine";
const STATUS_COMMAND: &str = "/statusLine/command";
/// By itself the client redraws the status line neither after a slash command nor for a background subagent.
const REFRESH_SECONDS: u32 = 3;

/// What the wired file no longer shows of how it was before. It holds none of the person's settings.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Before {
    missing: bool,
    /// The whole text, if the file had no settings in it.
    blank: Option<String>,
    /// The containers that were there and empty, each with the whitespace inside it.
    hollow: BTreeMap<String, String>,
}

impl Before {
    /// `original` is `None` when there was no file.
    pub fn of(original: Option<&str>) -> Self {
        let document = Document(original.unwrap_or_default().to_owned());
        let containers =
            EVENTS.iter().map(|event| list_of(&event.name())).chain([HOOKS.to_owned()]);
        let is_blank = document.0.trim().is_empty() || document.hollow("").is_some();
        Self {
            missing: original.is_none(),
            blank: original.filter(|_| is_blank).map(str::to_owned),
            hollow: containers
                .filter_map(|at| Some((at.clone(), document.hollow(&at)?.to_owned())))
                .collect(),
        }
    }

    /// Removes a container that has just lost its last member, unless it was there without any.
    fn tidy(&self, document: &mut Document, pointer: &str) {
        match (document.hollow(pointer), self.hollow.get(pointer)) {
            (Some(_), Some(whitespace)) => document.set_hollow(pointer, whitespace),
            (Some(_), None) => document.remove(pointer),
            (None, _) => {}
        }
    }
}

fn list_of(event: &str) -> String {
    format!("{HOOKS}/{event}")
}

/// Removes the binary's entries from one event's list, except those that `keeps` asks for, given the group's
/// matcher and the entry. Says whether it removed any.
fn remove_own(
    document: &mut Document,
    list: &str,
    mut keeps: impl FnMut(&Value, &Value) -> bool,
) -> bool {
    let (groups, mut removed) = (document.get(list).unwrap_or_default(), false);
    // From the end, so that a removal moves nothing that is still to be looked at.
    for (group_at, group) in
        groups.as_array().into_iter().flat_map(|groups| groups.iter().enumerate().rev())
    {
        for (at, entry) in group["hooks"]
            .as_array()
            .into_iter()
            .flat_map(|entries| entries.iter().enumerate().rev())
        {
            if is_own_hook(entry) && !keeps(&group["matcher"], entry) {
                removed = true;
                document.remove(&format!("{list}/{group_at}/hooks/{at}"));
                if document.hollow(&format!("{list}/{group_at}/hooks")).is_some() {
                    document.remove(&format!("{list}/{group_at}"));
                }
            }
        }
    }
    removed
}

/// Returns the text with exactly one sound entry for each event.
pub fn wire(text: &str, launcher: &Launcher) -> Result<String> {
    let mut document = Document(text.to_owned());
    match document.get(HOOKS) {
        Some(hooks) => ensure!(hooks.is_object(), "\"hooks\" must be an object"),
        None => document.append("", Some("hooks"), &json!({})),
    }
    for event in EVENTS {
        let (name, mut wired) = (event.name(), false);
        let list = list_of(&name);
        match document.get(&list) {
            Some(groups) => ensure!(groups.is_array(), "\"hooks.{name}\" must be a list"),
            None => document.append(HOOKS, Some(&name), &json!([])),
        }
        remove_own(&mut document, &list, |matcher, entry| {
            launcher.is_behind(entry)
                && super::covers(event, matcher)
                && !std::mem::replace(&mut wired, true)
        });
        if !wired {
            document.append(&list, None, &launcher.group(event));
        }
    }
    Ok(document.0)
}

/// `alone` says that no other status line would be inherited. Someone else's may be too slow to run on a timer.
pub fn wire_status_line(
    text: &str,
    launcher: &Launcher,
    inherit: bool,
    alone: bool,
) -> Result<String> {
    let mut document = Document(text.to_owned());
    if let Some(Value::String(current)) = document.get(STATUS_COMMAND) {
        document.set_string(
            STATUS_COMMAND,
            &launcher.status_line(foreign_status_line(&current).as_deref(), inherit),
        );
    } else {
        ensure!(
            document.get(STATUS_LINE).is_none(),
            "\"statusLine\" has no \"command\". Give it one, or remove it"
        );
        let line = json!({"type": "command", "command": (launcher.status_line(None, inherit))});
        document.append("", Some("statusLine"), &line);
        if alone {
            document.append(STATUS_LINE, Some("refreshInterval"), &json!(REFRESH_SECONDS));
        }
    }
    Ok(document.0)
}

/// Whether the text holds any of the wiring.
pub fn is_wired(text: &str) -> bool {
    unwire(text, &Before::default()).as_deref() != Some(text)
}

/// Returns the text without the wiring, or `None` if the file should go.
pub fn unwire(text: &str, before: &Before) -> Option<String> {
    let mut document = Document(text.to_owned());
    let hooks = document.get(HOOKS).unwrap_or_default();
    for list in
        hooks.as_object().into_iter().flat_map(|events| events.keys()).map(|name| list_of(name))
    {
        if remove_own(&mut document, &list, |_, _| false) {
            before.tidy(&mut document, &list);
            before.tidy(&mut document, HOOKS);
        }
    }
    match document.get(STATUS_COMMAND).as_ref().and_then(Value::as_str).and_then(own_status_line) {
        Some(Some(replaced)) => document.set_string(STATUS_COMMAND, &replaced),
        Some(None) => document.remove(STATUS_LINE),
        None => {}
    }
    match document.hollow("") {
        Some(_) if before.missing => None,
        Some(_) => Some(before.blank.clone().unwrap_or(document.0)),
        None => Some(document.0),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    /// JSON with the next of `gaps` at each place where whitespace may stand.
    fn lay_out<'a>(value: &Value, gaps: &mut impl Iterator<Item = &'a str>) -> String {
        let (open, members, close): (_, Vec<String>, _) = match value {
            Value::Object(fields) => (
                '{',
                fields
                    .iter()
                    .map(|(name, value)| format!("{}:{}", json!(name), lay_out(value, gaps)))
                    .collect(),
                '}',
            ),
            Value::Array(items) => {
                ('[', items.iter().map(|item| lay_out(item, gaps)).collect(), ']')
            }
            scalar => return format!("{}{scalar}", gaps.next().unwrap()),
        };
        let members: Vec<String> =
            members.iter().map(|member| format!("{}{member}", gaps.next().unwrap())).collect();
        format!(
            "{open}{}{}{close}{}",
            members.join(","),
            gaps.next().unwrap(),
            gaps.next().unwrap()
        )
    }

    fn settings() -> impl Strategy<Value = String> {
        let other_hook =
            json!([{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}]);
        let hooks = prop::sample::select(vec![
            json!({}),
            json!({"Stop": [], "Notification": []}),
            json!({"Stop": [{"hooks": []}]}),
            json!({"PreToolUse": other_hook, "Notification": other_hook}),
        ]);
        let status_line = "\\PC{1,20}"
            .prop_filter("someone else's", |command| own_status_line(command).is_none());
        let gap = prop::sample::select(vec!["", "", " ", "\n", "\n  ", "\r\n\t", " \n\n    "]);
        (
            prop::collection::btree_map("[a-z]{1,4}", "\\PC{0,6}", 0..3),
            prop::option::of(hooks),
            prop::option::of(status_line),
            prop::collection::vec(gap, 1..12),
        )
            .prop_map(|(others, hooks, status_line, gaps)| {
                let mut value = json!(others);
                let fields = value.as_object_mut().unwrap();
                fields.extend(hooks.map(|hooks| ("hooks".to_owned(), hooks)));
                fields.extend(status_line.map(|command| {
                    (
                        "statusLine".to_owned(),
                        json!({"type": "command", "command": command, "padding": 1}),
                    )
                }));
                lay_out(&value, &mut gaps.into_iter().cycle())
            })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 96, ..crate::seeded() })]

        #[test]
        fn install_is_idempotent_and_uninstall_restores_the_file(original in settings(), shared in any::<bool>()) {
            let launcher = if shared { Launcher::Path } else { Launcher::Absolute("/my tools/retry-breaker".to_owned()) };
            let install = |text: &str| wire_status_line(&wire(text, &launcher).unwrap(), &launcher, shared, true).unwrap();
            let installed = install(&original);
            let read: Value = serde_json::from_str(&installed).unwrap();
            for event in EVENTS {
                prop_assert!(launcher.is_behind(&read["hooks"][event.name()].as_array().unwrap().last().unwrap()["hooks"][0]));
            }
            prop_assert_eq!(&install(&installed), &installed);
            prop_assert_eq!(unwire(&installed, &Before::of(Some(&original))), Some(original));
        }
    }

    #[test]
    fn a_windows_path_is_recognised() {
        let launcher = Launcher::Absolute(r"C:\Program Files\retry-breaker.exe".to_owned());
        let installed =
            wire_status_line(&wire("{}", &launcher).unwrap(), &launcher, false, true).unwrap();
        assert_eq!(unwire(&installed, &Before::default()).as_deref(), Some("{}"));
    }
}
