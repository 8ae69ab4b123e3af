//! What a session remembers as a whole, across its turns and subagents, and the incidents that the
//! wide rules raise from it.

use serde::{Deserialize, Serialize};

use super::agent::IDLE_SECONDS;
use super::circuit::{RunStage, RunUpdate};
use super::entry::{Cause, Ending, Entry};
use super::session::{LiveStreak, Session, shown_id};
use super::{Context, Decision, Mode, words};
use crate::engine::call::Hash;
use crate::engine::event::{Event, Kind, Presence, Prompt, Sender};
use crate::engine::rules::Rule;
use crate::engine::rules::wide::{
    Compactions, IdleTurns, RunRecord, Starter, Stops, Subagents, WideStreak,
};

/// Far more than a session sets.
const MAX_TIMERS: usize = 50;
/// A prompt that follows a forced turn within this many seconds is the next reason to go on.
const FEEDBACK_SECONDS: u64 = 10;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Wide {
    /// The digests of the person's last prompt, and of the prompts that timers will send.
    last_prompt: Option<Hash>,
    timers: Vec<Hash>,
    /// A timer started the turn under way, which has made no call yet.
    woken: bool,
    /// When a forced turn ended, on a host that sends the next one's reason as a prompt.
    forced_turn_ended: Option<u64>,
    pub run: Option<RunRecord>,
    runs_started: u32,
    pub(super) subagents: Subagents,
    turns: IdleTurns,
    compactions: Compactions,
    pub incidents: Vec<WideIncident>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WideIncident {
    pub entry: Entry,
    /// The count at which the model was last told.
    told_at: u32,
    pub(super) dismissed: bool,
}

impl WideIncident {
    pub(super) fn new(entry: Entry) -> Self {
        Self { entry, told_at: 0, dismissed: false }
    }

    /// Says whether the streak has gone round again.
    pub(super) fn follow(&mut self, streak: &WideStreak) -> bool {
        let entry = &mut self.entry;
        let grew = entry.summary != streak.summary;
        entry.count = streak.count;
        entry.summary.clone_from(&streak.summary);
        if let Some(obstacle) = &streak.obstacle {
            entry.call = obstacle.call.to_string();
            entry.last_error = obstacle.error.to_string();
            entry.class = obstacle.class;
        }
        grew
    }

    pub(super) fn dismiss(&mut self, decision: &mut Decision) {
        self.dismissed = true;
        if self.entry.end(Ending::Dismissed) {
            decision.updated.push(self.entry.clone());
        }
    }

    pub(super) fn close(mut self, ending: Ending, decision: &mut Decision) {
        self.entry.end(ending);
        decision.updated.push(self.entry);
    }

    pub fn as_streak(&self) -> LiveStreak {
        LiveStreak { entry: self.entry.clone(), open: true, dismissed: self.dismissed }
    }
}

impl Wide {
    pub(super) fn take_wake_up(&mut self) -> bool {
        std::mem::take(&mut self.woken)
    }

    /// Like any loop, these are no longer live in a session that has long been idle.
    pub(super) fn streaks(&self, active_at: u64, now: u64) -> impl Iterator<Item = LiveStreak> {
        let is_live = now.saturating_sub(active_at) <= IDLE_SECONDS;
        self.incidents.iter().filter(move |_| is_live).map(WideIncident::as_streak)
    }

    pub(super) fn start_afresh(&mut self, decision: &mut Decision) {
        for incident in self.incidents.drain(..) {
            incident.close(Ending::Lapsed, decision);
        }
        self.subagents.start_afresh();
        self.turns.start_afresh();
        self.compactions = Compactions::default();
    }
}

impl Session {
    /// Who really sent a prompt. A timer's looks like the person's, and so does a script's.
    pub fn sender_of(&self, prompt: &Prompt, now: u64) -> Sender {
        let digest = prompt.digest();
        let is_feedback = |ended: u64| now.abs_diff(ended) <= FEEDBACK_SECONDS;
        match prompt.sender {
            Sender::Person if self.wide.forced_turn_ended.is_some_and(is_feedback) => Sender::Agent,
            Sender::Person if self.wide.timers.contains(&digest) => Sender::Timer,
            Sender::Person if !prompt.text.is_empty() && self.wide.last_prompt == Some(digest) => {
                Sender::Repeat
            }
            sender => sender,
        }
    }

    /// Shows an event, and the calls that were judged for it, to the wide rules.
    pub(super) fn watch_widely(
        &mut self,
        event: &Event,
        context: &Context,
        decision: &mut Decision,
    ) {
        let agent = event.agent_id.as_ref().map(Hash::of);
        if let Some(launch) = event.launch() {
            self.wide.subagents.launched(agent, Hash::of(&launch.agent_id), context.now);
        }
        self.see_calls(agent, context, decision);
        match &event.kind {
            Kind::AgentStopped => self.wide.subagents.stopped(agent.unwrap_or_default()),
            _ if agent.is_some() => {}
            Kind::Prompt(prompt) => self.see_prompt(prompt, context, decision),
            Kind::Compacted => self.wide.compactions.compacted(),
            Kind::TurnEnded(turn) => {
                if turn.error.is_none() {
                    self.wide.turns.turn_ended(turn);
                }
                self.wide.forced_turn_ended =
                    (turn.forced && turn.reason_is_a_prompt).then_some(context.now);
                if let Some(timers) = &turn.timers {
                    self.wide.timers = timers.iter().take(MAX_TIMERS).copied().collect();
                }
                self.report_run(RunStage::Underway, context, decision);
            }
            Kind::ClientStarted | Kind::SessionEnded => {
                self.wide.forced_turn_ended = None;
                self.end_run(context, decision);
            }
            _ => {}
        }
        let threshold = context.settings.threshold;
        for (rule, streak) in [
            (Rule::Respawn, self.wide.subagents.streak(threshold)),
            (Rule::IdleTurns, self.wide.turns.streak(threshold)),
            (Rule::Compaction, self.wide.compactions.streak(threshold)),
        ] {
            let streak = streak.filter(|_| context.settings.applies(rule));
            self.weigh_widely(rule, streak, event, context, decision);
        }
        // A loop of forced turns makes no call, and spends all the same.
        let spends = matches!(event.kind, Kind::TurnEnded(_)) || event.launch().is_some();
        if (spends || !decision.judged.is_empty()) && !matches!(event.kind, Kind::SessionEnded) {
            self.check_budgets(context, decision);
        }
        // The client may be killed before it says that a parked run is over.
        if decision.parked.is_some() && decision.runs.is_empty() {
            self.report_run(RunStage::Underway, context, decision);
        }
    }

    fn see_calls(&mut self, agent: Option<Hash>, context: &Context, decision: &mut Decision) {
        if self.wide.run.is_none() && !decision.judged.is_empty() {
            self.wide.run =
                Some(self.new_run(context.presence.starter(), Hash::default(), context));
        }
        let wide = &mut self.wide;
        for call in decision.judged.iter().filter(|call| call.ran()) {
            if context.settings.ignores(call) {
                wide.turns.excuse();
                continue;
            }
            wide.subagents.see(agent, call, context.now);
            wide.turns.see(call);
            wide.compactions.see(call);
            if let Some(run) = &mut wide.run {
                run.see(call);
            }
        }
    }

    fn see_prompt(&mut self, prompt: &Prompt, context: &Context, decision: &mut Decision) {
        let sender = self.sender_of(prompt, context.now);
        self.wide.woken = sender == Sender::Timer;
        let starter = match sender {
            Sender::Agent => return self.wide.turns.message_arrived(prompt.digest()),
            Sender::FinishedTask | Sender::Machine => return,
            Sender::Timer => Starter::Timer,
            // A script gives each session one prompt, unless it says that it is a script.
            Sender::Person if self.wide.run.is_some() && context.presence != Presence::Absent => {
                Starter::Person
            }
            Sender::Person | Sender::Repeat => context.presence.starter(),
        };
        if sender == Sender::Person {
            self.wide.last_prompt = Some(prompt.digest());
            self.wide.start_afresh(decision);
        }
        let goes_on = self.wide.run.as_ref().is_some_and(|run| match starter {
            Starter::Timer => false,
            Starter::Script => true,
            Starter::Person => run.starter == Starter::Person,
        });
        if !goes_on {
            self.end_run(context, decision);
            self.wide.run = Some(self.new_run(starter, prompt.digest(), context));
            self.report_run(RunStage::Starting, context, decision);
        }
    }

    fn new_run(&mut self, starter: Starter, prompt: Hash, context: &Context) -> RunRecord {
        self.wide.runs_started += 1;
        let id = Hash::of(&self.id).then(self.wide.runs_started.to_le_bytes());
        RunRecord::new(id, shown_id(&self.id), starter, prompt, context.now)
    }

    fn end_run(&mut self, context: &Context, decision: &mut Decision) {
        self.report_run(RunStage::Over, context, decision);
        self.wide.run = None;
    }

    fn report_run(&mut self, stage: RunStage, context: &Context, decision: &mut Decision) {
        let Some(run) = self.wide.run.as_mut().map(RunRecord::report) else { return };
        let entry = self.wide_entry(Rule::StuckRuns, String::new(), context.now);
        decision.runs.push(RunUpdate { run, stage, entry, presence: context.presence });
    }

    fn wide_entry(&self, rule: Rule, summary: String, now: u64) -> Entry {
        let entry = self.entry(None, Cause::Loop(rule), None, summary, now);
        let id = entry.id.then(rule.name()).then(self.wide.runs_started.to_le_bytes());
        Entry { id, ..entry }
    }

    /// Opens, extends or closes one rule's incident.
    fn weigh_widely(
        &mut self,
        rule: Rule,
        streak: Option<WideStreak>,
        event: &Event,
        context: &Context,
        decision: &mut Decision,
    ) {
        let is_own = |incident: &WideIncident| incident.entry.rule == Cause::Loop(rule);
        let known = self.wide.incidents.iter().position(is_own);
        let Some(streak) = streak else {
            if let Some(at) = known {
                self.wide.incidents.remove(at).close(Ending::Recovered, decision);
            }
            return;
        };
        if known.is_none() {
            let entry = self.wide_entry(rule, streak.summary.clone(), context.now);
            self.wide.incidents.push(WideIncident::new(entry));
        }
        let at = known.unwrap_or(self.wide.incidents.len() - 1);
        let incident = &mut self.wide.incidents[at];
        let grew = incident.follow(&streak) || known.is_none();
        if !grew || incident.dismissed {
            return;
        }
        let entry = &mut incident.entry;
        let parks = match context.settings.mode {
            Mode::Observe => false,
            Mode::Block => streak.stops == Stops::OutsideObserve,
            Mode::Pause => streak.stops != Stops::Never,
        };
        if parks {
            decision.park(entry);
        }
        let is_news = streak.count >= incident.told_at.saturating_mul(2);
        if is_news {
            incident.told_at = streak.count;
            let warning = words::to_model(entry, streak.advice);
            if event.agent_id.is_some() && !parks {
                decision.parent.push(warning.clone());
            }
            decision.model.push(warning);
        }
        if known.is_none() {
            if !parks {
                decision.person.push(words::to_person(entry, streak.advice));
            }
            decision.opened.push(entry.clone());
        } else if is_news || parks {
            decision.updated.push(entry.clone());
        }
    }
}

impl Presence {
    fn starter(self) -> Starter {
        if self == Self::Present { Starter::Person } else { Starter::Script }
    }
}
