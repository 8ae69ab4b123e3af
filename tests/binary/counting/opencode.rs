//! OpenCode's sessions, which come from a stand-in for its `export`.

use serde_json::{Value, json};

use super::rows::{spent, totals};
use crate::support::Sandbox;
use crate::support::state::{assert_mentions, everything_under};
use crate::support::steps::merged;

fn with_sessions(listed: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(sandbox.home.join(".local/share/opencode/opencode.db"), "");
    let list: Vec<_> =
        listed.iter().map(|id| json!({"id": id, "directory": sandbox.project})).collect();
    sandbox.write(sandbox.root.join("list"), json!(list).to_string());
    let fail = "{ echo 'database is locked' >&2; exit 1; }";
    sandbox
        .script("opencode", &format!("cat '{}'/$2 2>/dev/null || {fail}", sandbox.root.display()));
    sandbox
}

/// A message for each call. Its `output` includes its `reasoning`, as its `total` shows.
fn export(sandbox: &Sandbox, id: &str, info: Value, calls: &[Value]) {
    let message = |(n, call): (usize, &Value)| {
        let at = 1_798_540_000_000 + n;
        let tokens = json!({"total": 1000, "input": 900, "output": 100, "reasoning": 80});
        json!({
            "info": {"id": format!("{id}_{n}"), "role": "assistant", "modelID": "gpt-5.2",
                "time": {"created": at, "completed": at}, "tokens": tokens},
            "parts": [merged(json!({"type": "tool", "callID": format!("c{n}")}), call)],
        })
    };
    let own =
        json!({"id": id, "directory": sandbox.project, "time": {"created": 1_798_540_000_000_u64}});
    let messages: Vec<_> = calls.iter().enumerate().map(message).collect();
    let whole = json!({"info": merged(own, &info), "messages": messages});
    sandbox.write(sandbox.root.join(id), format!("{whole:#}"));
}

fn failure() -> Value {
    json!({"tool": "bash", "state": {"status": "completed", "input": {"command": "npm test"},
        "output": "Error: boom", "metadata": {"exit": 1}}})
}

#[test]
fn a_subagent_is_read_with_its_session() {
    let sandbox = with_sessions(&["ses_main"]);
    let task = json!({"tool": "task", "state": {"status": "completed",
        "input": {"description": "look"}, "metadata": {"sessionId": "ses_child"}}});
    export(&sandbox, "ses_main", json!({}), &[task]);
    export(&sandbox, "ses_child", json!({"parentID": "ses_main"}), &vec![failure(); 4]);
    assert_eq!((spent(&sandbox).0, &totals(&sandbox, &[])["sessions"]), (5000, &json!(1)));
    let found = &sandbox.run(&["replay", "--json"]).json_lines()[0];
    assert_eq!(json!([found["session_id"], found["agent_id"]]), json!(["ses_main", "ses_child"]));
}

#[test]
fn a_forks_copies_count_once_under_their_new_ids() {
    let sandbox = with_sessions(&["ses_fork", "ses_main"]);
    export(&sandbox, "ses_main", json!({}), &vec![failure(); 2]);
    let later = json!({"time": {"created": 1_798_550_000_000_u64}});
    export(&sandbox, "ses_fork", later, &vec![failure(); 3]);
    assert_eq!(spent(&sandbox).0, 3000);
}

#[test]
fn messages_whose_ids_were_redacted_each_count() {
    let sandbox = with_sessions(&["ses_main"]);
    export(&sandbox, "ses_main", json!({}), &vec![failure(); 2]);
    let text = sandbox.read(sandbox.root.join("ses_main"));
    sandbox.write("shared.json", text.replace("ses_main_0", "X").replace("ses_main_1", "X"));
    assert_eq!(totals(&sandbox, &["shared.json"])["tokens"], 2000);
}

#[test]
fn a_failed_export_is_named_with_its_cause() {
    let sandbox = with_sessions(&["ses_lost", "ses_main"]);
    assert_eq!(sandbox.run(&["usage"]).code, 1);
    export(&sandbox, "ses_main", json!({}), &[failure()]);
    let ran = sandbox.run(&["report"]);
    assert_eq!(ran.code, 0);
    assert_mentions(&ran.stderr, &["session ses_lost", "database is locked"]);
}

#[test]
fn an_export_never_has_a_name_on_the_disk() {
    let mut sandbox = with_sessions(&["ses_main"]);
    export(&sandbox, "ses_main", json!({}), &[failure()]);
    let temporary = sandbox.root.join("tmp");
    std::fs::create_dir(&temporary).unwrap();
    sandbox.set("TMPDIR", &temporary);
    let root = sandbox.root.display();
    sandbox.script("opencode", &format!("cat '{root}'/$2; ls -A \"$TMPDIR\" >>'{root}/seen'"));
    assert_eq!(spent(&sandbox).0, 1000);
    assert_eq!(sandbox.read(sandbox.root.join("seen")), "");
    assert!(everything_under(&temporary).is_empty());
}
