//! Copilot CLI's hook events, and the replies that it acts on.

use serde::Deserialize;
use serde_json::json;

use super::tools::{self, TOOLS};
use super::transcript::{self, AUTOPILOT};
use crate::engine::event::{Kind, Prompt, Reply, Sender, TurnEnd};
use crate::host::hook_event::HookEvent;
use crate::host::input::{Calls, Input, Reach};
use crate::host::json::{self, without_nulls};

const PERMISSION_REQUEST: &str = "permissionRequest";

#[derive(Deserialize)]
struct ToolResult {
    text_result_for_llm: String,
}

/// Its events have a time. Unlike other clients' that do, they have no call id, and name no
/// transcript but Copilot's own.
pub fn is_own(json: &str) -> bool {
    json::object::<HookEvent>(json).is_some_and(|event| {
        event.timestamp.raw().is_some()
            && event.tool_use_id.raw().is_none()
            && event.tool_response.raw().is_none()
            && event.transcript_path.string().is_none_or(|path| path.ends_with(transcript::FILE))
    })
}

pub fn decode(json: &str, calls: Calls) -> Option<Input> {
    let event = HookEvent::parse(json, calls)?;
    let in_subagent = event.agent_id.raw().is_some();
    let ended = |call| (Kind::CallEnded { call, launched: None }, Reach::Model);
    let (kind, reach) = match &*event.hook_event_name.text() {
        "PreToolUse" => {
            (Kind::CallStarting(event.call(TOOLS, |used| used.pending())), Reach::Model)
        }
        "PostToolUse" => ended(event.call(TOOLS, |used| match event.tool_result.parse() {
            Some(ToolResult { text_result_for_llm: text }) => {
                tools::returned(&used, &tools::with_saved_output(&text).unwrap_or(text))
            }
            None => used.unreadable(),
        })),
        "PostToolUseFailure" => ended(event.call(TOOLS, |used| used.failed(&event.error.text()))),
        // It comes even when all tools are allowed, so nobody need be waiting.
        PERMISSION_REQUEST => (Kind::Checkpoint, Reach::Hold),
        "UserPromptSubmit" if !in_subagent => {
            let text = event.prompt.text();
            let sender = if text.starts_with(AUTOPILOT) { Sender::Agent } else { Sender::Person };
            (Kind::Prompt(Prompt::new(sender, &text)), Reach::Person)
        }
        "SubagentStop" => (Kind::AgentStopped, Reach::Person),
        "Stop" if !in_subagent => event.turn_end(None),
        "PreCompact" => (Kind::Compacted, Reach::Person),
        "SessionStart" if !in_subagent => (Kind::ClientStarted, Reach::Person),
        "SessionEnd" if !in_subagent => (Kind::SessionEnded, Reach::Person),
        _ => (Kind::Other, Reach::Person),
    };
    let mut input = event.input(kind, reach);
    input.event.ends_work = event.ends_work(TOOLS);
    if event.reason.is("error") {
        input.event.last_turn_error = TurnEnd::by_api(0).error;
    }
    // A subagent has a session id of its own.
    input.session_id = event.parent_agent_id.owned().unwrap_or(input.session_id);
    input.transcript = transcript::of_session(&input.session_id);
    Some(input)
}

/// Nothing reaches the person.
pub fn encode(input: &Input, reply: &Reply) -> Option<String> {
    let whole = match input.event.kind {
        Kind::CallStarting(_) => {
            let context = reply.for_model();
            let specific = without_nulls(json!({
                "hookEventName": context.as_deref().or(reply.refusal()).map(|_| &input.name),
                "additionalContext": context,
                "permissionDecision": reply.refusal().map(|_| "deny"),
                "permissionDecisionReason": reply.refusal(),
            }));
            json!({"hookSpecificOutput": specific?})
        }
        Kind::CallEnded { .. } => {
            let told: Vec<&str> =
                reply.model.iter().chain(&reply.stop).map(String::as_str).collect();
            json!({"additionalContext": Some(told.join("\n")).filter(|text| !text.is_empty())?})
        }
        Kind::Checkpoint => {
            json!({"behavior": "deny", "message": reply.stop.as_ref()?, "interrupt": true})
        }
        _ => return None,
    };
    Some(whole.to_string())
}
