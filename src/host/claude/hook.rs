//! Claude Code's hook events, and the replies that it acts on.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::json;

use super::prompt;
use super::tools::{self, Reported, TOOLS};
use crate::engine::call::Call;
use crate::engine::call::shell::folders;
use crate::engine::event::{Kind, Prompt, Reply, Sender, TurnEnd};
use crate::host::hook_event::HookEvent;
use crate::host::input::{Calls, Input, Reach};
use crate::host::json::{Field, without_nulls};
use crate::host::tools::input;

const CURSORS_PRE_TOOL_USE: &str = "preToolUse";
/// What the client adds to the output when it takes the shell back from outside the project.
const CWD_RESET: &str = "Shell cwd was reset";

#[derive(Deserialize)]
struct Workspace {
    project_dir: PathBuf,
}

/// The status line's input has the same fields for the session.
pub fn decode(json: &str, calls: Calls) -> Option<Input> {
    let mut event = HookEvent::parse(json, calls)?;
    // Claude Code sends none of these. Other clients that run its hooks do.
    let marks = [event.timestamp, event.tool_result, event.tool_output, event.cursor_version];
    let borrowed = marks.iter().any(|mark| mark.raw().is_some());
    let kind = match kind(&event) {
        // Their results are in forms of their own, so their calls can be stopped but not counted.
        Kind::CallEnded { .. } | Kind::MessageEnded { .. } if borrowed => Kind::Checkpoint,
        kind => kind,
    };
    // On Stop, context for the model would force another turn.
    let reach = match kind {
        Kind::CallStarting(_)
        | Kind::CallEnded { .. }
        | Kind::MessageEnded { .. }
        | Kind::Prompt(_) => Reach::Model,
        Kind::Checkpoint | Kind::TurnEnded(TurnEnd { error: None, .. }) => Reach::Hold,
        _ => Reach::Person,
    };
    if event.session_id.raw().is_none() {
        event.session_id = event.conversation_id;
    }
    let roots: Vec<String> = event.workspace_roots.parse().unwrap_or_default();
    Some(Input {
        cwd: event.cwd.owned().or(roots.into_iter().next()),
        launch_dir: event.workspace.parse().map(|workspace: Workspace| workspace.project_dir),
        borrowed,
        ..event.input(kind, reach)
    })
}

fn kind(event: &HookEvent) -> Kind {
    let ended = |report| Kind::CallEnded { call: call(event, report), launched: None };
    match &*event.hook_event_name.text() {
        "PreToolUse" | CURSORS_PRE_TOOL_USE => Kind::CallStarting(call(event, Reported::Pending)),
        "PostToolUse" => {
            let response = event.tool_response.raw();
            let mut launched = None;
            if tools::starts_agent(&event.tool_name.text()) {
                launched = tools::launched_agent(&input(event.tool_input), response);
            }
            Kind::CallEnded { call: call(event, Reported::Structured(response)), launched }
        }
        "PostToolUseFailure" if event.is_interrupt.is_true() => ended(Reported::Pending),
        "PostToolUseFailure" => ended(Reported::Seen(event.error.raw(), Some(true))),
        "PostToolBatch" => Kind::MessageEnded { calls: batch(event), usage: None },
        "UserPromptSubmit" => Kind::Prompt(prompt(event)),
        "UserPromptExpansion" => slash_command(event).map_or(Kind::Other, Kind::Command),
        "PermissionRequest" | "Interrupt" => Kind::AwaitingPerson,
        "SessionStart" if event.source.is("compact") => Kind::Compacted,
        "SessionStart" => Kind::ClientStarted,
        "SessionEnd" => Kind::SessionEnded,
        "SubagentStop" => Kind::AgentStopped,
        "Stop" => Kind::TurnEnded(turn_end(event)),
        "StopFailure" => Kind::TurnEnded(TurnEnd {
            error: Some(event.error.text().into_owned()),
            ..TurnEnd::default()
        }),
        _ => Kind::Other,
    }
}

