//! Gemini CLI's hook events, and the replies that it acts on.

use serde::Deserialize;
use serde_json::json;

use super::tools::{self, TOOLS};
use crate::engine::call::Call;
use crate::engine::event::{Kind, Prompt, Reply, Sender};
use crate::host::hook_event::HookEvent;
use crate::host::input::{Calls, Input, Reach};
use crate::host::json::{self, Field, without_nulls};
use crate::host::tools::ToolUse;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct ToolResponse<'a> {
    llm_content: Field<'a>,
    error: Field<'a>,
    return_display: Field<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Display {
    original_content: Option<String>,
}

pub fn is_own(json: &str) -> bool {
    let name = json::object::<HookEvent>(json).map(|event| event.hook_event_name.text());
    name.is_some_and(|name| name.starts_with("Before") || name.starts_with("After"))
}

pub fn decode(json: &str, calls: Calls) -> Option<Input> {
    let event = HookEvent::parse(json, calls)?;
    let (kind, reach) = match &*event.hook_event_name.text() {
        "BeforeTool" => (Kind::CallStarting(event.call(TOOLS, |used| used.pending())), Reach::Hold),
        "AfterTool" => {
            let response: ToolResponse =
                event.tool_response.raw().and_then(json::object).unwrap_or_default();
            // The model gets a tool's error alone, without the context that a hook adds.
            let reach = if response.error.raw().is_some() { Reach::Hold } else { Reach::Model };
            let call = event.call(TOOLS, |used| ended(&used, &response));
            (Kind::CallEnded { call, launched: None }, reach)
        }
        // Only a stop here ends a subagent and then its parent.
        "BeforeModel" => (Kind::Checkpoint, Reach::Hold),
        "BeforeAgent" => {
            (Kind::Prompt(Prompt::new(Sender::Person, &event.prompt.text())), Reach::Hold)
        }
        "AfterAgent" => event.turn_end(None),
        "Notification" => (Kind::AwaitingPerson, Reach::Person),
        "SessionStart" => (Kind::ClientStarted, Reach::Person),
        "SessionEnd" => (Kind::SessionEnded, Reach::Person),
        _ => (Kind::Other, Reach::Person),
    };
    Some(event.input(kind, reach))
}

fn ended(used: &ToolUse, response: &ToolResponse) -> Call {
    let text = response.llm_content.text();
    if response.llm_content.raw().is_none() {
        return used.unreadable();
    }
    if response.error.raw().is_some() {
        return tools::failed(used, &text);
    }
    let display: Option<Display> = response.return_display.raw().and_then(json::object);
    let original = display.and_then(|display| display.original_content);
    tools::returned(used, &text, original.as_deref())
}

pub fn encode(input: &Input, reply: &Reply) -> Option<String> {
    let refusal = match input.event.kind {
        Kind::CallStarting(_) => reply.refusal().map(str::to_owned),
        Kind::Prompt(_) => reply.answer.clone(),
        // Only in place of an error, which it has seen before, does a warning reach the model.
        Kind::CallEnded { .. } if input.reach == Reach::Hold => {
            reply.for_model().map(|warning| format!("The call failed.\n{warning}"))
        }
        _ => None,
    };
    let context = reply.for_model().filter(|_| input.reach == Reach::Model);
    let specific =
        context.map(|text| json!({"hookEventName": input.name, "additionalContext": text}));
    let whole = without_nulls(json!({
        "hookSpecificOutput": specific,
        "decision": refusal.as_ref().map(|_| "deny"),
        "reason": refusal,
        "continue": reply.stop.as_ref().map(|_| false),
        "stopReason": reply.stop,
        "systemMessage": reply.for_person(),
    }));
    whole.map(|whole| whole.to_string())
}
