//! What the hook answers to `/retry-breaker …`.

use crate::support::Sandbox;
use serde_json::{Value, json};

fn typed(sandbox: &Sandbox, name: &str, args: &str) -> Value {
    sandbox.hook(&json!({"hook_event_name": "UserPromptExpansion", "command_name": name, "command_args": args}))
}

#[test]
fn a_mistake_is_answered_with_its_cause_and_changes_nothing() {
    let sandbox = Sandbox::new();
    for (args, cause) in [
        ("threshold 99", "50"),
        ("threshold 4 --projet", "--project"),
        ("mode strict", "observe"),
        ("install", "Usage: /retry-breaker [status"),
        ("run -- touch ran", "Usage: /retry-breaker [status"),
    ] {
        let reply = typed(&sandbox, "retry-breaker", args);
        assert!(
            reply["decision"] == "block" && reply["reason"].as_str().unwrap().contains(cause),
            "{args}: {reply}"
        );
    }
    assert_eq!(
        (&sandbox.status()["threshold"], &sandbox.status()["mode"]),
        (&json!(3), &json!("observe"))
    );
    assert!(!sandbox.project.join(".claude").exists());
}

#[test]
fn someone_elses_command_is_left_alone() {
    let sandbox = Sandbox::new();
    for name in ["review", "retry-breaker-notes"] {
        assert_eq!(typed(&sandbox, name, "off"), Value::Null);
    }
    assert_eq!(sandbox.status()["enabled"], true);
}
