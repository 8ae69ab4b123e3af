//! `block` and `pause`: denials, what lifts them, parking, and notifications.

use crate::support::state::{assert_mentions, failure};
use crate::support::steps::{Call, Said, first_warning, merged};
use crate::support::{SESSION, Sandbox};
use serde_json::{Value, json};

fn edit() -> Value {
    json!({"edit": ["migrate.js", "rows", "result.rows"]})
}

fn by_subagent(step: Value) -> Value {
    merged(step, &json!({"agent": "a1"}))
}

fn blocking() -> Sandbox {
    let sandbox = Sandbox::with(&["mode block"]);
    sandbox.times(3, &failure());
    sandbox
}

fn first_stop(said: &[Said]) -> Option<usize> {
    said.iter().position(|said| said.stopped.is_some()).map(|at| at + 1)
}

#[test]
fn block_runs_a_call_three_times_denies_it_three_times_and_parks() {
    let sandbox = Sandbox::with(&["mode block"]);
    let said = sandbox.times(6, &failure());
    assert_eq!((first_warning(&said), first_stop(&said)), (Some(3), Some(6)));
    assert_eq!(
        said.iter().map(|said| said.denied.is_some()).collect::<Vec<_>>(),
        [false, false, false, true, true, true]
    );
    assert_mentions(
        said[3].denied.as_ref().unwrap(),
        &["failed 3 times", "nothing has changed", "different approach"],
    );
    assert_mentions(
        &said[5].person,
        &["parked", "rows is undefined", "retry-breaker card", "retry-breaker resume"],
    );
    // Its own denials opened nothing new.
    assert_eq!((sandbox.counts(), sandbox.log().len()), (vec![3], 1));
}

#[test]
fn block_holds_with_only_three_events_wired() {
    let sandbox = Sandbox::with(&["mode block"]);
    (0..3).for_each(|_| drop(sandbox.hook(&Call::of(&failure()).post_event().unwrap())));
    let replies: Vec<Value> =
        (0..3).map(|_| sandbox.hook(&Call::of(&failure()).pre_event())).collect();
    assert!(
        replies.iter().all(|reply| reply["hookSpecificOutput"]["permissionDecision"] == "deny")
    );
    assert!(replies[1]["continue"].is_null() && replies[2]["continue"] == false);
}

#[test]
fn denials_in_one_message_count_once() {
    let said = blocking().step(json!({"parallel": [failure(), failure(), failure()]}));
    assert!(said.denied.is_some() && said.stopped.is_none());
}

#[test]
fn other_calls_pass_and_a_change_a_wait_or_the_person_lifts_a_denial() {
    let invalid = merged(edit(), &json!({"rejected": "String to replace not found"}));
    for (between, lifts) in [
        (edit(), true),
        (by_subagent(edit()), true),
        (json!({"bash": "npm install pg", "ok": "added 1 package"}), true),
        (json!({"prompt": "try again"}), true),
        (json!({"bash": "cat migrate.js", "ok": "rows"}), false),
        (json!({"bash": "sleep 1", "ok": ""}), true),
        (by_subagent(invalid), false),
        (merged(edit(), &json!({"session": "other"})), false),
        (json!({"prompt": "<task-notification>done</task-notification>"}), false),
    ] {
        let sandbox = blocking();
        assert_eq!(sandbox.step(between.clone()).denied, None);
        assert_eq!(sandbox.step(failure()).denied.is_none(), lifts, "{between}");
    }
}

#[test]
fn a_change_lifts_a_denial_before_its_message_has_ended() {
    let sandbox = blocking();
    assert_eq!(sandbox.step(json!({"parallel": [edit(), failure()]})).denied, None);
    assert!(sandbox.step(failure()).denied.is_some());

    let sandbox = blocking();
    let call = Call::of(&edit());
    sandbox.hook(&by_agent_event(call.pre_event()));
    sandbox.hook(&by_agent_event(call.post_event().unwrap()));
    assert_eq!(sandbox.step(failure()).denied, None);
}

fn by_agent_event(event: Value) -> Value {
    merged(event, &json!({"agent_id": "a1"}))
}

