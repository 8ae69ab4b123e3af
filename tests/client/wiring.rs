//! What `install`, `doctor` and `run` believe of the settings, held against what the client does.

use serde_json::{Value, json};

use crate::model::{Turn, bash};
use crate::screen::Screen;
use crate::stage::{Stage, WARNING, failures};

const SHARED: &str = ".claude/settings.json";

/// Whether a client started in the stage's folder runs the hook.
fn is_guarded(stage: &Stage, flags: &[&str]) -> bool {
    let failure = bash("echo 'error: the widget is broken'; exit 1");
    stage.ask("Do the task.", flags, vec![failure; 3]);
    stage.first_request_with(WARNING).is_some()
}

#[test]
#[ignore = "needs the real client"]
fn a_read_starts_no_post_tool_use_hook_and_still_counts() {
    let stage = Stage::in_mode("observe");
    let read = Turn::Call("Read", json!({"file_path": stage.sandbox.project.join("notes.txt")}));
    let file = stage.sandbox.project.join("new.txt");
    let write = Turn::Call("Write", json!({"file_path": file, "content": "new"}));
    let script = [vec![bash("true"), write], vec![read; 12]].concat();
    let shown =
        stage.ask("Do the task.", &["--include-hook-events", "--allowedTools", "Write"], script);
    let events = shown.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let after_calls: Vec<Value> = events
        .filter(|event| event["subtype"] == "hook_started" && event["hook_event"] == "PostToolUse")
        .map(|event| event["hook_name"].clone())
        .collect();
    assert_eq!(after_calls, ["PostToolUse:Bash", "PostToolUse:Write"]);
    assert!(stage.sandbox.log()[0]["call"].as_str().unwrap().contains("notes.txt"));
}

#[test]
#[ignore = "needs the real client"]
fn a_failure_behind_a_pipe_is_counted() {
    let stage = Stage::in_mode("observe");
    stage.sandbox.write(
        "api/test.sh",
        "echo 'FAILED t.py::test_a - KeyError: 1'; echo '1 failed in 0.1s'; exit 1",
    );
    let again = bash("sh test.sh 2>&1 | tail -5");
    stage.play([vec![bash("cd api")], vec![again; 3]].concat());
    let log = stage.sandbox.log();
    assert_eq!((&log[0]["rule"], &log[0]["count"]), (&json!("retry"), &json!(3)));
}

#[test]
#[ignore = "needs the real client"]
fn a_long_output_that_is_saved_to_a_new_file_each_time_is_still_the_same() {
    let stage = Stage::in_mode("observe");
    stage.play(vec![bash("seq 1 20000"); 12]);
    assert_eq!(stage.sandbox.log()[0]["rule"], "repeat");
}

#[test]
#[ignore = "needs the real client"]
fn an_old_client_keeps_its_deny_rules_and_runs_the_hook() {
    let stage = Stage::with_old_client();
    let rules = json!({"permissions": {"deny": ["Bash(touch:*)"]}});
    let rule_holds = |mark: &str| {
        stage.play([vec![bash(&format!("touch {mark}"))], failures(3)].concat());
        !stage.sandbox.project.join(mark).exists()
    };
    stage.sandbox.write(SHARED, rules.to_string());
    stage.sandbox.run(&["install"]).ok();
    assert!(!rule_holds("first"), "wired for a current client, the file is ignored");

    stage.put_client_on_path();
    assert!(stage.sandbox.run(&["doctor"]).stdout.contains("ignores the whole file"));
    assert!(stage.sandbox.run(&["install"]).ok().contains("that Claude Code 2.1.100 knows"));
    assert!(rule_holds("second"));
    assert_eq!(stage.first_request_with(WARNING), Some(5));

    stage.sandbox.run(&["uninstall"]).ok();
    stage.sandbox.run(&["install", "--user"]).ok();
    assert!(is_guarded(&stage, &[]));
}

