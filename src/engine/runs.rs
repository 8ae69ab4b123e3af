//! Cuts a session into runs, and tells who really sent each prompt.

use serde::{Deserialize, Serialize};

use super::call::{Call, Hash};
use super::decision::{Context, RunStage};
use super::event::{Event, FollowUp, Kind, Presence, Prompt, Sender};
use super::record::{Obstacle, Run, Starter};

/// Far more than a session sets.
const MAX_TIMERS: usize = 50;
/// A prompt that follows a forced turn within this many seconds is the next reason to go on.
const FEEDBACK_SECONDS: u64 = 10;
/// Nobody reads an answer and types a prompt of this many bytes again within this many seconds.
const PLUGIN_PROMPT_BYTES: usize = 16;
const PLUGIN_SECONDS: u64 = 5;
/// Nobody reads an answer and types even "continue" within this time.
const INSTANT_SECONDS: u64 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunTracker {
    pub current: Option<Run>,
    /// The job of the latest run, also when that is over, unless it was a person's.
    pub last_job: Option<Hash>,
    /// The last that is over.
    #[serde(skip_serializing_if = "Option::is_none")]
    ended: Option<Run>,
    /// Under `run --attempts`, the sessions of the attempts before this one, the first first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_attempts: Vec<String>,
    /// How many runs the session has started.
    pub started: u32,
    /// The digests of the person's last prompt, and of the prompts that timers will send.
    last_prompt: Option<Hash>,
    timers: Vec<Hash>,
    /// A timer started the turn under way, which has made no call yet.
    woken: bool,
    /// When a forced turn ended, on a host that sends the next one's reason as a prompt.
    forced_turn_ended: Option<u64>,
    /// When a turn ended, on a host whose plugins may answer that with a prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    plugin_may_answer: Option<u64>,
    /// The [`wording`] of the person's last prompt.
    last_wording: Option<Hash>,
}

/// A run as it stood when it reached a stage.
pub type Report = (RunStage, Run);

impl RunTracker {
    /// Who really sent a prompt. A timer's looks like the person's, and so does a script's.
    pub fn sender_of(&self, prompt: &Prompt, now: u64) -> Sender {
        let digest = prompt.digest();
        let is_feedback = |ended: u64| now.abs_diff(ended) <= FEEDBACK_SECONDS;
        match prompt.sender {
            Sender::Person | Sender::Machine if self.is_from_plugin(prompt, now) => Sender::Agent,
            Sender::Person if self.forced_turn_ended.is_some_and(is_feedback) => Sender::Agent,
            Sender::Person if self.timers.contains(&digest) => Sender::Timer,
            Sender::Person if !prompt.text.is_empty() && self.last_prompt == Some(digest) => {
                Sender::Repeat
            }
            sender => sender,
        }
    }

    pub fn latest(&self) -> Option<&Run> {
        self.current.as_ref().or(self.ended.as_ref())
    }

    /// A plugin's first prompt passes for the person's. It shows itself by sending that again.
    fn is_from_plugin(&self, prompt: &Prompt, now: u64) -> bool {
        let Some(delay) = self.plugin_may_answer.map(|ended| now.abs_diff(ended)) else {
            return false;
        };
        let outruns_typing = prompt.text.len() >= PLUGIN_PROMPT_BYTES || delay <= INSTANT_SECONDS;
        let is_repeated = || outruns_typing && self.last_wording == Some(wording(prompt));
        delay <= PLUGIN_SECONDS && (prompt.sender == Sender::Machine || is_repeated())
    }

    /// Whether the next calls are the first since a timer woke the session.
    pub fn take_wake_up(&mut self) -> bool {
        std::mem::take(&mut self.woken)
    }

