//! A hook event, as Claude Code writes it to stdin.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::tools::{Report, ToolUse, launched_agent, text_of};
use crate::breaker::Agent;
use crate::call::Call;
use crate::text::opens_with;

/// How the prompts start that come from the client or from other agents, or are meant for the breaker.
const NOT_FROM_THE_PERSON: &[&str] = &[
    "<task-notification>", "<teammate-message", "<local-command-", "<bash-stdout>",
    "<bash-stderr>", "<tick>", "/retry-breaker", "<command-name>/retry-breaker",
    "<command-message>retry-breaker", "Stop hook feedback",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Kind {
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    PostToolBatch,
    UserPromptSubmit,
    UserPromptExpansion,
    PermissionRequest,
    Interrupt,
    SessionStart,
    SessionEnd,
    SubagentStop,
    Stop,
    StopFailure,
    #[default]
    #[serde(other)]
    Unknown,
}

impl Kind {
    pub fn name(self) -> String {
        format!("{self:?}")
    }
}

/// A string that is borrowed from the input when it has no escapes.
#[derive(Debug, Default, Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

fn raw(value: Option<&RawValue>) -> Option<&str> {
    value.map(RawValue::get)
}

fn borrowed<'a>(text: &'a Option<Text<'_>>) -> Option<&'a str> {
    text.as_ref().map(|text| &*text.0).filter(|text| !text.is_empty())
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Event<'a> {
    #[serde(rename = "hook_event_name")]
    pub kind: Kind,
    session_id: Option<Text<'a>>,
    transcript_path: Option<Text<'a>>,
    cwd: Option<Text<'a>>,
    agent_id: Option<Text<'a>>,
    agent_type: Option<Text<'a>>,
    tool_name: Option<Text<'a>>,
    tool_use_id: Option<Text<'a>>,
    tool_input: Option<&'a RawValue>,
    tool_response: Option<&'a RawValue>,
    tool_calls: Option<Vec<BatchedCall<'a>>>,
    error: Option<&'a RawValue>,
    is_interrupt: Option<bool>,
    prompt: Option<&'a RawValue>,
    source: Option<&'a RawValue>,
    command_name: Option<&'a RawValue>,
    command_args: Option<&'a RawValue>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct BatchedCall<'a> {
    tool_name: Option<Text<'a>>,
    tool_use_id: Option<Text<'a>>,
    tool_input: Option<&'a RawValue>,
    tool_response: Option<&'a RawValue>,
}

impl<'a> Event<'a> {
    /// Also reads the status line's input, which has the same session fields.
    pub fn parse(json: &'a str) -> Option<Self> {
        json.trim_start().starts_with('{').then(|| serde_json::from_str(json).ok())?
    }

    /// Enough of an event that was cut short to stop it while paused.
    pub fn salvage(json: &'a str) -> Self {
        let field = |name: &str| {
            let after = json[json.find(&format!("\"{name}\""))? + name.len() + 2..]
                .trim_start()
                .strip_prefix(':')?;
            Text::deserialize(&mut serde_json::Deserializer::from_str(after)).ok()
        };
        let kind = field("hook_event_name")
            .and_then(|name| serde_json::from_value(name.0.into()).ok())
            .unwrap_or_default();
        Self { kind, session_id: field("session_id"), cwd: field("cwd"), ..Self::default() }
    }

    pub fn session_id(&self) -> &str {
        borrowed(&self.session_id).unwrap_or("unknown")
    }

    pub fn transcript_path(&self) -> Option<&str> {
        borrowed(&self.transcript_path)
    }

    pub fn cwd(&self) -> Option<&str> {
        borrowed(&self.cwd)
    }

    pub fn agent(&self) -> Agent<'_> {
        Agent { id: borrowed(&self.agent_id), kind: borrowed(&self.agent_type) }
    }

    fn tool_use(&self) -> Option<ToolUse<'_>> {
        Some(ToolUse {
            id: borrowed(&self.tool_use_id),
            name: borrowed(&self.tool_name)?,
            input: raw(self.tool_input),
            cwd: self.cwd().unwrap_or_default(),
        })
    }

    /// The call of a PreToolUse, PostToolUse or PostToolUseFailure event.
    pub fn call(&self) -> Option<Call> {
        Some(self.tool_use()?.call(match self.kind {
            Kind::PostToolUse => Report::Structured(raw(self.tool_response)),
            Kind::PostToolUseFailure if self.is_interrupt != Some(true) => {
                Report::Seen(raw(self.error), Some(true))
            }
            _ => Report::Pending,
        }))
    }

    /// The calls of a PostToolBatch event, in the model's order. A call's own event knows its outcome
    /// better than the batch's text does, so those found in `recorded` are taken from there.
    pub fn batch(&self, recorded: &mut Vec<Call>) -> Vec<Call> {
        let calls = self.tool_calls.iter().flatten().filter_map(|batched| {
            let tool = ToolUse {
                id: borrowed(&batched.tool_use_id),
                name: borrowed(&batched.tool_name)?,
                input: raw(batched.tool_input),
                cwd: self.cwd().unwrap_or_default(),
            };
            let mut take = |matches: &dyn Fn(&Call) -> bool| {
                recorded.iter().position(matches).map(|at| recorded.remove(at))
            };
            take(&|call| tool.id.is_some() && call.id.as_deref() == tool.id).or_else(|| {
                let read = tool.call(Report::Seen(raw(batched.tool_response), None));
                let same = take(&|call| {
                    call.key == read.key
                        && (call.id.is_none() || read.id.is_none() || call.id == read.id)
                });
                Some(same.unwrap_or(read))
            })
        });
        calls.collect()
    }

    pub fn launched_agent(&self) -> Option<(String, String)> {
        launched_agent(&self.tool_use()?, raw(self.tool_response)?)
    }

    pub fn is_persons_prompt(&self) -> bool {
        is_from_the_person(&text_of(raw(self.prompt)))
    }

    pub fn is_task_notification(&self) -> bool {
        text_of(raw(self.prompt)).trim_start().starts_with("<task-notification>")
    }

    /// Whether a SessionStart is a new client process, rather than a compaction in a running one.
    pub fn starts_client(&self) -> bool {
        self.kind == Kind::SessionStart && text_of(raw(self.source)) != "compact"
    }

    pub fn api_error(&self) -> Cow<'_, str> {
        text_of(raw(self.error))
    }

    /// What follows `/retry-breaker` or `/retry-breaker:`, if this is that command.
    pub fn slash_command(&self) -> Option<String> {
        let name = text_of(raw(self.command_name));
        let verb = name
            .trim_start_matches('/')
            .strip_prefix("retry-breaker")
            .filter(|rest| rest.is_empty() || rest.starts_with(':'))?;
        Some(format!("{} {}", verb.trim_start_matches(':'), text_of(raw(self.command_args))))
    }
}

