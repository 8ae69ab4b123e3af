//! `replay`: every layout of transcript, and the same verdicts as the live hook.

use crate::support::steps::{Call, batch_event, calls, merged, unroll};
use crate::support::{SESSION, Sandbox, repository};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// Writes steps as the rows of a transcript, a second apart.
#[derive(Default)]
struct Writer {
    rows: u64,
}

impl Writer {
    fn row(&mut self, kind: &str, message: Value) -> Value {
        self.rows += 1;
        let time = format!(
            "2026-01-05T{:02}:{:02}:{:02}.000Z",
            self.rows / 3600,
            self.rows / 60 % 60,
            self.rows % 60
        );
        json!({"type": kind, "uuid": format!("row-{}", self.rows), "parentUuid": format!("row-{}", self.rows - 1), "sessionId": SESSION,
            "cwd": "/repo", "timestamp": time, "message": message})
    }

    /// One row for each call, as the client writes them, each repeating the message's id and usage.
    fn message(&mut self, calls: &[Call]) -> Vec<Value> {
        let (id, mut rows) = (format!("msg_{}", self.rows), Vec::new());
        for Call { fields, .. } in calls {
            let block = json!({"type": "tool_use", "id": fields["tool_use_id"], "name": fields["tool_name"], "input": fields["tool_input"]});
            rows.push(self.row(
                "assistant",
                json!({"id": id, "content": [block], "usage": {"input_tokens": 90, "output_tokens": 10}}),
            ));
        }
        for call in calls {
            let block = json!({"type": "tool_result", "tool_use_id": call.fields["tool_use_id"], "content": call.seen, "is_error": call.is_error});
            let result = call.outcome_event.as_ref().map(|event| event["tool_response"].clone());
            rows.push(merged(
                self.row("user", json!({"content": [block]})),
                &json!({"toolUseResult": result}),
            ));
        }
        rows
    }

    fn steps(&mut self, steps: Value) -> Vec<Value> {
        let rows = |step: &Value| match step.get("prompt") {
            Some(prompt) => vec![self.row("user", json!({"content": prompt}))],
            None => self.message(&calls(step)),
        };
        unroll(&steps).iter().flat_map(rows).collect()
    }
}

fn lines(rows: &[Value]) -> String {
    rows.iter().map(|row| format!("{row}\n")).collect()
}

fn failures(times: u64) -> Value {
    json!([{"repeat": times, "steps": [{"bash": "make", "fail": "Exit code 2\nerror: no rule"}]}])
}

fn with(rows: &[Value], fields: Value) -> Vec<Value> {
    rows.iter().map(|row| merged(row.clone(), &fields)).collect()
}

fn replay(sandbox: &Sandbox, args: &[&str]) -> Vec<Value> {
    let ran = sandbox.run(&[&["replay", "--json"], args].concat());
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
    ran.json_lines()
}

#[test]
fn an_incident_says_where_it_fired_and_what_came_after() {
    let (sandbox, rows) = (Sandbox::new(), Writer::default().steps(failures(5)));
    sandbox.write("run.jsonl", lines(&rows));
    let [incident] = &replay(&sandbox, &["run.jsonl"])[..] else { panic!("one incident") };
    let expected = json!({"file": "run.jsonl", "session_id": SESSION, "agent_id": null, "tool_use_id": rows[4]["message"]["content"][0]["id"],
        "rule": "retry", "call": "make", "count": 5, "last_error": "error: no rule", "class": "dead-end", "calls_after": 2, "tokens_after": 200});
    assert_eq!(&merged(incident.clone(), &expected), incident);
    assert!(
        sandbox
            .run(&["replay", "run.jsonl"])
            .ok()
            .contains("xx[x]xx  2 calls and 200 tokens after the alarm")
    );
    assert_eq!(replay(&sandbox, &["run.jsonl", "--threshold", "6"]), Vec::<Value>::new());
    assert!(!sandbox.store.exists());
}

