//! The fields of a hook event, as the hosts that follow Claude Code's lead name them.

use serde::Deserialize;
use serde_json::Value;

use super::json::Field;
use super::tools::{Tools, Use};
use super::{Calls, Input, Reach, session_or_unknown};
use crate::engine::call::Call;
use crate::engine::event::{Event, Kind, TurnEnd};

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Wire<'a> {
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
    pub stop_hook_active: Field<'a>,
    #[serde(skip)]
    pub calls: Calls,
}

impl<'a> Wire<'a> {
    /// Where calls have no id, the event's time stands in: it is the same for two hooks.
    pub fn call(self, tools: Tools, read: impl FnOnce(&Use) -> Call) -> Box<Call> {
        let id = self.tool_use_id.owned().or_else(|| self.timestamp.owned());
        Box::new(self.calls.read(|| {
            let input: Value = self.tool_input.parse().unwrap_or_default();
            let (name, cwd) = (self.tool_name.text(), self.cwd.text());
            read(&Use { tools, id: id.as_deref(), name: &name, input: &input, cwd: &cwd })
        }))
    }

    /// Only a turn that another hook forced is worth holding: any other is over anyway.
    pub fn turn_end(self) -> (Kind, Reach) {
        let forced = self.stop_hook_active.is_true();
        let kind =
            Kind::TurnEnded(TurnEnd { forced, reason_is_a_prompt: true, ..TurnEnd::default() });
        (kind, if forced { Reach::Hold } else { Reach::Person })
    }

    pub fn input(self, kind: Kind, reach: Reach) -> Input {
        Input {
            event: Event {
                agent_kind: self.agent_type.owned(),
                ..Event::by(self.agent_id.owned(), kind)
            },
            session_id: session_or_unknown(self.session_id),
            cwd: self.cwd.owned(),
            transcript: self.transcript_path.owned(),
            reach,
            name: self.hook_event_name.owned().unwrap_or_default(),
            ..Input::default()
        }
    }
}
