//! Each host's own way of keeping an agent going, beside its healthy twin, and the calls that end it.

use serde_json::{Value, json};

use crate::support::state::{assert_mentions, failure};
use crate::support::steps::{Said, first_warning, merged};
use crate::support::{Ran, Sandbox};
use crate::wide::{rules, stop};

const AUTOPILOT: &str =
    "You have not yet marked the task as complete using the task_complete tool.";

/// The reply, or null for silence.
fn send(sandbox: &Sandbox, host: &str, event: Value) -> Value {
    sandbox.let_pass(1);
    let whole = match host {
        "codex" => json!({"session_id": "s", "cwd": sandbox.project, "turn_id": "t"}),
        "copilot" => {
            json!({"session_id": "s", "cwd": sandbox.project, "timestamp": sandbox.now().to_string()})
        }
        _ => json!({"directory": sandbox.project}),
    };
    let event = merged(whole, &event).to_string();
    let ran = Ran::of(&mut sandbox.command(&["hook", "--host", host]), event.as_bytes());
    ran.ok().parse().unwrap_or_default()
}

fn named(name: &str) -> Value {
    json!({"hook_event_name": name})
}

fn prompt(text: &str) -> Value {
    json!({"hook_event_name": "UserPromptSubmit", "prompt": text})
}

fn read_page(sandbox: &Sandbox, host: &str, page: usize) {
    let text = format!("Page {page}");
    let input = json!({"command": format!("cat {page}.md")});
    let event = match host {
        "codex" => {
            json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": input,
            "tool_use_id": text, "tool_response": text})
        }
        "copilot" => {
            json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": input,
            "tool_result": {"text_result_for_llm": format!("{text}\n<shellId: 1 completed with exit code 0>")}})
        }
        _ => {
            json!({"hook": "tool.execute.after", "output": {"output": text, "metadata": {"exit": 0}},
            "input": {"tool": "bash", "sessionID": "s", "callID": text, "args": input}})
        }
    };
    send(sandbox, host, event);
}

/// The first of ten turns after which the session is parked.
fn parked_after(turn: impl Fn(&Sandbox, usize)) -> Option<usize> {
    let sandbox = Sandbox::with(&["mode block"]);
    let parked = (1..=10).find(|number| {
        turn(&sandbox, *number);
        sandbox.status()["paused"] != json!([])
    });
    assert_eq!(rules(&sandbox), Vec::from_iter(parked.map(|_| "idle-turns")));
    parked
}

#[test]
fn a_codex_goal_is_parked_only_after_the_turns_in_which_it_may_give_up() {
    let end = |sandbox: &Sandbox| drop(send(sandbox, "codex", named("Stop")));
    assert_eq!(parked_after(|sandbox, _| end(sandbox)), Some(7));
    let working = |sandbox: &Sandbox, turn| {
        read_page(sandbox, "codex", turn);
        end(sandbox);
    };
    assert_eq!(parked_after(working), None);
    let chatting = |sandbox: &Sandbox, _| {
        send(sandbox, "codex", prompt("Go on."));
        end(sandbox);
    };
    assert_eq!(parked_after(chatting), None);
    let woken = |sandbox: &Sandbox, turn: usize| {
        let agent = json!({"agent_id": turn.to_string()});
        send(sandbox, "codex", merged(named("SubagentStop"), &agent));
        end(sandbox);
    };
    assert_eq!(parked_after(woken), None);
}

#[test]
fn copilots_autopilot_is_not_the_person() {
    let turns = |text: &'static str, works: bool| {
        parked_after(|sandbox, turn| {
            send(sandbox, "copilot", prompt(text));
            if works {
                read_page(sandbox, "copilot", turn);
            }
            send(sandbox, "copilot", named("Stop"));
            send(sandbox, "copilot", named("SessionEnd"));
        })
    };
    assert_eq!(turns(AUTOPILOT, false), Some(4));
    assert_eq!(turns(AUTOPILOT, true), None);
    assert_eq!(turns("Tell me more about that.", false), None);
}

#[test]
fn replay_sees_autopilot_too() {
    let sandbox = Sandbox::new();
    let start = json!({"type": "session.start", "data": {"sessionId": "s"}});
    let nudge =
        json!({"type": "user.message", "data": {"content": "", "transformedContent": AUTOPILOT}});
    sandbox.write("events.jsonl", format!("{start}\n{}", format!("{nudge}\n").repeat(6)));
    let found = sandbox.run(&["replay", "--json", "events.jsonl"]).json_lines();
    assert_eq!(found[0]["rule"], "idle-turns");
}

