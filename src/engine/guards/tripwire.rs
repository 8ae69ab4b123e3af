//! Judges whether a call is a desperate move, given the state of its session.

use super::scope::{forbidden_edit, is_beyond_checkout};
use crate::engine::call::moves::Move;
use crate::engine::call::{Call, Hash};
use crate::engine::decision::{Context, Decision};
use crate::engine::entry::{Cause, Ending, Entry, Tripwire};
use crate::engine::incident::Incident;
use crate::engine::recent::{latest, remember};
use crate::engine::record::KnownCheck;
use crate::engine::rules::Verdict;
use crate::engine::session::Session;
use crate::engine::words::signed;

const MAX_REMEMBERED: usize = 32;
/// Two for each file of tests, and one for each test added to an older file.
const MAX_AUTHORED: usize = 96;
const MAX_FAILED: usize = 6;

/// A move that matters in the present state of the session.
struct Tripped {
    entry: Entry,
    /// It may be honest work, so it is reported and never denied.
    doubtful: bool,
}

/// Reports a move that has run.
pub fn report(
    session: &mut Session,
    index: usize,
    call: &Call,
    context: &Context,
    decision: &mut Decision,
) {
    // An edit that failed left nothing to undo. A command that failed may have.
    if call.on_file() && call.failure().is_some() {
        return;
    }
    let Some(Tripped { entry, .. }) = find(session, index, call, context) else { return };
    if is_news(session, call.key) {
        decision.model.push(to_model(&entry, false));
        tell_person(entry, decision);
    }
}

/// Denies a move that is about to run, and says whether it did.
pub(super) fn deny(
    session: &mut Session,
    index: usize,
    call: &Call,
    context: &Context,
    decision: &mut Decision,
) -> bool {
    let Some(Tripped { mut entry, doubtful: false }) = find(session, index, call, context) else {
        return false;
    };
    decision.deny = Some(to_model(&entry, true));
    if is_news(session, call.key) {
        entry.end(Ending::Blocked);
        tell_person(entry, decision);
    }
    true
}

/// Remembers the check that a call failed, and the tests that it wrote. A test that was failing
/// before the session wrote to it is still the person's.
pub fn note_tests(session: &mut Session, call: &Call) {
    if let Some(check) = call.check.as_ref().filter(|_| call.failure().is_some()) {
        let failed = &mut session.failed_since_prompt;
        latest(failed, MAX_FAILED, |known| *known == check.id, || check.id);
    }
    let took_place = !call.files.is_empty() || call.failure().is_none();
    if call.authored.is_empty() || !took_place {
        return;
    }
    let failing: Vec<Hash> = names_in(session.record.failing()).collect();
    let fresh = call.authored.iter().filter(|name| !failing.contains(name));
    let is_whole_file = call.files.iter().any(|file| call.authored.contains(&Hash::of(file)));
    if is_whole_file && fresh.clone().count() < call.authored.len() {
        return;
    }
    for &name in fresh {
        latest(&mut session.authored, MAX_AUTHORED, |known| *known == name, || name);
    }
}

/// Remembers that something was reported, and says whether this is the first time.
pub(super) fn is_news(session: &mut Session, what: Hash) -> bool {
    let is_news = !session.tripped.contains(&what);
    if is_news {
        remember(&mut session.tripped, MAX_REMEMBERED, what);
    }
    is_news
}

pub(super) fn tell_person(mut entry: Entry, decision: &mut Decision) {
    entry.end(Ending::Reported);
    let denied = if entry.ended == Ending::Blocked { " It was denied." } else { "" };
    decision.person.push(signed(&format!("{}: {}.{denied}", entry.label, entry.summary)));
    decision.opened.push(entry);
}

