//! The other hosts, from what their real clients sent and wrote.

use serde_json::{Value, json};

use crate::support::state::{assert_mentions, everything_under};
use crate::support::steps::merged;
use crate::support::{Ran, Sandbox, page, repository};

const HOSTS: [&str; 4] = ["codex", "gemini", "opencode", "copilot"];

/// A host's captured events, moved into the sandbox's project.
fn captured(sandbox: &Sandbox, host: &str) -> Vec<Value> {
    let lines = page(format!("fixtures/hosts/{host}/events.jsonl"));
    let place = json!({"cwd": sandbox.project, "directory": sandbox.project});
    lines.lines().map(|line| merged(line.parse().unwrap(), &place)).collect()
}

fn send(sandbox: &Sandbox, host: &str, event: &Value) -> String {
    let ran =
        Ran::of(&mut sandbox.command(&["hook", "--host", host]), event.to_string().as_bytes());
    assert_eq!(ran.stderr, "");
    ran.ok()
}

fn is_before_a_call(event: &Value) -> bool {
    let name = event["hook_event_name"].as_str().or(event["hook"].as_str());
    matches!(name, Some("PreToolUse" | "BeforeTool" | "tool.execute.before"))
}

/// A call's events again, as a later call would have them.
fn repeated(events: &[Value], attempt: usize) -> Vec<Value> {
    let renew = |event: &Value| {
        let text = event.to_string().replace("\"exec-", &format!("\"{attempt}-"));
        let text = text.replace("\"toolu_", &format!("\"{attempt}-"));
        text.replace("\"2026-", &format!("\"203{attempt}-")).parse().unwrap()
    };
    events.iter().map(renew).collect()
}