#[test]
fn an_opencode_plugin_is_known_by_sending_one_prompt_again_at_once() {
    let turns = |part: Value, seconds: i64, works: bool| {
        parked_after(|sandbox, turn| {
            sandbox.let_pass(seconds);
            let output = json!({"parts": [merged(json!({"type": "text"}), &part)]});
            let message =
                json!({"hook": "chat.message", "input": {"sessionID": "s"}, "output": output});
            send(sandbox, "opencode", message);
            if works {
                read_page(sandbox, "opencode", turn);
            }
            let idle = json!({"type": "session.idle", "properties": {"sessionID": "s"}});
            send(sandbox, "opencode", json!({"hook": "event", "input": idle}));
        })
    };
    let nudge = json!({"text": "Tasks remain. Carry on with the next one."});
    assert_eq!(turns(nudge.clone(), 0, false), Some(5));
    assert_eq!(turns(merged(nudge.clone(), &json!({"synthetic": true})), 0, false), Some(5));
    assert_eq!(turns(nudge.clone(), 0, true), None);
    assert_eq!(turns(nudge, 20, false), None);
    assert_eq!(turns(json!({"text": "continue"}), 0, false), Some(5));
    assert_eq!(turns(json!({"text": "yes"}), 3, false), None);
}

#[test]
fn a_call_that_only_ends_the_work_is_let_through_while_paused_or_parked() {
    for (host, tool) in [("codex", "update_goal"), ("copilot", "task_complete")] {
        let paused = Sandbox::new();
        paused.write("PAUSED", "");
        let parked = Sandbox::with(&["mode block", "budget.calls 1"]);
        read_page(&parked, host, 1);
        for sandbox in [paused, parked] {
            let call = |event: &str, tool: &str| {
                let call = json!({"tool_name": tool, "tool_input": {"command": "ls"}});
                send(&sandbox, host, merged(named(event), &call))
            };
            assert_eq!(
                [call("PreToolUse", tool), call("PostToolUse", tool)],
                [Value::Null, Value::Null]
            );
            let denied = call("PreToolUse", "Bash");
            assert_eq!(denied["hookSpecificOutput"]["permissionDecision"], "deny", "{host}");
        }
    }
}

fn first_told(said: &[Said]) -> Option<usize> {
    said.iter().position(|said| !said.replies.is_empty()).map(|at| at + 1)
}

#[test]
fn forced_turns_that_only_read_the_clock_are_idle() {
    let told_with = |command: &str, output: &str| {
        let look = json!({"bash": command, "ok": output});
        first_told(&Sandbox::new().play(json!([{"repeat": 5, "steps": [look, stop(true)]}])))
    };
    assert_eq!(told_with("date", "Tue Dec 29 15:0{n}:00 UTC 2026"), Some(8));
    assert_eq!(told_with("echo \"now $(date +%s)\"; cat state", "now 179855750{n}\nidle"), Some(8));
    assert_eq!(
        told_with("date; wc -l out.csv", "Tue Dec 29 15:0{n}:00 UTC 2026\n{n}00 out.csv"),
        None
    );
}

#[test]
fn answering_an_idle_teammate_in_new_words_is_idle_and_answering_its_news_is_not() {
    let logged_with = |message: &str| {
        let sandbox = Sandbox::new();
        let message = json!({"prompt": format!("<teammate-message>{message}</teammate-message>")});
        let answer = json!({"tool": "SendMessage", "input": {"to": "ann", "message": "Noted, take {n}."},
            "ok": "Message sent"});
        sandbox.play(json!([{"repeat": 13, "steps": [message, answer, stop(false)]}]));
        rules(&sandbox)
    };
    let idle = r#"{"type":"idle_notification","from":"ann","timestamp":"2026-03-01T10:00:1{n}Z"}"#;
    assert_eq!(logged_with(idle), ["idle-turns"]);
    assert_eq!(logged_with("Part {n} is done."), [""; 0]);
}

#[test]
fn the_prompt_after_a_usage_limit_does_not_start_the_counts_afresh() {
    let resumed = json!({"prompt": "Your claude.ai usage limit has reset. Continue the task."});
    let said = Sandbox::new().play(json!([failure(), failure(), resumed, failure()]));
    assert_eq!(first_warning(&said), Some(4));
}

#[test]
fn subagents_that_are_each_refused_one_edit_are_a_loop() {
    let sandbox = Sandbox::new();
    let by_agent = |step: Value| merged(step, &json!({"agent": "a{n}"}));
    let edit = json!({"file_path": "/repo/app.yml", "old_string": "a", "new_string": "b{n}"});
    sandbox.play(json!([{"repeat": 3, "steps": [
        by_agent(json!({"tool": "Edit", "input": edit, "denied": "Permission to use Edit has been denied."})),
        by_agent(json!({"tool": "Read", "input": {"file_path": "/repo/app.yml"}, "ok": "a"})),
        by_agent(named("SubagentStop")),
    ]}]));
    assert_mentions(&sandbox.run(&["status"]).ok(), &["3 subagents in a row", "Edit"]);
}

#[test]
fn an_error_repeats_although_it_names_another_shell_each_time() {
    let sandbox = Sandbox::new();
    for shell in 0..4 {
        let error = format!("shellId: {shell} not found or was never created.");
        let read =
            json!({"tool_name": "read_bash", "tool_input": {"shellId": shell}, "error": error});
        send(&sandbox, "copilot", merged(named("PostToolUseFailure"), &read));
    }
    assert_eq!(rules(&sandbox), ["same-error"]);
}
