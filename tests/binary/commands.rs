//! `status`, `off` and `on`, `dismiss`, `reset`, `check` and `log`.

use crate::support::state::{assert_mentions, failure};
use crate::support::steps::{Call, first_warning, merged};
use crate::support::{Ran, SESSION, Sandbox};
use serde_json::{Value, json};

fn in_session(id: &str) -> Value {
    merged(failure(), &json!({"session": id}))
}

fn loop_in_another_project(sandbox: &mut Sandbox) {
    let own = std::mem::replace(&mut sandbox.project, sandbox.root.join("other"));
    sandbox.write(".git/HEAD", "");
    sandbox.times(3, &in_session("elsewhere"));
    sandbox.project = own;
}

#[test]
fn status_has_the_documented_fields() {
    let sandbox = Sandbox::new();
    sandbox.times(3, &json!({"bash": "npm test", "fail": "Exit code 1\nError: listen EADDRINUSE"}));
    let status = sandbox.status();
    let settings = json!({"enabled": true, "mode": "observe", "threshold": 3, "paused": []});
    assert_eq!(merged(status.clone(), &settings), status);
    let streak = json!({"session_id": SESSION, "agent_id": null, "label": "Claude", "rule": "retry", "call": "npm test",
        "count": 3, "last_error": "Error: listen EADDRINUSE", "class": "transient", "dismissed": false});
    assert_eq!(merged(status["streaks"][0].clone(), &streak), status["streaks"][0]);
}

#[test]
fn status_groups_all_sessions_by_project() {
    let mut sandbox = Sandbox::new();
    assert_mentions(&sandbox.run(&["status"]).ok(), &["mode observe, threshold 3", "No loops."]);
    loop_in_another_project(&mut sandbox);
    sandbox.times(2, &failure());
    let under = |project: &str, row| format!("{}\n  {row}", sandbox.root.join(project).display());
    assert_mentions(
        &sandbox.run(&["status"]).ok(),
        &[&under("other", "[LOOP]"), &under("project", "[streak]")],
    );
}

#[cfg(unix)]
#[test]
fn status_has_colour_only_on_a_terminal_that_wants_it() {
    let mut sandbox = Sandbox::new();
    sandbox.set("TERM", "xterm");
    assert!(!sandbox.run(&["status"]).ok().contains('\x1b'));
    assert_mentions(&sandbox.run_on_terminal(&["status"], "").ok(), &["\x1b[32mon"]);
    sandbox.set("NO_COLOR", "1");
    assert_mentions(&sandbox.run_on_terminal(&["status"], "").ok(), &["is on: mode"]);
}

#[test]
fn an_api_error_is_the_services_trouble_until_it_answers_again() {
    for answer in [
        Call::of(&json!({"bash": "ls", "ok": "a"})).post_event().unwrap(),
        json!({"hook_event_name": "Stop"}),
    ] {
        let sandbox = Sandbox::new();
        assert!(
            sandbox
                .hook(&json!({"hook_event_name": "StopFailure", "error": "rate_limit"}))
                .is_null()
        );
        assert_mentions(&sandbox.run(&["status"]).ok(), &["[SERVICE]", "rate_limit", "No loops."]);
        sandbox.hook(&answer);
        assert_eq!(sandbox.status()["api_errors"], json!([]), "{answer}");
    }
}

#[test]
fn off_clears_the_streaks_and_on_starts_from_nothing() {
    let sandbox = Sandbox::new();
    sandbox.times(2, &failure());
    sandbox.run(&["off"]).ok();
    assert!(sandbox.times(3, &failure()).iter().all(|said| said.replies.is_empty()));
    assert!(sandbox.counts().is_empty() && sandbox.status()["enabled"] == false);
    sandbox.run(&["on"]).ok();
    assert_eq!(first_warning(&sandbox.times(3, &failure())), Some(3));
}

#[test]
fn dismiss_hides_a_streak_until_it_resets() {
    for before in [2, 3] {
        let sandbox = Sandbox::new();
        sandbox.times(before, &failure());
        assert_eq!(sandbox.run(&["dismiss"]).ok(), "Dismissed 1 streak.\n");
        assert!(sandbox.times(4, &failure()).iter().all(|said| said.replies.is_empty()));
        assert_eq!(sandbox.status()["streaks"][0]["dismissed"], true);
        assert!(!sandbox.run(&["status"]).ok().contains("[LOOP]"));
        assert_eq!(sandbox.run(&["check"]).code, 0);
        sandbox.step(json!({"bash": "npm run migrate", "ok": "done"}));
        assert_eq!(first_warning(&sandbox.times(3, &failure())), Some(3));
    }
}

