//! Loops across a session's subagents, forced turns and compactions, each beside its healthy twin.

use crate::support::state::{assert_mentions, failure};
use crate::support::steps::{Said, first_warning, merged};
use crate::support::{Ran, Sandbox};
use serde_json::{Value, json};

pub fn stop(forced: bool) -> Value {
    json!({"hook_event_name": "Stop", "stop_hook_active": forced, "session_crons": []})
}

fn read(path: &str) -> Value {
    json!({"tool": "Read", "input": {"file_path": path}, "ok": format!("contents of {path}")})
}

fn by(agent: &str, step: Value) -> Value {
    merged(step, &json!({"agent": agent}))
}

fn launch(child: &str) -> Value {
    json!({"tool": "Agent", "input": {"description": "help", "prompt": format!("Be {child}.")},
        "ok": "launched", "response": {"status": "async_launched", "agentId": child}})
}

fn agent_stop(agent: &str) -> Value {
    by(agent, json!({"hook_event_name": "SubagentStop"}))
}

fn compaction() -> Value {
    json!({"hook_event_name": "SessionStart", "source": "compact"})
}

/// The rules of the logged incidents, the oldest first.
pub fn rules(sandbox: &Sandbox) -> Vec<String> {
    sandbox.log().iter().rev().map(|entry| entry["rule"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
pub fn assert_silent(sandbox: &Sandbox, said: &[Said]) {
    let replies: Vec<&Value> = said.iter().flat_map(|said| &said.replies).collect();
    assert!(replies.is_empty(), "{replies:#?}");
    assert_eq!(sandbox.run(&["check"]).code, 0);
}

/// The open incident is in every view, and is gone after the person's prompt.
#[track_caller]
fn assert_shown(sandbox: &Sandbox, rule: &str, summary: &str) {
    for command in ["status", "log", "card"] {
        assert_mentions(&sandbox.run(&[command]).ok(), &[rule, summary]);
    }
    assert_eq!((sandbox.run(&["check"]).code, &sandbox.log()[0]["ended"]), (3, &json!("open")));
    sandbox.step(json!({"prompt": "Leave that, and do something else."}));
    assert_eq!((sandbox.run(&["check"]).code, &sandbox.log()[0]["ended"]), (0, &json!("lapsed")));
}

fn first_stop(said: &[Said]) -> Option<usize> {
    said.iter().position(|said| said.stopped.is_some()).map(|at| at + 1)
}

#[test]
fn only_a_new_prompt_of_the_persons_starts_the_counts_afresh() {
    let warned_with = |prompt: &str| {
        let round = [json!({"prompt": prompt}), failure()];
        first_warning(&Sandbox::new().play(json!([{"repeat": 4, "steps": round}])))
    };
    assert_eq!(warned_with("Try it in way {n}."), None);
    for prompt in [
        "Try again.",
        "<agent-message from=\"a1\">Part {n} is done.</agent-message>",
        "<teammate-message teammate_id=\"t\">Part {n} is done.</teammate-message>",
        "<cross-session-message>Part {n}</cross-session-message>",
        "<channel source=\"ci\">Build {n}</channel>",
    ] {
        assert_eq!(warned_with(prompt), Some(6), "{prompt}");
    }
}

#[test]
fn forced_turns_that_do_nothing_are_reported_without_forcing_another() {
    let sandbox = Sandbox::new();
    let said = sandbox.play(json!([stop(false), {"repeat": 5, "steps": [stop(true)]}]));
    assert_mentions(&said[3].person, &["3 forced turns in a row", "Stop hook"]);
    assert_eq!((first_warning(&said), first_stop(&said)), (None, None));
    assert_shown(&sandbox, "idle-turns", "5 forced turns");
}

#[test]
fn outside_observe_they_end_the_turn_and_whatever_would_start_the_next() {
    let sandbox = Sandbox::with(&["mode block"]);
    let test = json!({"bash": "pytest", "ok": "4 passed"});
    let said = sandbox.play(json!([test, stop(false), {"repeat": 3, "steps": [test, stop(true)]}]));
    assert_eq!(first_stop(&said), Some(8));
    for step in [
        stop(true),
        json!({"prompt": "<teammate-message>Are you done?</teammate-message>"}),
        by("a1", read("a")),
    ] {
        assert!(sandbox.step(step).stopped.is_some());
    }
    assert!(sandbox.step(json!({"prompt": "What happened?"})).stopped.is_none());
    sandbox.run(&["resume"]).ok();
    assert!(sandbox.step(stop(true)).stopped.is_none());
}

#[test]
fn a_teammate_that_repeats_itself_forces_turns_and_ten_that_report_do_not() {
    let play = |message: &str| {
        let sandbox = Sandbox::with(&["mode block"]);
        let prompt = json!({"prompt": format!("<teammate-message>{message}</teammate-message>")});
        let said = sandbox.play(json!([{"repeat": 10, "steps": [prompt, stop(false)]}]));
        (first_stop(&said), rules(&sandbox))
    };
    assert_eq!(play("I am idle."), (Some(8), vec!["idle-turns".to_owned()]));
    assert_eq!(play("Part {n} is done."), (None, vec![]));
}

#[test]
fn a_stop_hook_that_drives_real_work_or_lets_go_is_left_alone() {
    let sandbox = Sandbox::with(&["mode pause"]);
    let work = json!([{"edit": ["m{n}.py", "todo", "done"]}, {"bash": "pytest", "ok": "{n} passed"}, stop(true)]);
    let said = sandbox.play(json!([
        {"repeat": 8, "steps": work},
        {"repeat": 8, "steps": [read("part{n}.py"), stop(true), stop(true)]},
        {"repeat": 8, "steps": [stop(false), stop(true)]},
    ]));
    assert_silent(&sandbox, &said);
}

#[test]
fn forced_turns_beside_background_work_are_reported_late_and_not_stopped() {
    let sandbox = Sandbox::with(&["mode pause"]);
    let said = sandbox.times(13, &merged(stop(true), &json!({"background_tasks": [{"id": "b1"}]})));
    assert_eq!(said.iter().position(|said| !said.person.is_empty()), Some(11));
    assert_eq!(first_stop(&said), None);
}

fn rereading(rounds: usize) -> Value {
    let reads: Vec<Value> = (0..5).map(|part| read(&format!("part{part}.py"))).collect();
    json!([{"repeat": rounds, "steps": [{"parallel": reads}, read("only{n}.py"), compaction()]}])
}

#[test]
fn compactions_with_the_same_reading_are_reported_and_then_parked() {
    let sandbox = Sandbox::with(&["rules.repeat off"]);
    let said = sandbox.play(rereading(4));
    assert_mentions(&said[8].person, &["compacted 3 times"]);
    assert_mentions(&said[9].model, &["keep notes"]);
    assert_shown(&sandbox, "compaction", "compacted 4 times");

    let sandbox = Sandbox::with(&["rules.repeat off", "mode block"]);
    sandbox.play(rereading(6));
    assert!(sandbox.step(read("a")).stopped.is_some());
}

#[test]
fn a_long_task_or_a_long_investigation_may_be_compacted_often() {
    let sandbox = Sandbox::with(&["mode pause"]);
    let edit = json!({"edit": ["m{n}.py", "todo", "done"]});
    let said = sandbox.play(json!([
        {"repeat": 8, "steps": [compaction(), read("AGENTS.md"), read("PLAN.md"), edit]},
        {"repeat": 8, "steps": [compaction(), read("a{n}.py"), read("b{n}.py")]},
    ]));
    assert_silent(&sandbox, &said);
}

fn hopeless(agent: &str) -> Value {
    by(agent, json!({"bash": "terraform plan", "fail": "Exit code 1\nError: no credentials"}))
}

fn relay(rounds: usize) -> Value {
    json!([{"repeat": rounds, "steps": [launch("a{n}"), hopeless("a{n}"), agent_stop("a{n}")]}])
}

#[test]
fn subagents_that_each_meet_one_failure_are_reported_to_their_parent() {
    let sandbox = Sandbox::new();
    let said = sandbox.play(relay(4));
    assert_eq!(first_warning(&said), Some(10));
    assert_mentions(&said[9].model, &["3 subagents in a row", "terraform plan", "Start no more"]);
    assert!(!said[9].model.contains("no credentials") && said[9].person.contains("no credentials"));
    assert_shown(&sandbox, "respawn", "4 subagents in a row");
}

#[test]
fn parking_them_stops_the_parent_and_every_subagent() {
    let sandbox = Sandbox::with(&["mode block"]);
    sandbox.play(relay(5));
    assert!(sandbox.step(read("a")).stopped.is_none());
    sandbox.play(json!([hopeless("a6"), agent_stop("a6")]));
    for step in [read("b"), by("a7", read("b"))] {
        assert!(sandbox.step(step).denied.is_some());
    }
}

#[test]
fn a_subagent_that_hands_its_failure_down_is_one_of_a_row() {
    let sandbox = Sandbox::new();
    let denied =
        json!({"bash": "git clone x", "denied": "Permission to use Bash has been denied."});
    for level in 0..3 {
        let own = format!("a{level}");
        assert!(rules(&sandbox).is_empty());
        sandbox
            .play(json!([by(&own, denied.clone()), by(&own, launch(&format!("a{}", level + 1)))]));
    }
    assert_eq!(rules(&sandbox), ["respawn"]);
}

#[test]
fn five_levels_are_too_deep_from_whichever_end_they_become_known() {
    for levels in [[1, 2, 3, 4], [4, 3, 2, 1]] {
        let sandbox = Sandbox::with(&["mode block"]);
        let link = |level| by(&format!("a{level}"), launch(&format!("a{}", level + 1)));
        assert_eq!(first_stop(&sandbox.play(json!(levels.map(link)))), Some(4));
        assert_mentions(&sandbox.run(&["status"]).ok(), &["nested 5 deep"]);
    }
}

#[test]
fn a_hundred_subagents_in_a_few_minutes_are_too_many() {
    let sandbox = Sandbox::new();
    let launches = |range: std::ops::Range<u32>| range.map(|n| launch(&format!("a{n}")));
    for launch in launches(0..99) {
        sandbox.hook(&crate::support::steps::Call::of(&launch).post_event().unwrap());
    }
    assert!(rules(&sandbox).is_empty());
    assert_mentions(&sandbox.step(launch("last")).person, &["100 subagents started within"]);
}

#[test]
fn useful_subagents_are_left_alone_even_if_they_stumble_alike() {
    let sandbox = Sandbox::with(&["mode pause"]);
    let no_python =
        json!({"bash": "python x.py", "fail": "Exit code 127\nbash: python: command not found"});
    let work = json!({"bash": "python3 part{n}.py", "ok": "done"});
    let said = sandbox.play(json!([
        {"repeat": 10, "steps": [launch("a{n}"), by("a{n}", no_python), by("a{n}", work), agent_stop("a{n}")]},
        // Reviewers that run side by side were not sent to try again.
        {"repeat": 5, "steps": [launch("b{n}")]},
        {"repeat": 5, "steps": [hopeless("b{n}"), agent_stop("b{n}")]},
    ]));
    assert_silent(&sandbox, &said);
}

#[test]
fn subagents_with_separate_jobs_beside_one_old_failure_are_reported_but_go_on() {
    let sandbox = Sandbox::with(&["mode pause"]);
    let edit = by("a{n}", json!({"edit": ["m{n}.py", "old", "new"]}));
    let round = [launch("a{n}"), edit, hopeless("a{n}"), agent_stop("a{n}")];
    assert_eq!(first_stop(&sandbox.play(json!([{"repeat": 7, "steps": round}]))), None);
    assert_eq!(rules(&sandbox), ["respawn"]);
}

#[test]
fn a_turn_counts_once_however_many_wirings_report_its_end() {
    let sandbox = Sandbox::new();
    let end = sandbox.complete(&stop(true)).to_string();
    for (turn, order) in [[false, true], [true, false], [true, false]].into_iter().enumerate() {
        assert!(rules(&sandbox).is_empty(), "after {turn} turns");
        for as_plugin in order {
            let mut hook = sandbox.hook_command();
            hook.envs(as_plugin.then_some(("CLAUDE_PLUGIN_ROOT", "plugin")));
            Ran::of(&mut hook, end.as_bytes()).ok();
        }
    }
    assert_mentions(&sandbox.run(&["status"]).ok(), &["3 forced turns"]);
}

#[test]
fn each_rule_can_be_switched_off_or_dismissed() {
    let forced = json!([{"repeat": 4, "steps": [stop(true)]}]);
    for (rule, steps) in
        [("idle-turns", forced), ("compaction", rereading(3)), ("respawn", relay(3))]
    {
        let sandbox = Sandbox::with(&["rules.repeat off", &format!("rules.{rule} off")]);
        assert_silent(&sandbox, &sandbox.play(steps.clone()));

        let sandbox = Sandbox::with(&["rules.repeat off"]);
        sandbox.play(steps);
        assert_eq!((sandbox.run(&["check"]).code, sandbox.run(&["dismiss"]).code), (3, 0));
        assert_eq!(sandbox.run(&["check"]).code, 0, "{rule}");
    }
}
