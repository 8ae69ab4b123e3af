//! Transcripts in each host's shape, and the figures that the commands make of them.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::steps::merged;
use crate::support::{Ran, Sandbox};

pub fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

pub fn time(sandbox: &Sandbox, seconds_ago: i64) -> String {
    jiff::Timestamp::from_second(sandbox.now() - seconds_ago).unwrap().to_string()
}

pub fn totals(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    let ran = sandbox.run(&[&["report", "--json"], arguments].concat());
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.json_lines()[0]["totals"].clone()
}

pub fn usage(sandbox: &Sandbox) -> Value {
    sandbox.run(&["usage", "--json"]).json_lines()[0].clone()
}

/// The tokens and dollars of this project, on which `report` and `usage` must agree.
#[track_caller]
pub fn spent(sandbox: &Sandbox) -> (u64, f64) {
    let totals = totals(sandbox, &[]);
    assert_eq!(totals["dollars"], usage(sandbox)["dollars"]["total"]);
    (totals["tokens"].as_u64().unwrap(), totals["dollars"].as_f64().unwrap())
}

/// The same for one session, as its budgets count them at its next prompt.
pub fn budgeted(sandbox: &Sandbox, host: &str, session: &str, transcript: &Path) -> (u64, f64) {
    sandbox.run(&["config", "budget.tokens", "900M"]).ok();
    let event = json!({"hook_event_name": "UserPromptSubmit", "prompt": "Go on.",
        "session_id": session, "transcript_path": transcript});
    let event = sandbox.complete(&event).to_string();
    Ran::of(&mut sandbox.command(&["hook", "--host", host]), event.as_bytes()).ok();
    let meter = sandbox.state_file(session).with_file_name("tokens.json");
    let total = &sandbox.read(meter).parse::<Value>().unwrap()["total"];
    (total["tokens"].as_u64().unwrap(), total["cost"].as_f64().unwrap() / 1e6)
}

pub fn claude_file(sandbox: &Sandbox, below_projects: &str) -> PathBuf {
    sandbox.home.join(".claude/projects").join(below_projects)
}

/// A request of Claude Code's that makes no call.
pub fn claude_request(sandbox: &Sandbox, id: &str, model: &str, usage: Value) -> Value {
    json!({"type": "assistant", "sessionId": "s1", "cwd": sandbox.project,
        "timestamp": time(sandbox, 600),
        "message": {"id": id, "model": model, "content": [], "usage": usage}})
}

/// A Codex thread. Each of its requests takes 101,000 tokens, which cost $0.039.
#[derive(Clone)]
pub struct Rollout {
    id: String,
    seconds_ago: i64,
    requests: u64,
    pub rows: Vec<(&'static str, Value)>,
}

impl Rollout {
    pub fn new(sandbox: &Sandbox, id: &str, seconds_ago: i64, more: Value) -> Self {
        let meta =
            json!({"id": id, "cwd": sandbox.project, "timestamp": time(sandbox, seconds_ago)});
        let rows = vec![("session_meta", merged(meta, &more))];
        Self { id: id.to_owned(), seconds_ago, requests: 0, rows }
    }

    /// An older fork opens with all of its parent's rows.
    pub fn inheriting(mut self, parent: &Self) -> Self {
        self.rows.extend(parent.rows.clone());
        Self { requests: parent.requests, ..self }
    }

    /// Two rows report each request, and only the first names the model.
    pub fn turn(mut self, requests: u64) -> Self {
        let model = "gpt-6.2-sol";
        let turn = format!("{}-{}", self.id, self.requests);
        self.rows.push(("turn_context", json!({"turn_id": turn, "model": model})));
        let counts = |n: u64| {
            json!({"input_tokens": 100_000 * n, "cached_input_tokens": 90_000 * n,
                "output_tokens": 1000 * n})
        };
        let count = |n| {
            let info = json!({"last_token_usage": counts(1), "total_token_usage": counts(n)});
            ("event_msg", json!({"type": "token_count", "info": info}))
        };
        // A turn opens by repeating the last count.
        self.rows.extend(Some(self.requests).filter(|n| *n > 0).map(count));
        for n in self.requests + 1..=self.requests + requests {
            let id = format!("call-{turn}-{n}");
            let command = json!({"cmd": format!("cat {id}")}).to_string();
            let call = json!({"type": "function_call", "name": "exec_command", "call_id": id,
                "arguments": command});
            let output = json!({"type": "function_call_output", "call_id": id,
                "output": format!("Wall time: 1\nProcess exited with code 0\nOutput:\n{id}")});
            let record =
                json!({"model": model, "usage": counts(1), "thread_token_usage": counts(n)});
            self.rows.extend([
                ("response_item", call),
                ("token_usage_record", record),
                ("response_item", output),
                count(n),
            ]);
        }
        Self { requests: self.requests + requests, ..self }
    }

    /// All rows get the thread's own time, also those that it inherited.
    pub fn write(&self, sandbox: &Sandbox, folder: &str) -> PathBuf {
        let at = time(sandbox, self.seconds_ago);
        let row =
            |(kind, payload): &(_, _)| json!({"timestamp": at, "type": kind, "payload": payload});
        let rows: Vec<Value> = self.rows.iter().map(row).collect();
        let name = format!(".codex/{folder}/rollout-{}.jsonl", self.id);
        sandbox.write(sandbox.home.join(name), lines(&rows))
    }
}
