//! What `run` refuses to start, and what it says of a guard that is weak.

use super::*;

#[test]
fn it_does_not_start_what_it_cannot_run() {
    let sandbox = wired();
    assert_refused(&sandbox, &["--", "no-such-client"], 1, "`no-such-client` is not on this PATH");
    assert_refused(
        &sandbox,
        &["--", "./no-such-client"],
        1,
        "does not exist, or is not executable",
    );
    assert_refused(
        &sandbox,
        &["--require", "sh", "--require", "no-such-tool", "--", "echo"],
        1,
        "`no-such-tool`",
    );
    assert_refused(&sandbox, &["--stall", "soon", "--", "echo"], 2, "like 90s");
    assert_refused(&sandbox, &["--mode", "strict", "--", "echo"], 2, "observe");
    sandbox.run(&["pause", "lunch"]).ok();
    assert_refused(&sandbox, &["--", "echo"], 4, "lunch");
}

#[test]
fn it_does_not_start_what_nothing_would_guard() {
    let mut sandbox = Sandbox::new();
    assert_refused(&sandbox, &["--", "echo"], 1, "run `retry-breaker install`");
    sandbox.run(&["run", "--", "echo", "--settings=elsewhere.json"]).ok();
    sandbox.write(".claude/settings.json", "{,}");
    assert_refused(&sandbox, &["--", "echo"], 1, "line 1 column 2");

    sandbox = wired();
    assert_refused(&sandbox, &["--", "echo", "--bare"], 1, "skip all hooks");
    sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    assert_refused(&sandbox, &["--", "echo"], 1, "disableAllHooks");

    sandbox = wired();
    sandbox.set("PATH", "/usr/bin:/bin");
    assert_refused(&sandbox, &["--", "echo"], 1, "a retry-breaker that is not on this PATH");

    sandbox = wired();
    sandbox.project = sandbox.write("web/file", "").parent().unwrap().to_owned();
    assert_refused(&sandbox, &["--", "echo"], 1, "change to that folder");
    sandbox.run(&["install", "--local"]).ok();
    sandbox.run(&["run", "--", "echo"]).ok();
}

#[test]
fn a_client_that_no_hook_event_came_from_is_no_success() {
    let sandbox = wired();
    sandbox.script("claude", "exit $1");
    for (command, code) in [(&["claude", "0"][..], 1), (&["timeout", "1h", "claude", "7"], 7)] {
        let ran = sandbox.run(&[&["run", "--"], command].concat());
        assert!(ran.code == code && ran.stderr.contains("no hook event came"), "{ran:?}");
    }
    sandbox.script("claude", one_event(&sandbox));
    let ran = sandbox.run(&["run", "--", "claude"]);
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
}

#[test]
fn a_client_is_known_behind_any_wrapper_and_in_a_shells_script() {
    let sandbox = wired();
    sandbox.script("with-secrets", "exit 0");
    for script in ["cd . && codex exec go", "claude -p go; codex exec review"] {
        assert_refused(&sandbox, &["--", "sh", "-c", script], 1, "install --host codex");
    }
    let ran = sandbox.run(&["run", "--", "with-secrets", "run", "--", "codex", "exec", "go"]);
    assert!(ran.code == 0 && ran.stderr.contains("if this starts Codex"), "{ran:?}");
    for command in [
        &["with-secrets", "codex"][..],
        &["with-secrets", "--name", "codex", "review"],
        &["sh", "-c", "true || codex --version"],
    ] {
        let ran = sandbox.run(&[&["run", "--"], command].concat());
        assert_eq!((ran.code, &*ran.stderr), (0, ""));
    }
    let ran = sandbox.run(&["run", "--", "sh", "-c", "test ! -f queue || claude -p go"]);
    assert!(ran.code == 0 && ran.stderr.contains("If it ran, nothing guarded it"), "{ran:?}");
}

