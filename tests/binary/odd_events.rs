//! Events and logs that a gateway, a newer client or a crowd of subagents makes unusual.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::state::{assert_mentions, everything_under, failure};
use crate::support::steps::{Call, batch_event, merged};

#[test]
fn a_field_of_another_type_does_not_get_past_the_kill_switch() {
    let sandbox = Sandbox::new();
    sandbox.write("PAUSED", "");
    let fields =
        ["session_id", "cwd", "agent_id", "tool_name", "tool_use_id", "tool_calls", "prompt"];
    for value in [json!(7.5), json!({"a": []}), json!([null]), json!(true)] {
        let odd = fields.iter().map(|name| (name.to_string(), value.clone())).collect();
        let reply = sandbox
            .hook(&merged(Call::of(&failure()).pre_event(), &serde_json::Value::Object(odd)));
        assert_eq!(reply["continue"], false, "{value}");
    }
}

#[test]
fn calls_that_share_one_id_are_counted() {
    let sandbox = Sandbox::new();
    let call = [Call::of(&failure())];
    for _ in 0..3 {
        sandbox.hook(&call[0].post_event().unwrap());
        // The hook is wired twice as well.
        sandbox.hook(&call[0].post_event().unwrap());
        sandbox.hook(&batch_event(&call));
        sandbox.hook(&batch_event(&call));
    }
    assert_eq!(sandbox.counts(), [3]);
}

#[test]
fn a_call_counts_once_when_another_agent_sends_the_sessions_first_batch_before_its_own() {
    let sandbox = Sandbox::new();
    let call = [Call::of(&failure())];
    sandbox.hook(&call[0].post_event().unwrap());
    sandbox.step(json!({"bash": "ls", "ok": "a", "agent": "other"}));
    sandbox.let_pass(60);
    sandbox.hook(&batch_event(&call));
    assert_eq!(sandbox.counts(), [1]);
}

#[test]
fn finished_subagents_leave_few_files_and_a_short_reply() {
    let sandbox = Sandbox::new();
    let files = || everything_under(&sandbox.store).len();
    sandbox.step(json!({"bash": "ls", "out": "a"}));
    let mut after_first = None;
    for agent in (0..12).map(|number| format!("agent{number}")) {
        let step = json!({"bash": format!("pytest {agent}.py"), "fail": "Exit code 1\nFAILED", "agent": agent});
        sandbox.times(3, &step);
        sandbox.hook(&json!({"hook_event_name": "SubagentStop", "agent_id": agent}));
        assert_eq!(files(), *after_first.get_or_insert_with(files));
    }
    let told = sandbox.step(json!({"bash": "ls src", "out": "b"})).model;
    assert_mentions(&told, &["agent4.py", "and 7 more"]);
    assert!(!told.contains("agent8.py"), "{told}");
}

#[test]
fn a_finished_session_leaves_no_outcome_waiting() {
    let sandbox = Sandbox::new();
    sandbox.step(json!({"bash": "ls", "out": "a"}));
    let unfinished = Call::of(&json!({"bash": "cat diary.txt", "out": "b", "agent": "helper"}));
    sandbox.hook(&unfinished.post_event().unwrap());
    let is_kept = || sandbox.read(sandbox.state_file("session-1")).contains("diary.txt");
    assert!(is_kept());
    sandbox.hook(&json!({"hook_event_name": "SessionEnd"}));
    assert!(!is_kept());
}

#[test]
fn a_batch_alone_places_each_command_in_the_folder_where_it_started() {
    let sandbox = Sandbox::new();
    let failing = "FAILED t.py::test_a - KeyError: 1\n1 failed in 0.1s";
    let send = |steps: &[Value], cwd: &str| {
        let calls: Vec<Call> = steps.iter().map(Call::of).collect();
        sandbox.hook(&merged(batch_event(&calls), &json!({"cwd": sandbox.project.join(cwd)})));
    };
    let test = json!({"bash": "pytest | tail", "ok": failing});
    send(&[json!({"bash": "cd api", "ok": ""}), test.clone()], "api");
    send(
        &[test.clone(), json!({"bash": "cd web && ls", "denied": "Permission to use Bash"})],
        "api",
    );
    send(&[test, json!({"bash": "cd tests", "ok": ""})], "api/tests");
    assert_eq!(sandbox.log()[0]["count"], 3);
}

#[test]
fn a_stream_json_log_keeps_its_subagents_apart_however_late_it_starts() {
    let sandbox = Sandbox::new();
    let mut rows = vec![json!({"type": "system", "subtype": "hook_started"}); 500];
    rows.push(json!({"type": "system", "subtype": "init", "cwd": "/repo"}));
    let mut call = |parent: Option<&str>, id: &str, tool: &str, input, error: bool| {
        let used = json!({"type": "tool_use", "id": id, "name": tool, "input": input});
        let result =
            json!({"type": "tool_result", "tool_use_id": id, "is_error": error, "content": "no"});
        for (kind, block) in [("assistant", used), ("user", result)] {
            let message = json!({"id": id, "content": [block]});
            rows.push(json!({"type": kind, "parent_tool_use_id": parent, "message": message}));
        }
    };
    for agent in ["one", "two"] {
        call(None, agent, "Agent", json!({"description": format!("helper {agent}")}), false);
    }
    for (number, agent) in ["one", "two", "one", "two", "two"].into_iter().enumerate() {
        call(Some(agent), &number.to_string(), "Bash", json!({"command": "make"}), true);
    }
    let lines =
        rows.into_iter().map(|row| format!("{}\n", merged(row, &json!({"session_id": "s"}))));
    sandbox.write("log.jsonl", lines.collect::<String>());
    let found = sandbox.run(&["replay", "--json", "log.jsonl"]).json_lines();
    let found: Vec<_> = found.iter().map(|each| json!([each["label"], each["count"]])).collect();
    assert_eq!(found, [json!(["helper two", 3])]);
}
