//! The hook's answer, in the forms that Claude Code acts on.

use serde_json::{Map, Value, json};

use super::event::Kind;

#[derive(Debug, Default)]
pub struct Reply {
    pub person: Vec<String>,
    pub model: Vec<String>,
    pub deny: Option<String>,
    /// Ends the run, for this reason. The model sees it when the session is continued.
    pub stop: Option<String>,
    /// Answers a slash command in place of the model.
    pub answer: Option<String>,
    pub terminal_sequence: Option<String>,
}

impl Kind {
    /// On Stop, context would force another turn.
    pub fn reaches_model(self) -> bool {
        matches!(
            self,
            Self::PreToolUse
                | Self::PostToolUse
                | Self::PostToolUseFailure
                | Self::PostToolBatch
                | Self::UserPromptSubmit
        )
    }
}

impl Reply {
    /// `None` when there is nothing to say. No field is ever `null`, which would void the whole reply.
    pub fn to_json(&self, kind: Kind) -> Option<String> {
        let (mut reply, mut specific) = (Map::new(), Map::new());
        let lines = |texts: &[String]| (!texts.is_empty()).then(|| texts.join("\n"));
        let put = |object: &mut Map<String, Value>, name: &str, value: Option<String>| {
            object.extend(value.map(|value| (name.to_owned(), value.into())))
        };

        put(
            &mut specific,
            "additionalContext",
            lines(&self.model).filter(|_| kind.reaches_model()),
        );
        // A stop alone would still let this one call run.
        if let Some(reason) =
            self.deny.as_ref().or(self.stop.as_ref()).filter(|_| kind == Kind::PreToolUse)
        {
            put(&mut specific, "permissionDecision", Some("deny".to_owned()));
            put(&mut specific, "permissionDecisionReason", Some(reason.clone()));
        }
        if !specific.is_empty() {
            put(&mut specific, "hookEventName", Some(kind.name()));
            reply.insert("hookSpecificOutput".to_owned(), specific.into());
        }
        if self.stop.is_some() {
            reply.insert("continue".to_owned(), json!(false));
        }
        put(&mut reply, "stopReason", self.stop.clone());
        put(&mut reply, "decision", self.answer.as_ref().map(|_| "block".to_owned()));
        put(&mut reply, "reason", self.answer.clone());
        put(&mut reply, "systemMessage", lines(&self.person));
        put(&mut reply, "terminalSequence", self.terminal_sequence.clone());
        (!reply.is_empty()).then(|| Value::from(reply).to_string())
    }
}