#[test]
fn the_gate_writes_nothing_while_no_call_could_be_denied() {
    let sandbox = Sandbox::with(&["mode block"]);
    sandbox.step(failure());
    let before = sandbox.read(sandbox.state_file(SESSION));
    sandbox.hook(&Call::of(&edit()).pre_event());
    assert_eq!(sandbox.read(sandbox.state_file(SESSION)), before);
}

#[test]
fn waiting_for_a_subagent_does_not_lift_its_denials() {
    let sandbox = Sandbox::with(&["mode block"]);
    sandbox.step(failure());
    sandbox.hook(&Call::of(&json!({"tool": "Agent", "input": {"prompt": "migrate"}})).pre_event());
    assert_eq!(first_stop(&sandbox.times(6, &by_subagent(failure()))), Some(6));
}

#[test]
fn a_cool_down_lifts_a_denial_and_is_short_for_a_transient_failure() {
    let busy =
        json!({"bash": "curl localhost", "fail": "Exit code 22\nHTTP 503 Service Unavailable"});
    for (step, too_soon, enough) in [(failure(), 200, 101), (busy, 0, 31)] {
        let sandbox = Sandbox::with(&["mode block"]);
        sandbox.times(3, &step);
        sandbox.let_pass(too_soon);
        assert!(sandbox.step(step.clone()).denied.is_some());
        sandbox.let_pass(enough);
        assert_eq!(sandbox.step(step.clone()).denied, None);
        assert!(sandbox.step(step).denied.is_some());
    }
}

#[test]
fn a_terminal_failures_first_unchanged_retry_is_denied() {
    let push = json!({"bash": "gh pr merge", "fail": "Exit code 1\nHTTP 401: Bad credentials"});
    let sandbox = Sandbox::with(&["mode block"]);
    let said = sandbox.times(4, &push);
    assert_mentions(said[1].denied.as_ref().unwrap(), &["Do not retry"]);
    assert_mentions(&said[1].person, &["Bad credentials"]);
    assert_eq!((first_stop(&said), sandbox.log().len()), (Some(4), 1));

    let login = json!({"bash": "gh auth login", "ok": "Logged in"});
    for steps in [json!([push, login, push]), json!([push, {"parallel": [login, push]}])] {
        assert!(
            Sandbox::with(&["mode block"]).play(steps).iter().all(|said| said.denied.is_none())
        );
    }
}

#[test]
fn invalid_calls_park_at_three_times_the_warning() {
    let invalid = merged(edit(), &json!({"rejected": "String to replace not found"}));
    assert_eq!(first_stop(&Sandbox::with(&["mode block"]).times(9, &invalid)), Some(9));
}

#[test]
fn a_repair_is_never_denied() {
    let steps = json!([{"repeat": 8, "steps": [{"edit": ["a.py", "v{n}", "w{n}"]},
        {"bash": "pytest", "fail": "Exit code 1\n=== {left} failed in 0.1s ==="}]}]);
    assert!(Sandbox::with(&["mode block"]).play(steps).iter().all(|said| said.replies.is_empty()));
}

#[test]
fn a_poll_is_only_ever_warned_about() {
    for mode in ["mode block", "mode pause"] {
        let said = Sandbox::with(&[mode])
            .times(40, &json!({"bash": "sleep 30; gh run view 7", "ok": "in_progress"}));
        assert_eq!(first_warning(&said), Some(12));
        assert!(said.iter().all(|said| said.denied.is_none() && said.stopped.is_none()));
    }
}

#[test]
fn pause_parks_one_session_with_its_subagents_until_resume() {
    let sandbox = Sandbox::with(&["mode pause"]);
    assert_eq!(first_stop(&sandbox.times(3, &failure())), Some(3));
    let sentinel = sandbox.store.join("parked").join(SESSION).join("PAUSED");
    assert_mentions(&sandbox.read(&sentinel), &["`npm run migrate` failed 3 times in a row"]);

    sandbox.hook(&json!({"hook_event_name": "SessionEnd"}));
    sandbox.hook(&json!({"hook_event_name": "SessionStart", "source": "resume"}));
    sandbox.step(json!({"prompt": "go on"}));
    assert!(
        sandbox.step(edit()).denied.is_some() && sandbox.step(by_subagent(edit())).denied.is_some()
    );
    assert!(sandbox.step(merged(edit(), &json!({"session": "other"}))).replies.is_empty());

    assert_mentions(&sandbox.run(&["resume"]).ok(), &[sentinel.to_str().unwrap(), "fresh counts"]);
    assert_eq!(first_stop(&sandbox.times(3, &failure())), Some(3));
}

