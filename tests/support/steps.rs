//! Plays steps, written as in `fixtures/cases`, to the hook in the order in which Claude Code sends
//! events.
//!
//! A step is `{"bash": COMMAND, OUTCOME}`, `{"tool": NAME, "input": {…}, OUTCOME}`, `{"edit":
//! [PATH, OLD, NEW]}`, `{"prompt": TEXT}`, `{"parallel": [STEP…]}` or `{"repeat": N, "steps":
//! [STEP…]}`, in which `{n}` counts up and `{left}` down. OUTCOME is `ok`, `fail`, `interrupted`,
//! `denied` or `rejected`, with its text. `agent` and `session` say whose step it is, and `id` sets
//! a call's id. An event is sent as it is, whether it is the step or its `event`.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use super::Sandbox;

/// All that the hook said during one step.
#[derive(Debug, Default)]
pub struct Said {
    pub model: String,
    pub person: String,
    pub denied: Option<String>,
    pub stopped: Option<String>,
    pub replies: Vec<Value>,
}

/// One call, with all that the client would report about it.
pub struct Call {
    /// `tool_name`, `tool_input` and `tool_use_id`.
    pub fields: Value,
    pub reaches_gate: bool,
    pub outcome_event: Option<Value>,
    /// What the model sees.
    pub seen: String,
    pub is_error: bool,
}

pub fn unroll(steps: &Value) -> Vec<Value> {
    let unroll_one = |step: &Value| match step["repeat"].as_u64() {
        None => vec![step.clone()],
        Some(times) => (1..=times)
            .map(|n| {
                step["steps"]
                    .to_string()
                    .replace("{n}", &n.to_string())
                    .replace("{left}", &(times - n + 1).to_string())
            })
            .flat_map(|text| unroll(&serde_json::from_str(&text).unwrap()))
            .collect(),
    };
    steps.as_array().unwrap().iter().flat_map(unroll_one).collect()
}

pub fn merged(mut base: Value, more: &Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

pub fn calls(step: &Value) -> Vec<Call> {
    step["parallel"]
        .as_array()
        .map_or_else(|| vec![Call::of(step)], |steps| steps.iter().map(Call::of).collect())
}

impl Call {
    pub fn of(step: &Value) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let edit = step["edit"].as_array();
        let tool = if edit.is_some() { "Edit" } else { step["tool"].as_str().unwrap_or("Bash") };
        let input = match edit {
            Some(edit) => {
                json!({"file_path": edit[0], "old_string": edit[1], "new_string": edit[2]})
            }
            None => step.get("input").cloned().unwrap_or_else(|| json!({"command": step["bash"]})),
        };
        let outcome = ["fail", "interrupted", "denied", "rejected"]
            .into_iter()
            .find(|name| step[name].is_string())
            .unwrap_or("ok");
        let text = step[outcome].as_str().unwrap_or("The file has been updated.");
        let response = match tool {
            _ if step["response"].is_object() => step["response"].clone(),
            "Bash" => json!({"stdout": text, "stderr": "", "interrupted": false}),
            "Read" => {
                json!({"type": "text", "file": {"filePath": input["file_path"], "content": text}})
            }
            "Edit" => {
                json!({"filePath": input["file_path"], "originalFile": format!("// top\n{}\n", input["old_string"].as_str().unwrap_or_default())})
            }
            _ => json!([{"type": "text", "text": text}]),
        };
        let fresh_id = || json!(format!("toolu_{}", NEXT_ID.fetch_add(1, Ordering::Relaxed)));
        let id = step.get("id").cloned().unwrap_or_else(fresh_id);
        Self {
            fields: json!({"tool_name": tool, "tool_input": input, "tool_use_id": id}),
            reaches_gate: outcome != "rejected",
            outcome_event: match outcome {
                "ok" => Some(json!({"hook_event_name": "PostToolUse", "tool_response": response})),
                "fail" | "interrupted" => Some(
                    json!({"hook_event_name": "PostToolUseFailure", "error": text, "is_interrupt": outcome != "fail"}),
                ),
                _ => None,
            },
            seen: if outcome == "rejected" {
                format!("<tool_use_error>{text}</tool_use_error>")
            } else {
                text.to_owned()
            },
            is_error: outcome != "ok",
        }
    }

    pub fn pre_event(&self) -> Value {
        merged(json!({"hook_event_name": "PreToolUse"}), &self.fields)
    }

    pub fn post_event(&self) -> Option<Value> {
        self.outcome_event.clone().map(|event| merged(event, &self.fields))
    }
}

pub fn batch_event(calls: &[Call]) -> Value {
    let calls: Vec<Value> = calls
        .iter()
        .map(|call| merged(json!({"tool_response": call.seen}), &call.fields))
        .collect();
    json!({"hook_event_name": "PostToolBatch", "tool_calls": calls})
}

impl Said {
    fn hear(&mut self, reply: Value) -> Option<String> {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        self.model.extend(text(&reply["hookSpecificOutput"]["additionalContext"]));
        self.person.extend(text(&reply["systemMessage"]));
        self.stopped = text(&reply["stopReason"])
            .filter(|_| reply["continue"] == false)
            .or(self.stopped.take());
        let denied = text(&reply["hookSpecificOutput"]["permissionDecisionReason"]);
        self.denied = denied.clone().or(self.denied.take());
        self.replies.extend(Some(reply).filter(|reply| !reply.is_null()));
        denied
    }
}

impl Sandbox {
    pub fn play(&self, steps: Value) -> Vec<Said> {
        unroll(&steps).iter().map(|step| self.step(step.clone())).collect()
    }

    pub fn step(&self, step: Value) -> Said {
        play_step(&step, |event| self.hook(event))
    }
}

/// Plays a step as the client would: a call that the hook denies does not run.
pub fn play_step(step: &Value, hook: impl Fn(&Value) -> Value) -> Said {
    let mut who = match step.get("agent") {
        Some(agent) => json!({"agent_id": agent, "agent_type": "general-purpose"}),
        None => json!({}),
    };
    if let Some(session) = step.get("session") {
        who["session_id"] = session.clone();
    }
    let mut said = Said::default();
    let mut send = |event: Value| said.hear(hook(&merged(event, &who)));
    if let Some(prompt) = step.get("prompt") {
        send(json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}));
    } else if step.get("hook_event_name").is_some() {
        send(step.clone());
    } else if let Some(event) = step.get("event") {
        send(event.clone());
    } else {
        let mut calls = calls(step);
        for call in calls.iter_mut().filter(|call| call.reaches_gate) {
            if let Some(reason) = send(call.pre_event()) {
                let tool = call.fields["tool_name"].as_str().unwrap();
                call.seen = format!("PreToolUse:{tool} hook error: {reason}");
            } else if let Some(event) = call.post_event() {
                send(event);
            }
        }
        send(batch_event(&calls));
    }
    said
}

/// The step, counted from 1, at which the model first gets a warning.
pub fn first_warning(said: &[Said]) -> Option<usize> {
    said.iter().position(|said| !said.model.is_empty()).map(|at| at + 1)
}
