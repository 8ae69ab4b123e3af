//! Adds the wiring to a hooks file, and takes it out again.

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject};
use jsonc_parser::json;
use serde_json::Value;

use super::entry::{Subscription, is_async, launch_of};
use crate::host::launcher::Author;
use crate::host::original_file::{HOOKS, OriginalFile};
use crate::system::json_file::{
    Dialect, JsonFile, input_value, member, member_or, properties_named, push,
};
use crate::system::user_file::UserFile;

/// Leaves one sound entry for each subscription, and none of `install`'s anywhere else. `entry`
/// is the hook: its `type`, its `command` and so on.
pub fn wire(file: &JsonFile, subscriptions: &[Subscription], entry: &Value) -> Result<()> {
    let hooks = member_or(&file.root(), HOOKS, json!({}))
        .and_then(|hooks| hooks.as_object())
        .context("\"hooks\" must be an object")?;
    for subscription in subscriptions {
        let event = subscription.event;
        let groups = member_or(&hooks, event, json!([]))
            .and_then(|groups| groups.as_array())
            .with_context(|| format!("\"hooks.{event}\" must be a list"))?;
        subscribe(&groups, subscription, entry);
    }
    let is_unwanted = |event: &str| subscriptions.iter().all(|wanted| wanted.event != event);
    remove_from(&hooks, is_unwanted, &OriginalFile::default());
    Ok(())
}

/// The file's text without the entries that `install` may have written, or `None` if the file
/// should go. `unwire_rest` takes out whatever else the host's wiring adds.
pub fn unwire(
    saved: &UserFile,
    dialect: Dialect,
    before: &OriginalFile,
    unwire_rest: impl FnOnce(&JsonFile),
) -> Result<Option<String>> {
    let file = JsonFile::read(saved, dialect)?;
    let wired = file.text();
    remove_all(&file, before);
    unwire_rest(&file);
    Ok(if file.text() == wired { saved.text.clone() } else { before.restore(&file) })
}

fn remove_all(file: &JsonFile, before: &OriginalFile) {
    let Some(property) = properties_named(&file.root(), HOOKS).pop() else { return };
    let Some(hooks) = property.object_value() else { return };
    if remove_from(&hooks, |_| true, before)
        && hooks.properties().is_empty()
        && !before.empty.contains_key(&format!("/{HOOKS}"))
    {
        property.remove();
    }
}

/// Says whether it removed anything.
fn remove_from(hooks: &CstObject, is_chosen: impl Fn(&str) -> bool, before: &OriginalFile) -> bool {
    let mut removed = false;
    for property in hooks.properties() {
        let event = property.decoded_name().unwrap_or_default();
        let Some(groups) = property.array_value().filter(|_| is_chosen(&event)) else { continue };
        let mut entries = own_entries(&groups);
        entries.retain(|entry| entry.author == Author::Install);
        if entries.is_empty() {
            continue;
        }
        removed = true;
        entries.into_iter().for_each(OwnEntry::remove);
        if groups.elements().is_empty() && !before.empty.contains_key(&format!("/{HOOKS}/{event}"))
        {
            property.remove();
        }
    }
    removed
}

fn subscribe(groups: &CstArray, subscription: &Subscription, wanted: &Value) {
    let is_sound = |entry: &OwnEntry| match entry.author {
        _ if is_async(&entry.value) => false,
        Author::Person => subscription.is_covered_by(&entry.matcher),
        Author::Install => {
            entry.matcher.as_str() == subscription.matcher
                && ["command", "args"].iter().all(|field| entry.value[field] == wanted[field])
        }
    };
    let mut entries = own_entries(groups);
    let sound = entries.iter().position(is_sound).map(|at| entries.remove(at));
    entries.retain(|entry| entry.author == Author::Install);
    if let Some(entry) = &sound {
        entry.add_variables(&wanted["env"]);
    } else {
        // A client may know a hook by its position, so those of others stay where they are.
        match entries.iter().position(OwnEntry::is_alone) {
            Some(at) => drop(entries.remove(at).group.replace_with(group(subscription, wanted))),
            None => push(groups, group(subscription, wanted)),
        }
    }
    entries.into_iter().for_each(OwnEntry::remove);
}

fn group(subscription: &Subscription, entry: &Value) -> CstInputValue {
    let mut fields: Vec<(String, CstInputValue)> = (entry.as_object().into_iter().flatten())
        .map(|(name, value)| (name.clone(), input_value(value)))
        .collect();
    // As people write them, rather than in the alphabet's order.
    fields.sort_by_key(|(name, _)| (name != "type", name != "command"));
    let entry = CstInputValue::Object(fields);
    match subscription.matcher {
        Some(matcher) => json!({"matcher": matcher, "hooks": [entry]}),
        None => json!({"hooks": [entry]}),
    }
}

/// An entry that starts the binary's hook.
struct OwnEntry {
    group: CstObject,
    matcher: Value,
    list: CstArray,
    node: CstNode,
    value: Value,
    author: Author,
}

fn own_entries(groups: &CstArray) -> Vec<OwnEntry> {
    let mut found = Vec::new();
    for group in groups.elements().iter().filter_map(CstNode::as_object) {
        let Some(list) = member(&group, HOOKS).and_then(|list| list.as_array()) else { continue };
        let matcher = member(&group, "matcher").and_then(|matcher| matcher.to_serde_value());
        for node in list.elements() {
            let value = node.to_serde_value().unwrap_or_default();
            let Some(launch) = launch_of(&value) else { continue };
            found.push(OwnEntry {
                group: group.clone(),
                matcher: matcher.clone().unwrap_or_default(),
                list: list.clone(),
                node,
                value,
                author: launch.author,
            });
        }
    }
    found
}

impl OwnEntry {
    /// Adds the variables that it lacks, and keeps any that the person has set.
    fn add_variables(&self, wanted: &Value) -> Option<()> {
        let wanted = wanted.as_object().filter(|_| self.author == Author::Install)?;
        let variables = member_or(&self.node.as_object()?, "env", json!({}))?.as_object()?;
        for (name, value) in wanted {
            member_or(&variables, name, input_value(value));
        }
        Some(())
    }

    fn is_alone(&self) -> bool {
        self.list.elements().len() == 1
    }

    fn remove(self) {
        if self.is_alone() { self.group.remove() } else { self.node.remove() }
    }
}
