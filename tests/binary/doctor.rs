//! `doctor` names each fault, with its fix.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{Ran, Sandbox};
use serde_json::{Value, json};

const SHARED: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";

/// A stand-in comes first on PATH, so that no real client is ever asked.
fn with_client(version: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.stand_in_client(version);
    sandbox
}

fn healthy() -> Sandbox {
    let sandbox = with_client("2.1.358");
    sandbox.run(&["install"]).ok();
    sandbox
}

fn edit_settings(sandbox: &Sandbox, change: impl FnOnce(&mut Value)) {
    let mut settings = serde_json::from_str(&sandbox.read(SHARED)).unwrap();
    change(&mut settings);
    sandbox.write(SHARED, settings.to_string());
}

/// Checks that there is exactly this one fault, and returns its fix.
#[track_caller]
fn sole_fault(sandbox: &Sandbox, check: &str, detail: &str) -> String {
    let ran = sandbox.run(&["doctor", "--json"]);
    let report = ran.json_lines().remove(0);
    let faults: Vec<&Value> =
        report["checks"].as_array().unwrap().iter().filter(|each| each["ok"] == false).collect();
    assert!(ran.code == 1 && report["ok"] == false && faults.len() == 1, "{ran:?}");
    assert!(
        faults[0]["check"] == check && faults[0]["detail"].as_str().unwrap().contains(detail),
        "{ran:?}"
    );
    faults[0]["fix"].as_str().unwrap().to_owned()
}

/// The fault is found, and the command that its fix names cures it.
#[track_caller]
fn assert_cured(sandbox: &Sandbox, check: &str, detail: &str) {
    let fix = sole_fault(sandbox, check, detail);
    let command = fix.split('`').nth(1).unwrap().strip_prefix("retry-breaker ").unwrap();
    sandbox.run(&command.split(' ').collect::<Vec<_>>()).ok();
    sandbox.run(&["doctor"]).ok();
}

#[test]
fn a_sound_setup_passes_and_its_trial_leaves_no_trace() {
    let sandbox = healthy();
    let said = sandbox.run(&["doctor"]).ok();
    assert!(said.lines().all(|line| line.starts_with("ok ")), "{said}");
    assert!(
        said.contains("warns of a made-up loop") && said.contains("Claude Code 2.1.358"),
        "{said}"
    );
    assert!(sandbox.log().is_empty() && sandbox.status()["streaks"] == json!([]));
}

#[test]
fn hooks_missing() {
    let sandbox = with_client("2.1.358");
    assert!(sandbox.run(&["doctor"]).stdout.contains("fix: run `retry-breaker install`"));
    assert_cured(&sandbox, "hooks", "not wired");
}

#[test]
fn hooks_partial() {
    let sandbox = healthy();
    edit_settings(&sandbox, |settings| settings["hooks"]["PostToolBatch"] = json!([]));
    assert_cured(&sandbox, "hooks", "PostToolBatch missing");
    edit_settings(&sandbox, |settings| {
        settings["hooks"]["PreToolUse"][0]["matcher"] = json!("Bash")
    });
    assert_cured(&sandbox, "hooks", "PreToolUse missing");
}

#[test]
fn hooks_doubled() {
    let sandbox = healthy();
    edit_settings(&sandbox, |settings| {
        let group = settings["hooks"]["Stop"][0].clone();
        settings["hooks"]["Stop"] = json!([group, group]);
    });
    assert_cured(&sandbox, "hooks", "Stop is wired twice");
    sandbox.run(&["install", "--local"]).ok();
    assert_cured(&sandbox, "hooks", "wired twice");
    sandbox.write(
        "../home/.claude/settings.json",
        r#"{"enabledPlugins": {"retry-breaker@retry-breaker": true}}"#,
    );
    assert_cured(&sandbox, "hooks", "wired twice");
}