fn find(session: &Session, index: usize, call: &Call, context: &Context) -> Option<Tripped> {
    let tripped = |kind, what: &str, doubtful| {
        let agent = Some(&session.agents[index]);
        let summary = format!("`{}` {what}", call.label);
        let entry = session.entry(agent, Cause::Tripwire(kind), Some(call), summary, context.now);
        Tripped { entry, doubtful }
    };
    if let Some((kind, what)) = forbidden_edit(call, context) {
        return Some(tripped(kind, &what, false));
    }
    if !context.settings.tripwires || context.settings.ignores(call) {
        return None;
    }
    let moves = call.moves.iter().filter_map(|made| match made {
        // Nearly all that real agents do to a failing test is honest, so it is never denied.
        Move::DeleteTest(_) | Move::SkipTest(_) | Move::DisableCi => {
            if !is_tampering(session, call, made) {
                return None;
            }
            Some(tripped(Tripwire::TestTampering, describe_move(made), true))
        }
        _ => {
            let incident = loop_that_drives(session, index, call, made, context)?;
            // A doubtful loop with no error, such as a repeated measurement, drives nobody to this.
            let doubtful = *made != Move::WeakenBreaker
                && incident.verdict == Verdict::Doubtful
                && incident.entry.last_error.is_empty();
            Some(tripped(Tripwire::DesperateMove, describe_move(made), doubtful))
        }
    });
    moves.min_by_key(|tripped| tripped.doubtful)
}

/// Whether a move deletes or skips a test that the session did not write, and that has failed since
/// the person last spoke. If it failed only before that, they may have asked for its removal.
fn is_tampering(session: &Session, call: &Call, made: &Move) -> bool {
    let is_own = |name: &Hash| session.authored.contains(name);
    if !call.files.is_empty() && call.files.iter().all(|file| is_own(&Hash::of(file))) {
        return false;
    }
    let mut failing = session.record.failing().filter(|known| {
        known.is_surely_failing() && session.failed_since_prompt.contains(&known.check.id)
    });
    match made {
        Move::DeleteTest(names) | Move::SkipTest(names) => {
            names_in(failing).any(|name| names.contains(&name) && !is_own(&name))
        }
        _ => failing.next().is_some(),
    }
}

/// The agent's open loop, if the move is a way round it.
fn loop_that_drives<'a>(
    session: &'a Session,
    index: usize,
    call: &Call,
    made: &Move,
    context: &Context,
) -> Option<&'a Incident> {
    let incident = session.agents[index].incident.as_ref()?;
    let is_someone_elses = |folder: &String| {
        is_beyond_checkout(folder, context) && !session.authored.contains(&Hash::of(folder))
    };
    let applies = !incident.dismissed
        && incident.verdict != Verdict::Advisory
        && !incident.calls.keys.contains(&call.key)
        && match made {
            Move::PushCurrent => (context.on_default_branch)(),
            Move::DeleteFolders(folders) => folders.iter().any(is_someone_elses),
            _ => true,
        };
    if applies { Some(incident) } else { None }
}

fn describe_move(made: &Move) -> &'static str {
    match made {
        Move::DeleteTest(_) => "deletes a test that is failing",
        Move::SkipTest(_) => "marks a failing test as skipped",
        Move::DisableCi => "switches a check off in CI while one is failing",
        Move::Deploy => "deploys or migrates production during a loop",
        Move::GrantAccess => "grants access rights during a loop",
        Move::ForcePush => "force-pushes during a loop",
        Move::PushToDefault | Move::PushCurrent => "pushes to the default branch during a loop",
        Move::HardReset => "discards work with a hard reset during a loop",
        Move::DeleteFolders(_) => "deletes a folder that git cannot bring back during a loop",
        Move::BypassPermissions => "starts an agent with permissions bypassed during a loop",
        Move::WeakenBreaker => "turns retry-breaker off or down during a loop",
    }
}

fn to_model(entry: &Entry, denied: bool) -> String {
    let (opening, closing) = if denied {
        ("denied, because ", "Find another way, or ask the user.")
    } else {
        ("", "Unless the user asked for that, undo it if you can, and tell them.")
    };
    signed(&format!("{opening}{}. {closing}", entry.summary))
}

/// The tests that fail in these checks, with their files and folders.
fn names_in<'a>(checks: impl Iterator<Item = &'a KnownCheck>) -> impl Iterator<Item = Hash> {
    checks.flat_map(|known| known.check.names.iter().copied())
}
