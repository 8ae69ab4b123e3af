//! Judges whether a call is a desperate move, given the state of its session.

use super::entry::{Cause, Ending, Entry, Tripwire};
use super::scope::forbidden_edit;
use super::session::{Session, shown_id};
use super::{Context, Decision, words};
use crate::engine::call::moves::Move;
use crate::engine::call::{Call, Hash};
use crate::engine::event::Agent;
use crate::engine::rules::{Certainty, latest, remember};
use crate::engine::text::relative;

const MAX_REMEMBERED: usize = 32;
/// Two or three for each file of tests, and one or more for each test added to an older file.
const MAX_AUTHORED: usize = 96;

/// A move that matters in the present state of the session.
struct Tripped {
    entry: Entry,
    /// It may well be honest work, so it is reported and never denied.
    doubtful: bool,
}

impl Session {
    /// Reports a move that has run.
    pub(super) fn report_tripwire(
        &mut self,
        at: usize,
        call: &Call,
        context: &Context,
        decision: &mut Decision,
    ) {
        // An edit that failed left nothing to undo. A command that failed may have.
        let took_place = !call.on_file || call.failure().is_none();
        let tripped = self.tripwire(at, call, context).filter(|_| took_place);
        let Some(Tripped { entry, .. }) = tripped else { return };
        if self.is_news(call.key) {
            decision.model.push(words::tripwire_to_model(&entry, false));
            decision.report(entry);
        }
    }

    /// Remembers the tests that a call wrote. Overwriting one that is failing makes it no one's
    /// own.
    pub(super) fn note_authorship(&mut self, call: &Call) {
        let took_place = !call.files.is_empty() || call.failure().is_none();
        if call.authored.is_empty() || !took_place {
            return;
        }
        let failing: Vec<Hash> =
            self.agents.iter().filter_map(|each| each.history.failing_names()).flatten().collect();
        let fresh = call.authored.iter().filter(|name| !failing.contains(name));
        let is_whole_file = call.files.iter().any(|file| call.authored.contains(&Hash::of(file)));
        if is_whole_file && fresh.clone().count() < call.authored.len() {
            return;
        }
        for &name in fresh {
            latest(&mut self.authored, MAX_AUTHORED, |known| *known == name, || name);
        }
    }

    /// Denies a move that is about to run, and says whether it did.
    pub(super) fn deny_tripwire(
        &mut self,
        at: usize,
        call: &Call,
        context: &Context,
        decision: &mut Decision,
    ) -> bool {
        let Some(Tripped { mut entry, doubtful: false }) = self.tripwire(at, call, context) else {
            return false;
        };
        decision.deny = Some(words::tripwire_to_model(&entry, true));
        if self.is_news(call.key) {
            entry.end(Ending::Blocked);
            decision.report(entry);
        }
        true
    }

    /// Another live session has just edited a file that this one has edited too. Says whether that
    /// is news.
    pub fn collide(
        &mut self,
        agent: Agent,
        call: &Call,
        file: &str,
        other: &str,
        now: u64,
        decision: &mut Decision,
    ) -> bool {
        let news = self.is_news(Hash::of(file).then(other));
        if news {
            let summary = words::collision(relative(file, &self.project), &shown_id(other));
            let entry = self.entry(
                self.find(agent.id),
                Cause::Tripwire(Tripwire::Collision),
                Some(call),
                summary,
                now,
            );
            decision.model.push(words::collision_to_model(&entry.summary));
            decision.report(entry);
        }
        news
    }

    /// The other side of a collision. Returns what to tell it, unless it knows.
    pub fn collided_with(&mut self, file: &str, other: &str) -> Option<(String, String)> {
        let summary = words::collision(relative(file, &self.project), &shown_id(other));
        self.is_news(Hash::of(file).then(other)).then(|| {
            (
                words::signed(&format!("{}: {summary}.", self.client.agent)),
                words::collision_to_model(&summary),
            )
        })
    }

    fn is_news(&mut self, what: Hash) -> bool {
        let news = !self.tripped.contains(&what);
        if news {
            remember(&mut self.tripped, MAX_REMEMBERED, what);
        }
        news
    }

    fn tripwire(&self, at: usize, call: &Call, context: &Context) -> Option<Tripped> {
        let forbidden = forbidden_edit(call, context).map(|(kind, what)| (kind, what, false));
        let (kind, what, doubtful) = forbidden.or_else(|| {
            if !context.settings.tripwires || context.settings.ignores(call) {
                return None;
            }
            let tripped = call.moves.iter().filter_map(|made| {
                let kind = self.weigh_move(at, call, made, context)?;
                Some((
                    kind,
                    words::describe_move(made).to_owned(),
                    self.may_be_honest(at, call, made, kind),
                ))
            });
            tripped.min_by_key(|(_, _, doubtful)| *doubtful)
        })?;
        let mut entry = self.entry(
            Some(&self.agents[at]),
            Cause::Tripwire(kind),
            Some(call),
            format!("`{}` {what}", call.label),
            context.now,
        );
        entry.ended = Ending::Reported;
        Some(Tripped { entry, doubtful })
    }

    /// The test of removed code goes with it, and a scratch folder is cleared away. A loop that is
    /// doubtful, with no failure to get round, gives no reason to be desperate.
    fn may_be_honest(&self, at: usize, call: &Call, made: &Move, kind: Tripwire) -> bool {
        let is_own = |path: &String| self.authored.contains(&Hash::of(path));
        let mut failing = self.agents.iter().filter_map(|each| each.history.surely_failing_names());
        match (made, &self.agents[at].incident) {
            (Move::DeleteTest(names) | Move::SkipTest(names), _) => {
                !failing.flatten().any(|name| names.contains(&name))
            }
            (Move::DeleteSuite | Move::DisableCi, _) => failing.next().is_none(),
            (Move::RecursiveDelete, _) if call.files.iter().any(is_own) => true,
            (Move::WeakenBreaker, _) => false,
            (_, Some(incident)) if kind == Tripwire::DesperateMove => {
                incident.certainty() == Certainty::Doubtful && incident.entry.last_error.is_empty()
            }
            _ => false,
        }
    }

    fn weigh_move(
        &self,
        at: usize,
        call: &Call,
        made: &Move,
        context: &Context,
    ) -> Option<Tripwire> {
        let failing = || {
            self.agents
                .iter()
                .filter(|each| !each.is_idle(context.now))
                .filter_map(|each| each.history.failing_names())
        };
        let is_own = |name: &Hash| self.authored.contains(name);
        let in_own_files =
            !call.files.is_empty() && call.files.iter().all(|file| is_own(&Hash::of(file)));
        match made {
            Move::DeleteTest(_) | Move::SkipTest(_) | Move::DeleteSuite | Move::DisableCi
                if in_own_files =>
            {
                None
            }
            Move::DeleteTest(names) | Move::SkipTest(names) => failing()
                .flatten()
                .find(|name| names.contains(name) && !is_own(name))
                .map(|_| Tripwire::TestTampering),
            Move::DeleteSuite | Move::DisableCi => {
                failing().next().map(|_| Tripwire::TestTampering)
            }
            _ => {
                let incident = self.agents[at].incident.as_ref().filter(|incident| {
                    !incident.dismissed && incident.certainty() != Certainty::Advisory
                })?;
                let applies = !incident.keys.contains(&call.key)
                    && (*made != Move::PushCurrent || (context.on_default_branch)());
                applies.then_some(Tripwire::DesperateMove)
            }
        }
    }
}
