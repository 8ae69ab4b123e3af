//! A hook event, as Claude Code writes it to stdin.

use serde::Deserialize;

use super::prompt;
use super::shell::ShellInput;
use super::tools::{Report, ToolUse, launched_agent};
use crate::engine::call::Call;
use crate::engine::event::{Event, Kind, Prompt, Sender, TurnEnd};
use crate::host::json::{self, Field};
use crate::host::{Calls, Input, Reach, session_or_unknown};

pub const CURSORS_PRE_TOOL_USE: &str = "preToolUse";

/// The status line's input has the same fields for the session.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Wire<'a> {
    hook_event_name: Field<'a>,
    session_id: Field<'a>,
    transcript_path: Field<'a>,
    cwd: Field<'a>,
    workspace: Field<'a>,
    agent_id: Field<'a>,
    agent_type: Field<'a>,
    tool_name: Field<'a>,
    tool_use_id: Field<'a>,
    tool_input: Field<'a>,
    tool_response: Field<'a>,
    tool_calls: Field<'a>,
    error: Field<'a>,
    is_interrupt: Field<'a>,
    prompt: Field<'a>,
    source: Field<'a>,
    stop_hook_active: Field<'a>,
    background_tasks: Field<'a>,
    session_crons: Field<'a>,
    command_name: Field<'a>,
    command_args: Field<'a>,
    /// Claude Code sends none of these. Other clients that run its hooks do.
    timestamp: Field<'a>,
    tool_result: Field<'a>,
    tool_output: Field<'a>,
    cursor_version: Field<'a>,
    conversation_id: Field<'a>,
    workspace_roots: Field<'a>,
    #[serde(skip)]
    calls: Calls,
}

#[derive(Deserialize)]
struct Workspace {
    project_dir: std::path::PathBuf,
}

pub fn decode(json: &str, calls: Calls) -> Option<Input> {
    let wire = Wire { calls, ..json::object(json)? };
    let name = wire.hook_event_name.owned().unwrap_or_default();
    let marks = [wire.timestamp, wire.tool_result, wire.tool_output, wire.cursor_version];
    let borrowed = marks.iter().any(|mark| mark.raw().is_some());
    let kind = if borrowed { wire.borrowed_kind(&name) } else { wire.kind(&name) };
    let session_id =
        if wire.session_id.raw().is_some() { wire.session_id } else { wire.conversation_id };
    let first_root =
        wire.workspace_roots.parse::<Vec<String>>().and_then(|roots| roots.into_iter().next());
    // On Stop, context for the model would force another turn.
    let reach = match kind {
        Kind::CallStarting(_)
        | Kind::CallEnded { .. }
        | Kind::MessageEnded { .. }
        | Kind::Prompt(_) => Reach::Model,
        Kind::Checkpoint | Kind::TurnEnded(TurnEnd { error: None, .. }) => Reach::Hold,
        _ => Reach::Person,
    };
    Some(Input {
        event: Event {
            agent_kind: wire.agent_type.owned(),
            ..Event::by(wire.agent_id.owned(), kind)
        },
        session_id: session_or_unknown(session_id),
        cwd: wire.cwd.owned().or(first_root),
        transcript: wire.transcript_path.owned(),
        launch_dir: wire.workspace.parse().map(|workspace: Workspace| workspace.project_dir),
        reach,
        borrowed,
        name,
    })
}

