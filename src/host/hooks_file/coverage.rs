//! Judges whether the entries in force start the hook once for each event.

use serde_json::Value;

use super::entry::{Need, Subscription, arguments_of, is_async, launch_of};
use crate::host::json::items;
use crate::host::launcher::OwnCommand;
use crate::host::product::Product;
use crate::host::wiring::{Fault, Harm, HookCommand, Layer, Survey};

/// An entry that starts the hook for all that a subscription asks for.
#[derive(Debug)]
pub struct Wired {
    pub layer: Layer,
    pub event: &'static str,
    pub entry: Value,
    launch: OwnCommand,
}

impl Wired {
    /// Those in one file's settings.
    pub fn all_in(settings: &Value, layer: Layer, subscriptions: &[Subscription]) -> Vec<Self> {
        let mut found = Vec::new();
        for subscription in subscriptions {
            let event = subscription.event;
            let groups = items(&settings["hooks"][event]).iter();
            let covering = groups.filter(|group| subscription.is_covered_by(&group["matcher"]));
            for entry in covering.flat_map(|group| items(&group["hooks"])) {
                if let Some(launch) = launch_of(entry) {
                    found.push(Self { layer, event, entry: entry.clone(), launch });
                }
            }
        }
        found
    }
}

/// `wired` holds the entries of all files in force.
pub fn survey(host: &Product, wired: Vec<Wired>, subscriptions: &[Subscription]) -> Survey {
    let Some(first) = wired.first() else {
        let fix = format!("run {}", Layer::Project.command("install", host));
        let fault = Fault::unguarded("not wired into any settings file", fix);
        return Survey { faults: vec![fault], ..Survey::default() };
    };
    let faults =
        [missing(host, &wired, subscriptions), doubled(host, &wired), detached(host, &wired)];
    let mut survey = Survey {
        source: Some(first.layer.describe().to_owned()),
        commands: Vec::new(),
        faults: faults.into_iter().flatten().collect(),
    };
    for Wired { layer, entry, launch, .. } in wired {
        let command = entry["command"].as_str().unwrap_or_default().to_owned();
        if survey.commands.iter().all(|known| known.command != command) {
            let arguments = arguments_of(&entry);
            survey.commands.push(HookCommand { layer, command, arguments, launch });
        }
    }
    survey
}

fn missing(host: &Product, wired: &[Wired], subscriptions: &[Subscription]) -> Option<Fault> {
    let missing: Vec<&Subscription> = (subscriptions.iter())
        .filter(|wanted| wired.iter().all(|found| found.event != wanted.event))
        .collect();
    if missing.is_empty() {
        return None;
    }
    let is_essential = missing.iter().any(|wanted| wanted.need == Need::Essential);
    let events: Vec<&str> = missing.iter().map(|wanted| wanted.event).collect();
    Some(Fault::new(
        if is_essential { Harm::Unguarded } else { Harm::Impaired },
        format!("only partly wired: {} missing", events.join(", ")),
        format!("run {}", wired.first()?.layer.command("install", host)),
    ))
}

/// A client runs one command once, however many files name it.
fn doubled(host: &Product, wired: &[Wired]) -> Option<Fault> {
    let (first, second) = wired.iter().enumerate().find_map(|(at, first)| {
        let second = wired[at + 1..].iter().find(|other| {
            other.event == first.event && (other.entry != first.entry || other.layer == first.layer)
        })?;
        Some((first, second))
    })?;
    let verb = if first.layer == second.layer { "install" } else { "uninstall" };
    Some(Fault::impaired(
        format!("{} is wired twice, so the hook runs twice", first.event),
        format!("run {}", first.layer.command(verb, host)),
    ))
}

fn detached(host: &Product, wired: &[Wired]) -> Option<Fault> {
    let found = wired.iter().find(|found| is_async(&found.entry))?;
    Some(Fault::impaired(
        "wired with \"async\": true, so it can neither deny nor stop",
        format!("run {}", found.layer.command("install", host)),
    ))
}