#[test]
fn a_run_that_never_got_to_work_fails_the_mornings_check() {
    for (args, cause) in [
        (&["--require", "no-such-tool", "--", "claude"][..], "no-such-tool"),
        (&["--", "claude"], "no hook event came"),
        (&["--", "false"], "exited with 1 before any session"),
    ] {
        let sandbox = wired();
        sandbox.script("claude", "exit 1");
        assert_eq!(sandbox.run(&[&["run"], args].concat()).code, 1);
        let verdict = sandbox.run(&["check", "--since", "1h"]);
        assert!(verdict.code == 4 && verdict.stdout.contains(cause), "{verdict:?}");
    }
}

#[test]
fn it_does_not_start_a_client_that_would_leave_the_wiring_out() {
    let mut sandbox = wired();
    sandbox.git(&["init", "--quiet"]);
    assert_refused(&sandbox, &["--", "echo", "--setting-sources", "user"], 1, "leaves out");
    sandbox.run(&["run", "--", "echo", "--setting-sources=user,project"]).ok();
    assert_refused(&sandbox, &["--", "echo", "--worktree"], 1, "not committed");
    sandbox.git(&["add", "--all"]);
    sandbox.git(&["commit", "--quiet", "-m", "wire"]);
    sandbox.run(&["run", "--", "echo", "--worktree"]).ok();
    sandbox.set("CLAUDE_CODE_SAFE_MODE", "1");
    assert_refused(&sandbox, &["--", "echo"], 1, "CLAUDE_CODE_SAFE_MODE");
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_store_without_locks_is_refused_and_its_error_log_stays_bounded() {
    let mut sandbox = wired();
    let stub = "#include <errno.h>\nint flock(int file, int how) { errno = ENOLCK; return -1; }\n";
    sandbox.write("../stub.c", stub);
    in_shell(&sandbox, "cc -shared -fPIC -o ../stub.so ../stub.c").ok();
    sandbox.set("LD_PRELOAD", sandbox.root.join("stub.so"));
    assert_refused(&sandbox, &["--", "echo"], 1, "cannot lock");
    assert!(sandbox.run(&["doctor"]).stdout.contains("cannot lock"));

    let log = sandbox.write(sandbox.store.join("errors.jsonl"), "\n".repeat(64 << 10));
    sandbox.hook(&json!({"hook_event_name": "Stop"}));
    assert!(!log.exists() && log.with_extension("1.jsonl").exists());
}

#[test]
fn errors_that_the_hook_met_are_told() {
    let ran = guard(&wired(), &[], "echo '{\"cut short' | retry-breaker hook");
    assert!(ran.code == 0 && ran.stderr.contains("hooks met 1 error"), "{ran:?}");
}

#[test]
fn what_a_projects_config_loosens_is_told() {
    let sandbox = wired();
    sandbox.run(&["config", "budget.calls", "5"]).ok();
    sandbox.run(&["config", "protect", ".env"]).ok();
    let told = |config: serde_json::Value| {
        sandbox.write(".claude/retry-breaker.json", config.to_string());
        guard(&sandbox, &[], "true").stderr
    };
    for (config, change) in [
        (json!({"budget": {"calls": "off"}}), r#"budget.calls is "off" instead of 5"#),
        (json!({"budget": {"calls": 6}}), "budget.calls is 6 instead of 5"),
        (json!({"ignore": ["*"]}), r#"ignore is ["*"]"#),
        (json!({"rules": {"retry": false}}), "rules.retry is false"),
        (json!({"threshold": 50}), "threshold is 50"),
        (json!({"protect": ["other"]}), "protect is"),
    ] {
        let said = told(config);
        assert!(said.contains("retry-breaker.json loosens") && said.contains(change), "{said}");
        assert!(sandbox.run(&["doctor"]).stdout.contains(change));
    }
    let stricter =
        json!({"threshold": 2, "budget": {"calls": 4, "tokens": "1M"}, "scope": ["src"]});
    assert_eq!(told(stricter), "");
}