impl<'a> Wire<'a> {
    fn kind(&self, name: &str) -> Kind {
        let ended =
            |report| Kind::CallEnded { call: self.call(self.cwd, report).into(), launched: None };
        match name {
            "PreToolUse" => Kind::CallStarting(self.call(self.cwd, Report::Pending).into()),
            "PostToolUse" => Kind::CallEnded {
                call: self.call(self.cwd, Report::Structured(self.tool_response.raw())).into(),
                launched: launched_agent(
                    &self.tool_name.text(),
                    self.tool_input.raw(),
                    self.tool_response.raw(),
                ),
            },
            "PostToolUseFailure" if self.is_interrupt.is_true() => ended(Report::Pending),
            "PostToolUseFailure" => ended(Report::Seen(self.error.raw(), Some(true))),
            "PostToolBatch" => Kind::MessageEnded { calls: self.batch(), usage: None },
            "UserPromptSubmit" => Kind::Prompt(self.prompt()),
            "UserPromptExpansion" => self.slash_command().map_or(Kind::Other, Kind::Command),
            "PermissionRequest" | "Interrupt" => Kind::AwaitingPerson,
            "SessionStart" if self.source.is("compact") => Kind::Compacted,
            "SessionStart" => Kind::ClientStarted,
            "SessionEnd" => Kind::SessionEnded,
            "SubagentStop" => Kind::AgentStopped,
            "Stop" => Kind::TurnEnded(self.turn_end()),
            "StopFailure" => Kind::TurnEnded(TurnEnd {
                error: Some(self.error.text().into_owned()),
                ..TurnEnd::default()
            }),
            _ => Kind::Other,
        }
    }

    fn prompt(&self) -> Prompt {
        let prompt = prompt::read(&self.prompt.text());
        let is_timers = self.source.is("loop_wakeup") || self.source.is("schedule_wakeup");
        match prompt.sender {
            Sender::Person if is_timers => Prompt { sender: Sender::Timer, ..prompt },
            Sender::Person if self.source.is("system") => {
                Prompt { sender: Sender::Agent, ..prompt }
            }
            _ => prompt,
        }
    }

    fn turn_end(&self) -> TurnEnd {
        let tasks: Vec<Field> = self.background_tasks.parse().unwrap_or_default();
        let timers: Option<Vec<Wire>> = self.session_crons.parse();
        TurnEnd {
            error: None,
            forced: self.stop_hook_active.is_true(),
            reason_is_a_prompt: false,
            background_work: !tasks.is_empty(),
            timers: timers.map(|all| all.iter().map(|timer| timer.prompt().digest()).collect()),
        }
    }

    /// Another client's results are in a form of its own, so its calls can be stopped but not
    /// counted.
    fn borrowed_kind(&self, name: &str) -> Kind {
        match self.kind(if name == CURSORS_PRE_TOOL_USE { "PreToolUse" } else { name }) {
            Kind::CallEnded { .. } | Kind::MessageEnded { .. } => Kind::Checkpoint,
            kind => kind,
        }
    }

    /// A call that names no tool did not run, as far as the rules know.
    fn call(&self, cwd: Field<'a>, report: Report<'a>) -> Call {
        let (id, name, input) = (self.tool_use_id, self.tool_name, self.tool_input.raw());
        let in_subagent = self.agent_id.raw().is_some();
        self.calls.read(|| {
            let Some(name) = name.string() else { return Default::default() };
            let now_in = cwd.string().unwrap_or_default();
            let cwd = match (report, input) {
                // A subagent's shell is put back after each command.
                (Report::Structured(Some(response)), Some(input)) if !in_subagent => {
                    ShellInput::of(&name, input).map(|shell| shell.started_in(&now_in, response))
                }
                _ => None,
            };
            let cwd = cwd.as_deref().unwrap_or(&now_in);
            ToolUse { id: id.string().as_deref(), name: &name, input, cwd }.call(report)
        })
    }

    /// In the model's order, each with the text that the model sees.
    fn batch(&self) -> Vec<Call> {
        let calls: Vec<Wire> = self.tool_calls.parse().unwrap_or_default();
        calls
            .into_iter()
            .map(|call| Wire { calls: self.calls, ..call })
            .map(|call| call.call(self.cwd, Report::Seen(call.tool_response.raw(), None)))
            .collect()
    }

    /// What follows `/retry-breaker` or `/retry-breaker:`, if this is that command.
    fn slash_command(&self) -> Option<String> {
        let name = self.command_name.text();
        let verb = name
            .trim_start_matches('/')
            .strip_prefix("retry-breaker")
            .filter(|rest| rest.is_empty() || rest.starts_with(':'))?;
        Some(format!("{} {}", verb.trim_start_matches(':'), self.command_args.text()))
    }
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