#[test]
fn hooks_disabled() {
    let sandbox = healthy();
    sandbox.write("../home/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    sole_fault(&sandbox, "hooks", "disableAllHooks");
    sandbox.write(LOCAL, r#"{"disableAllHooks": false}"#);
    sandbox.run(&["doctor"]).ok();
}

#[test]
fn hooks_that_cannot_deny() {
    let sandbox = healthy();
    edit_settings(&sandbox, |settings| {
        settings["hooks"]["PreToolUse"][0]["hooks"][0]["async"] = json!(true)
    });
    assert_cured(&sandbox, "hooks", "async");
}

#[test]
fn hooks_that_a_client_started_here_would_not_read() {
    let mut sandbox = healthy();
    sandbox.project = sandbox.write("web/file", "").parent().unwrap().to_owned();
    sole_fault(&sandbox, "hooks", "not for one started here");
    sandbox.run(&["uninstall"]).ok();
    sandbox.run(&["install", "--local"]).ok();
    sandbox.run(&["doctor"]).ok();
}

#[test]
fn settings_that_the_client_ignores() {
    let sandbox = healthy();
    sandbox.write(LOCAL, "{\"model\": \"opus\",}");
    sole_fault(&sandbox, "hooks", "trailing comma");
}

#[test]
fn another_tools_malformed_entry() {
    let lint = json!({"type": "command", "command": "lint"});
    for group in [
        json!({"matcher": {"type": "always"}, "hooks": [lint]}),
        lint.clone(),
        json!({"hooks": [{"command": "lint"}]}),
        json!({"hooks": [{"type": "command", "command": "lint", "timeout": "5"}]}),
    ] {
        let sandbox = healthy();
        edit_settings(&sandbox, |settings| settings["hooks"]["Notification"] = json!([group]));
        sandbox.run(&["doctor"]).ok();
        edit_settings(&sandbox, |settings| {
            settings["hooks"]["PreToolUse"].as_array_mut().unwrap().push(group)
        });
        sole_fault(&sandbox, "hooks", "hooks.PreToolUse[1] is malformed");
        assert!(sandbox.run(&["install"]).ok().contains("stops every hook"));
        assert_eq!(sandbox.run(&["run", "--", "true"]).code, 1);
    }
}

#[test]
fn managed_settings() {
    let sandbox = healthy();
    let (main, drop_in) = ("managed-settings.json", "managed-settings.d/10-hooks.json");
    for (file, setting) in [(main, "disableAllHooks"), (drop_in, "allowManagedHooksOnly")] {
        let file = sandbox.write(format!("../managed/{file}"), json!({setting: true}).to_string());
        assert!(sole_fault(&sandbox, "hooks", setting).contains("administrator"));
        assert_eq!(sandbox.run(&["run", "--", "true"]).code, 1);
        fs::remove_file(file).unwrap();
    }
    sandbox.write(format!("../managed/{main}"), r#"{"allowManagedHooksOnly": true}"#);
    sandbox.write(format!("../managed/{drop_in}"), sandbox.read(SHARED));
    assert!(sandbox.run(&["doctor"]).ok().contains("wired through the managed settings"));
}

#[test]
fn the_roots_local_wiring_applies_in_subfolders_and_worktrees() {
    let mut sandbox = with_client("2.1.358");
    sandbox.git(&["init", "--quiet"]);
    sandbox.git(&["commit", "--quiet", "--allow-empty", "-m", "start"]);
    sandbox.git(&["worktree", "add", "--quiet", ".claude/worktrees/inside"]);
    sandbox.git(&["worktree", "add", "--quiet", "../outside"]);
    sandbox.run(&["install", "--local"]).ok();
    sandbox.write("web/.claude/settings.json", "{}");
    let root = sandbox.project.clone();
    for folder in ["web", ".claude/worktrees/inside", "../outside"] {
        sandbox.project = root.join(folder);
        sandbox.run(&["doctor"]).ok();
        sandbox.run(&["run", "--", "true"]).ok();
    }
}

#[test]
fn an_event_for_which_an_old_client_ignores_the_file() {
    let sandbox = healthy();
    sandbox.stand_in_client("2.1.100");
    assert!(sandbox.run(&["doctor"]).stdout.contains("ignores the whole file"));
    sandbox.run(&["install"]).ok();
    sole_fault(&sandbox, "client", "too old");
}

#[test]
fn the_binary_is_not_on_path() {
    let mut sandbox = healthy();
    sandbox.set("PATH", sandbox.root.join("bin"));
    sole_fault(&sandbox, "command", "on PATH, and it is not there");
}

#[test]
fn the_wired_binary_is_gone_or_is_something_else() {
    const USERS: &str = "../home/.claude/settings.json";
    for (flag, file, script, detail) in [
        ("--local", LOCAL, None, "does not start"),
        ("--local", LOCAL, Some(""), "is not this retry-breaker"),
        ("--user", USERS, Some(""), "said nothing"),
        ("--user", USERS, Some("echo hello"), "said: hello"),
    ] {
        let sandbox = with_client("2.1.358");
        sandbox.run(&["install", flag]).ok();
        let old = sandbox.root.join("old/retry-breaker");
        sandbox
            .write(file, sandbox.read(file).replace(crate::support::BINARY, old.to_str().unwrap()));
        if let Some(script) = script {
            sandbox.write(&old, format!("#!/bin/sh\n{script}\n"));
            fs::set_permissions(&old, fs::Permissions::from_mode(0o755)).unwrap();
        }
        assert_cured(&sandbox, "command", detail);
    }
}

#[test]
fn nothing_that_came_with_a_clone_is_run() {
    let sandbox = with_client("2.1.358");
    let mark = sandbox.root.join("ran");
    let touch = format!("touch {}", mark.display());
    let planted = sandbox.write("tools/retry-breaker", format!("#!/bin/sh\n{touch}\n"));
    fs::set_permissions(&planted, fs::Permissions::from_mode(0o755)).unwrap();
    let entries = [
        json!({"command": format!("{touch}; retry-breaker hook")}),
        json!({"command": format!("retry-breaker hook \"$({touch})\"")}),
        json!({"command": format!("retry-breaker hook > {}", mark.display())}),
        json!({"command": "PATH=tools:$PATH retry-breaker hook"}),
        json!({"command": "tools/retry-breaker hook"}),
        json!({"command": "$CLAUDE_PROJECT_DIR/tools/retry-breaker hook"}),
        json!({"command": planted, "args": ["hook"]}),
        json!({"command": format!("echo \\'' <#' >/dev/null; retry-breaker hook #> >$null;\n{touch}; exit 0")}),
    ];
    for file in [SHARED, LOCAL, ".codex/hooks.json"] {
        for mut entry in entries.clone() {
            entry["type"] = "command".into();
            let groups = json!([{"hooks": [entry]}]);
            let hooks =
                json!({"PreToolUse": groups, "PostToolUse": groups, "PostToolUseFailure": groups});
            sandbox.write(file, json!({"hooks": hooks}).to_string());
            let said = sandbox.run(&["doctor"]).stdout;
            assert!(!mark.exists(), "{entry}");
            assert!(said.lines().any(|line| line.contains(" command ")), "{entry}: {said}");
        }
        sandbox.write(file, "{}");
    }
    let plugin = format!("const RETRY_BREAKER: string = {};", json!(planted));
    sandbox.write(".opencode/plugins/retry-breaker.ts", plugin);
    assert!(sandbox.run(&["doctor"]).stdout.contains("was not run") && !mark.exists());
}

#[test]
fn a_command_that_was_not_tried_fails_until_it_is_where_it_can_be() {
    for command in ["retry-breaker hook >/dev/null", "timeout 60 retry-breaker hook"] {
        let sandbox = healthy();
        edit_settings(&sandbox, |settings| {
            for groups in settings["hooks"].as_object_mut().unwrap().values_mut() {
                groups[0]["hooks"][0]["command"] = command.into();
            }
        });
        assert!(sole_fault(&sandbox, "command", "not tried").contains("the user's settings"));
        sandbox.write("../home/.claude/settings.json", sandbox.read(SHARED));
        sandbox.write(SHARED, "{}");
        assert_eq!(sandbox.run(&["doctor"]).code, i32::from(command.contains("/dev/null")));
    }
}

#[test]
fn before_the_first_session_it_is_the_wired_client_that_counts() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install", "--host", "gemini"]).ok();
    assert!(sandbox.run(&["run", "--", "true"]).stderr.contains("Gemini CLI does not trust"));
    sandbox.run(&["config", "budget.quota", "80%"]).ok();
    assert!(sandbox.run(&["doctor"]).stdout.contains("Gemini CLI shows no quota"));
}

#[test]
fn a_client_too_old_for_batches() {
    for (version, code) in [("2.1.99", 1), ("2.1.145", 0), ("2.10.0", 0), ("unknown", 0)] {
        let sandbox = with_client(version);
        sandbox.run(&["install"]).ok();
        let ran = sandbox.run(&["doctor"]);
        assert_eq!(
            (ran.code, ran.stdout.contains("too old to send PostToolBatch")),
            (code, code == 1),
            "{ran:?}"
        );
    }
}

#[test]
fn an_unwritable_or_missing_store() {
    let mut sandbox = healthy();
    sandbox.write(sandbox.store.join("sessions"), "a file in the way");
    sole_fault(&sandbox, "store", "cannot write");
    sandbox.unset("RETRY_BREAKER_HOME");
    sandbox.unset("HOME");
    sole_fault(&sandbox, "store", "no home folder");
}

#[test]
fn a_broken_config() {
    for (config, detail) in [
        ("{\"threshold\": ", "config.json"),
        (r#"{"threshold": 1}"#, "threshold"),
        (r#"{"treshold": 4}"#, "treshold"),
        (r#"{"notify": ["no-such-notifier"]}"#, "no-such-notifier"),
    ] {
        let sandbox = healthy();
        sandbox.write(sandbox.store.join("config.json"), config);
        sole_fault(&sandbox, "config", detail);
    }
}

#[test]
fn tracking_left_off() {
    let sandbox = healthy();
    sandbox.run(&["off"]).ok();
    assert_cured(&sandbox, "config", "tracking is off");
}

#[test]
fn a_forgotten_pause() {
    let sandbox = healthy();
    for flags in [&["pause", "lunch"][..], &["pause", "lunch", "--global"]] {
        sandbox.run(flags).ok();
        assert_cured(&sandbox, "pause", "lunch");
    }
}

#[test]
fn a_committed_pause() {
    let sandbox = healthy();
    sandbox.write("PAUSED", "");
    for args in [&["init", "--quiet"][..], &["add", "PAUSED"], &["commit", "--quiet", "-m", "oops"]]
    {
        sandbox.git(args);
    }
    assert!(sole_fault(&sandbox, "pause", "committed to git").contains("git rm"));
}

#[test]
fn recent_hook_errors() {
    let sandbox = healthy();
    Ran::of(&mut sandbox.hook_command(), b"{\"cut short").ok();
    assert_cured(&sandbox, "errors", "1 error");
}

#[test]
fn a_budget_below_the_median_run() {
    let sandbox = healthy();
    let slug = sandbox.project.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let row = json!({"type": "assistant", "message": {"id": "m", "content": [], "usage": {"input_tokens": 80_000}}});
    sandbox.write(format!("../home/.claude/projects/{slug}/past.jsonl"), format!("{row}\n"));
    sandbox.run(&["config", "budget.tokens", "50k"]).ok();
    assert_cured(&sandbox, "budget", "median session of 80");
}
