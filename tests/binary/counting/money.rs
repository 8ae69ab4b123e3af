//! What is counted, and at what price.

use serde_json::{Value, json};

use super::rows::{
    Rollout, budgeted, claude_file, claude_request, lines, spent, time, totals, usage,
};
use crate::support::Sandbox;
use crate::support::past::{HOUR, MESSAGE_TOKENS, PastSession};
use crate::support::state::assert_mentions;

const DAY_ONE: &str = "sessions/2026/12/31";
const DAY_TWO: &str = "sessions/2027/01/01";

fn commands(count: usize) -> Value {
    json!([{"prompt": "Look around."}, {"repeat": count, "steps": [{"bash": "ls {n}", "ok": "a{n}"}]}])
}

#[test]
fn codex_is_charged_its_models_price_wherever_a_reading_ends() {
    let whole = |sandbox: &Sandbox| Rollout::new(sandbox, "s1", 60, json!({})).turn(2).turn(1);
    for older in [false, true] {
        let sandbox = Sandbox::new();
        let mut rollout = whole(&sandbox);
        rollout.rows.retain(|(kind, _)| !older || *kind != "token_usage_record");
        let mut counted = (0, 0.0);
        for length in 1..=rollout.rows.len() {
            let mut so_far = rollout.clone();
            so_far.rows.truncate(length);
            counted = budgeted(&sandbox, "codex", "s1", &so_far.write(&sandbox, DAY_ONE));
        }
        assert_eq!([counted, spent(&sandbox)], [(303_000, 0.117); 2]);
    }
}

#[test]
fn a_codex_subagent_counts_from_a_later_days_folder() {
    let sandbox = Sandbox::new();
    let main = Rollout::new(&sandbox, "s1", 90, json!({})).turn(1).write(&sandbox, DAY_ONE);
    let spawned_by =
        |id| json!({"source": {"subagent": {"thread_spawn": {"parent_thread_id": id}}}});
    Rollout::new(&sandbox, "a1", 60, spawned_by("s1")).turn(1).write(&sandbox, DAY_TWO);
    Rollout::new(&sandbox, "a2", 50, spawned_by("a1")).turn(1).write(&sandbox, DAY_TWO);
    Rollout::new(&sandbox, "other", 40, json!({})).turn(1).write(&sandbox, DAY_TWO);
    assert_eq!(budgeted(&sandbox, "codex", "s1", &main).0, 303_000);
    assert_eq!(totals(&sandbox, &[main.to_str().unwrap()])["tokens"], 303_000);
    assert_eq!((spent(&sandbox).0, &usage(&sandbox)["runs"]), (404_000, &json!(2)));
}

#[test]
fn what_a_codex_fork_stamps_anew_counts_once_however_many_sessions_lie_between() {
    let mut sandbox = Sandbox::new();
    sandbox.set("RAYON_NUM_THREADS", "1");
    let parent = Rollout::new(&sandbox, "parent", 9000, json!({})).turn(3);
    let file = parent.write(&sandbox, DAY_ONE);
    assert_eq!(budgeted(&sandbox, "codex", "parent", &file).0, 303_000);
    for number in 0..100 {
        Rollout::new(&sandbox, &format!("s{number}"), 8000 - number, json!({}))
            .write(&sandbox, DAY_ONE);
    }
    for id in ["left", "right"] {
        let fork = Rollout::new(&sandbox, id, 60, json!({"forked_from_id": "parent"}));
        let file = fork.inheriting(&parent).turn(1).write(&sandbox, DAY_TWO);
        assert_eq!(budgeted(&sandbox, "codex", id, &file).0, 101_000);
    }
    assert_eq!((spent(&sandbox).0, &totals(&sandbox, &[])["calls"]), (505_000, &json!(5)));
}

#[test]
fn a_forks_copies_count_against_no_budget_even_from_a_long_session() {
    let sandbox = Sandbox::with(&["budget.daily-tokens 3500k"]);
    let parent = PastSession::new(&sandbox, "parent", HOUR).scripted().play(commands(300));
    let counted = budgeted(&sandbox, "claude", "parent", &parent.write(&sandbox));
    assert_eq!(counted.0, 300 * MESSAGE_TOKENS);
    let fork = parent.fork("fork").play(commands(2)).write(&sandbox);
    assert_eq!(budgeted(&sandbox, "claude", "fork", &fork).0, 2 * MESSAGE_TOKENS);
    assert_eq!(spent(&sandbox).0, 302 * MESSAGE_TOKENS);
    assert_eq!(sandbox.run(&["check"]).code, 0);
}

#[test]
fn a_message_in_a_subagents_file_and_in_its_parents_counts_once_at_its_largest() {
    for place in ["p/s1/subagents/agent-a1.jsonl", "p/agent-a1.jsonl"] {
        let sandbox = Sandbox::new();
        let request = |n: u64, output: u64| {
            let usage = json!({"input_tokens": 1000, "output_tokens": output});
            claude_request(&sandbox, &format!("m{n}"), "claude-sonnet-4-6", usage)
        };
        let rows = |output| lines(&Vec::from_iter((0..20).map(|n| request(n, output))));
        let main = sandbox.write(claude_file(&sandbox, "p/s1.jsonl"), rows(1));
        sandbox.write(claude_file(&sandbox, place), rows(100));
        assert_eq!(
            [budgeted(&sandbox, "claude", "s1", &main), spent(&sandbox)],
            [(22_000, 0.09); 2]
        );
    }
}