#[test]
fn a_subagent_is_read_once_in_every_layout() {
    let mut writer = Writer::default();
    let main = writer.steps(json!([{"prompt": "go"}, failures(2)[0]]));
    let own = with(&writer.steps(failures(3)), json!({"isSidechain": true, "agentId": "a1"}));
    let progress = own.iter().map(
        |row| json!({"type": "progress", "timestamp": row["timestamp"], "data": {"agentId": "a1", "message": row}}),
    );
    let (progress, unnamed): (Vec<Value>, _) =
        (progress.collect(), with(&own, json!({"agentId": null})));
    let (below, beside) =
        (format!("{SESSION}/subagents/agent-a1.jsonl"), "agent-a1.jsonl".to_owned());
    for (inline, file) in [
        (&[][..], Some(&below)),
        (&[], Some(&beside)),
        (&own, None),
        (&unnamed, None),
        (&progress, None),
        (&progress, Some(&below)),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(format!("{SESSION}.jsonl"), lines(&[&main[..], inline].concat()));
        file.map(|file| sandbox.write(file, lines(&own)));
        for path in [".".to_owned(), format!("{SESSION}.jsonl")] {
            let found: Vec<_> = replay(&sandbox, &[&path])
                .iter()
                .map(|found| (found["agent_id"].is_string(), found["count"].as_u64()))
                .collect();
            assert_eq!(found, [(true, Some(3))], "{file:?}");
            assert!(
                sandbox.run(&["replay", &path]).ok().contains("1 incident in 5 calls (1 session)")
            );
        }
    }
}

#[test]
fn what_a_fork_copied_is_reported_once() {
    let (sandbox, mut writer) = (Sandbox::new(), Writer::default());
    let rows = writer.steps(failures(3));
    sandbox.write("first.jsonl", lines(&rows));
    sandbox.write(
        "fork.jsonl",
        lines(&with(
            &[rows, writer.steps(json!([{"prompt": "again"}, {"bash": "ls", "ok": ""}]))].concat(),
            json!({"sessionId": "fork"}),
        )),
    );
    assert!(sandbox.run(&["replay", "."]).ok().contains("1 incident in 4 calls (2 sessions)"));
}

#[test]
fn without_a_path_it_reads_this_projects_sessions() {
    let sandbox = Sandbox::new();
    let slug = sandbox.project.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    // The second is a subfolder of the project, and the third a neighbour whose name starts alike.
    for (suffix, cwd) in [
        ("", sandbox.project.clone()),
        ("-web", sandbox.project.join("web")),
        ("-v2", sandbox.root.join("project-v2")),
    ] {
        let rows = with(&Writer::default().steps(failures(3)), json!({"cwd": cwd}));
        sandbox.write(
            sandbox.home.join(format!(".claude/projects/{slug}{suffix}/run.jsonl")),
            lines(&rows),
        );
    }
    assert_eq!((replay(&sandbox, &[]).len(), replay(&sandbox, &["--all"]).len()), (2, 3));
}

#[test]
fn transcripts_read_the_same_however_they_were_saved() {
    let (sandbox, text) = (Sandbox::new(), lines(&Writer::default().steps(failures(4))));
    sandbox.write("run.jsonl", &text);
    let expected = replay(&sandbox, &["run.jsonl"]);
    assert_eq!(expected.len(), 1);
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect::<Vec<u8>>()
    };
    let other_rows =
        format!("{}\n{text}", json!({"type": "api-request-blob", "message": {"content": 7}}));
    let texts = [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\n\n \t\n"),
        text.trim_end().to_owned(),
        other_rows,
    ];
    for bytes in texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        sandbox.write("run.jsonl", bytes);
        assert_eq!(replay(&sandbox, &["run.jsonl"]), expected);
    }
}

#[test]
fn damaged_lines_are_counted_and_skipped() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "run.jsonl",
        format!(
            "not json\n{}{{\"type\": \"user\", \"mess",
            lines(&Writer::default().steps(failures(3)))
        ),
    );
    let ran = sandbox.run(&["replay", "--json", "run.jsonl"]);
    assert_eq!(
        (ran.code, ran.json_lines().len(), ran.stderr.as_str()),
        (0, 1, "retry-breaker: skipped 2 damaged lines in run.jsonl\n")
    );
}

#[test]
fn a_missing_path_or_another_kind_of_file_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("notes.txt", "hello\n");
    sandbox.write("data.jsonl", "{\"type\": \"order\"}\n");
    for path in ["gone.jsonl", "notes.txt", "data.jsonl"] {
        let ran = sandbox.run(&["replay", path]);
        assert!(ran.code == 1 && ran.stderr.contains(path), "{ran:?}");
    }
}

