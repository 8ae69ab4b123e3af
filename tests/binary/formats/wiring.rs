//! What earlier releases wired: every host in `fixtures/format-1-full/project`, and the first
//! release's hooks in `fixtures/format-1-hooks.json`.

use serde_json::{Value, json};

use super::full_store;
use crate::support::state::{assert_mentions, everything_under, failure};
use crate::support::steps::{first_warning, merged, play_step};
use crate::support::{Ran, Sandbox, page};

const SETTINGS: &str = ".claude/settings.json";
const OTHER_HOSTS: [(&str, &str); 4] = [
    ("codex", ".codex/hooks.json"),
    ("gemini", ".gemini/settings.json"),
    ("copilot", ".github/hooks/retry-breaker.json"),
    ("opencode", ".opencode/plugins/retry-breaker.ts"),
];

fn first_release() -> Sandbox {
    let sandbox = Sandbox::with(&["mode block"]);
    sandbox.write(SETTINGS, page("fixtures/format-1-hooks.json"));
    sandbox
}

fn hooks(sandbox: &Sandbox, file: &str) -> Value {
    sandbox.read(file).parse::<Value>().unwrap()["hooks"].take()
}

/// What a wired command line prints for an event.
fn through_shell(sandbox: &Sandbox, line: &Value, event: &Value) -> String {
    let mut shell = sandbox.program("sh");
    Ran::of(shell.args(["-c", line.as_str().unwrap()]), event.to_string().as_bytes()).ok()
}

#[test]
fn claude_codes_hooks_still_warn_and_deny_and_doctor_is_content() {
    for sandbox in [first_release(), full_store("format-1-full")] {
        let hooks = hooks(&sandbox, SETTINGS);
        let wired = |event: &Value| {
            let line = &hooks[event["hook_event_name"].as_str().unwrap()][0]["hooks"][0]["command"];
            through_shell(&sandbox, line, &sandbox.complete(event)).parse().unwrap_or_default()
        };
        let said: Vec<_> = (0..4).map(|_| play_step(&failure(), wired)).collect();
        assert_eq!((first_warning(&said), said[3].denied.is_some()), (Some(3), true));

        sandbox.stand_in_client("2.1.358");
        let report = sandbox.run(&["doctor", "--json"]).json_lines().remove(0);
        let mut checks = report["checks"].as_array().unwrap().clone();
        checks.retain(|check| check["host"] == "claude" && check["check"] == "hooks");
        assert!(!checks.is_empty() && checks.iter().all(|check| check["ok"] == true), "{report}");
        sandbox.run(&["resume"]).ok();
        sandbox.run(&["run", "--", "true"]).ok();
    }
}

#[test]
fn the_other_hosts_commands_still_stop_a_paused_call() {
    let sandbox = full_store("format-1-full");
    sandbox.write("PAUSED", "");
    for ((host, file), name) in OTHER_HOSTS.iter().zip(["PreToolUse", "BeforeTool", "PreToolUse"]) {
        let entry = &hooks(&sandbox, file)[name][0];
        let line = entry.get("bash").unwrap_or(&entry["hooks"][0]["command"]);
        let events = page(format!("fixtures/hosts/{host}/events.jsonl"));
        let mut events = events.lines().map(|line| line.parse::<Value>().unwrap());
        let event = events.find(|event| event["hook_event_name"] == name).unwrap();
        let event = merged(event, &json!({"cwd": sandbox.project}));
        assert_mentions(&through_shell(&sandbox, line, &event), &["no tool can run", "PAUSED"]);
    }
}

#[test]
fn installing_over_it_gives_todays_wiring_once() {
    let fresh = Sandbox::new();
    fresh.run(&["install"]).ok();
    for sandbox in [first_release(), full_store("format-1-full")] {
        sandbox.run(&["install"]).ok();
        assert_eq!(hooks(&sandbox, SETTINGS), hooks(&fresh, SETTINGS));
    }
    let sandbox = full_store("format-1-full");
    for (host, file) in OTHER_HOSTS {
        for each in [&sandbox, &fresh] {
            each.run(&["install", "--host", host]).ok();
        }
        assert_eq!(sandbox.read(file), fresh.read(file));
    }
}

#[test]
fn uninstalling_leaves_only_what_was_the_persons() {
    let sandbox = full_store("format-1-full");
    sandbox.run(&["uninstall"]).ok();
    for (host, _) in OTHER_HOSTS {
        sandbox.run(&["uninstall", "--host", host]).ok();
    }
    let mut files = everything_under(&sandbox.project);
    files.retain(|path| path.is_file());
    assert_eq!(
        files,
        [".claude/retry-breaker.json", SETTINGS].map(|own| sandbox.project.join(own))
    );
    assert_eq!(sandbox.read(SETTINGS), "{\n  \"model\": \"opus\"\n}\n");

    let sandbox = first_release();
    sandbox.run(&["uninstall"]).ok();
    assert!(!sandbox.read(SETTINGS).contains("retry-breaker"));
}
