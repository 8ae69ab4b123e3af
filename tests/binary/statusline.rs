//! `statusline`, and the commands that `install --statusline` wires.

use crate::support::{Ran, SESSION, Sandbox};
use serde_json::{Value, json};

const ROW: &str = "[LOOP] Claude: make failed 3× (last error: error: 部品が壊れています)\n";

fn plain() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("NO_COLOR", "1");
    sandbox
}

fn fail(sandbox: &Sandbox, times: u32, who: Value) {
    let step = json!({"bash": "make", "fail": "Exit code 2\nerror: 部品が壊れています"});
    sandbox.play(json!([{"repeat": times, "steps": [crate::support::steps::merged(step, &who)]}]));
}

fn input(sandbox: &Sandbox) -> Vec<u8> {
    let mut input: Value =
        serde_json::from_str(include_str!("../../fixtures/captures/statusline.json")).unwrap();
    input["session_id"] = json!(SESSION);
    input["cwd"] = json!(sandbox.project);
    input["workspace"]["project_dir"] = json!(sandbox.project);
    input.to_string().into_bytes()
}

fn line(sandbox: &Sandbox) -> String {
    Ran::of(&mut sandbox.command(&["statusline"]), &input(sandbox)).ok()
}

#[test]
fn it_shows_only_this_sessions_open_undismissed_loops() {
    let sandbox = plain();
    fail(&sandbox, 3, json!({"session": "another"}));
    fail(&sandbox, 2, json!({}));
    assert_eq!(line(&sandbox), "");
    fail(&sandbox, 1, json!({}));
    assert_eq!(line(&sandbox), ROW);
    sandbox.run(&["dismiss"]).ok();
    assert_eq!(line(&sandbox), "");
}

#[test]
fn different_calls_that_meet_one_error_are_not_shown_as_one_call() {
    let sandbox = plain();
    let error = "ModuleNotFoundError: No module named 'yaml'";
    for script in ["a.py", "b.py", "c.py", "d.py"] {
        let fail = format!("Exit code 1\n{error}");
        sandbox.play(json!([{"bash": format!("python {script}"), "fail": fail}]));
    }
    let row = format!("[LOOP] Claude: 4 attempts hit the same error (last error: {error})\n");
    assert_eq!(line(&sandbox), row);
}

#[test]
fn the_newest_three_are_followed_by_a_count() {
    let sandbox = plain();
    (3..8).for_each(|times| fail(&sandbox, times, json!({"agent": format!("agent-{times}")})));
    let rows = ["7×", "6×", "5×"]
        .map(|count| ROW.replace("3×", count).replace("Claude", "general-purpose"));
    assert_eq!(line(&sandbox), rows.concat() + "+2 more\n");
}

#[test]
fn rows_are_cut_by_display_width_and_coloured() {
    let mut sandbox = plain();
    fail(&sandbox, 3, json!({}));
    for (columns, end) in [
        ("55", "部品…\n"),
        ("56", "部品…\n"),
        ("57", "部品が…\n"),
        ("0", "ます)\n"),
        ("wide", "ます)\n"),
    ] {
        sandbox.set("COLUMNS", columns);
        assert!(line(&sandbox).ends_with(end), "{columns}: {}", line(&sandbox));
    }
    sandbox.unset("NO_COLOR");
    assert_eq!(line(&sandbox), format!("\x1b[33m{}\x1b[0m\n", ROW.trim_end()));
}

#[test]
fn a_pause_has_a_row() {
    let sandbox = plain();
    let file = sandbox.write("PAUSED", "release \x1b[2Jfreeze");
    assert_eq!(line(&sandbox), format!("[PAUSED] release freeze ({})\n", file.display()));
    sandbox.run(&["resume"]).ok();
    sandbox.run(&["mode", "pause"]).ok();
    fail(&sandbox, 3, json!({}));
    assert_eq!(
        line(&sandbox),
        format!("[PAUSED] session parked until /retry-breaker resume\n{ROW}")
    );
}

#[test]
fn bad_input_prints_nothing() {
    let sandbox = plain();
    for input in [&b""[..], b"{", b"[1]", b"\xff\xfe", br#"{"session_id": 7, "workspace": null}"#] {
        let ran = Ran::of(&mut sandbox.command(&["statusline"]), input);
        assert_eq!((ran.code, ran.stdout + &ran.stderr), (0, String::new()));
    }
}

#[cfg(unix)]
mod wired {
    use super::*;

    const SHARED: &str = ".claude/settings.json";
    const LOCAL: &str = ".claude/settings.local.json";
    const USERS: &str = "../home/.claude/settings.json";

    fn with_own_line(file: &str) -> Sandbox {
        let sandbox = plain();
        let command = r#"grep -o '"version":"[^"]*"' | sed "s/^/it's /""#;
        sandbox.write(
            file,
            json!({"statusLine": {"type": "command", "command": command}}).to_string(),
        );
        fail(&sandbox, 3, json!({}));
        sandbox
    }

    const OWN_LINE: &str = "it's \"version\":\"2.1.358\"\n";

    fn setting(sandbox: &Sandbox, file: &str) -> Value {
        serde_json::from_str::<Value>(&sandbox.read(file)).unwrap()["statusLine"].take()
    }

    fn shown(sandbox: &Sandbox, file: &str) -> String {
        let line = setting(sandbox, file);
        Ran::of(
            sandbox.program("sh").args(["-c", line["command"].as_str().unwrap()]),
            &input(sandbox),
        )
        .ok()
    }

    #[test]
    fn a_replaced_line_gets_the_same_input_and_shows_below() {
        let mut sandbox = with_own_line(SHARED);
        sandbox.run(&["install", "--statusline"]).ok();
        assert_eq!(shown(&sandbox, SHARED), [ROW, OWN_LINE].concat());
        sandbox.set("PATH", "/usr/bin:/bin");
        assert_eq!(shown(&sandbox, SHARED), OWN_LINE, "for a teammate without the binary");
    }

    #[test]
    fn the_users_line_shows_below_the_projects_and_ours_only_once() {
        let sandbox = with_own_line(USERS);
        sandbox.run(&["install", "--statusline"]).ok();
        assert_eq!(shown(&sandbox, LOCAL), [ROW, OWN_LINE].concat());
        sandbox.run(&["install", "--statusline", "--user"]).ok();
        assert_eq!(shown(&sandbox, LOCAL), [ROW, OWN_LINE].concat());
        assert_eq!(shown(&sandbox, USERS), [ROW, OWN_LINE].concat());
    }

    #[test]
    fn a_line_that_would_hide_a_teammates_is_not_shared() {
        let sandbox = plain();
        sandbox.run(&["install", "--statusline"]).ok();
        let line = setting(&sandbox, LOCAL);
        assert!(line.is_object() && setting(&sandbox, SHARED).is_null());
        sandbox.run(&["uninstall"]).ok();
        assert!(!sandbox.project.join(".claude").exists());

        sandbox.write(SHARED, json!({"statusLine": line}).to_string());
        sandbox.run(&["install"]).ok();
        assert_eq!([LOCAL, SHARED].map(|file| setting(&sandbox, file)), [line, Value::Null]);
    }

    #[test]
    fn only_a_line_that_is_ours_alone_runs_on_a_timer() {
        for (sandbox, file, timed) in [
            (plain(), LOCAL, true),
            (with_own_line(USERS), LOCAL, false),
            (with_own_line(SHARED), SHARED, false),
        ] {
            sandbox.run(&["install", "--statusline"]).ok();
            assert_eq!(setting(&sandbox, file)["refreshInterval"].is_u64(), timed);
        }
    }
}
