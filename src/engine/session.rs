//! All that is remembered about one session, and what happens to it outside tool calls.

use serde::{Deserialize, Serialize};

use super::agent::{AgentState, IDLE_SECONDS};
use super::decision::Decision;
use super::entry::{Alert, Cause, Ending, Entry};
use super::incident::{Incident, LiveStreak, LoopCalls};
use super::notices::Notices;
use super::pending::{Signal, Waiting};
use super::runs::RunTracker;
use super::spending::Spending;
use super::words;
use crate::engine::call::{Call, Class, Effect, Hash};
use crate::engine::event::{Agent, Client};
use crate::engine::recent::latest;
use crate::engine::record::{Changes, Record};
use crate::engine::rules::{History, RuleSet, SessionRules, Streak};
use crate::engine::text::{clip, plain, shown};

const MAX_AGENTS: usize = 50;
const NAME_WIDTH: usize = 60;
const ID_WIDTH: usize = 200;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Activity {
    #[default]
    Working,
    /// Its turn is over, or it sits at a permission prompt.
    Waiting,
    Ended,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub version: u32,
    pub id: String,
    pub client: Client,
    pub project: String,
    /// What `run --name` calls the job that it last ran for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job: Option<String>,
    pub transcript: String,
    /// The client's process.
    pub pid: Option<u32>,
    pub active_at: u64,
    pub activity: Activity,
    /// Why the model service last gave up, until it answers again.
    pub api_error: Option<String>,
    /// One [`super::Mark`] for each of the latest calls.
    pub strip: String,
    pub changes: Changes,
    pub record: Record,
    pub spending: Spending,
    /// The open incidents of the session as a whole: its loops, stalls and spent budgets.
    pub incidents: Vec<Incident>,
    /// Tripwires already reported.
    pub tripped: Vec<Hash>,
    /// The paths and names of the latest tests that the session wrote itself.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub authored: Vec<Hash>,
    /// The checks that have failed since the person last spoke.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub failed_since_prompt: Vec<Hash>,
    /// The most recently active last.
    pub agents: Vec<AgentState>,
    pub rules: SessionRules,
    pub runs: RunTracker,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_signal: Option<Signal>,
    pub waiting: Waiting,
    #[serde(skip_serializing_if = "Notices::is_empty")]
    pub notices: Notices,
}

pub fn shown_id(id: &str) -> String {
    clip(plain(id).replace(['\n', '\t'], " "), ID_WIDTH)
}

impl Session {
    /// The index of an agent's state, which becomes the most recent one.
    pub(super) fn enter(&mut self, agent: Agent, now: u64, decision: &mut Decision) -> usize {
        for idle in self.agents.iter_mut().filter(|other| other.is_idle(now)) {
            idle.start_afresh(decision);
            if idle.agent_id.is_some() {
                (idle.history, idle.seen) = Default::default();
            }
        }
        let id = agent.id.map(shown_id);
        let is_own = |other: &AgentState| other.agent_id == id;
        if self.agents.len() >= MAX_AGENTS && !self.agents.iter().any(is_own) {
            self.agents[0].close(Ending::Lapsed, decision);
        }
        let entered = latest(&mut self.agents, MAX_AGENTS, is_own, || AgentState {
            agent_id: id.clone(),
            ..AgentState::default()
        });
        entered.kind =
            entered.kind.take().or_else(|| agent.kind.map(|kind| shown(kind, NAME_WIDTH)));
        entered.active_at = now;
        if agent.id.is_none() {
            entered.main_name.get_or_insert_with(|| self.client.agent.clone());
        }
        self.agents.len() - 1
    }

    pub fn find(&self, agent_id: Option<&str>) -> Option<&AgentState> {
        let id = agent_id.map(shown_id);
        self.agents.iter().find(|other| other.agent_id == id)
    }

    /// Gives a subagent the description that its parent wrote.
    pub(super) fn describe(
        &mut self,
        agent_id: &str,
        description: &str,
        now: u64,
        decision: &mut Decision,
    ) {
        let at = self.enter(Agent { id: Some(agent_id), kind: None }, now, decision);
        self.agents[at].description = Some(shown(description, NAME_WIDTH));
    }

    /// A sign of life, which ends a stall.
    pub(super) fn note_activity(&mut self, activity: Activity, now: u64, decision: &mut Decision) {
        (self.activity, self.active_at) = (activity, now);
        if activity != Activity::Ended {
            self.close_incidents(
                |entry| entry.rule == Cause::Session(Alert::Stall),
                Ending::Recovered,
                decision,
            );
        }
    }

