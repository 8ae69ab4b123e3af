//! Writes the transcript that the client would keep of some steps.

use serde_json::{Value, json};

use super::steps::{calls, merged, unroll};
use super::{SESSION, Sandbox};

impl Sandbox {
    /// Replaces the default session's transcript, and returns its path.
    pub fn write_transcript(&self, steps: &Value) -> String {
        let row = |kind: &str, message: Value| {
            let time = "2026-01-01T00:00:00.000Z";
            json!({"type": kind, "sessionId": SESSION, "cwd": self.project, "timestamp": time, "message": message})
        };
        let mut rows = Vec::new();
        for (number, step) in unroll(steps).iter().enumerate() {
            if let Some(prompt) = step.get("prompt") {
                rows.push(row("user", json!({"role": "user", "content": prompt})));
                continue;
            }
            for call in calls(step) {
                let (id, name, input) = (
                    &call.fields["tool_use_id"], &call.fields["tool_name"],
                    &call.fields["tool_input"],
                );
                let used = json!({"type": "tool_use", "id": id, "name": name, "input": input});
                let result = json!({"type": "tool_result", "tool_use_id": id, "content": call.seen, "is_error": call.is_error});
                rows.push(row(
                    "assistant",
                    json!({"id": format!("msg_{number}"), "content": [used]}),
                ));
                let structured = step
                    .get("response")
                    .map_or(json!({}), |response| json!({"toolUseResult": response}));
                rows.push(merged(
                    row("user", json!({"role": "user", "content": [result]})),
                    &structured,
                ));
            }
        }
        let text: String = rows.iter().map(|row| row.to_string() + "\n").collect();
        self.write(self.home.join("transcript.jsonl"), text).to_str().unwrap().to_owned()
    }
}
