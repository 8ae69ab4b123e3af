//! Budgets of calls and tokens, and the heartbeat.

use std::fs::OpenOptions;
use std::io::Write;

use crate::support::Sandbox;
use crate::support::state::assert_mentions;
use crate::support::steps::{Said, merged};
use serde_json::{Value, json};

fn look(n: usize) -> Value {
    json!({"bash": format!("cat {n}"), "ok": format!("{n}")})
}

fn looks(sandbox: &Sandbox, count: usize) -> Vec<Said> {
    (0..count).map(|n| sandbox.step(look(n))).collect()
}

fn steps_where(said: &[Said], holds: impl Fn(&Said) -> bool) -> Vec<usize> {
    (1..).zip(said).filter(|(_, said)| holds(said)).map(|(step, _)| step).collect()
}

fn append(sandbox: &Sandbox, transcript: &str, text: &str) {
    let path = sandbox.home.join(transcript);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    OpenOptions::new()
        .append(true)
        .create(true)
        .open(path)
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
}

/// A message as the client writes it: a row for each block, each with the whole usage.
fn message(id: &str, tokens: u64) -> String {
    let usage = json!({"input_tokens": tokens - 30, "output_tokens": 10, "cache_read_input_tokens": 10, "cache_creation_input_tokens": 10});
    (json!({"type": "assistant", "message": {"id": id, "content": [], "usage": usage}}).to_string()
        + "\n")
        .repeat(2)
}

#[test]
fn observe_warns_at_80_percent_and_opens_an_incident_at_100() {
    let sandbox = Sandbox::with(&["budget.calls 10"]);
    let said = looks(&sandbox, 12);
    assert_eq!(steps_where(&said, |said| !said.replies.is_empty()), [8, 10]);
    assert_mentions(&said[7].person, &["8 of its budget of 10 calls"]);
    assert!(said[9].stopped.is_none());
    assert_eq!(
        (&sandbox.log()[0]["rule"], &sandbox.log()[0]["ended"]),
        (&json!("budget"), &json!("open"))
    );
    assert_mentions(&sandbox.run(&["status"]).ok(), &["[BUDGET]"]);
    assert_mentions(&sandbox.run(&["card"]).ok(), &["did not fit its budget"]);
    assert_eq!(sandbox.run(&["check"]).code, 3);
    sandbox.run(&["resume"]).ok();
    assert_eq!(sandbox.run(&["check"]).code, 0);
}

#[test]
fn other_modes_park_and_resume_grants_the_budget_anew() {
    for mode in ["mode block", "mode pause"] {
        let sandbox = Sandbox::with(&[mode, "budget.calls 5"]);
        for _ in 0..2 {
            sandbox.step(merged(look(9), &json!({"agent": "a1"})));
            assert_eq!(steps_where(&looks(&sandbox, 4), |said| said.stopped.is_some()), [4]);
            assert_eq!(sandbox.run(&["check"]).code, 4);
            sandbox.run(&["resume"]).ok();
        }
    }
}

#[test]
fn tokens_are_counted_once_for_each_message_with_those_of_subagents() {
    let sandbox = Sandbox::with(&["mode block", "budget.tokens 1k"]);
    assert!(sandbox.step(look(0)).replies.is_empty());
    append(&sandbox, "transcript.jsonl", &message("m1", 500));
    assert!(sandbox.step(look(1)).replies.is_empty());
    append(&sandbox, "transcript/subagents/agent-a1.jsonl", &message("m2", 350));
    let last = message("m3", 150);
    let (written, unwritten) = last.split_at(60);
    append(&sandbox, "transcript.jsonl", &(message("m1", 500) + written));
    assert_mentions(&sandbox.step(look(2)).person, &["850 of its budget of 1000 tokens"]);
    append(&sandbox, "transcript.jsonl", unwritten);
    let said = sandbox.step(look(3));
    assert!(said.stopped.is_some());
    assert_mentions(&said.person, &["1000 of its budget of 1000 tokens"]);
    sandbox.run(&["resume"]).ok();
    assert!(sandbox.step(look(4)).replies.is_empty());
}

#[test]
fn a_schedule_is_stale_after_twice_its_interval_or_if_it_never_ran() {
    let sandbox = Sandbox::new();
    let check = || sandbox.run(&["check", "--expect-every", "1h30m"]);
    assert_eq!((check().code, check().code), (5, 5));
    assert_eq!(
        sandbox.log().iter().map(|entry| entry["rule"].clone()).collect::<Vec<_>>(),
        ["heartbeat"]
    );
    assert_mentions(&sandbox.run(&["status"]).ok(), &["[HEARTBEAT]"]);
    assert_mentions(&sandbox.run(&["card"]).ok(), &["the schedule has stopped"]);
    sandbox.step(look(0));
    sandbox.let_pass(179 * 60);
    assert_eq!(check().code, 0);
    sandbox.let_pass(2 * 60);
    sandbox.write("PAUSED", "");
    assert_eq!((check().code, check().stdout.contains("no activity for 3h1m")), (5, true));
}

#[test]
fn a_duration_that_is_none_gets_an_example() {
    for typed in ["15", "soon", "-5m", "0s"] {
        let ran = Sandbox::new().run(&["check", "--expect-every", typed]);
        assert_eq!(ran.code, 2);
        assert_mentions(&ran.stderr, &["1h30m"]);
    }
}
