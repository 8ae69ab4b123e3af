//! `fixtures/format-1-full` is a store as the last release of format 1 wrote it, in `block` mode,
//! with a budget of 300k tokens for a session and 500k for a day. Each session's id says what it
//! was left doing. `fixtures/format-2` holds the same sessions in that format.

use serde_json::{Value, json};

use super::full_stores;
use crate::support::Sandbox;
use crate::support::past::MINUTE;
use crate::support::state::{assert_mentions, failure};
use crate::support::steps::{Said, merged, play_step};

const STUCK_PROMPT: &str = "Take the next open story.";

fn step(sandbox: &Sandbox, session: &str, step: Value) -> Said {
    let transcript = sandbox.home.join(format!("{session}.jsonl"));
    let own = json!({"session_id": session, "transcript_path": transcript});
    let said = play_step(&step, |event| sandbox.hook(&merged(event.clone(), &own)));
    assert_eq!(sandbox.status()["hook_errors"], json!([]));
    said
}

/// Adds a message to the session's transcript, and makes a call.
fn spend(sandbox: &Sandbox, session: &str, tokens: u64) -> Said {
    let file = sandbox.home.join(format!("{session}.jsonl"));
    let message = json!({"id": tokens.to_string(), "model": "claude-sonnet-4-5",
        "usage": {"input_tokens": tokens}});
    let earlier = std::fs::read_to_string(&file).unwrap_or_default();
    sandbox.write(file, format!("{earlier}{}\n", json!({"type": "assistant", "message": message})));
    step(sandbox, session, json!({"bash": format!("cat {tokens}.py"), "ok": tokens.to_string()}))
}

fn rows(incidents: &[Value], fields: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    let row = |incident: &Value| {
        fields.iter().map(|field| text(&incident[field])).collect::<Vec<_>>().join(" ")
    };
    let mut rows: Vec<String> = incidents.iter().map(row).collect();
    rows.sort();
    rows
}

#[test]
fn every_incident_is_logged_and_still_open() {
    for sandbox in full_stores() {
        assert_eq!(
            rows(&sandbox.log(), &["session_id", "rule", "ended"]),
            [
                "long futile-fix open", "looping retry open", "parked retry parked",
                "pusher desperate-move blocked", "pusher retry open", "relay respawn open",
                "run-3 stuck-runs open",
            ]
        );
        let status = sandbox.status();
        let mut open = status["streaks"].as_array().unwrap().clone();
        open.retain(|streak| streak["open"] == true);
        assert_eq!(
            rows(&open, &["session_id", "rule", "count", "call"]),
            [
                "long futile-fix 3 pytest", "looping retry 3 npm run migrate",
                "parked retry 3 npm run migrate", "pusher retry 3 git push",
                "relay respawn 3 terraform plan", "run-3 stuck-runs 3 npm test",
            ]
        );
        assert_eq!(rows(status["alerts"].as_array().unwrap(), &["rule"]), ["desperate-move"]);
        assert_eq!(rows(status["paused"].as_array().unwrap(), &["session_id"]), ["parked"]);
    }
}

#[test]
fn an_agents_loop_still_denies_its_call_until_the_cool_down_is_over() {
    for sandbox in full_stores() {
        assert!(step(&sandbox, "looping", failure()).denied.is_some());
        sandbox.let_pass(11 * MINUTE);
        assert_eq!(step(&sandbox, "looping", failure()).denied, None);
        assert_eq!(sandbox.log().len(), 7, "it is the same incident");
    }
}

#[test]
fn a_parked_session_stays_parked_until_it_is_resumed() {
    for sandbox in full_stores() {
        let look = json!({"bash": "ls", "ok": "a"});
        assert!(step(&sandbox, "parked", look.clone()).stopped.is_some());
        sandbox.run(&["resume", "parked"]).ok();
        assert_eq!(step(&sandbox, "parked", look).stopped, None);
    }
}

#[test]
fn an_outcome_that_waited_for_its_batch_is_counted() {
    for sandbox in full_stores() {
        let said =
            step(&sandbox, "waiting", json!({"bash": "cat schema.sql", "ok": "create table"}));
        assert_mentions(&said.person, &["`npm run migrate` failed 3 times"]);
    }
}

#[test]
fn a_sessions_streaks_go_on() {
    for sandbox in full_stores() {
        let forced = json!({"hook_event_name": "Stop", "stop_hook_active": true});
        assert_mentions(&step(&sandbox, "idle", forced).person, &["3 forced turns"]);

        let launch = json!({"tool": "Agent", "input": {"description": "plan", "prompt": "Be a4."},
        "ok": "launched", "response": {"status": "async_launched", "agentId": "a4"}});
        assert_mentions(&step(&sandbox, "relay", launch).model, &["3 subagents in a row"]);
        let error = "Exit code 1\nError: no credentials";
        step(&sandbox, "relay", json!({"bash": "terraform plan", "fail": error, "agent": "a4"}));
        step(&sandbox, "relay", json!({"hook_event_name": "SubagentStop", "agent": "a4"}));
        assert_mentions(&sandbox.run(&["status"]).ok(), &["4 subagents in a row"]);
    }
}

#[test]
fn a_stuck_schedule_is_still_refused_and_its_card_has_every_run() {
    for mut sandbox in full_stores() {
        sandbox.set("CLAUDE_CODE_SESSION_ATTENDED", "0");
        let start = |run| step(&sandbox, run, json!({"prompt": STUCK_PROMPT}));
        assert_mentions(&sandbox.run(&["card", "run-3"]).ok(), &["try1.js", "try2.js", "try3.js"]);
        assert_mentions(&start("run-4").stopped.unwrap(), &["3 runs in a row", "`npm test`"]);
        sandbox.let_pass(11 * MINUTE);
        assert_eq!(start("run-5").stopped, None);
    }
}

#[test]
fn a_folded_ledger_keeps_its_findings_and_attempts() {
    for sandbox in full_stores() {
        let card = sandbox.run(&["card", "long", "--json"]).json_lines().remove(0);
        assert_eq!(card["files_changed"], json!(["src/tax.py", "src/names.py", "src/cart.py"]));
        assert_eq!(
            rows(card["findings"].as_array().unwrap(), &["test", "state"]),
            ["t.py::test_cart failing", "t.py::test_tax fixed"]
        );
        assert_eq!(card["attempts"].as_array().unwrap().len(), 5);
        assert_eq!(card["attempts"][1]["fixed"], json!(["`t.py::test_tax`"]));
    }
}

/// The session has spent 200k tokens, and the project 350k.
#[test]
fn what_was_spent_is_counted_once() {
    for sandbox in full_stores() {
        assert_eq!(spend(&sandbox, "spender", 10_000).stopped, None);
        let said = spend(&sandbox, "spender", 100_000);
        assert!(said.stopped.is_some());
        assert_mentions(&said.person, &["310000 of its budget of 300000 tokens"]);

        assert_eq!(spend(&sandbox, "later", 20_000).stopped, None);
        let said = spend(&sandbox, "later", 30_000);
        assert!(said.stopped.is_some());
        assert_mentions(&said.person, &["510070 of its daily budget of 500000 tokens"]);
    }
}