    /// The person sent a prompt or refused a call.
    pub(super) fn person_stepped_in(&mut self, decision: &mut Decision) {
        self.agents.iter_mut().for_each(|each| each.start_afresh(decision));
        self.failed_since_prompt.clear();
        self.note_unseen_changes();
    }

    /// Between turns anything may have changed, in an editor for one.
    pub(super) fn note_unseen_changes(&mut self) {
        self.changes = self.changes.after_effect(Effect::Run);
        self.record.note_unseen_changes();
    }

    /// A subagent ended. Its parent will hear that it completed, so it must also hear of a loop.
    pub(super) fn agent_stopped(&mut self, agent_id: &str, decision: &mut Decision) {
        let id = Some(shown_id(agent_id));
        let Some(stopped) = self.agents.iter_mut().find(|other| other.agent_id == id) else {
            return;
        };
        stopped.underway = Effect::Look;
        match &stopped.incident {
            Some(incident) => decision.parent.push(words::ended_in_a_loop(&incident.entry)),
            None => stopped.history = History::default(),
        }
    }

    /// Forgets every streak, and says how many were live.
    pub(super) fn reset(&mut self, now: u64, decision: &mut Decision) -> usize {
        let live = self.streaks(now).len();
        self.waiting.calls.clear();
        for each in &mut self.agents {
            each.close(Ending::Lapsed, decision);
            (each.history, each.underway) = Default::default();
        }
        self.forget_own_loops(decision);
        self.tripped.clear();
        live
    }

    /// Fresh counts, and the budget anew.
    pub(super) fn resume(&mut self, now: u64, decision: &mut Decision) -> usize {
        let live = self.reset(now, decision);
        self.close_incidents(|_| true, Ending::Lapsed, decision);
        self.spending.renew();
        live
    }

    /// Ends the loops of the session as a whole, and their counts.
    pub(super) fn forget_own_loops(&mut self, decision: &mut Decision) {
        self.close_incidents(Entry::is_a_loop, Ending::Lapsed, decision);
        self.rules.start_afresh();
    }

    /// Hides the live streaks until they reset, and says how many there were.
    pub(super) fn dismiss(&mut self, now: u64, decision: &mut Decision) -> usize {
        let shown = self.streaks(now).iter().filter(|streak| !streak.dismissed).count();
        for agent in &mut self.agents {
            agent.dismissed_retry = agent.history.failing_call().map(|retry| retry.tally.first);
        }
        for incident in self.loops_mut() {
            incident.dismiss(decision);
        }
        shown
    }

    /// Returns how many loops that hid: one, or none if it has ended or was hidden already.
    pub(super) fn dismiss_incident(&mut self, id: u64, decision: &mut Decision) -> usize {
        let found = self.loops_mut().find(|incident| incident.entry.id.number() == id);
        usize::from(found.is_some_and(|incident| incident.dismiss(decision)))
    }

    fn loops_mut(&mut self) -> impl Iterator<Item = &mut Incident> {
        let of_agents = self.agents.iter_mut().filter_map(|agent| agent.incident.as_mut());
        of_agents.chain(self.incidents.iter_mut().filter(|incident| incident.entry.is_a_loop()))
    }

    /// The open loops of the session as a whole.
    pub fn own_loops(&self) -> impl Iterator<Item = &Incident> {
        self.incidents.iter().filter(|incident| incident.entry.is_a_loop())
    }

    /// Open stalls and spent budgets.
    pub fn alerts(&self) -> impl Iterator<Item = &Entry> {
        self.incidents.iter().map(|incident| &incident.entry).filter(|entry| !entry.is_a_loop())
    }

    pub fn is_stalled(&self) -> bool {
        self.alerts().any(|alert| alert.rule == Cause::Session(Alert::Stall))
    }

    /// No session has followed this one when one should have.
    pub fn missed_heartbeat(&self, summary: String, now: u64) -> Entry {
        Entry {
            ended: Ending::Reported,
            ..self.entry(None, Cause::Session(Alert::Heartbeat), None, summary, now)
        }
    }

    pub(super) fn close_incidents(
        &mut self,
        closes: impl Fn(&Entry) -> bool,
        ending: Ending,
        decision: &mut Decision,
    ) {
        for incident in self.incidents.extract_if(.., |incident| closes(&incident.entry)) {
            incident.close(ending, decision);
        }
    }

