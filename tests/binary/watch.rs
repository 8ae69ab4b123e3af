//! `watch`, as it prints when not on a terminal.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Ran, Sandbox};
use serde_json::{Value, json};

fn fail(sandbox: &Sandbox, session: &str, times: u32) {
    let step = json!({"session": session, "bash": "make", "fail": "Exit code 2\nerror: no rule"});
    sandbox.play(json!([{"repeat": times, "steps": [step]}]));
}

fn work(sandbox: &Sandbox, session: &str) {
    sandbox.step(json!({"session": session, "bash": "pwd", "ok": "/"}));
}

fn send(sandbox: &Sandbox, session: &str, event: &str) -> Value {
    sandbox.hook(&json!({"session_id": session, "hook_event_name": event}))
}

/// Each row's cells.
fn view(sandbox: &Sandbox, stall: &str) -> Vec<Vec<String>> {
    let shown = sandbox.run(&["watch", "--once", "--stall", stall]).ok();
    shown.lines().skip(1).map(|row| row.split_whitespace().map(str::to_owned).collect()).collect()
}

fn states(sandbox: &Sandbox, stall: &str) -> Vec<String> {
    view(sandbox, stall).iter().map(|cells| format!("{} {}", cells[1], cells[3])).collect()
}

#[test]
fn the_worst_sessions_come_first() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["watch", "--once"]).ok(), "No sessions.\n");
    ["a", "b", "c"].iter().for_each(|session| work(&sandbox, session));
    send(&sandbox, "a", "SessionEnd");
    send(&sandbox, "b", "Stop");
    fail(&sandbox, "d", 3);
    sandbox.run(&["mode", "pause"]).ok();
    fail(&sandbox, "e", 3);
    assert_eq!(
        states(&sandbox, "15m"),
        ["e parked", "d looping", "c working", "b waiting", "a gone"]
    );
}

#[test]
fn a_row_has_the_project_agent_tokens_and_latest_calls() {
    let sandbox = Sandbox::new();
    let row = json!({"type": "assistant", "message": {"id": "m", "content": [], "usage": {"input_tokens": 12_500}}});
    sandbox.write("../home/transcript.jsonl", format!("{row}\n{row}\n"));
    work(&sandbox, "a");
    sandbox.step(json!({"session": "a", "edit": ["f", "old", "new"]}));
    fail(&sandbox, "a", 2);
    let mut cells = view(&sandbox, "15m").remove(0);
    cells.remove(4);
    assert_eq!(cells, ["project", "a", "Claude", "working", "12.5k", ".exx", "claude"]);
}

#[test]
fn a_session_whose_client_has_died_is_gone() {
    let sandbox = Sandbox::new();
    let mut ended = sandbox.command(&["--version"]).stdout(Stdio::null()).spawn().unwrap();
    ended.wait().unwrap();
    let event = sandbox.complete(
        &json!({"session_id": "a", "hook_event_name": "UserPromptSubmit", "prompt": "go"}),
    );
    Ran::of(
        sandbox.hook_command().env("CLAUDE_PID", ended.id().to_string()),
        event.to_string().as_bytes(),
    )
    .ok();
    assert_eq!(states(&sandbox, "15m"), ["a gone"]);
}

#[test]
fn only_a_working_session_stalls_and_it_is_logged_once() {
    let sandbox = Sandbox::new();
    ["silent", "finished", "asking", "stopped"].iter().for_each(|session| work(&sandbox, session));
    send(&sandbox, "finished", "Stop");
    send(&sandbox, "asking", "PermissionRequest");
    sandbox.run(&["pause"]).ok();
    work(&sandbox, "stopped");
    sandbox.run(&["resume"]).ok();
    sandbox.let_pass(60);
    for _ in 0..2 {
        let mut states = states(&sandbox, "1s");
        states.sort();
        assert_eq!(
            states,
            ["asking waiting", "finished waiting", "silent stalled", "stopped waiting"]
        );
    }
    assert_eq!((sandbox.log().len(), sandbox.run(&["check", "--session", "silent"]).code), (1, 5));
    work(&sandbox, "silent");
    assert_eq!(sandbox.run(&["check", "--session", "silent"]).code, 0);
}

#[test]
fn it_prints_a_plain_line_for_each_change() {
    let sandbox = Sandbox::new();
    work(&sandbox, "a");
    let mut watch = sandbox.command(&["watch"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.nth(1).unwrap();
    fail(&sandbox, "a", 3);
    let second = lines.next().unwrap();
    watch.kill().and_then(|()| watch.wait()).unwrap();
    assert!(
        first.contains("working") && second.contains("looping") && !second.contains('\x1b'),
        "{first}\n{second}"
    );
}
