//! `budget.quota`: a share of the subscription's five-hour and weekly windows.

use serde_json::{Value, json};

use crate::stuck_runs::{scheduled, session};
use crate::support::Sandbox;
use crate::support::past::{DAY, HOUR};
use crate::support::state::assert_mentions;

#[cfg(unix)]
const NOT_KEPT: &str = "budget.quota cannot be kept";

fn time(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds).unwrap().to_string()
}

/// What the mod hands on. The windows reset in two hours and in two days.
fn show(sandbox: &mut Sandbox, five_hours: f64, week: f64) {
    let now = sandbox.now();
    let limits = json!([
        {"kind": "five_hour", "percentUsed": five_hours, "resetsAt": time(now + 2 * HOUR)},
        {"kind": "seven_day", "percentUsed": week, "resetsAt": time(now + 2 * DAY)},
    ]);
    sandbox.set("RETRY_BREAKER_QUOTA", json!({"at": now * 1000, "rateLimits": limits}).to_string());
}

fn look(name: impl std::fmt::Display) -> Value {
    json!({"bash": format!("cat {name}"), "ok": format!("{name}")})
}

/// Says whether the run's prompt and its call were stopped.
fn run(sandbox: &Sandbox, id: &str) -> (bool, bool) {
    let said = session(sandbox, id, "Do the chores.", &[look(id)]);
    (said[0].stopped.is_some(), said[1].stopped.is_some())
}

const PASSES: (bool, bool) = (false, false);
const IS_PARKED: (bool, bool) = (false, true);
const IS_REFUSED: (bool, bool) = (true, false);

#[test]
fn either_window_parks_the_run_and_refuses_others_until_it_resets() {
    for (five_hours, week, reset) in
        [(80.0, 9.0, 2 * HOUR), (9.0, 81.5, 2 * DAY), (90.0, 90.0, 2 * DAY)]
    {
        let mut sandbox = scheduled(&["budget.quota 80%"]);
        show(&mut sandbox, 79.9, 79.9);
        assert_eq!(run(&sandbox, "a"), PASSES);
        show(&mut sandbox, five_hours, week);
        assert_eq!([run(&sandbox, "b"), run(&sandbox, "c")], [IS_PARKED, IS_REFUSED]);
        assert_mentions(&sandbox.run(&["check"]).stdout, &["budget.quota is 80%", "resets in"]);
        assert_mentions(&sandbox.run(&["card", "b"]).ok(), &["once that window has reset"]);
        sandbox.let_pass(reset - 60);
        assert_eq!(run(&sandbox, "d"), IS_REFUSED);
        sandbox.let_pass(120);
        assert_eq!(run(&sandbox, "e"), PASSES);
    }
}

#[test]
fn the_refusal_holds_for_the_account_in_any_project_and_for_nothing_else() {
    let mut sandbox = scheduled(&["budget.quota 80"]);
    show(&mut sandbox, 85.0, 9.0);
    assert_eq!(run(&sandbox, "a"), IS_PARKED);
    sandbox.set("RETRY_BREAKER_QUOTA", "");
    sandbox.project = sandbox.write(sandbox.root.join("other/x"), "").parent().unwrap().into();
    assert_eq!(run(&sandbox, "b"), IS_REFUSED);
    sandbox.run(&["config", "budget.quota", "90%"]).ok();
    assert_eq!(run(&sandbox, "c"), PASSES);
    sandbox.run(&["config", "budget.quota", "80%"]).ok();
    sandbox.set("ANTHROPIC_API_KEY", "not-a-key");
    assert_eq!(run(&sandbox, "d"), PASSES);
    sandbox.set("ANTHROPIC_API_KEY", "");
    sandbox.set("CLAUDE_CONFIG_DIR", sandbox.home.join("work-account"));
    assert_eq!(run(&sandbox, "e"), PASSES);
}

