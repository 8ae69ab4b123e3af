//! What each event does to a session. The live hook and `replay` both go through here.

use super::guards::gate;
use super::judge;
use super::{Activity, Context, Decision, Mode, Session};
use crate::engine::call::Call;
use crate::engine::event::{Event, Kind, Sender, TurnEnd};
use crate::engine::text::shown;

const API_ERROR_WIDTH: usize = 40;

impl Session {
    pub fn apply(&mut self, event: &Event, context: &Context) -> Decision {
        let (agent, now) = (event.agent(), context.now);
        let mut decision = Decision::default();
        self.settle_unanswered(event, context, &mut decision);
        for mut calls in self.attempts(event, now, &mut decision) {
            calls.iter_mut().for_each(|call| call.anchor(context.root));
            if agent.id.is_none() && self.runs.take_wake_up() {
                // Between a timer's turns the agent waits, as surely as with `sleep`.
                let after_a_wait =
                    |call: &Call| Call { waits: true, doubtful: true, ..call.clone() };
                let waited: Vec<Call> = calls.iter().map(after_a_wait).collect();
                judge::calls(self, agent, &waited, context, &mut decision);
            } else {
                judge::calls(self, agent, &calls, context, &mut decision);
            }
            decision.judged.extend(calls);
        }
        match &event.kind {
            Kind::CallStarting(call) if context.settings.mode != Mode::Observe => {
                let mut call = Call::clone(call);
                call.anchor(context.root);
                gate::admit(self, agent, &call, self.waiting.batched, context, &mut decision);
            }
            Kind::CallEnded { launched: Some(launch), .. } | Kind::AgentLaunched(launch) => {
                self.describe(&launch.agent_id, &launch.description, now, &mut decision);
            }
            Kind::Prompt(prompt) if prompt.sender != Sender::Machine => {
                self.note_activity(Activity::Working, now, &mut decision);
                match self.runs.sender_of(prompt, now) {
                    Sender::Person => self.person_stepped_in(&mut decision),
                    // The counts stand, but anything may have changed in the meantime.
                    Sender::Repeat | Sender::Timer => {
                        self.note_unseen_changes();
                    }
                    _ => {}
                }
            }
            Kind::ClientStarted | Kind::AwaitingPerson => {
                self.note_activity(Activity::Waiting, now, &mut decision);
            }
            Kind::TurnEnded(TurnEnd { error, .. }) => {
                self.note_activity(Activity::Waiting, now, &mut decision);
                self.api_error = error.as_deref().map(|error| shown(error, API_ERROR_WIDTH));
            }
            Kind::SessionEnded => self.note_activity(Activity::Ended, now, &mut decision),
            Kind::AgentStopped => self.agent_stopped(agent.id.unwrap_or_default(), &mut decision),
            _ => {}
        }
        self.await_answer(event, now, &mut decision);
        judge::event(self, event, context, &mut decision);
        decision
    }
}