fn prompt(event: &HookEvent) -> Prompt {
    let prompt = prompt::read(&event.prompt.text());
    let is_timers = event.source.is("loop_wakeup") || event.source.is("schedule_wakeup");
    match prompt.sender {
        Sender::Person if is_timers => Prompt { sender: Sender::Timer, ..prompt },
        Sender::Person if event.source.is("system") => Prompt { sender: Sender::Agent, ..prompt },
        _ => prompt,
    }
}

fn turn_end(event: &HookEvent) -> TurnEnd {
    let tasks: Vec<Field> = event.background_tasks.parse().unwrap_or_default();
    let timers: Option<Vec<HookEvent>> = event.session_crons.parse();
    TurnEnd {
        error: None,
        forced: event.stop_hook_active.is_true(),
        reason_is_a_prompt: false,
        follow_up: None,
        background_work: !tasks.is_empty(),
        timers: timers.map(|all| all.iter().map(|timer| prompt(timer).digest()).collect()),
    }
}

fn call(event: &HookEvent, report: Reported) -> Box<Call> {
    call_before(event, report, &mut event.cwd.text().into_owned())
}

/// `cwd` comes in as the shell's folder after the call, and leaves as the one before it.
fn call_before(event: &HookEvent, report: Reported, cwd: &mut String) -> Box<Call> {
    event.call(TOOLS, |mut used| {
        // A call that names no tool did not run, as far as the rules know.
        if event.tool_name.string().is_none() {
            return Call::default();
        }
        // Only a command that succeeds moves the shell. A subagent's is put back after each.
        if let Some(command) = used.command().filter(|_| event.agent_id.raw().is_none())
            && let Some(response) = report.of_success()
        {
            *cwd = if response.contains(CWD_RESET) {
                folders::UNKNOWN.to_owned()
            } else {
                folders::start_of(command, cwd).into_owned()
            };
        }
        used.cwd.clone_from(cwd);
        tools::call(&mut used, report)
    })
}

/// The calls of a message in the model's order, each with the text that the model sees. The event
/// names the folder after the last of them, so they are read backwards.
fn batch(event: &HookEvent) -> Vec<Call> {
    let listed: Vec<HookEvent> = event.tool_calls.parse().unwrap_or_default();
    let mut cwd = event.cwd.text().into_owned();
    let read = |each: HookEvent| {
        let report = Reported::Seen(each.tool_response.raw(), None);
        let each = HookEvent { agent_id: event.agent_id, calls: event.calls, ..each };
        *call_before(&each, report, &mut cwd)
    };
    let mut calls: Vec<Call> = listed.into_iter().rev().map(read).collect();
    calls.reverse();
    calls
}

/// What follows `/retry-breaker` or `/retry-breaker:`, if this is that command.
fn slash_command(event: &HookEvent) -> Option<String> {
    let name = event.command_name.text();
    let verb = name
        .trim_start_matches('/')
        .strip_prefix("retry-breaker")
        .filter(|rest| rest.is_empty() || rest.starts_with(':'))?;
    Some(format!("{} {}", verb.trim_start_matches(':'), event.command_args.text()))
}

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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_failure_is_read_whatever_its_text(sql in "\\PC{0,40}", error in "\\PC{0,80}") {
            let json = serde_json::json!({
                "hook_event_name": "PostToolUseFailure",
                "tool_name": "mcp__db__query",
                "tool_input": {"sql": sql},
                "error": format!("boom {error}"),
            })
            .to_string();
            let Kind::CallEnded { call, .. } = decode(&json, Calls::Read).unwrap().event.kind else {
                panic!("a call that ended")
            };
            prop_assert!(call.failure().is_some());
        }

        #[test]
        fn a_truncated_event_is_refused(cut in 0..80_usize) {
            let json = r#"{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"ls -l"}}"#;
            prop_assert!(decode(&json[..cut], Calls::Read).is_none());
        }
    }
}
