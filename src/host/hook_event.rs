//! The fields of a hook event, as Claude Code and the hosts that follow its lead name them.

use serde::Deserialize;

use super::input::{Calls, Input, Reach, UNKNOWN_SESSION};
use super::json::{self, Field};
use super::tools::{self, Tool, ToolUse, Tools};
use crate::engine::call::Call;
use crate::engine::event::{Event, FollowUp, Kind, TurnEnd};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct HookEvent<'a> {
    #[serde(alias = "hookName")]
    pub hook_event_name: Field<'a>,
    #[serde(alias = "sessionId")]
    pub session_id: Field<'a>,
    pub transcript_path: Field<'a>,
    pub cwd: Field<'a>,
    pub timestamp: Field<'a>,
    pub turn_id: Field<'a>,
    pub agent_id: Field<'a>,
    pub agent_type: Field<'a>,
    pub parent_agent_id: Field<'a>,
    pub tool_name: Field<'a>,
    pub tool_use_id: Field<'a>,
    pub tool_input: Field<'a>,
    pub tool_response: Field<'a>,
    pub tool_result: Field<'a>,
    pub error: Field<'a>,
    pub prompt: Field<'a>,
    pub source: Field<'a>,
    pub reason: Field<'a>,
    pub stop_hook_active: Field<'a>,
    /// This and the next six are Claude Code's alone.
    pub tool_calls: Field<'a>,
    pub is_interrupt: Field<'a>,
    pub background_tasks: Field<'a>,
    pub session_crons: Field<'a>,
    pub command_name: Field<'a>,
    pub command_args: Field<'a>,
    pub workspace: Field<'a>,
    /// This and the next three are Cursor's, which runs Claude Code's hooks.
    pub cursor_version: Field<'a>,
    pub tool_output: Field<'a>,
    pub conversation_id: Field<'a>,
    pub workspace_roots: Field<'a>,
    #[serde(skip)]
    pub calls: Calls,
}

impl<'a> HookEvent<'a> {
    /// `None` if that is no JSON object.
    pub fn parse(json: &'a str, calls: Calls) -> Option<Self> {
        Some(Self { calls, ..json::object(json)? })
    }

    /// Where calls have no id, the event's time stands in, as two wirings get the same time.
    pub fn call(&self, tools: Tools, read: impl FnOnce(ToolUse) -> Call) -> Box<Call> {
        Box::new(self.calls.read(|| {
            let id = self.tool_use_id.owned().or_else(|| self.timestamp.owned());
            let input = tools::input(self.tool_input);
            read(ToolUse::new(tools, id, &self.tool_name.text(), input, &self.cwd.text()))
        }))
    }

    /// Known from the tool's name alone, since the hook looks for a pause before it reads a call.
    pub fn ends_work(&self, tools: Tools) -> bool {
        matches!(Tool::named(tools, &self.tool_name.text()), Tool::End)
    }

    /// A reply can hold only a turn that another hook forced. Any other turn is over anyway.
    pub fn turn_end(&self, follow_up: Option<FollowUp>) -> (Kind, Reach) {
        let forced = self.stop_hook_active.is_true();
        let kind = Kind::TurnEnded(TurnEnd {
            forced,
            reason_is_a_prompt: true,
            follow_up,
            ..TurnEnd::default()
        });
        (kind, if forced { Reach::Hold } else { Reach::Person })
    }

    pub fn input(&self, kind: Kind, reach: Reach) -> Input {
        Input {
            event: Event {
                agent_kind: self.agent_type.owned(),
                ..Event::by(self.agent_id.owned(), kind)
            },
            session_id: self.session_id.owned().unwrap_or_else(|| UNKNOWN_SESSION.to_owned()),
            cwd: self.cwd.owned(),
            transcript: self.transcript_path.owned(),
            reach,
            name: self.hook_event_name.owned().unwrap_or_default(),
            ..Input::default()
        }
    }
}
