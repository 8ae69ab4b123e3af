//! Judges the calls of one model message, and turns crossed streaks into incidents.

use super::agent::Incident;
use super::entry::{Cause, Ending};
use super::session::{Activity, Session};
use super::{Context, Decision, Mark, Mode, Settings, words};
use crate::engine::call::{Call, Effect, Outcome};
use crate::engine::event::Agent;
use crate::engine::rules::{Certainty, Moment, PATIENCE, Shape, Streak, remember};

/// In `block` mode a streak that grows to this many times the count at which it warned parks
/// the session. Invalid calls never reach the gate, so nothing else would stop them.
const PARKING_FACTOR: u32 = 3;
/// An incident whose loop has not gone round for this many calls is over.
const QUIET_CALLS: u32 = 30;
const MAX_KEYS: usize = 8;
const STRIP_LENGTH: usize = 24;

impl Session {
    pub fn judge(
        &mut self,
        agent: Agent,
        calls: &[Call],
        context: &Context,
        decision: &mut Decision,
    ) {
        self.note_activity(Activity::Working, context.now, decision);
        self.api_error = None;
        let at = self.enter(agent, context.now, decision);
        self.agents[at].underway = Effect::Look;
        if let Some(incident) = &mut self.agents[at].incident {
            incident.denied = None;
        }
        let attempt = self.agents[at].steps + 1;
        for call in calls {
            if call.outcome == Outcome::Refused {
                self.agents[at].start_afresh(decision);
            }
            if !call.ran() {
                continue;
            }
            self.report_tripwire(at, call, context, decision);
            self.note_authorship(call);
            self.spending.calls.total += 1;
            self.strip.push(Mark::of(call).symbol());
            self.strip.drain(..self.strip.len().saturating_sub(STRIP_LENGTH));
            let before = self.changes;
            self.changes = before.after(call);
            if !context.settings.ignores(call) {
                let own = &mut self.agents[at];
                own.steps += 1;
                let moment = Moment {
                    step: own.steps,
                    attempt,
                    before,
                    after: self.changes,
                    threshold: context.settings.threshold,
                };
                own.history.see(call, calls, moment);
                self.weigh(at, call, context, decision);
            }
            self.agents[at].note_run(call);
        }
    }

    /// Opens, extends or closes the loop's incident after one call.
    fn weigh(&mut self, at: usize, call: &Call, context: &Context, decision: &mut Decision) {
        let own = &mut self.agents[at];
        let mut crossed = own.history.crossed(context.settings.threshold);
        crossed.retain(|streak| context.settings.applies(streak.shape.rule()));
        let step = own.steps;
        let extended: Vec<Streak> =
            crossed.iter().copied().filter(|streak| streak.tally.last == step).collect();

        if let Some(incident) = &own.incident {
            // Streaks that overlap in time are one loop, whichever rules see them.
            let belongs = |streak: &Streak| streak.tally.first <= incident.step;
            if let Some(streak) = extended
                .iter()
                .filter(|streak| belongs(streak))
                .min_by_key(|streak| streak.shape != incident.shape)
            {
                let leader_remains = crossed.iter().any(|other| {
                    other.shape == incident.shape
                        && belongs(other)
                        && other.tally.count >= streak.tally.count
                });
                return self.extend(at, call, *streak, leader_remains, context, decision);
            }
            let denied_only = incident.denials > 0
                && own
                    .history
                    .failing_call()
                    .is_some_and(|retry| incident.keys.contains(&retry.key));
            if !denied_only && !crossed.iter().any(belongs) {
                // A retry also ends when the agent merely turns to something else.
                let abandoned = !incident.keys.contains(&call.key)
                    && (incident.shape == Shape::Retry || call.failure().is_some());
                own.close(if abandoned { Ending::Lapsed } else { Ending::Recovered }, decision);
            } else if !extended.is_empty() || step - incident.step > QUIET_CALLS {
                own.close(Ending::Lapsed, decision);
            }
        }
        if let Some(streak) = extended.first() {
            self.open(at, call, *streak, context, decision);
        }
    }