#[test]
fn a_varied_session_draws_no_reply_and_names_its_host() {
    for host in HOSTS {
        let sandbox = Sandbox::with(&["mode block", "threshold 4"]);
        let mut events = captured(&sandbox, host);
        // One capture holds a true loop, with which the client's own detector was tried.
        events.retain(|event| !event.to_string().contains(r#""command":"false""#));
        let replies: String = events.iter().map(|event| send(&sandbox, host, event)).collect();
        assert_eq!(replies, "", "{host}");
        assert_eq!(sandbox.run(&["check", "--json"]).json_lines()[0]["host"], host);
    }
}

#[test]
fn a_failing_edit_is_denied_on_its_fourth_attempt() {
    for host in HOSTS {
        let sandbox = Sandbox::with(&["mode block"]);
        let mut edit = captured(&sandbox, host);
        edit.retain(|event| event.to_string().contains("absent"));
        let mut denied = Vec::new();
        for attempt in 1..=4 {
            for event in repeated(&edit, attempt) {
                if send(&sandbox, host, &event).contains("\"deny\"") && is_before_a_call(&event) {
                    denied.push(attempt);
                    break;
                }
            }
        }
        assert_eq!((denied, &sandbox.log()[0]["host"]), (vec![4], &json!(host)));
    }
}

#[test]
fn calls_that_overlap_are_one_attempt() {
    // Codex reports no end of an edit that fails, so its commands have a test of their own.
    for host in ["gemini", "opencode", "copilot"] {
        let sandbox = Sandbox::new();
        let mut edit = captured(&sandbox, host);
        let opening: Vec<Value> = edit.drain(..2).collect();
        edit.retain(|event| event.to_string().contains("absent"));
        opening.iter().for_each(|event| drop(send(&sandbox, host, event)));
        for message in 0..3 {
            assert!(sandbox.log().is_empty(), "{host}");
            let mut events: Vec<Value> =
                (1..=3).flat_map(|call| repeated(&edit, 3 * message + call)).collect();
            events.sort_by_key(|event| !is_before_a_call(event));
            events.iter().for_each(|event| drop(send(&sandbox, host, event)));
        }
        assert_eq!(sandbox.log()[0]["count"], 3, "{host}");
    }
}

#[test]
fn commands_that_overlap_are_one_attempt_on_codex_and_in_claude_codes_first_message() {
    for (host, agent) in [("codex", None), ("claude", None), ("claude", Some("helper"))] {
        let sandbox = Sandbox::new();
        let prompt = json!({"hook_event_name": "UserPromptSubmit", "prompt": "Go on."});
        send(&sandbox, host, &sandbox.complete(&prompt));
        let output = "FAILED t.py::test_sum - assert 1 == 2\n1 failed in 0.1s";
        let response = if host == "codex" { json!(output) } else { json!({"stdout": output}) };
        for ids in [1..6, 6..7, 7..8] {
            assert!(sandbox.log().is_empty(), "{host}");
            for name in ["PreToolUse", "PostToolUse"] {
                for id in ids.clone() {
                    let event = json!({
                        "hook_event_name": name, "agent_id": agent, "tool_name": "Bash",
                        "tool_use_id": format!("call_{id}"), "tool_response": response,
                        "tool_input": {"command": "pytest | tail"},
                    });
                    send(&sandbox, host, &sandbox.complete(&event));
                }
            }
        }
        assert_eq!(sandbox.log()[0]["count"], 3, "{host}");
    }
}

#[test]
fn calls_that_overlap_in_a_recording_are_one_attempt() {
    for (together, incidents) in [(1, 1), (3, 0)] {
        let sandbox = Sandbox::new();
        let mut rows = vec![json!({"type": "init", "session_id": "logged", "model": "gemini"})];
        for ids in ["a", "b", "c"].chunks(together) {
            rows.extend(ids.iter().map(|id| {
                json!({
                    "type": "tool_use", "tool_id": id, "tool_name": "read_file",
                    "parameters": {"file_path": "/repo/absent.py"},
                })
            }));
            rows.extend(ids.iter().map(|id| {
                json!({
                    "type": "tool_result", "tool_id": id, "status": "error",
                    "error": {"message": "File not found"},
                })
            }));
        }
        let lines: Vec<String> = rows.iter().map(Value::to_string).collect();
        sandbox.write("run.jsonl", lines.join("\n"));
        assert_eq!(sandbox.run(&["replay", "--json", "run.jsonl"]).json_lines().len(), incidents);
    }
}

#[test]
fn the_kill_switch_denies_every_call() {
    for host in HOSTS {
        let sandbox = Sandbox::new();
        sandbox.write("PAUSED", "");
        for event in captured(&sandbox, host).iter().filter(|event| is_before_a_call(event)).take(3)
        {
            let reply: Value = send(&sandbox, host, event).parse().unwrap();
            let specific = &reply["hookSpecificOutput"];
            match host {
                "gemini" => assert!(reply["decision"] == "deny" && reply["continue"] == false),
                "opencode" => assert!(reply["stop"].is_string()),
                // On Codex a stop would void the denial.
                _ => {
                    assert!(specific["permissionDecision"] == "deny" && reply["continue"].is_null())
                }
            }
        }
    }
}

#[test]
fn on_codex_the_kill_switch_holds_for_a_call_in_another_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("PAUSED", "");
    let call = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "cwd": sandbox.home});
    assert_mentions(&send(&sandbox, "codex", &call), &["\"deny\""]);
}

#[test]
fn on_codex_a_call_that_failed_in_silence_may_be_retried_after_a_fix() {
    for (between, is_denied) in
        [("ls", true), ("docker compose up -d db", false), ("sleep 9", false)]
    {
        let sandbox = Sandbox::with(&["mode block"]);
        let event = |name: &str, id: u32, tool: &str, command: &str| {
            let call = json!({"tool_name": tool, "tool_input": {"command": command}});
            let rest = json!({"hook_event_name": name, "tool_use_id": id.to_string(), "tool_response": ""});
            send(&sandbox, "codex", &merged(call, &rest))
        };
        let query = |id| event("PreToolUse", id, "mcp__db__query", "select 1");
        assert_eq!([1, 2, 3].map(query), ["", "", ""]);
        event("PostToolUse", 4, "Bash", between);
        assert_eq!(query(5).contains("\"deny\""), is_denied, "{between}");
    }
}

#[test]
fn a_patch_is_judged_by_each_of_its_files() {
    let sandbox = Sandbox::with(&["mode block", "protect secrets/**"]);
    let patch = |second: &str| {
        let files = format!("*** Add File: a.txt\n+a\n*** Delete File: {second}");
        json!({
            "hook_event_name": "PreToolUse",
            "cwd": sandbox.project,
            "tool_name": "apply_patch",
            "tool_use_id": second,
            "tool_input": {"command": format!("*** Begin Patch\n{files}\n*** End Patch")},
        })
    };
    assert_eq!(send(&sandbox, "codex", &patch("b.txt")), "");
    assert_mentions(&send(&sandbox, "codex", &patch("secrets/key")), &["\"deny\"", "secrets/key"]);
}