pub fn is_from_the_person(prompt: &str) -> bool {
    // The client puts its reminders both in front of the person's words and in prompts of their own.
    let reminded = prompt.trim_start().starts_with("<system-reminder>");
    let rest = if reminded {
        prompt.rsplit_once("</system-reminder>").map_or("", |(_, rest)| rest)
    } else {
        prompt
    }
    .trim_start();
    !opens_with(rest, NOT_FROM_THE_PERSON) && (!reminded || !rest.is_empty())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_reminder_is_not_the_person_but_may_precede_them() {
        assert!(is_from_the_person("<system-reminder>x</system-reminder>\nfix it"));
        assert!(!is_from_the_person("<system-reminder>x</system-reminder>\n"));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_failure_is_read_whatever_its_text(command in "\\PC{0,40}", error in "\\PC{0,80}") {
            let json = serde_json::json!({"hook_event_name": "PostToolUseFailure", "tool_name": "mcp__db__query", "tool_input": {"sql": command}, "error": format!("boom {error}")}).to_string();
            prop_assert!(Event::parse(&json).and_then(|event| event.call()).is_some_and(|call| call.failure().is_some()));
        }

        #[test]
        fn a_truncated_event_is_refused(cut in 0..80_usize) {
            let json = r#"{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"ls -l"}}"#;
            prop_assert!(Event::parse(&json[..cut]).is_none());
        }
    }
}