    pub(super) fn open(
        &mut self,
        at: usize,
        call: &Call,
        streak: Streak,
        context: &Context,
        decision: &mut Decision,
    ) {
        let (own, count) = (&self.agents[at], streak.tally.count);
        let summary = streak.shape.summary(&call.label, count);
        let mut entry = self.entry(
            Some(own),
            Cause::Loop(streak.shape.rule()),
            Some(call),
            summary,
            context.now,
        );
        entry.count = count;
        let dismissed = own.dismissed_retry == Some(streak.tally.first);
        if dismissed {
            entry.end(Ending::Dismissed);
            decision.updated.push(entry.clone());
        } else {
            let advice = words::advice_for(streak.shape, call, own.history.is_flaky(call));
            decision.model.push(words::to_model(&entry, advice));
            if parks(streak, count, context.settings) {
                decision.park(&mut entry);
            } else {
                decision.person.push(words::to_person(&entry, advice));
            }
            decision.opened.push(entry.clone());
        }
        self.agents[at].incident = Some(Incident {
            entry,
            shape: streak.shape,
            certainty: Some(streak.certainty),
            keys: vec![call.key],
            warned_at: count,
            told_at: count,
            step: own.steps,
            time: context.now,
            changes: self.changes,
            denials: 0,
            denied: None,
            dismissed,
        });
    }

    fn extend(
        &mut self,
        at: usize,
        call: &Call,
        streak: Streak,
        leader_remains: bool,
        context: &Context,
        decision: &mut Decision,
    ) {
        let own = &mut self.agents[at];
        let Some(incident) = &mut own.incident else { return };
        (incident.step, incident.time, incident.changes) = (own.steps, context.now, self.changes);
        if !incident.keys.contains(&call.key) {
            remember(&mut incident.keys, MAX_KEYS, call.key);
        }
        if streak.shape != incident.shape {
            if leader_remains {
                return;
            }
            // Another rule carries the loop on, and its count has another scale.
            (incident.shape, incident.warned_at, incident.told_at) =
                (streak.shape, streak.limit, incident.told_at.max(streak.limit));
        }
        incident.certainty = Some(streak.certainty);
        if streak.certainty != Certainty::Certain {
            // Rounds that may have been deliberate do not bring the early parking any nearer.
            incident.warned_at = incident.warned_at.max(streak.tally.count);
        }
        let (entry, count) = (&mut incident.entry, streak.tally.count);
        (entry.count, entry.summary) = (count, streak.shape.summary(&call.label, count));
        entry.call = call.label.to_string();
        if let Some(failure) = call.failure() {
            entry.last_error = failure.error.to_string();
            entry.class = failure.class;
        }
        if incident.dismissed {
            return;
        }
        if count >= incident.told_at.saturating_mul(2) {
            incident.told_at = count;
            decision.model.push(words::to_model(
                entry,
                words::advice_for(streak.shape, call, own.history.is_flaky(call)),
            ));
            decision.updated.push(entry.clone());
        }
        if parks(streak, incident.warned_at, context.settings) {
            decision.park(entry);
            decision.updated.push(entry.clone());
        }
    }
}

/// A doubtful streak parks the session at sixteen times the threshold, or later if it warned late.
fn parks(streak: Streak, warned_at: u32, settings: &Settings) -> bool {
    let count = streak.tally.count;
    let endless = count >= PATIENCE * streak.limit.max(PATIENCE * settings.threshold);
    match (settings.mode, streak.certainty) {
        (Mode::Observe, _) | (_, Certainty::Advisory) => false,
        (_, Certainty::Doubtful) => endless,
        (Mode::Block, Certainty::Certain) => {
            endless || count >= warned_at.saturating_mul(PARKING_FACTOR)
        }
        (Mode::Pause, Certainty::Certain) => true,
    }
}
