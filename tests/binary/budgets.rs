//! Budgets for a session and for a day, and the heartbeat.

use std::fs::OpenOptions;
use std::io::Write;

use crate::stuck_runs::{scheduled, session};
use crate::support::Sandbox;
use crate::support::state::assert_mentions;
use crate::support::steps::{Call, Said, merged};
use crate::wide::stop;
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
fn the_default_mode_warns_at_80_percent_and_parks_at_100() {
    let sandbox = Sandbox::with(&["budget.calls 10"]);
    let said = looks(&sandbox, 10);
    assert_eq!(steps_where(&said, |said| !said.replies.is_empty()), [8, 10]);
    assert_mentions(&said[7].person, &["8 of its budget of 10 calls"]);
    assert!(said[9].stopped.is_some());
    assert_eq!(
        (&sandbox.log()[0]["rule"], &sandbox.log()[0]["ended"]),
        (&json!("budget"), &json!("parked"))
    );
    assert_mentions(&sandbox.run(&["status"]).ok(), &["[BUDGET]"]);
    assert_mentions(&sandbox.run(&["card"]).ok(), &["did not fit its budget"]);
    assert_eq!(sandbox.run(&["check"]).code, 4);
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
fn a_spent_budget_parks_whenever_the_session_is_found_running() {
    let sandbox = Sandbox::with(&["budget.calls 5"]);
    assert!(looks(&sandbox, 5)[4].stopped.is_some());
    std::fs::remove_file(sandbox.store.join("parked/session-1/PAUSED")).unwrap();
    assert_mentions(&sandbox.step(look(8)).person, &["parked", "6 of its budget of 5 calls"]);
    assert_eq!((sandbox.log().len(), &sandbox.log()[0]["ended"]), (1, &json!("parked")));
}

#[test]
fn a_budget_is_checked_when_a_turn_ends_without_a_call() {
    let sandbox = Sandbox::with(&["mode block", "budget.tokens 1k"]);
    append(&sandbox, "transcript.jsonl", &message("m1", 600));
    assert!(sandbox.step(stop(false)).replies.is_empty());
    append(&sandbox, "transcript.jsonl", &message("m2", 600));
    let said = sandbox.step(stop(true));
    assert!(said.stopped.is_some() && said.model.is_empty());
}

/// A message whose only tokens are output, at $15 a million for Sonnet.
fn output(id: &str, model: &str, tokens: u64) -> String {
    let message = json!({"id": id, "model": model, "usage": {"output_tokens": tokens}});
    json!({"type": "assistant", "message": message}).to_string() + "\n"
}

#[test]
fn dollars_follow_each_messages_model_and_name_an_unknown_one() {
    let sandbox = Sandbox::with(&["mode block", "budget.dollars $2.50"]);
    let rows = [1, 100_000].map(|tokens| output("m1", "claude-sonnet-4-5", tokens));
    append(&sandbox, "transcript.jsonl", &rows.concat());
    assert!(sandbox.step(look(0)).replies.is_empty());
    append(&sandbox, "transcript/subagents/agent-a1.jsonl", &output("m2", "llama", 20_000));
    let said = sandbox.step(look(1));
    assert!(said.stopped.is_some());
    assert_mentions(&said.person, &["about $3.00 of its budget of $2.50", "unknown model llama"]);
}

#[test]
fn the_subagent_after_the_last_that_the_budget_allows_makes_no_call() {
    let sandbox = Sandbox::with(&["budget.agents 3"]);
    let by = |n: usize| merged(look(n), &json!({"agent": format!("a{}", n / 2)}));
    assert!((0..6).all(|n| sandbox.step(by(n)).stopped.is_none()));
    let start = merged(Call::of(&look(6)).pre_event(), &json!({"agent_id": "a3"}));
    assert_eq!(sandbox.hook(&start)["hookSpecificOutput"]["permissionDecision"], "deny");
    assert_mentions(&sandbox.run(&["check"]).stdout, &["parked", "budget of 3 subagents"]);
}

#[test]
fn check_forgets_a_budget_that_has_been_raised_or_a_day_that_has_passed() {
    for (budget, raise) in
        [("budget.tokens", true), ("budget.daily-tokens", true), ("budget.daily-tokens", false)]
    {
        let sandbox = scheduled(&[&format!("{budget} 1k")]);
        assert_eq!(spend(&sandbox, "a", &message("m1", 5000)), (false, true));
        std::fs::remove_file(sandbox.store.join("parked/a/PAUSED")).unwrap();
        assert_eq!(sandbox.run(&["check"]).code, 3);
        if raise {
            sandbox.run(&["config", budget, "1M"]).ok();
        } else {
            sandbox.let_pass(25 * 3600);
        }
        assert_eq!(sandbox.run(&["check"]).code, 0);
    }
}

/// A whole run, with a transcript of its own. Says whether its prompt and its call were stopped.
fn spend(sandbox: &Sandbox, run: &str, rows: &str) -> (bool, bool) {
    let transcript = sandbox.write(sandbox.home.join(format!("{run}.jsonl")), rows);
    let call = json!({"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_use_id": run,
        "tool_input": {"command": format!("cat {run}")}, "tool_response": {"stdout": run},
        "transcript_path": transcript});
    let said = session(sandbox, run, "Do the chores.", &[call]);
    (said[0].stopped.is_some(), said[1].stopped.is_some())
}

#[test]
fn a_daily_budget_parks_the_run_that_passes_it_and_refuses_the_next() {
    for budget in ["budget.daily-tokens 250k", "budget.daily-dollars 3.75"] {
        let sandbox = scheduled(&[budget]);
        let run = |id: &str| spend(&sandbox, id, &output(id, "claude-sonnet-4-5", 100_000));
        let (passes, is_parked, is_refused) = ((false, false), (false, true), (true, false));
        assert_eq!(["a", "b", "c", "d"].map(run), [passes, passes, is_parked, is_refused]);
        let check = sandbox.run(&["check"]);
        assert!(check.code == 3 && check.stdout.contains("daily budget"), "{check:?}");

        sandbox.let_pass(23 * 3600);
        assert_eq!(run("e"), is_refused);
        sandbox.let_pass(3600);
        assert_eq!(["f", "g", "h"].map(run), [passes, passes, is_parked]);
        assert_mentions(&sandbox.run(&["resume", "h"]).ok(), &["granted anew"]);
        assert_eq!(run("i"), passes);
    }
}

#[test]
fn what_a_resumed_session_spent_long_ago_is_not_todays() {
    let sandbox = scheduled(&["mode block", "budget.daily-tokens 1k"]);
    let old = message("m1", 5000)
        .replace("{\"message\"", "{\"timestamp\":\"2020-01-01T00:00:00Z\",\"message\"");
    assert_eq!(spend(&sandbox, "a", &old), (false, false));
    assert_eq!(spend(&sandbox, "b", &message("m2", 5000)), (false, true));
}

#[cfg(unix)]
#[test]
fn without_a_transcript_run_and_doctor_say_that_the_budget_cannot_be_kept() {
    let sandbox = Sandbox::with(&["budget.dollars 5"]);
    sandbox.run(&["install"]).ok();
    let complaint = "budget.dollars cannot be kept";
    let ran = sandbox.run(&["run", "--", "echo", "--no-session-persistence"]);
    assert_mentions(&ran.stderr, &[complaint]);
    assert!(!sandbox.run(&["doctor"]).stdout.contains(complaint));
    assert_eq!(steps_where(&looks(&sandbox, 8), |said| said.person.contains(complaint)), [6]);
    assert_mentions(&sandbox.run(&["doctor"]).stdout, &[&format!("FAIL  budget   {complaint}")]);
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