    /// The live streaks, the most recent first. Those of an agent or a session that has long been
    /// idle are no longer live.
    pub fn streaks(&self, now: u64) -> Vec<LiveStreak> {
        let mut streaks = Vec::new();
        if now.saturating_sub(self.active_at) <= IDLE_SECONDS {
            streaks.extend(self.own_loops().map(Incident::as_streak));
        }
        for agent in self.agents.iter().rev().filter(|agent| !agent.is_idle(now)) {
            if let Some(incident) = &agent.incident {
                let mut streak = incident.as_streak();
                streak.entry.label = agent.label();
                streaks.push(streak);
            }
            streaks.extend(self.early_retry(agent));
        }
        streaks
    }

    /// An agent's failing call, while that is no part of an incident.
    fn early_retry(&self, agent: &AgentState) -> Option<LiveStreak> {
        let retry = agent.history.failing_call()?;
        if agent.incident.as_ref().is_some_and(|open| open.calls.keys.contains(&retry.key)) {
            return None;
        }
        let Streak { shape, tally, .. } = retry.as_crossed();
        let summary = shape.summary(&retry.call.text(), tally.count);
        let entry = Entry {
            call: retry.call.to_string(),
            count: tally.count,
            last_error: retry.error.to_string(),
            class: retry.class,
            ..self.entry(Some(agent), Cause::Loop(shape.rule()), None, summary, agent.active_at)
        };
        let brief = shape.brief(&retry.call.text(), tally.count);
        Some(LiveStreak { entry, open: false, dismissed: agent.is_dismissed(), brief })
    }

    /// The incident for a streak that an agent's call has taken to its limit. Nobody is told yet.
    pub(super) fn new_loop(
        &self,
        index: usize,
        call: &Call,
        streak: Streak,
        now: u64,
        decision: &mut Decision,
    ) -> Incident {
        let agent = &self.agents[index];
        let summary = streak.shape.summary(&call.label.text(), streak.tally.count);
        let cause = Cause::Loop(streak.shape.rule());
        let entry = self.entry(Some(agent), cause, Some(call), summary, now);
        let mut incident = Incident::open(entry, streak, call.into());
        incident.calls = LoopCalls {
            keys: vec![call.key],
            step: agent.steps,
            time: now,
            changes: self.changes,
            ..LoopCalls::default()
        };
        if agent.dismissed_retry == Some(streak.tally.first) {
            incident.dismiss(decision);
        }
        incident
    }

    /// Without the ends of messages, only the start of each call shows which ones overlap.
    pub fn follows_call_starts(&self) -> bool {
        !self.waiting.batched && self.activity == Activity::Working
    }

    /// Whether `status`, or the hook before a call, would find anything here.
    pub fn is_notable(&self) -> bool {
        self.api_error.is_some()
            || !self.notices.is_empty()
            || !self.incidents.is_empty()
            || self
                .agents
                .iter()
                .any(|each| each.incident.is_some() || each.history.failing_call().is_some())
    }

    pub(super) fn entry(
        &self,
        by: Option<&AgentState>,
        rule: Cause,
        call: Option<&Call>,
        summary: String,
        now: u64,
    ) -> Entry {
        let failure = call.and_then(Call::failure);
        let agent_id = by.and_then(|by| by.agent_id.clone());
        let step = by.map_or(0, |by| by.steps);
        Entry {
            id: Hash::of(&self.id)
                .then(agent_id.as_deref().unwrap_or_default())
                .then(&summary)
                .then(now.to_le_bytes())
                .then(step.to_le_bytes())
                .then(self.spending.calls.total.to_le_bytes()),
            at: now,
            host: self.client.host.clone(),
            project: self.project.clone(),
            job: self.job.clone(),
            session_id: shown_id(&self.id),
            agent_id,
            label: by.map_or_else(|| self.client.agent.clone(), AgentState::label),
            tool_use_id: call.and_then(|call| call.id.clone()),
            rule,
            class: failure.map_or(Class::DeadEnd, |failure| failure.class),
            call: call.map(|call| call.label.to_string()).unwrap_or_default(),
            count: 1,
            summary,
            last_error: failure.map(|failure| failure.error.to_string()).unwrap_or_default(),
            ended: Ending::Open,
        }
    }
}
