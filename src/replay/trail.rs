//! One agent's latest calls, and what its open incident is charged with.

use super::applied::Applied;
use super::effort::Effort;
use super::found::{Found, Step};
use crate::engine::call::{Call, Hash, Label};
use crate::engine::event::{Event, Kind};
use crate::engine::recent::remember;

const STEPS_BEFORE: usize = 16;
const STEPS_AFTER: usize = 40;

#[derive(Default)]
pub struct Trail {
    pub steps: Vec<Step>,
    /// The forced turns in a row and their calls.
    pub turns: Vec<Step>,
    /// The prompt that started the turn under way, unless it was the person's.
    sent_back_by: Option<Label>,
    /// All of this turn's calls, hashed.
    pub chain: Hash,
    /// The index of its open incident, and what has been spent since that last went round.
    open: Option<usize>,
    step: u32,
    unsettled: Vec<Step>,
    unsettled_effort: Effort,
}

impl Trail {
    pub fn add(&mut self, call: &Call, effort: Effort, stamp: Hash) {
        let id = call.id.as_deref().unwrap_or_default();
        self.chain = self.chain.then(id).and(call.key).and(stamp);
        if call.ran() {
            let share = if self.open.is_some() { Effort::default() } else { effort.per_call() };
            remember(&mut self.steps, STEPS_BEFORE, Step::of(call, share));
            if !self.turns.is_empty() || self.sent_back_by.is_some() {
                remember(&mut self.turns, STEPS_BEFORE, Step::of(call, Effort::default()));
            }
        }
    }

    pub fn follow_turns(&mut self, event: &Event) {
        match &event.kind {
            Kind::Prompt(_) if event.is_persons_prompt() => {
                self.turns.clear();
                self.sent_back_by = None;
            }
            Kind::Prompt(prompt) => self.sent_back_by = Some(Label::of(&prompt.text)),
            Kind::TurnEnded(end) if end.forced || self.sent_back_by.is_some() => {
                let reason = self.sent_back_by.take();
                let reason = reason.unwrap_or_else(|| Label::of("sent back by a hook or a goal"));
                remember(&mut self.turns, STEPS_BEFORE, Step::of_forced_turn(reason));
            }
            _ => {}
        }
    }

    /// Follows the incident that will have this `index` among those found, and that last went round
    /// at `step`. Returns where its `rounds` so far began, and what they took.
    pub fn open(&mut self, index: usize, step: u32, rounds: u32) -> (Option<usize>, Effort) {
        self.open = Some(index);
        self.step = step;
        self.unsettled.clear();
        self.unsettled_effort = Effort::default();
        self.charge_lead_up(rounds)
    }

    /// Charges its open incident with what came before that went round again.
    pub fn follow_open(&mut self, applied: &Applied, told_model: &[String], found: &mut [Found]) {
        let Some(at) = self.open else { return };
        let open = &mut found[at];
        let own = applied.session.find(applied.event.agent().id);
        let incident = own.and_then(|own| own.incident.as_ref());
        let Some(incident) = incident.filter(|incident| incident.entry.id == open.entry.id) else {
            let last = applied.calls.iter().rfind(|call| call.ran());
            open.ended_by = last.map(|call| Step::of(call, Effort::default()));
            self.open = None;
            return;
        };
        let ran = || applied.calls.iter().filter(|call| call.ran());
        let room = STEPS_AFTER - open.after.len() - self.unsettled.len();
        self.unsettled.extend(ran().take(room).map(|call| Step::of(call, Effort::default())));
        self.unsettled_effort += Effort { calls: ran().count() as u64, ..applied.effort };
        if incident.calls.step != self.step {
            self.step = incident.calls.step;
            open.spent_after += std::mem::take(&mut self.unsettled_effort);
            open.last_round_at = applied.at;
            open.after.append(&mut self.unsettled);
            open.told_model.extend(told_model.iter().cloned());
        }
    }

    /// What the `rounds` that led up to the latest call took, with the calls between them.
    fn charge_lead_up(&mut self, rounds: u32) -> (Option<usize>, Effort) {
        let Some(alarm) = self.steps.last() else { return Default::default() };
        let repeats = (0..self.steps.len()).rev().filter(|&at| self.steps[at].repeats(alarm));
        // Rounds need not repeat one call, but each is at least one.
        let latest = self.steps.len().saturating_sub(rounds.max(1) as usize);
        let began = repeats.take(rounds as usize).last().map(|at| at.min(latest));
        let since = &mut self.steps[began.unwrap_or_default()..];
        (began, since.iter_mut().map(|step| std::mem::take(&mut step.uncharged)).sum())
    }
}