#[test]
fn a_backup_and_a_second_name_for_a_folder_add_nothing() {
    let sandbox = Sandbox::new();
    let failure = json!({"bash": "foo", "fail": "Exit code 127\nbash: foo: command not found"});
    let steps = json!([{"prompt": "Build it."}, {"repeat": 3, "steps": [failure]}]);
    let file = PastSession::new(&sandbox, "s1", HOUR).play(steps).write(&sandbox);
    sandbox.write("backup/renamed.jsonl", sandbox.read(&file));
    let folder = file.parent().unwrap().to_str().unwrap();
    let once = sandbox.run(&["report", "--json", folder]).json_lines()[0].clone();
    let named = [folder, "backup", "./backup/../backup", "backup/renamed.jsonl"];
    let twice = sandbox.run(&[&["report", "--json"], &named[..]].concat()).json_lines()[0].clone();
    assert_eq!(once["totals"]["loops"], 1);
    assert_eq!((&twice["totals"], &twice["recurring"]), (&once["totals"], &json!([])));
}

#[test]
fn an_advisor_and_fast_mode_are_charged_at_their_own_prices() {
    let own = json!({"type": "message", "input_tokens": 5000, "output_tokens": 500});
    let advisor = json!({"type": "advisor_message", "model": "claude-opus-4-7",
        "input_tokens": 120_000, "output_tokens": 6000});
    let advised =
        json!({"input_tokens": 10_000, "output_tokens": 1000, "iterations": [own, advisor, own]});
    let fast = json!({"input_tokens": 100_000, "output_tokens": 10_000, "speed": "fast"});
    for (model, counts, expected) in [
        ("claude-sonnet-4-6", advised, (137_000, 0.795)),
        ("claude-opus-4-6", fast, (110_000, 4.5)),
    ] {
        let sandbox = Sandbox::new();
        let row = claude_request(&sandbox, "m1", model, counts);
        let file = sandbox.write(claude_file(&sandbox, "p/s1.jsonl"), lines(&[row.clone(), row]));
        assert_eq!([budgeted(&sandbox, "claude", "s1", &file), spent(&sandbox)], [expected; 2]);
    }
}

#[test]
fn codexs_priority_tier_is_charged_while_it_is_set() {
    let sandbox = Sandbox::new();
    let mut rollout = Rollout::new(&sandbox, "s1", 60, json!({}));
    for tier in ["priority", "default"] {
        let settings =
            json!({"type": "thread_settings_applied", "thread_settings": {"service_tier": tier}});
        rollout.rows.push(("event_msg", settings));
        rollout = rollout.turn(1);
    }
    rollout.write(&sandbox, DAY_ONE);
    assert_eq!(spent(&sandbox), (202_000, 0.117));
}

#[test]
fn only_a_budget_puts_a_price_on_a_model_that_has_none() {
    let sandbox = Sandbox::new();
    let row = claude_request(&sandbox, "m1", "local/tiny", json!({"input_tokens": 2_000_000}));
    let file = sandbox.write(claude_file(&sandbox, "p/s1.jsonl"), lines(&[row]));
    assert_eq!(spent(&sandbox), (2_000_000, 0.0));
    assert_eq!(totals(&sandbox, &[])["unpriced_tokens"], 2_000_000);
    for command in ["report", "usage"] {
        let said = sandbox.run(&[command]).ok();
        assert_mentions(&said, &["tokens, unpriced", "local/tiny"]);
        assert!(!said.contains('$'), "{said}");
    }
    assert_eq!(budgeted(&sandbox, "claude", "s1", &file), (2_000_000, 30.0));
}

#[test]
fn copilots_totals_count_where_no_request_was_recorded() {
    let counts = |n: u64| json!({"model": "claude-sonnet-4.5", "inputTokens": 1000 * n});
    let shutdown = |n| {
        ("session.shutdown", json!({"modelMetrics": {"claude-sonnet-4.5": {"usage": counts(n)}}}))
    };
    let record = ("session.usage_record", json!({"usage": counts(1)}));
    for (events, expected) in [
        (vec![shutdown(2), shutdown(5)], 5000),
        (vec![shutdown(2), record.clone(), record, shutdown(4)], 4000),
    ] {
        let sandbox = Sandbox::new();
        let start =
            ("session.start", json!({"sessionId": "s1", "context": {"cwd": sandbox.project}}));
        let row = |(id, (kind, data))| json!({"type": kind, "data": data, "id": format!("e{id}"), "timestamp": time(&sandbox, 60)});
        let rows: Vec<Value> = [start].into_iter().chain(events).enumerate().map(row).collect();
        sandbox.write(sandbox.home.join(".copilot/session-state/s1/events.jsonl"), lines(&rows));
        assert_eq!(spent(&sandbox).0, expected);
    }
}

#[test]
fn rows_without_an_id_or_a_time_are_not_taken_for_copies() {
    let sandbox = Sandbox::new();
    let request = |row: u32| {
        let call =
            json!({"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "ls"}});
        let message = json!({"content": [call], "usage": {"input_tokens": 10}});
        let result = json!({"content": [{"type": "tool_result", "tool_use_id": "t"}]});
        lines(&[
            json!({"type": "assistant", "uuid": row, "cwd": sandbox.project, "message": message}),
            json!({"type": "user", "message": result}),
        ])
    };
    for session in ["s1", "s2"] {
        let file = claude_file(&sandbox, &format!("p/{session}.jsonl"));
        sandbox.write(&file, request(1) + &request(2));
        assert_eq!(budgeted(&sandbox, "claude", session, &file).0, 20);
    }
    assert_eq!(spent(&sandbox).0, 40);
}