#[test]
#[ignore = "needs the real client"]
fn doctor_fails_for_just_the_malformed_entries_that_stop_the_hook() {
    for (event, harmless) in
        [("PreToolUse", false), ("PermissionRequest", false), ("Notification", true)]
    {
        let stage = Stage::unwired();
        let group = json!({"matcher": {}, "hooks": [{"type": "command", "command": "true"}]});
        stage.sandbox.write(SHARED, json!({"hooks": {event: [group]}}).to_string());
        stage.sandbox.run(&["install"]).ok();
        let passes = stage.sandbox.run(&["doctor"]).code == 0;
        assert_eq!((passes, is_guarded(&stage, &[])), (harmless, harmless), "{event}");
    }
}

#[test]
#[ignore = "needs the real client"]
fn doctor_fails_for_just_the_values_that_void_a_settings_file() {
    for (settings, harmless) in [
        (json!({"permissions": []}), false),
        (json!({"permissions": {"allow": "Bash"}}), false),
        (json!({"permissions": {"additionalDirectories": ".."}}), false),
        (json!({"permissions": {"defaultMode": "acceptedits"}}), false),
        (json!({"cleanupPeriodDays": "30"}), false),
        (json!({"env": ["A=1"]}), false),
        (json!({"model": 4}), false),
        (json!({"permissions": {"defaultMode": "manual", "deny": []}, "unheardOf": 1}), true),
    ] {
        let stage = Stage::unwired();
        stage.sandbox.write(SHARED, settings.to_string());
        stage.sandbox.run(&["install"]).ok();
        let passes = stage.sandbox.run(&["doctor"]).code == 0;
        assert_eq!((passes, is_guarded(&stage, &[])), (harmless, harmless), "{settings}");
    }
}

#[test]
#[ignore = "needs the real client"]
fn doctor_and_the_client_agree_in_subfolders_and_worktrees() {
    for (install, applies) in [(&["install"][..], false), (&["install", "--local"], true)] {
        let mut stage = Stage::unwired();
        stage.sandbox.git(&["commit", "--quiet", "--allow-empty", "-m", "start"]);
        stage.sandbox.git(&["worktree", "add", "--quiet", "../worktree"]);
        stage.sandbox.run(install).ok();
        stage.sandbox.write("web/.claude/settings.json", "{}");
        for folder in ["project/web", "worktree"] {
            stage.sandbox.project = stage.sandbox.root.join(folder);
            let passes = stage.sandbox.run(&["doctor"]).code == 0;
            assert_eq!((passes, is_guarded(&stage, &[])), (applies, applies), "{folder}");
        }
    }
}

#[test]
#[ignore = "needs the real client"]
fn run_refuses_just_the_flags_under_which_no_hook_runs() {
    let stage = Stage::in_mode("observe");
    stage.sandbox.git(&["commit", "--quiet", "--allow-empty", "-m", "start"]);
    for (flags, guarded) in [
        (&["--setting-sources", "user"][..], false),
        (&["--setting-sources", "user,project"], true),
        (&["--worktree", "fresh"], false),
        (&["--safe-mode"], false),
    ] {
        let starts = stage.sandbox.run(&[&["run", "--", "true"], flags].concat()).code == 0;
        assert_eq!((starts, is_guarded(&stage, flags)), (guarded, guarded), "{flags:?}");
    }
}

#[test]
#[ignore = "needs the real client"]
fn a_teammate_without_the_binary_keeps_the_status_line_that_they_had() {
    let line = |text: &str| json!({"type": "command", "command": format!("echo {text}")});
    for (file, text) in [("../home/.claude/settings.json", "their own"), (SHARED, "the team line")]
    {
        let mut stage = Stage::unwired();
        stage.sandbox.write(file, json!({"statusLine": line(text)}).to_string());
        stage.sandbox.run(&["install", "--statusline"]).ok();
        // A clone has the shared settings, and not the local ones.
        let _ = std::fs::remove_file(stage.sandbox.project.join(".claude/settings.local.json"));
        assert_eq!(stage.sandbox.read(SHARED).contains("statusline"), file == SHARED);
        stage.sandbox.set("PATH", "/usr/bin:/bin");
        Screen::open_until(&stage, 100, &[], text);
    }
}
