//! The hook's answer, in the forms that Claude Code acts on.

use serde_json::json;

use super::input::CURSORS_PRE_TOOL_USE;
use crate::engine::event::{Kind, Reply};
use crate::host::json::without_nulls;
use crate::host::{Input, Reach};

pub fn encode(input: &Input, reply: &Reply) -> Option<String> {
    let context = reply.for_model().filter(|_| input.reach == Reach::Model);
    let refusal = reply.refusal().filter(|_| matches!(input.event.kind, Kind::CallStarting(_)));
    let for_cursor = refusal.filter(|_| input.name == CURSORS_PRE_TOOL_USE);
    let name = if for_cursor.is_some() { "PreToolUse" } else { &input.name };
    let specific = without_nulls(json!({
        "hookEventName": context.as_deref().or(refusal).map(|_| name),
        "additionalContext": context,
        "permissionDecision": refusal.map(|_| "deny"),
        "permissionDecisionReason": refusal,
    }));
    let whole = without_nulls(json!({
        "hookSpecificOutput": specific,
        "continue": reply.stop.as_ref().map(|_| false),
        "stopReason": reply.stop,
        "decision": reply.answer.as_ref().map(|_| "block"),
        "reason": reply.answer,
        "systemMessage": reply.for_person(),
        "permission": for_cursor.map(|_| "deny"),
        "user_message": for_cursor,
        "agent_message": for_cursor,
        "terminalSequence": reply.terminal_sequence,
    }));
    whole.map(|whole| whole.to_string())
}
