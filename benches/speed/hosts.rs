//! The end of one and the same test run, as each host reports it.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::steps::merged;

pub const OTHERS: [&str; 4] = ["codex", "gemini", "opencode", "copilot"];

/// Call `n` of a session that is named after its host.
pub fn test_run_ended(sandbox: &Sandbox, host: &str, n: usize) -> Vec<u8> {
    let (id, input) = (format!("call_{n}"), json!({"command": format!("pytest test_{n}.py")}));
    let passing = (0..30).map(|test| format!("test_{n}.py::test_case_{test} PASSED\n"));
    let output = passing.collect::<String>() + "30 passed in 0.4s";
    let own = match host {
        "codex" => json!({
            "turn_id": "turn",
            "tool_use_id": id,
            "tool_response": output,
            "transcript_path": sandbox.write("../rollout.jsonl", rollout(&id, &output)),
        }),
        "gemini" => json!({
            "hook_event_name": "AfterTool",
            "timestamp": id,
            "tool_name": "run_shell_command",
            "tool_response": {"llmContent": format!("Output: {output}\nProcess Group PGID: {n}")},
        }),
        "opencode" => json!({
            "hook": "tool.execute.after",
            "directory": sandbox.project,
            "input": {"tool": "bash", "sessionID": host, "callID": id, "args": input},
            "output": {"output": output, "metadata": {"exit": 0}},
        }),
        "copilot" => {
            let text = format!("{output}\n<shellId: {n} completed with exit code 0>");
            json!({"timestamp": id, "tool_result": {"text_result_for_llm": text}})
        }
        _ => json!({"tool_use_id": id, "tool_response": {"stdout": output, "stderr": ""}}),
    };
    let shared = json!({
        "hook_event_name": "PostToolUse",
        "session_id": host,
        "cwd": sandbox.project,
        "tool_name": "Bash",
        "tool_input": input,
    });
    merged(shared, &own).to_string().into_bytes()
}

/// A transcript of many commands, the last of which has this id.
fn rollout(id: &str, output: &str) -> String {
    let row = |id: &str| -> Value {
        let item = json!({"type": "CommandExecution", "id": id, "exit_code": 0, "aggregated_output": output});
        json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}})
    };
    format!("{}\n", row("earlier")).repeat(50) + &format!("{}\n", row(id))
}