#[test]
fn reset_forgets_one_session_or_all() {
    let sandbox = Sandbox::new();
    sandbox.times(2, &in_session("abc-1"));
    sandbox.times(3, &in_session("abd-2"));
    assert_mentions(&sandbox.run(&["reset", "ab"]).stderr, &["2 sessions start with `ab`"]);
    assert_mentions(&sandbox.run(&["reset", "x"]).stderr, &["no session `x`"]);
    assert_eq!(sandbox.run(&["reset", "abd"]).ok(), "Cleared 1 streak.\n");
    assert_eq!(sandbox.counts(), [2]);
    sandbox.run(&["reset"]).ok();
    sandbox.step(in_session("abc-1"));
    assert_eq!(sandbox.counts(), [1]);
}

#[test]
fn check_judges_the_latest_session_and_the_highest_code_wins() {
    let mut sandbox = Sandbox::new();
    loop_in_another_project(&mut sandbox);
    assert_eq!(sandbox.run(&["check"]).code, 0);
    sandbox.times(3, &failure());
    let ran = sandbox.run(&["check"]);
    assert_eq!((ran.code, ran.stdout.lines().count()), (3, 1));
    assert_mentions(&ran.stdout, &["loop: ", "npm run migrate"]);

    sandbox.run(&["mode", "pause"]).ok();
    sandbox.step(failure());
    let verdict = &sandbox.run(&["check", "--json"]).json_lines()[0];
    assert_eq!((&verdict["code"], &verdict["state"]), (&json!(4), &json!("parked")));

    sandbox.let_pass(60);
    sandbox.step(json!({"bash": "ls", "ok": "a", "session": "later"}));
    assert_eq!(sandbox.run(&["check"]).code, 0);
    assert_eq!(sandbox.run(&["check", "--session", SESSION]).code, 4);
    assert_eq!(sandbox.run(&["check", "--session", "nobody"]).code, 1);
    sandbox.write("PAUSED", "");
    assert_eq!(sandbox.run(&["check"]).code, 4);
}

#[test]
fn the_log_says_how_each_incident_ended_newest_first() {
    let sandbox = Sandbox::new();
    sandbox.times(3, &in_session("recovered"));
    sandbox.step(json!({"bash": "npm run migrate", "ok": "done", "session": "recovered"}));
    sandbox.times(3, &in_session("lapsed"));
    sandbox.step(json!({"prompt": "leave it", "session": "lapsed"}));
    sandbox.times(3, &in_session("dismissed"));
    sandbox.run(&["dismiss"]).ok();
    sandbox.times(5, &in_session("open"));
    sandbox.run(&["mode", "block"]).ok();
    sandbox.times(4, &in_session("blocked"));
    sandbox.times(6, &in_session("parked"));

    let log = sandbox.log();
    let endings: Vec<&str> = log.iter().map(|entry| entry["ended"].as_str().unwrap()).collect();
    assert_eq!(endings, ["parked", "blocked", "open", "dismissed", "lapsed", "recovered"]);
    assert!(
        log.iter().all(|entry| entry["session_id"] == entry["ended"] && entry["time"].is_string())
    );
    assert_eq!(log[2]["count"], 5);
    let project = sandbox.project.to_str().unwrap();
    assert_mentions(
        &sandbox.run(&["log"]).ok(),
        &["parked  retry (dead-end)", project, "rows is undefined"],
    );
}

#[test]
fn the_logs_are_bounded_and_keep_the_newest() {
    let sandbox = Sandbox::new();
    sandbox.times(3, &failure());
    let file = sandbox.store.join("incidents.jsonl");
    let line = sandbox.read(&file);
    for round in 0..4 {
        sandbox.write(&file, line.repeat((256 << 10) / line.len()));
        sandbox.times(3, &in_session(&format!("round-{round}")));
        assert_eq!(sandbox.log()[0]["session_id"], format!("round-{round}"));
    }
    let cause_error = || Ran::of(&mut sandbox.hook_command(), b"not an event").ok();
    cause_error();
    let file = sandbox.store.join("errors.jsonl");
    let line = sandbox.read(&file);
    for _ in 0..2 {
        sandbox.write(&file, line.repeat((16 << 10) / line.len()));
        for _ in 0..3 {
            cause_error();
        }
    }
    assert!(sandbox.read(&file).len() < 16 << 10, "the log was begun anew");
    let size = |name: &str| -> u64 {
        let files = crate::support::state::everything_under(&sandbox.store);
        let named = files
            .iter()
            .filter(|file| file.file_name().unwrap().to_str().unwrap().starts_with(name));
        named.map(|file| file.metadata().unwrap().len()).sum()
    };
    assert!(size("incidents") <= 2 * (257 << 10) && size("errors") <= 2 * (17 << 10));
}
