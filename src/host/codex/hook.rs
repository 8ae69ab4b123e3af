//! Codex's hook events, and the replies that it acts on.

use serde_json::json;

use super::rollout;
use super::tools::TOOLS;
use crate::engine::call::Call;
use crate::engine::event::{FollowUp, Kind, Presence, Prompt, Reply, Sender};
use crate::host::hook_event::HookEvent;
use crate::host::input::{Calls, Input, Reach};
use crate::host::json::{self, without_nulls};
use crate::host::tools::ToolUse;

/// Stands for the error of a call whose end Codex did not report, which is how it fails.
const UNANSWERED: &str = "the call did not go through";
/// Only the model can end a goal, so it must hear that it still may.
const END_THE_GOAL: &str =
    "If a goal is active, call update_goal with the status \"blocked\", which is still allowed.";

pub fn is_own(json: &str) -> bool {
    json::object::<HookEvent>(json).is_some_and(|event| event.turn_id.raw().is_some())
}

pub fn decode(json: &str, calls: Calls) -> Option<Input> {
    let event = HookEvent::parse(json, calls)?;
    let (kind, reach) = match &*event.hook_event_name.text() {
        "PreToolUse" => {
            (Kind::CallStarting(event.call(TOOLS, |used| used.pending())), Reach::Model)
        }
        "PostToolUse" => {
            let call = event.call(TOOLS, |used| ended(&used, &event));
            (Kind::CallEnded { call, launched: None }, Reach::Model)
        }
        "UserPromptSubmit" => {
            let by_parent = event.agent_id.raw().is_some();
            let sender = if by_parent { Sender::Machine } else { Sender::Person };
            (Kind::Prompt(Prompt::new(sender, &event.prompt.text())), Reach::Model)
        }
        "PermissionRequest" | "Interrupt" => (Kind::AwaitingPerson, Reach::Person),
        "SessionStart" if event.source.is("compact") => (Kind::Compacted, Reach::Person),
        "SessionStart" => (Kind::ClientStarted, Reach::Person),
        "SessionEnd" => (Kind::SessionEnded, Reach::Person),
        "SubagentStop" => (Kind::AgentStopped, Reach::Person),
        "Stop" => event.turn_end(Some(FollowUp::Goal)),
        _ => (Kind::Other, Reach::Person),
    };
    // A command that nobody polls has no end either, so only other tools fail in silence.
    let fails_silently = matches!(kind, Kind::CallStarting(_)) && !event.tool_name.is("Bash");
    let mut input = event.input(kind, reach);
    input.event.ends_work = event.ends_work(TOOLS);
    if fails_silently {
        input.event.if_unanswered = Some(*event.call(TOOLS, |used| used.failed(UNANSWERED)));
    }
    if let (Kind::SessionEnded, Some(transcript)) = (&input.event.kind, &input.transcript) {
        input.event.last_turn_error = rollout::last_turn_error(transcript);
    }
    // A subagent's events name its own transcript.
    if input.event.agent_id.is_some() {
        input.transcript = None;
    }
    Some(input)
}

/// A command's exit code, and all but the last part of a slow one's output, are only in the
/// transcript.
fn ended(used: &ToolUse, event: &HookEvent) -> Call {
    if !used.is_shell() {
        return used
            .succeeded(rollout::without_preamble(&rollout::result_text(event.tool_response)));
    }
    let transcript = event.transcript_path.string();
    match transcript
        .zip(used.id.as_deref())
        .and_then(|(path, id)| rollout::finished_command(&path, id))
    {
        Some((code, output)) => used.exited(code, &output),
        None => used.succeeded(&event.tool_response.text()),
    }
}

/// `continue: false` on a tool's event stops nothing, and it or an unknown key voids a denial.
pub fn encode(input: &Input, reply: &Reply, presence: impl Fn() -> Presence) -> Option<String> {
    let stop = reply.stop.as_ref().map(|stop| format!("{stop} {END_THE_GOAL}"));
    // A goal goes on whatever the reply to a turn's end, and an idle model makes no call that could
    // be denied. So it is sent back once, to hear why. `codex exec` has no goals.
    if let (Kind::TurnEnded(turn), Some(stop)) = (&input.event.kind, &stop)
        && !turn.forced
        && presence() == Presence::Present
    {
        let whole =
            json!({"decision": "block", "reason": stop, "systemMessage": reply.for_person()});
        return without_nulls(whole).map(|whole| whole.to_string());
    }
    let is_starting = matches!(input.event.kind, Kind::CallStarting(_));
    let refusal = reply.deny.as_deref().or(stop.as_deref()).filter(|_| is_starting);
    let told: Vec<&str> = (reply.model.iter().chain(reply.stop.iter().filter(|_| !is_starting)))
        .map(String::as_str)
        .collect();
    let context = Some(told.join("\n")).filter(|_| !told.is_empty() && input.reach == Reach::Model);
    let blocked = reply.answer.as_ref().or(reply.stop.as_ref());
    let blocked = blocked.filter(|_| matches!(input.event.kind, Kind::Prompt(_)));
    let ends_turn = reply.stop.is_some() && matches!(input.event.kind, Kind::TurnEnded(_));
    let specific = without_nulls(json!({
        "hookEventName": context.as_deref().or(refusal).map(|_| &input.name),
        "additionalContext": context,
        "permissionDecision": refusal.map(|_| "deny"),
        "permissionDecisionReason": refusal,
    }));
    let whole = without_nulls(json!({
        "hookSpecificOutput": specific,
        "decision": blocked.map(|_| "block"),
        "reason": blocked,
        "continue": ends_turn.then_some(false),
        "systemMessage": reply.for_person(),
    }));
    whole.map(|whole| whole.to_string())
}