#[test]
fn each_hosts_transcript_is_recognised_and_its_calls_counted_once() {
    let sandbox = Sandbox::new();
    for (host, calls) in HOSTS.into_iter().zip([28, 5, 6, 5]) {
        let folder = repository().join("fixtures/hosts").join(host);
        let name = if host == "opencode" { "transcript.json" } else { "transcript.jsonl" };
        let ran = sandbox.run(&["replay", folder.join(name).to_str().unwrap()]);
        assert_eq!(ran.stderr, "");
        let total = format!("0 incidents in {calls} calls (1 session).");
        assert_eq!(ran.ok().lines().next(), Some(total.as_str()), "{host}");
    }
}

#[test]
fn install_and_uninstall_leave_the_project_as_it_was() {
    for host in HOSTS {
        let sandbox = Sandbox::new();
        let before = everything_under(&sandbox.project);
        let files = || everything_under(&sandbox.project).into_iter().filter(|path| path.is_file());
        sandbox.run(&["install", "--host", host, "--dry-run"]).ok();
        assert_eq!(files().count(), 0);
        sandbox.run(&["install", "--host", host]).ok();
        let wiring = sandbox.read(files().next().unwrap());
        assert_mentions(&wiring, &["--host", host]);
        sandbox.run(&["install", "--host", host]).ok();
        assert_eq!(files().map(|file| sandbox.read(file)).collect::<Vec<_>>(), [wiring]);
        sandbox.run(&["uninstall", "--host", host]).ok();
        assert_eq!(everything_under(&sandbox.project), before, "{host}");
    }
}

#[test]
fn doctor_finds_what_makes_a_host_skip_its_hooks() {
    let codex = ".codex/hooks.json";
    for (host, file, before, named) in [
        ("codex", codex, "{\"$schema\": \"\",", "`$schema`"),
        ("codex", codex, "\u{feff}{", "byte order mark"),
        ("copilot", ".github/hooks/retry-breaker.json", "\u{feff}{", "byte order mark"),
        ("codex", "../home/.codex/config.toml", "features.hooks = false", "features.hooks"),
        (
            "gemini", "../home/.gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#,
            "enabled",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.run(&["install", "--host", host]).ok();
        let wiring = std::fs::read_to_string(sandbox.project.join(file)).unwrap_or_default();
        sandbox.write(file, format!("{before}{}", wiring.trim_start_matches('{')));
        let ran = sandbox.run(&["doctor"]);
        assert!(ran.code == 1 && ran.stdout.contains(named), "{ran:?}");
    }
}

#[test]
fn a_plugin_of_the_persons_own_is_left_alone() {
    let sandbox = Sandbox::new();
    let file = sandbox.write(".opencode/plugins/retry-breaker.ts", "export {};\n");
    assert_eq!(sandbox.run(&["install", "--host", "opencode"]).code, 1);
    sandbox.run(&["uninstall", "--host", "opencode"]).ok();
    assert_eq!(sandbox.read(file), "export {};\n");
}

#[test]
fn a_client_that_borrows_the_wiring_can_be_paused_but_is_not_counted() {
    let cursor = json!({"cursor_version": "2", "tool_name": "Shell", "tool_output": "{}"});
    let vs_code = json!({"timestamp": "now", "tool_name": "run_in_terminal", "tool_response": ""});
    for (client, names) in
        [(cursor, ["preToolUse", "postToolUse"]), (vs_code, ["PreToolUse", "PostToolUse"])]
    {
        let sandbox = Sandbox::with(&["mode block"]);
        let event = |name: &str, id: usize| {
            let call = json!({"tool_use_id": id.to_string(), "tool_input": {"command": "make"}});
            merged(merged(json!({"hook_event_name": name}), &call), &client)
        };
        for id in 0..8 {
            assert_eq!(
                names.map(|name| sandbox.hook(&event(name, id))),
                [Value::Null, Value::Null]
            );
        }
        sandbox.write("PAUSED", "");
        let reply = sandbox.hook(&event(names[0], 8));
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
    }
}
