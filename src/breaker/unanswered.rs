//! Calls whose failure a host does not report: it shows only in that their end never comes.

use super::{Context, Decision, Session};
use crate::detect::remember;
use crate::event::{Event, Kind};

/// More than a model makes in parallel.
const MAX_UNANSWERED: usize = 8;

impl Session {
    /// Judges the unanswered calls that this event shows to have failed. Parallel calls interleave,
    /// so only a new attempt at the same thing shows that.
    pub(super) fn settle_unanswered(
        &mut self,
        event: &Event,
        context: &Context,
        decision: &mut Decision,
    ) {
        if self.find(event.agent().id).is_none_or(|own| own.unanswered.is_empty()) {
            return;
        }
        let at = self.enter(event.agent(), context.now, decision);
        let unanswered = &mut self.loops[at].unanswered;
        match (&event.kind, &event.if_unanswered) {
            (Kind::CallEnded { call, .. }, _) => unanswered.retain(|open| open.id != call.id),
            (_, Some(next)) => {
                let failed = unanswered.extract_if(.., |open| {
                    let is_same =
                        open.key == next.key || (open.on_file && open.target == next.target);
                    is_same && open.id != next.id
                });
                for call in failed.collect::<Vec<_>>() {
                    self.judge(event.agent(), std::slice::from_ref(&call), context, decision);
                    decision.judged.push(call);
                }
            }
            _ if event.ends_message() => unanswered.clear(),
            _ => {}
        }
    }

    /// Remembers a call that is about to run.
    pub(super) fn await_answer(&mut self, event: &Event, now: u64, decision: &mut Decision) {
        let is_let_through = decision.deny.is_none() && decision.parked.is_none();
        let Some(call) = event.if_unanswered.as_ref().filter(|_| is_let_through) else { return };
        let at = self.enter(event.agent(), now, decision);
        let own = &mut self.loops[at];
        own.unanswered.retain(|open| open.id != call.id);
        remember(&mut own.unanswered, MAX_UNANSWERED, (**call).clone());
    }
}
