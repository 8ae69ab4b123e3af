//! Writes a project's past sessions where the client keeps them, with times and tokens.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::steps::{calls, merged, unroll};
use super::{SESSION, Sandbox};

pub const MINUTE: i64 = 60;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;
/// Every model message takes this many tokens, which cost this many dollars.
pub const MESSAGE_TOKENS: u64 = 10_000;
pub const MESSAGE_DOLLARS: f64 = 0.03;

/// A session's rows, a second apart. Besides the usual steps, `{"answer": TEXT}` ends a turn.
pub struct PastSession {
    id: String,
    time: jiff::Timestamp,
    /// What every row has besides its message.
    fields: Value,
    rows: Vec<Value>,
}

impl PastSession {
    pub fn new(sandbox: &Sandbox, id: &str, seconds_ago: i64) -> Self {
        Self {
            id: id.to_owned(),
            time: jiff::Timestamp::from_second(sandbox.now() - seconds_ago).unwrap(),
            fields: json!({"cwd": sandbox.project, "entrypoint": "cli"}),
            rows: Vec::new(),
        }
    }

    pub fn with(self, fields: Value) -> Self {
        Self { fields: merged(self.fields, &fields), ..self }
    }

    /// As a schedule starts it.
    pub fn scripted(self) -> Self {
        self.with(json!({"entrypoint": "sdk-cli"}))
    }

    /// It starts with a copy of this session's rows.
    pub fn fork(&self, id: &str) -> Self {
        let rows = self.rows.clone();
        Self { id: id.to_owned(), time: self.time, fields: self.fields.clone(), rows }
    }

    pub fn play(mut self, steps: Value) -> Self {
        unroll(&steps).iter().for_each(|step| self.step(step));
        self
    }

    fn step(&mut self, step: &Value) {
        let response = &step["response"];
        if response["status"] == "completed" && response["agentId"].is_string() {
            self.step(&json!({"answer": step["ok"], "agent": response["agentId"]}));
        }
        let first = self.rows.len();
        if let Some(prompt) = step.get("prompt") {
            self.row("user", json!({"content": prompt}));
        } else if let Some(text) = step.get("answer") {
            self.model_says(vec![json!({"type": "text", "text": text})]);
        } else {
            self.make_calls(step);
        }
        if let Some(agent) = step.get("agent") {
            for row in &mut self.rows[first..] {
                row["isSidechain"] = json!(true);
                row["agentId"] = agent.clone();
            }
        }
    }

    pub fn write(&self, sandbox: &Sandbox) -> PathBuf {
        let folder = self.fields["cwd"].as_str().unwrap();
        let slug = folder.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let file = sandbox.home.join(format!(".claude/projects/{slug}/{}.jsonl", self.id));
        sandbox.write(file, self.lines())
    }

    pub fn lines(&self) -> String {
        let own = json!({"sessionId": self.id});
        self.rows.iter().map(|row| format!("{}\n", merged(row.clone(), &own))).collect()
    }

    fn make_calls(&mut self, step: &Value) {
        let calls = calls(step);
        let uses = calls.iter().map(|call| {
            let fields = &call.fields;
            json!({"type": "tool_use", "id": fields["tool_use_id"], "name": fields["tool_name"],
                "input": fields["tool_input"]})
        });
        self.model_says(uses.collect());
        for call in &calls {
            let result = json!({"type": "tool_result", "tool_use_id": call.fields["tool_use_id"],
                "content": call.seen, "is_error": call.is_error});
            self.row("user", json!({"content": [result]}));
            if let Some(event) = call.outcome_event.as_ref().filter(|_| !call.is_error) {
                self.rows.last_mut().unwrap()["toolUseResult"] = event["tool_response"].clone();
            }
        }
    }

    fn model_says(&mut self, content: Vec<Value>) {
        let id = format!("msg_{}_{}", self.id, self.rows.len());
        let usage = json!({"input_tokens": MESSAGE_TOKENS});
        let model = "claude-sonnet-4-5";
        self.row(
            "assistant",
            json!({"id": id, "model": model, "content": content, "usage": usage}),
        );
    }

    fn row(&mut self, kind: &str, message: Value) {
        self.time += jiff::SignedDuration::from_secs(1);
        let row = json!({"type": kind, "timestamp": self.time.to_string(), "message": message});
        self.rows.push(merged(row, &self.fields));
    }
}

impl Sandbox {
    /// Replaces the default session's transcript, and returns its path.
    pub fn write_transcript(&self, steps: &Value) -> String {
        let lines = PastSession::new(self, SESSION, HOUR).play(steps.clone()).lines();
        self.write(self.home.join("transcript.jsonl"), lines).to_str().unwrap().to_owned()
    }

    /// Writes one session for each list of steps, a day apart, the last an hour ago.
    pub fn past_sessions(&self, sessions: &[Value]) {
        for (number, steps) in sessions.iter().enumerate() {
            let ago = HOUR + DAY * (sessions.len() - 1 - number) as i64;
            PastSession::new(self, &format!("past-{number}"), ago).play(steps.clone()).write(self);
        }
    }

    #[track_caller]
    pub fn report(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[&["report", "--json"], args].concat()).ok()).unwrap()
    }
}