#[test]
fn the_captured_events_raise_nothing() {
    let sandbox = Sandbox::new();
    for file in std::fs::read_dir(repository().join("fixtures/captures"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        if file.extension().unwrap() == "jsonl" {
            assert_eq!(
                replay(&sandbox, &[file.to_str().unwrap()]),
                Vec::<Value>::new(),
                "{}",
                file.display()
            );
        }
    }
}

/// Few enough kinds of call that loops of every rule come about by chance.
fn step() -> impl Strategy<Value = Value> {
    let tests = |name: &str| format!("FAILED t.py::{name} - assert 0\n1 failed in 0.1s");
    let call = prop::sample::select(vec![
        json!({"bash": "pytest", "fail": format!("Exit code 1\n{}", tests("a"))}),
        json!({"bash": "pytest | tail", "ok": tests("b")}),
        json!({"bash": "pytest", "ok": "2 passed"}),
        json!({"bash": "git push", "fail": "Exit code 128\nfatal: Authentication failed"}),
        json!({"bash": "rm x", "denied": "Permission to use Bash has been denied."}),
        json!({"bash": "ls", "ok": "a"}),
        json!({"bash": "sleep 1", "ok": ""}),
        json!({"bash": "npm start", "interrupted": "Interrupted by user"}),
        json!({"edit": ["/repo/a.py", "x", "y"]}),
        json!({"edit": ["/repo/a.py", "y", "x"]}),
        json!({"tool": "Edit", "input": {"file_path": "/repo/b.py"}, "rejected": "String to replace not found in file."}),
        json!({"tool": "mcp__db__query", "input": {"sql": "select 1"}, "ok": "1"}),
    ]);
    let calls = prop_oneof![5 => call.clone(), 1 => prop::collection::vec(call, 2..4).prop_map(|calls| json!({"parallel": calls}))];
    prop_oneof![9 => calls.clone(), 3 => calls.prop_map(|step| merged(step, &json!({"agent": "a1"}))), 1 => Just(json!({"prompt": "go on"}))]
}

fn verdicts(mut incidents: Vec<Value>) -> Vec<String> {
    incidents.sort_by_key(|incident| incident["tool_use_id"].to_string());
    incidents
        .iter()
        .map(|incident| {
            ["tool_use_id", "agent_id", "rule", "count", "last_error", "class"]
                .map(|field| incident[field].to_string())
                .join(" ")
        })
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 50, ..ProptestConfig::default() })]

    #[test]
    fn the_live_hook_and_replay_raise_the_same_incidents(stretches in prop::collection::vec((prop::collection::vec(step(), 1..4), 1..6_u64), 2..6)) {
        let (sandbox, mut writer) = (Sandbox::new(), Writer::default());
        let (mut events, mut main, mut agent) = (Vec::new(), Vec::new(), Vec::new());
        let stretches = stretches.iter().map(|(steps, times)| json!({"repeat": times, "steps": steps}));
        // It ends on a loop, so that no case passes by finding nothing twice.
        let steps: Vec<Value> = [json!({"bash": "pwd", "ok": "/repo"})].into_iter().chain(stretches).chain([failures(3)[0].clone()]).collect();
        for step in unroll(&steps.into()) {
            if let Some(prompt) = step.get("prompt") {
                events.push(json!({"hook_event_name": "UserPromptSubmit", "prompt": prompt}));
                main.extend(writer.steps(json!([step])));
                continue;
            }
            let calls = calls(&step);
            let own = calls.iter().flat_map(|call| call.reaches_gate.then(|| call.pre_event()).into_iter().chain(call.post_event())).chain([batch_event(&calls)]);
            events.extend(with(&own.collect::<Vec<_>>(), json!({"agent_id": step["agent"]})));
            if step["agent"].is_null() { &mut main } else { &mut agent }.extend(writer.message(&calls));
        }
        let events = with(&events, json!({"session_id": SESSION, "cwd": "/repo"}));
        events.iter().for_each(|event| drop(sandbox.hook(event)));
        sandbox.write("events.jsonl", lines(&events));
        sandbox.write(format!("past/{SESSION}.jsonl"), lines(&main));
        sandbox.write(format!("past/{SESSION}/subagents/agent-a1.jsonl"), lines(&agent));

        let live = verdicts(sandbox.log());
        prop_assert!(!live.is_empty());
        prop_assert_eq!(&verdicts(replay(&sandbox, &["events.jsonl", "--tripwires"])), &live);
        prop_assert_eq!(&verdicts(replay(&sandbox, &["past", "--tripwires"])), &live);
        prop_assert_eq!(verdicts(replay(&sandbox, &["past"])), verdicts(replay(&sandbox, &["events.jsonl"])));
    }
}
