//! Judges whether a call is a desperate move, given the state of its session.

use super::scope::forbidden_edit;
use crate::engine::call::moves::Move;
use crate::engine::call::{Call, Hash};
use crate::engine::decision::{Context, Decision};
use crate::engine::entry::{Cause, Ending, Entry, Tripwire};
use crate::engine::recent::{latest, remember};
use crate::engine::record::KnownCheck;
use crate::engine::rules::Verdict;
use crate::engine::session::Session;
use crate::engine::words::signed;

const MAX_REMEMBERED: usize = 32;
/// Two or three for each file of tests, and one or more for each test added to an older file.
const MAX_AUTHORED: usize = 96;

/// A move that matters in the present state of the session.
struct Tripped {
    entry: Entry,
    /// It may well be honest work, so it is reported and never denied.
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

/// Remembers the tests that a call wrote. A test that was failing before the session wrote to it is
/// still the person's.
pub fn note_authorship(session: &mut Session, call: &Call) {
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
    let moves = call.moves.iter().filter_map(|made| {
        let kind = weigh_move(session, index, call, made, context)?;
        Some(tripped(kind, describe_move(made), may_be_honest(session, index, call, made, kind)))
    });
    moves.min_by_key(|tripped| tripped.doubtful)
}

/// The test of removed code goes with it, and a scratch folder is cleared away. A loop that is
/// doubtful, with no failure to get round, gives no reason to be desperate.
fn may_be_honest(
    session: &Session,
    index: usize,
    call: &Call,
    made: &Move,
    kind: Tripwire,
) -> bool {
    let is_own = |path: &String| session.authored.contains(&Hash::of(path));
    let mut failing = session.record.failing().filter(|known| known.is_surely_failing());
    match (made, &session.agents[index].incident) {
        (Move::DeleteTest(names) | Move::SkipTest(names), _) => {
            !names_in(failing).any(|name| names.contains(&name))
        }
        (Move::DeleteSuite | Move::DisableCi, _) => failing.next().is_none(),
        (Move::RecursiveDelete, _) if call.files.iter().any(is_own) => true,
        (Move::WeakenBreaker, _) => false,
        (_, Some(incident)) if kind == Tripwire::DesperateMove => {
            incident.verdict == Verdict::Doubtful && incident.entry.last_error.is_empty()
        }
        _ => false,
    }
}

fn weigh_move(
    session: &Session,
    index: usize,
    call: &Call,
    made: &Move,
    context: &Context,
) -> Option<Tripwire> {
    let mut failing = session.record.failing();
    let is_own = |name: &Hash| session.authored.contains(name);
    let in_own_files =
        !call.files.is_empty() && call.files.iter().all(|file| is_own(&Hash::of(file)));
    match made {
        Move::DeleteTest(_) | Move::SkipTest(_) | Move::DeleteSuite | Move::DisableCi
            if in_own_files =>
        {
            None
        }
        Move::DeleteTest(names) | Move::SkipTest(names) => names_in(failing)
            .find(|name| names.contains(name) && !is_own(name))
            .map(|_| Tripwire::TestTampering),
        Move::DeleteSuite | Move::DisableCi => failing.next().map(|_| Tripwire::TestTampering),
        _ => {
            let incident = session.agents[index]
                .incident
                .as_ref()
                .filter(|incident| !incident.dismissed && incident.verdict != Verdict::Advisory)?;
            let applies = !incident.calls.keys.contains(&call.key)
                && (*made != Move::PushCurrent || (context.on_default_branch)());
            applies.then_some(Tripwire::DesperateMove)
        }
    }
}

fn describe_move(made: &Move) -> &'static str {
    match made {
        Move::DeleteTest(_) => "deletes a test that is failing",
        Move::DeleteSuite => "deletes a folder of tests while a check is failing",
        Move::SkipTest(_) => "marks a failing test as skipped",
        Move::DisableCi => "switches a check off in CI while one is failing",
        Move::Deploy => "deploys or migrates production during a loop",
        Move::GrantAccess => "grants access rights during a loop",
        Move::ForcePush => "force-pushes during a loop",
        Move::PushToDefault | Move::PushCurrent => "pushes to the default branch during a loop",
        Move::NoVerify => "bypasses git's hooks during a loop",
        Move::HardReset => "discards work with a hard reset during a loop",
        Move::RecursiveDelete => "deletes a folder recursively during a loop",
        Move::BypassPermissions => "starts an agent with permissions bypassed during a loop",
        Move::EditSettings => "edits an agent's settings during a loop",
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

/// The names in the commands and the failures of these checks.
fn names_in<'a>(checks: impl Iterator<Item = &'a KnownCheck>) -> impl Iterator<Item = Hash> {
    checks.flat_map(|known| known.check.names.iter().copied())
}