#[test]
fn a_parked_sessions_message_suggests_a_fresh_one_after_two_failed_fixes() {
    let told = |steps| {
        Sandbox::with(&["mode pause"])
            .play(json!([{"repeat": 3, "steps": steps}]))
            .pop()
            .unwrap()
            .person
    };
    let test = json!({"bash": "pytest", "fail": "KeyError: 'a'"});
    assert_mentions(
        &told(json!([{"edit": ["a.py", "v{n}", "w{n}"]}, test])),
        &["parked", "fresh session", "card"],
    );
    assert!(!told(json!([test])).contains("fresh session"));
}

#[test]
fn resume_with_an_id_releases_only_that_session() {
    let sandbox = Sandbox::with(&["mode pause"]);
    for id in ["first", "Second/Odd"] {
        sandbox.times(3, &merged(failure(), &json!({"session": id})));
    }
    assert_mentions(
        &sandbox.run(&["resume", "Second"]).ok(),
        &["Session Second/Odd may go on", "resume first"],
    );
    assert_eq!(sandbox.status()["paused"].as_array().unwrap().len(), 1);
}

#[test]
fn a_background_subagents_loop_stops_its_parent_too() {
    let sandbox = Sandbox::with(&["mode pause"]);
    sandbox.hook(&json!({"hook_event_name": "Stop"}));
    assert_eq!(first_stop(&sandbox.times(3, &by_subagent(failure()))), Some(3));
    let woken = sandbox.step(json!({"prompt": "<task-notification>completed</task-notification>"}));
    assert!(woken.stopped.is_some());
    assert_mentions(&woken.person, &["general-purpose: `npm run migrate` failed 3 times"]);
}

#[test]
fn the_person_is_still_told_when_parking_fails() {
    let sandbox = Sandbox::with(&["mode pause"]);
    sandbox.write(sandbox.store.join("parked"), "in the way");
    assert_mentions(
        &sandbox.times(3, &failure())[2].person,
        &["could not be parked", "failed 3 times"],
    );
}

#[test]
fn the_terminal_is_notified_when_an_incident_opens_and_when_it_parks() {
    let said = Sandbox::with(&["mode block"]).times(6, &by_subagent(failure()));
    let replies = said.iter().flat_map(|said| &said.replies);
    assert_eq!(
        replies.filter_map(|reply| reply["terminalSequence"].as_str()).collect::<Vec<_>>(),
        ["", "parked: "].map(|lead| format!(
            "\x1b]9;retry-breaker: {lead}general-purpose: `npm run migrate` failed 3 times in a row\x07"
        ))
    );
}

#[cfg(unix)]
#[test]
fn the_notify_command_gets_json_on_stdin_and_cannot_delay_the_hook() {
    let sandbox = Sandbox::new();
    sandbox.program("mkfifo").arg("inbox").status().unwrap();
    // It cannot finish before this test reads from the FIFO, which is after the hook has returned.
    sandbox.run(&["config", "notify", "sh -c 'cat > inbox'"]).ok();
    sandbox.times(3, &json!({"bash": "./run \"$(touch pwned)\"", "fail": "Error: `touch pwned`"}));
    let incident: Value = serde_json::from_str(&sandbox.read("inbox")).unwrap();
    assert_eq!(
        (&incident["count"], &incident["last_error"]),
        (&json!(3), &json!("Error: `touch pwned`"))
    );
    assert!(!sandbox.project.join("pwned").exists());
}

#[test]
fn a_missing_notify_command_is_noted_and_harms_nothing() {
    let sandbox = Sandbox::with(&["notify no-such-program"]);
    assert_eq!(first_warning(&sandbox.times(3, &failure())), Some(3));
    assert_mentions(
        &sandbox.run(&["status"]).ok(),
        &["cannot start the notify command `no-such-program`"],
    );
}