    /// Takes in an event and the calls that were judged for it, and returns what the project must
    /// hear.
    pub fn see(
        &mut self,
        session_id: &str,
        event: &Event,
        calls: &[Call],
        context: &Context,
    ) -> Vec<Report> {
        if self.current.is_none() && !calls.is_empty() {
            self.start(session_id, first_starter(context.presence), Hash::default(), context);
        }
        if let Some(run) = &mut self.current {
            for call in calls.iter().filter(|call| call.ran() && !context.settings.ignores(call)) {
                run.see(call, context.root);
            }
        }
        let is_unattended = self.current.as_ref().is_some_and(|run| run.starter != Starter::Person);
        let has_committed = is_unattended && calls.iter().any(|call| call.commit.is_some());
        match &event.kind {
            // The project must hear at once whose commit this is. Whoever came upon it before the
            // turn's end would take it for a person's fix, and let every stuck job go on.
            Kind::CallEnded { .. } | Kind::MessageEnded { .. } if has_committed => {
                self.report(RunStage::Underway)
            }
            _ if event.agent_id.is_some() => Vec::new(),
            Kind::Prompt(prompt) => self.see_prompt(session_id, prompt, context),
            Kind::TurnEnded(turn) => {
                if let Some(run) = &mut self.current {
                    run.api_failure = turn.error.as_deref().map(Obstacle::of_api);
                }
                let awaits_reason = turn.forced && turn.reason_is_a_prompt;
                self.forced_turn_ended = awaits_reason.then_some(context.now);
                self.plugin_may_answer =
                    if turn.follow_up == Some(FollowUp::Plugin) { Some(context.now) } else { None };
                if let Some(timers) = &turn.timers {
                    self.timers = timers.iter().take(MAX_TIMERS).copied().collect();
                }
                self.report(RunStage::Underway)
            }
            Kind::ClientStarted | Kind::SessionEnded => {
                if let (Some(run), Some(error)) = (&mut self.current, &event.last_turn_error) {
                    run.api_failure = Some(Obstacle::of_api(error));
                }
                self.forced_turn_ended = None;
                let reports = self.report(RunStage::Over);
                self.ended = self.current.take().or(self.ended.take());
                reports
            }
            _ => Vec::new(),
        }
    }

    /// The report of the current run, if there is one.
    pub fn report(&mut self, stage: RunStage) -> Vec<Report> {
        self.current.iter_mut().map(|run| (stage, run.report())).collect()
    }

    fn see_prompt(&mut self, session_id: &str, prompt: &Prompt, context: &Context) -> Vec<Report> {
        let sender = self.sender_of(prompt, context.now);
        self.woken = sender == Sender::Timer;
        let starter = match sender {
            Sender::Agent | Sender::FinishedTask | Sender::Machine => return Vec::new(),
            Sender::Timer => Starter::Timer,
            // A script gives each session one prompt, unless it says that it is a script.
            Sender::Person if self.current.is_some() && context.presence != Presence::Absent => {
                Starter::Person
            }
            Sender::Person | Sender::Repeat => first_starter(context.presence),
        };
        if sender == Sender::Person {
            self.last_prompt = Some(prompt.digest());
            self.last_wording = Some(wording(prompt));
        }
        let goes_on = self.current.as_ref().is_some_and(|run| match starter {
            Starter::Timer => false,
            Starter::Script => true,
            Starter::Person => run.starter == Starter::Person,
        });
        if goes_on {
            return Vec::new();
        }
        let mut reports = self.report(RunStage::Over);
        let earlier = self.current.take();
        let run = self.start(session_id, starter, prompt.digest(), context);
        if let Some(earlier) = earlier
            && (earlier.starter, starter) == (Starter::Script, Starter::Person)
        {
            run.take_over(earlier);
        }
        // A further attempt carries on a run that has been admitted already.
        if self.earlier_attempts.is_empty() || self.started > 1 {
            reports.extend(self.report(RunStage::Starting));
        }
        reports
    }

    fn start(
        &mut self,
        session_id: &str,
        starter: Starter,
        prompt: Hash,
        context: &Context,
    ) -> &mut Run {
        self.started += 1;
        self.ended = None;
        let first_attempt = self.earlier_attempts.first().map_or(session_id, String::as_str);
        let id = Hash::of(first_attempt).then(self.started.to_le_bytes());
        let mut run = Run::new(id, session_id.to_owned(), starter, prompt, context.now);
        run.name = context.job.map(str::to_owned);
        self.last_job = Some(run.job()).filter(|_| starter != Starter::Person);
        self.current.insert(run)
    }
}

/// A prompt without its numbers, so that "Round 2" and "Round 3" are alike.
fn wording(prompt: &Prompt) -> Hash {
    Hash::of(prompt.text.replace(|c: char| c.is_ascii_digit(), ""))
}

/// Who started a session's first run.
fn first_starter(presence: Presence) -> Starter {
    if presence == Presence::Present { Starter::Person } else { Starter::Script }
}
