//! What the plugin passes to the binary, and what it gets back.

use serde::Deserialize;
use serde_json::json;

use super::tools::{self, CallState, Info, MessagePart};
use crate::engine::event::{Event, FollowUp, Kind, Reply};
use crate::host::input::{Calls, Input, Reach, UNKNOWN_SESSION};
use crate::host::json::{self, Field, without_nulls};

/// A plugin hook's name and its two arguments.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Passed<'a> {
    hook: Field<'a>,
    input: Subject<'a>,
    output: Field<'a>,
    directory: Field<'a>,
    /// For a subagent, which is a session of its own, the session of the person.
    root: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Subject<'a> {
    #[serde(rename = "sessionID")]
    session_id: Field<'a>,
    tool: Field<'a>,
    #[serde(rename = "callID")]
    call_id: Field<'a>,
    args: Field<'a>,
    /// This and the next are those of the hook named `event`.
    #[serde(rename = "type")]
    kind: Field<'a>,
    properties: Properties<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Properties<'a> {
    #[serde(rename = "sessionID")]
    session_id: Field<'a>,
    part: Field<'a>,
    info: Field<'a>,
    error: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Message<'a> {
    parts: Vec<MessagePart<'a>>,
}

pub fn is_own(json: &str) -> bool {
    json::object::<Passed>(json).is_some_and(|passed| passed.hook.string().is_some())
}

pub fn decode(json: &str, calls: Calls) -> Option<Input> {
    let passed: Passed = json::object(json)?;
    let Subject { session_id, properties, .. } = &passed.input;
    let own_id = if session_id.raw().is_some() { *session_id } else { properties.session_id };
    let root = passed.root.owned();
    let agent_id = own_id.owned().filter(|_| root.is_some());
    let (kind, reach) = passed.kind(agent_id.is_some(), calls).unwrap_or_default();
    Some(Input {
        event: Event::by(agent_id, kind),
        session_id: root.or(own_id.owned()).unwrap_or_else(|| UNKNOWN_SESSION.to_owned()),
        cwd: passed.directory.owned(),
        reach,
        ..Input::default()
    })
}

impl Passed<'_> {
    fn kind(&self, in_subagent: bool, calls: Calls) -> Option<(Kind, Reach)> {
        let Subject { tool, call_id, args, properties, .. } = &self.input;
        let cwd = self.directory.text();
        let name = if self.hook.is("event") { self.input.kind } else { self.hook };
        Some(match &*name.text() {
            "tool.execute.before" => {
                let state: CallState = self.output.parse().unwrap_or_default();
                let call = Box::new(calls.read(|| state.tool_use(*tool, *call_id, &cwd).pending()));
                (Kind::CallStarting(call), Reach::Model)
            }
            "tool.execute.after" => {
                let mut state: CallState = self.output.parse()?;
                state.input = *args;
                let launched = if tool.is(tools::TASK) { state.launched() } else { None };
                let call = Box::new(calls.read(|| state.outcome(*tool, *call_id, &cwd)));
                (Kind::CallEnded { call, launched }, Reach::Model)
            }
            // A tool that fails has no hook after it.
            "message.part.updated" => {
                let part = properties
                    .part
                    .parse::<MessagePart>()
                    .filter(|part| part.state.status.is("error"))?;
                let call =
                    Box::new(calls.read(|| part.state.outcome(part.tool, part.call_id, &cwd)));
                (Kind::CallEnded { call, launched: None }, Reach::Model)
            }
            "message.updated" => {
                let info =
                    properties.info.parse::<Info>().filter(|info| info.time.completed.is_some())?;
                (Kind::spent(info.usage()?), Reach::Model)
            }
            "chat.message" if !in_subagent => {
                (tools::prompt(&self.output.parse::<Message>()?.parts), Reach::Model)
            }
            "permission.asked" => (Kind::AwaitingPerson, Reach::Person),
            "session.compacted" => (Kind::Compacted, Reach::Person),
            "session.created" if !in_subagent => (Kind::ClientStarted, Reach::Person),
            "session.error" if !in_subagent => {
                (tools::ended_by_api(properties.error)?, Reach::Person)
            }
            "session.idle" if in_subagent => (Kind::AgentStopped, Reach::Person),
            "session.idle" => (Kind::turn_ended_before(FollowUp::Plugin), Reach::Person),
            _ => return None,
        })
    }
}

pub fn encode(reply: &Reply) -> Option<String> {
    let whole = without_nulls(json!({
        "person": reply.for_person(),
        "model": reply.for_model(),
        "deny": reply.deny,
        "stop": reply.stop.as_ref().or(reply.answer.as_ref()),
    }));
    whole.map(|whole| whole.to_string())
}