#[test]
fn a_person_is_told_once_and_status_and_the_report_show_the_share() {
    let mut sandbox = Sandbox::with(&["budget.quota 80%"]);
    sandbox.set("CLAUDE_CODE_SESSION_ATTENDED", "1");
    show(&mut sandbox, 12.0, 81.5);
    let said = session(&sandbox, "a", "Fix it.", &[look(1), look(2), json!({"prompt": "More."})]);
    assert!(said.iter().all(|said| said.stopped.is_none()));
    assert_eq!(said.iter().filter(|said| said.person.contains("81.5%")).count(), 1);
    for command in [&["status"][..], &["report", "--since", "12h"]] {
        let shown = sandbox.run(command).stdout;
        assert_mentions(&shown, &["12% of its 5-hour quota", "81.5% of its weekly quota"]);
    }
    assert_eq!(sandbox.status()["quota"][0]["windows"][1]["percent"], 81.5);

    sandbox.set("RETRY_BREAKER_QUOTA", "");
    let without_the_mod = session(&sandbox, "b", "Fix that.", &[look(3), look(4)]);
    assert_eq!(without_the_mod.iter().filter(|said| !said.person.is_empty()).count(), 1);
}

#[test]
fn codex_is_read_from_its_rollout_where_the_week_may_come_first() {
    let mut sandbox = Sandbox::with(&["budget.quota 50%"]);
    sandbox.set("RETRY_BREAKER_RUN", "nightly");
    let call = |percent: u32| {
        let week = json!({"used_percent": percent, "window_minutes": 10_080,
            "resets_at": sandbox.now() + DAY});
        let limits = json!({"limit_id": "codex", "primary": week, "secondary": null});
        let row = json!({"timestamp": time(sandbox.now()), "type": "event_msg",
            "payload": {"type": "token_count", "rate_limits": limits}});
        let rollout = sandbox.write(sandbox.home.join("rollout.jsonl"), format!("{row}\n"));
        let event = json!({"hook_event_name": "PostToolUse", "session_id": "a", "turn_id": "t",
            "cwd": sandbox.project, "transcript_path": rollout, "tool_name": "Bash",
            "tool_use_id": format!("call_{percent}"), "tool_response": "",
            "tool_input": {"command": format!("cat {percent}")}});
        let mut hook = sandbox.program(crate::support::BINARY);
        crate::support::Ran::of(
            hook.args(["hook", "--host", "codex"]),
            event.to_string().as_bytes(),
        );
        sandbox.status()["paused"][0]["reason"].clone()
    };
    assert_eq!(call(49), Value::Null);
    assert_mentions(call(51).as_str().unwrap(), &["51% of its weekly quota"]);
}

#[cfg(unix)]
#[test]
fn without_a_reading_run_and_doctor_say_that_it_cannot_be_kept() {
    let mut sandbox = scheduled(&["budget.quota 80%"]);
    sandbox.run(&["install"]).ok();
    let said = session(&sandbox, "a", "Do the chores.", &[look(1)]);
    assert_eq!(said.iter().filter(|said| said.person.contains(NOT_KEPT)).count(), 1);
    assert_mentions(&sandbox.run(&["doctor"]).stdout, &[&format!("FAIL  budget   {NOT_KEPT}")]);
    sandbox.set("ANTHROPIC_API_KEY", "not-a-key");
    sandbox.script("claude", "true");
    for command in [&["doctor"][..], &["run", "--", "claude"]] {
        let ran = sandbox.run(command);
        assert_mentions(&(ran.stdout + &ran.stderr), &[NOT_KEPT, "ANTHROPIC_API_KEY is set"]);
    }
}

#[test]
fn a_share_outside_1_to_100_percent_is_refused() {
    for typed in ["0%", "101%", "0.8", "-5%", "most"] {
        let ran = Sandbox::new().run(&["config", "budget.quota", "--", typed]);
        assert_eq!(ran.code, 2, "{typed}");
        assert_mentions(&ran.stderr, &["from 1% to 100%"]);
    }
}
