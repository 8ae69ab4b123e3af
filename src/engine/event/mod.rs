//! What happened in a session and what to answer, in terms that no host owns. Pure.

mod task;
mod usage;

use serde::{Deserialize, Serialize};

pub use task::{Task, TaskChange};
pub use usage::{Tokens, Usage};

use crate::engine::call::{Call, Hash};

/// How each of the breaker's messages starts. It knows its own denials by that.
pub const SIGNATURE: &str = "retry-breaker: ";
/// Far more of a prompt than a card quotes.
pub const MAX_PROMPT_BYTES: usize = 64 << 10;

/// The host that runs a session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Client {
    /// As `--host` and the `host` field of JSON spell it.
    pub host: String,
    /// What its main thread is called.
    pub agent: String,
}

/// Who makes a call.
#[derive(Clone, Copy, Debug, Default)]
pub struct Agent<'a> {
    /// `None` for the main thread.
    pub id: Option<&'a str>,
    pub kind: Option<&'a str>,
}

#[derive(Default)]
pub struct Event {
    pub agent_id: Option<String>,
    pub agent_kind: Option<String>,
    pub kind: Kind,
    /// With a call that is starting, where the host reports no failure of it: the call as failed.
    pub if_unanswered: Option<Call>,
    /// Its call only tells the client that the work is over. Denying that would keep the work going,
    /// so it is let through even while paused.
    pub ends_work: bool,
    /// With a session's end, where the host does not report a turn that the model service ended:
    /// that service's error.
    pub last_turn_error: Option<String>,
}

#[derive(Default)]
pub enum Kind {
    CallStarting(Box<Call>),
    CallEnded {
        call: Box<Call>,
        launched: Option<Launch>,
    },
    /// Every call of one model message is over. Most hosts give its usage only in a transcript.
    MessageEnded {
        calls: Vec<Call>,
        usage: Option<Usage>,
    },
    Prompt(Prompt),
    AgentLaunched(Launch),
    AgentStopped,
    TurnEnded(TurnEnd),
    /// The agent was interrupted, or needs the person's permission.
    AwaitingPerson,
    /// Nothing has happened, but a paused agent can be stopped here.
    Checkpoint,
    ClientStarted,
    Compacted,
    SessionEnded,
    TasksChanged(TaskChange),
    /// The person has approved this plan, whose text is not yet redacted.
    PlanAgreed(String),
    /// The words after `/retry-breaker`.
    Command(String),
    /// Something that the breaker has no use for.
    #[default]
    Other,
}

#[derive(Default)]
pub struct TurnEnd {
    /// The model service's error, if that is what ended it.
    pub error: Option<String>,
    /// A hook or a goal had sent the model back for this turn.
    pub forced: bool,
    /// If it is sent back again, the reason arrives as a prompt that looks like the person's.
    pub reason_is_a_prompt: bool,
    pub follow_up: Option<FollowUp>,
    /// Subagents or commands are still at work.
    pub background_work: bool,
    /// The digests of the prompts that timers will send, where the host lists them.
    pub timers: Option<Vec<Hash>>,
}

impl TurnEnd {
    /// A turn that the model service ended with this HTTP status. Its words differ from one request
    /// to the next, so only the kind of error is kept.
    pub fn by_api(status: u64) -> Self {
        let error = match status {
            401 | 403 => "authentication_failed",
            429 => "rate_limit",
            500.. => "server_error",
            _ => "unknown",
        };
        Self { error: Some(error.to_owned()), ..Self::default() }
    }
}

/// How a host may start another turn without saying that it is forced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FollowUp {
    /// A goal starts it, with no prompt.
    Goal,
    /// A plugin starts it at once, with a prompt that looks like the person's.
    Plugin,
}

/// Whether a person is at the client.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Presence {
    Present,
    Absent,
    #[default]
    Unknown,
}

impl Kind {
    /// A message whose calls, if it made any, are reported apart from it.
    pub fn spent(usage: Usage) -> Self {
        Self::MessageEnded { calls: Vec::new(), usage: Some(usage) }
    }

    /// A turn that ended in the ordinary way.
    pub fn turn_ended() -> Self {
        Self::TurnEnded(TurnEnd::default())
    }

    /// The same, on a host where something may start the next turn by itself.
    pub fn turn_ended_before(follow_up: FollowUp) -> Self {
        Self::TurnEnded(TurnEnd { follow_up: Some(follow_up), ..TurnEnd::default() })
    }
}

pub struct Prompt {
    pub sender: Sender,
    /// Without what the client added, and not yet redacted. Empty if that leaves no request.
    pub text: String,
}

impl Prompt {
    pub fn new(sender: Sender, text: &str) -> Self {
        Self { sender, text: crate::engine::text::prefix(text.trim(), MAX_PROMPT_BYTES).to_owned() }
    }

    pub fn digest(&self) -> Hash {
        Hash::of(&self.text)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sender {
    Person,
    /// The person or a script, with the last prompt again. Only the session's state can tell.
    Repeat,
    Timer,
    /// A subagent, a teammate, another session, or whatever keeps sending the model back to work.
    Agent,
    /// The end of a wait, which wakes the model: for a background task, a subagent or a usage limit.
    FinishedTask,
    /// The client itself.
    Machine,
}

/// A subagent, and the description that its parent wrote.
pub struct Launch {
    pub agent_id: String,
    pub description: String,
}

impl Event {
    pub fn by(agent_id: Option<String>, kind: Kind) -> Self {
        Self { agent_id, kind, ..Self::default() }
    }

    pub fn agent(&self) -> Agent<'_> {
        Agent { id: self.agent_id.as_deref(), kind: self.agent_kind.as_deref() }
    }

    pub fn launch(&self) -> Option<&Launch> {
        match &self.kind {
            Kind::CallEnded { launched: Some(launch), .. } | Kind::AgentLaunched(launch) => {
                Some(launch)
            }
            _ => None,
        }
    }

    pub fn is_persons_prompt(&self) -> bool {
        matches!(self.kind, Kind::Prompt(Prompt { sender: Sender::Person, .. }))
    }

    /// Whether it may bring outcomes to judge.
    pub fn ends_calls(&self) -> bool {
        self.ends_message() || matches!(self.kind, Kind::CallEnded { .. })
    }

    /// Whether its agent's model message is over, so that no outcome of it need wait any longer.
    pub fn ends_message(&self) -> bool {
        self.is_persons_prompt()
            || matches!(
                self.kind,
                Kind::MessageEnded { .. }
                    | Kind::TurnEnded(TurnEnd { error: None, .. })
                    | Kind::AgentStopped
                    | Kind::ClientStarted
                    | Kind::SessionEnded
            )
    }
}

/// The hook's answer. A host passes on as much of it as it can.
#[derive(Debug, Default)]
pub struct Reply {
    pub person: Vec<String>,
    pub model: Vec<String>,
    pub deny: Option<String>,
    /// Ends the run, for this reason. The model sees it when the session is continued.
    pub stop: Option<String>,
    /// Answers a slash command or a prompt in place of the model, which is not asked.
    pub answer: Option<String>,
    pub terminal_sequence: Option<String>,
}

impl Reply {
    /// Why the call must not run. A stop alone would still let that one call through.
    pub fn refusal(&self) -> Option<&str> {
        self.deny.as_deref().or(self.stop.as_deref())
    }

    pub fn for_person(&self) -> Option<String> {
        lines(&self.person)
    }

    pub fn for_model(&self) -> Option<String> {
        lines(&self.model)
    }
}

fn lines(texts: &[String]) -> Option<String> {
    Some(texts.join("\n")).filter(|text| !text.is_empty())
}
