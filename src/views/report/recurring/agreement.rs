//! What the sessions that met one failure have in common: the call, and what worked.

use std::collections::BTreeMap;

use super::occurrences::Sample;
use super::remedy::{Order, Remedy};
use crate::engine::call::{Command, GAP};
use crate::engine::text::listed;

/// One session's way round may be chance.
const LEAST_AGREEING: usize = 2;
/// Words with which a command overrides a safeguard. They may have worked, but are never advised.
const OVERRIDES: &[&str] = &[
    "sudo", "doas", "-f", "--force", "--force-with-lease", "--admin", "--no-verify",
    "--no-gpg-sign", "commit.gpgsign=false", "--break-system-packages", "-k", "--insecure",
    "--no-check-certificate", "--no-sandbox", "--privileged", "--ignore-scripts", "HUSKY=0",
    "GIT_SSL_NO_VERIFY=1", "NODE_TLS_REJECT_UNAUTHORIZED=0", "chmod", "chown", "rm",
];

pub struct Agreement {
    pub call: String,
    pub remedy: Option<AgreedRemedy>,
}

pub struct AgreedRemedy {
    pub order: Order,
    pub command: String,
    pub sessions: usize,
    /// It gets round a safeguard rather than meeting it.
    pub overrides: bool,
}

impl Agreement {
    /// Each sample is from another session, the latest last.
    pub fn of(samples: &[Sample]) -> Self {
        let agreeing = agreeing(samples);
        let Some((_, latest)) = agreeing.last() else {
            let failed: Vec<&Command> = samples.iter().map(|sample| &sample.command).collect();
            let example =
                || failed.iter().min_by_key(|command| length(command)).map(|it| words(it));
            let call = shared_words(&failed).or_else(example).unwrap_or_default();
            return Self { call: call.join(" "), remedy: None };
        };
        let (failed, worked): (Vec<&Command>, Vec<&Command>) =
            agreeing.iter().map(|(failed, remedy)| (*failed, &remedy.command)).unzip();
        // Where a wrapper was dropped, what is left can be any command, so an example shows it.
        let example = || {
            let shortest = agreeing.iter().min_by_key(|(failed, _)| length(failed));
            shortest.map(|(failed, remedy)| (words(failed), words(&remedy.command)))
        };
        let shared = shared_words(&failed).zip(shared_words(&worked));
        let (call, worked) = shared.or_else(example).unwrap_or_default();
        let overrides = worked.iter().any(|word| listed(OVERRIDES, word) && !call.contains(word));
        let remedy = AgreedRemedy {
            order: latest.order,
            command: worked.join(" "),
            sessions: agreeing.len(),
            overrides,
        };
        // Where each session failed with other words, there is no difference left to show.
        Self { remedy: Some(remedy).filter(|_| worked != call), call: call.join(" ") }
    }

    pub fn worked(&self) -> Option<String> {
        self.remedy.as_ref().map(|remedy| match remedy.order {
            Order::Instead => remedy.command.clone(),
            Order::First => format!("{} && {}", remedy.command, self.call),
        })
    }
}

/// The failed commands and their remedies, in the sessions that made the commonest change. Those
/// must be at least half of all that found a way, and a quarter of all that met the failure.
fn agreeing(samples: &[Sample]) -> Vec<(&Command, &Remedy)> {
    let mut remedied: Vec<(&Command, &Remedy)> =
        samples.iter().filter_map(|it| Some((&it.command, it.remedy.as_ref()?))).collect();
    let mut votes = BTreeMap::new();
    for change in remedied.iter().flat_map(|(_, remedy)| &remedy.changes) {
        let made_it = remedied.iter().filter(|(_, remedy)| remedy.changes.contains(change));
        votes.entry(*change).or_insert_with(|| made_it.count());
    }
    let least = LEAST_AGREEING.max(remedied.len().div_ceil(2)).max(samples.len().div_ceil(4));
    match votes.into_iter().max_by_key(|(_, count)| *count) {
        Some((change, count)) if count >= least => {
            remedied.retain(|(_, remedy)| remedy.changes.contains(&change));
            remedied
        }
        _ => Vec::new(),
    }
}

/// The most typical of the commands, with a gap for each run of numbers and of words that more
/// than a third of them lack. `None` unless they start alike.
fn shared_words<'a>(commands: &[&'a Command]) -> Option<Vec<&'a str>> {
    let is_shared = |word: &String| {
        let having_it = commands.iter().filter(|other| other.words.contains(word));
        !word.bytes().all(|b| b.is_ascii_digit()) && 3 * having_it.count() >= 2 * commands.len()
    };
    let typical = commands.iter().max_by_key(|command| {
        let shared = command.words.iter().filter(|word| is_shared(word)).count();
        (shared, std::cmp::Reverse(command.words.len()))
    })?;
    let mut words: Vec<&str> = Vec::new();
    for word in &typical.words {
        let word = if is_shared(word) { word } else { GAP };
        if word != GAP || words.last() != Some(&GAP) {
            words.push(word);
        }
    }
    Some(words).filter(|words| words.first() != Some(&GAP))
}

fn words(command: &Command) -> Vec<&str> {
    command.words.iter().map(String::as_str).collect()
}

fn length(command: &Command) -> usize {
    command.words.iter().map(String::len).sum()
}
