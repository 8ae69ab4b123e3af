//! The incident log, brought up to date. The hook does not write to it each time that a loop goes
//! round, nor when a loop goes idle.

use std::collections::{BTreeSet, HashMap};

use super::open::{Overview, all_projects};
use crate::engine::call::Hash;
use crate::engine::{Cause, Ending, Entry, Session};
use crate::store::Store;

/// The newest first.
pub fn incidents(store: &Store, now: u64) -> Vec<Entry> {
    let mut entries = store.incidents();
    let can_be_open = |entry: &Entry| !matches!(entry.rule, Cause::Tripwire(_));
    let ids: BTreeSet<&String> =
        entries.iter().filter(|entry| can_be_open(entry)).map(|entry| &entry.session_id).collect();
    let sessions: Vec<Session> = ids.iter().filter_map(|id| store.session(id).read()).collect();
    let projects = all_projects(store);
    // At time 0 no loop has gone idle, so this finds every loop that the state still holds.
    let held = by_id(Overview::of(&sessions, &projects, 0));
    let live = by_id(Overview::of(&sessions, &projects, now));
    for entry in entries.iter_mut().filter(|entry| can_be_open(entry)) {
        if let Some(latest) = held.get(&entry.id) {
            entry.clone_from(latest);
        }
        if entry.ended == Ending::Open && !live.contains_key(&entry.id) {
            entry.end(Ending::Lapsed);
        }
    }
    entries
}

fn by_id(overview: Overview) -> HashMap<Hash, Entry> {
    let loops = overview.streaks.into_iter().filter(|streak| streak.open);
    let entries = loops.map(|streak| streak.entry).chain(overview.alerts);
    entries.map(|entry| (entry.id, entry)).collect()
}
