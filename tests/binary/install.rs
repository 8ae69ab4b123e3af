//! `install` and `uninstall`, and the copies of the wiring that the repository ships.

use std::fs;

use crate::support::{BINARY, Ran, Sandbox, repository};
use serde_json::{Value, json};

const SHARED: &str = ".claude/settings.json";
const LOCAL: &str = ".claude/settings.local.json";
const SLASH_COMMAND: &str = ".claude/commands/retry-breaker.md";

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn shipped(file: &str) -> String {
    fs::read_to_string(repository().join(file)).unwrap().replace('\r', "")
}

fn own_hook() -> Value {
    parsed(&shipped("hooks.example.json"))["hooks"]["Stop"][0]["hooks"][0].take()
}

/// Installs twice and uninstalls twice, checking that the bytes come back. Returns the wired file.
#[track_caller]
fn round_trip(original: impl AsRef<[u8]>) -> Vec<u8> {
    let sandbox = Sandbox::new();
    let file = sandbox.write(SHARED, &original);
    sandbox.run(&["install", "--statusline"]).ok();
    let wired = fs::read(&file).unwrap();
    assert!(sandbox.run(&["install", "--statusline"]).ok().starts_with("Already wired"));
    assert_eq!(fs::read(&file).unwrap(), wired);
    assert!(sandbox.run(&["uninstall"]).ok().starts_with("Removed"));
    assert!(sandbox.run(&["uninstall"]).ok().starts_with("Nothing to remove"));
    assert_eq!(
        fs::read(&file).unwrap().escape_ascii().to_string(),
        original.as_ref().escape_ascii().to_string()
    );
    wired
}

#[track_caller]
fn wired_text(original: &str) -> String {
    String::from_utf8(round_trip(original)).unwrap()
}

#[test]
fn the_example_and_the_plugin_are_the_projects_wiring() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install"]).ok();
    assert_eq!(sandbox.read(SHARED), shipped("hooks.example.json"));
    assert_eq!(
        parsed(&sandbox.read(SHARED))["hooks"],
        parsed(&shipped("plugin/hooks/hooks.json"))["hooks"]
    );
    assert_eq!(
        parsed(&shipped("plugin/.claude-plugin/plugin.json"))["version"],
        env!("CARGO_PKG_VERSION")
    );
}

#[test]
fn the_plugin_has_one_command_for_each_verb() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install"]).ok();
    let command = sandbox.read(SLASH_COMMAND);
    let forms = command.split(['[', ']']).nth(1).unwrap().split(" | ");
    let verbs: Vec<&str> = forms.map(|form| form.split(' ').next().unwrap()).collect();
    assert_eq!(fs::read_dir(repository().join("plugin/commands")).unwrap().count(), verbs.len());
    let common_end = &command[command.find("disable-model-invocation").unwrap()..];
    for verb in verbs {
        assert!(shipped(&format!("plugin/commands/{verb}.md")).ends_with(common_end), "{verb}");
    }
}

#[test]
fn a_project_without_settings_is_left_without_them() {
    let sandbox = Sandbox::new();
    let folder = sandbox.write("src/deep/file", "").with_file_name("");
    Ran::of(sandbox.command(&["install"]).current_dir(folder), b"").ok();
    assert!(sandbox.project.join(SHARED).exists() && sandbox.project.join(SLASH_COMMAND).exists());
    sandbox.run(&["uninstall"]).ok();
    assert!(!sandbox.project.join(".claude").exists());
}

#[test]
fn empty_files_and_containers_come_back() {
    for original in [
        "", "\n", "\u{feff}", "{}", "{ }\r\n", "{\"hooks\": { }}",
        "{\n \"hooks\": {\"Stop\": [\n ]}\n}",
    ] {
        let wired = parsed(wired_text(original).trim_start_matches('\u{feff}'));
        assert_eq!(wired["hooks"], parsed(&shipped("hooks.example.json"))["hooks"], "{original:?}");
    }
}

#[test]
fn order_indentation_line_endings_and_bom_are_kept() {
    let wired = wired_text("\u{feff}{\r\n\t\"zeta\": 1.50,\r\n\r\n\t\"alpha\": \"\\u00e9\"\r\n}");
    let start = "\u{feff}{\r\n\t\"zeta\": 1.50,\r\n\r\n\t\"alpha\": \"\\u00e9\",\r\n\t\"hooks\": {\r\n\t\t\"PreToolUse\": [\r\n";
    assert!(wired.starts_with(start) && wired.ends_with("\r\n\t}\r\n}"), "{wired}");
    assert!(!wired.replace("\r\n", "").contains('\n'));
}

#[test]
fn utf16_stays_utf16() {
    let encoded = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    assert!(
        round_trip(encoded("\u{feff}{\r\n  \"é\": 1\r\n}"))
            .starts_with(&encoded("\u{feff}{\r\n  \"é\": 1,\r\n  \"hooks\""))
    );
}

#[test]
fn one_line_containers_stay_on_their_line() {
    assert_eq!(wired_text(r#"{"model":"opus","env":{"A":"1"}}"#).lines().count(), 1);
    let lint = r#"    "PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}"#;
    let wired = wired_text(&format!(
        "{{\n  \"allow\": [\"a\", \"b\"],\n  \"hooks\": {{\n{lint}]\n  }}\n}}\n"
    ));
    assert!(
        wired.contains(&format!(
            "  \"allow\": [\"a\", \"b\"],\n  \"hooks\": {{\n{lint}, {{\"hooks\": ["
        )),
        "{wired}"
    );
}

#[test]
fn of_two_keys_with_one_name_the_one_in_force_is_wired() {
    assert_eq!(
        parsed(&wired_text(r#"{"hooks": {"Stop": []}, "hooks": {}}"#))["hooks"]["Stop"][0]["hooks"]
            [0],
        own_hook()
    );
}

#[test]
fn someone_elses_hook_in_the_same_group_is_kept() {
    let (sandbox, other) =
        (Sandbox::new(), json!({"type": "command", "command": "retry-breaker check || notify"}));
    for hooks in [json!([other, own_hook()]), json!([own_hook(), other])] {
        sandbox.write(SHARED, json!({"hooks": {"Stop": [{"hooks": hooks}]}}).to_string());
        sandbox.run(&["install"]).ok();
        assert_eq!(parsed(&sandbox.read(SHARED))["hooks"]["Stop"], json!([{"hooks": hooks}]));
        sandbox.run(&["uninstall"]).ok();
        assert_eq!(
            sandbox.read(SHARED),
            json!({"hooks": {"Stop": [{"hooks": [other]}]}}).to_string()
        );
    }
}

#[test]
fn stale_narrow_and_doubled_entries_are_mended() {
    let sandbox = Sandbox::new();
    let hooks = json!({
        "PreToolUse": [{"matcher": "Bash", "hooks": [own_hook()]}],
        "PostToolUse": [{"hooks": [{"type": "command", "command": "/gone/retry-breaker", "args": ["hook"]}]}],
        "Stop": [{"hooks": [own_hook(), own_hook()]}, {"hooks": [own_hook()]}],
    });
    sandbox.write(SHARED, json!({"hooks": hooks}).to_string());
    sandbox.run(&["install"]).ok();
    assert_eq!(parsed(&sandbox.read(SHARED)), parsed(&shipped("hooks.example.json")));
}

#[test]
fn settings_changed_since_the_install_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install"]).ok();
    sandbox.write(
        SHARED,
        sandbox.read(SHARED).replace("\n  }\n}", "\n  },\n  \"model\": \"opus\"\n}"),
    );
    sandbox.write(SLASH_COMMAND, "my own words");
    sandbox.run(&["uninstall"]).ok();
    assert_eq!(sandbox.read(SHARED), "{\n  \"model\": \"opus\"\n}\n");
    assert_eq!(sandbox.read(SLASH_COMMAND), "my own words");
}

#[test]
fn a_broken_file_is_refused_with_its_cause_and_untouched() {
    let cases: [(&[u8], &str); 9] = [
        (b"{\n  \"a\": 1\n  \"b\": 2\n}", "line 3 column 3"),
        (b"{\n  // note\n  \"a\": 1\n}", "comment or a trailing comma"),
        (b"{\"a\": 1,}", "line 1 column 9"),
        (b"[]", "one JSON object"),
        (b"{\"a\": \"\xe9\"}", "not UTF-8"),
        (b"\xfe\xff\0{\0}", "UTF-16"),
        (b"{\"hooks\": []}", "\"hooks\" must be an object"),
        (b"{\"hooks\": {\"Stop\": {}}}", "\"hooks.Stop\" must be a list"),
        (b"{\"statusLine\": \"date\"}", "\"statusLine\" has no \"command\""),
    ];
    for (bytes, cause) in cases {
        let sandbox = Sandbox::new();
        let file = sandbox.write(SHARED, bytes);
        let ran = sandbox.run(&["install", "--statusline"]);
        assert!(
            ran.code == 1 && ran.stderr.contains(cause) && ran.stderr.contains("settings.json"),
            "{ran:?}"
        );
        assert_eq!(fs::read(file).unwrap(), bytes);
        assert!(!sandbox.project.join(SLASH_COMMAND).exists());
    }
}

#[test]
fn the_users_file_gets_the_absolute_path_and_no_shell() {
    let mut sandbox = Sandbox::new();
    let file = "../elsewhere/settings.json";
    sandbox.set("CLAUDE_CONFIG_DIR", sandbox.root.join("elsewhere"));
    sandbox.run(&["install", "--user"]).ok();
    let hook = parsed(&sandbox.read(file))["hooks"]["PreToolUse"][0]["hooks"][0].take();
    assert_eq!(
        fs::canonicalize(hook["command"].as_str().unwrap()).unwrap(),
        fs::canonicalize(BINARY).unwrap()
    );
    assert_eq!(hook["args"], json!(["hook"]));
    sandbox.run(&["uninstall", "--user"]).ok();
    assert!(!sandbox.project.join(file).exists());
}

#[test]
fn a_command_of_the_persons_that_also_runs_the_binary_is_never_changed() {
    let status_line = json!({"type": "command", "command": "git branch; retry-breaker statusline"});
    for command in [
        "./audit.sh && retry-breaker hook",
        "tee -a audit.log | retry-breaker hook",
        "RETRY_BREAKER_MODE=block retry-breaker hook",
    ] {
        let groups = json!([{"hooks": [{"type": "command", "command": command}]}]);
        let original = json!({"hooks": {"PreToolUse": groups}, "statusLine": status_line});
        let wired = parsed(&wired_text(&original.to_string()));
        assert_eq!((&wired["hooks"]["PreToolUse"], &wired["statusLine"]), (&groups, &status_line));

        let sandbox = Sandbox::new();
        sandbox.write(SHARED, original.to_string());
        assert!(sandbox.run(&["uninstall"]).ok().contains("A command of your own"));
    }
}

#[test]
fn the_first_releases_wiring_is_brought_up_to_date_in_place() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install", "--statusline"]).ok();
    let mut current = parsed(&sandbox.read(SHARED));
    let guarded = |verb| {
        format!("if command -v retry-breaker >/dev/null 2>&1; then exec retry-breaker {verb}; fi")
    };
    let other = json!({"hooks": [{"type": "command", "command": "lint"}]});
    current["hooks"]["PostToolUse"].as_array_mut().unwrap().push(other);
    let mut old = current.clone();
    for groups in old["hooks"].as_object_mut().unwrap().values_mut() {
        groups[0]["hooks"][0]["command"] = guarded("hook").into();
    }
    old["hooks"]["PostToolUse"][0].as_object_mut().unwrap().remove("matcher");
    old["statusLine"] = json!({"type": "command", "command": guarded("statusline --inherit")});
    sandbox.write(SHARED, format!("{old:#}"));
    sandbox.run(&["install"]).ok();
    assert_eq!(parsed(&sandbox.read(SHARED)), current);
}

#[test]
fn a_shared_file_says_what_it_needs_of_teammates() {
    let said = Sandbox::new().run(&["install"]).ok();
    assert!(said.contains("shares that wiring needs Claude Code 2.1.101 or later"), "{said}");
}

#[test]
fn a_host_is_named_by_its_id() {
    let sandbox = Sandbox::new();
    let ran = sandbox.run(&["install", "--host", "hal"]);
    assert!(ran.code == 2 && ran.stderr.contains("possible values: claude"), "{ran:?}");
    sandbox.run(&["install", "--host", "claude"]).ok();
    assert!(sandbox.run(&["uninstall", "--host", "claude"]).ok().starts_with("Removed"));
}

#[test]
fn off_the_path_it_goes_into_the_local_file_and_says_so() {
    let mut sandbox = Sandbox::new();
    sandbox.set("PATH", sandbox.root.join("bin"));
    assert!(sandbox.run(&["install"]).ok().contains("not on PATH"));
    assert!(sandbox.project.join(LOCAL).exists() && !sandbox.project.join(SHARED).exists());
    sandbox.run(&["uninstall"]).ok();
    assert!(!sandbox.project.join(LOCAL).exists());
}

#[test]
fn other_wiring_is_pointed_out_and_keeps_the_slash_command() {
    let sandbox = Sandbox::new();
    sandbox.run(&["install", "--local"]).ok();
    assert!(sandbox.run(&["install"]).ok().contains("`retry-breaker uninstall --local` ends that"));
    assert!(sandbox.run(&["uninstall"]).ok().contains("Still wired into"));
    assert!(sandbox.project.join(SLASH_COMMAND).exists());
    sandbox.write(SHARED, r#"{"disableAllHooks": true}"#);
    assert!(
        sandbox
            .run(&["install", "--local"])
            .ok()
            .contains("will not run until disableAllHooks is removed")
    );
}

#[test]
fn in_the_home_folder_the_projects_file_is_the_users() {
    let sandbox = Sandbox::new();
    let in_home = |verb| Ran::of(sandbox.command(&[verb]).current_dir(&sandbox.home), b"").ok();
    in_home("install");
    assert!(!in_home("install").contains("also wired"));
    in_home("uninstall");
    assert!(!sandbox.home.join(SHARED).exists());
}

#[test]
fn a_dry_run_shows_the_change_and_makes_none() {
    let (sandbox, original) =
        (Sandbox::new(), "{\n  \"env\": {\"NOTE\": \"private\"},\n  \"model\": \"opus\"\n}\n");
    sandbox.write(SHARED, original);
    let shown = sandbox.run(&["install", "--dry-run"]).ok();
    assert!(shown.contains("+     \"PostToolBatch\": [") && !shown.contains("private"), "{shown}");
    assert_eq!(sandbox.read(SHARED), original);
    assert!(!sandbox.project.join(SLASH_COMMAND).exists() && !sandbox.store.exists());

    sandbox.run(&["install"]).ok();
    let wired = sandbox.read(SHARED);
    assert!(sandbox.run(&["uninstall", "--dry-run"]).ok().contains("-     \"PostToolBatch\": ["));
    assert!(sandbox.read(SHARED) == wired && sandbox.project.join(SLASH_COMMAND).exists());
}

#[test]
fn an_existing_status_line_is_wrapped_and_restored() {
    let original = json!({"statusLine": {"type": "command", "command": "echo 'it'\\''s' \"$(date)\"", "padding": 2}});
    let wired = parsed(&wired_text(&original.to_string()));
    assert!(wired["statusLine"]["command"].as_str().unwrap().contains("statusline --then"));
    assert_eq!(wired["statusLine"]["padding"], 2);
}

#[test]
fn a_status_line_keeps_the_escapes_that_another_program_wrote() {
    let wired = parsed(&wired_text(
        r#"{"statusLine": {"command": "\/bin\/echo \u00E9\ud83d\ude00 \\u0041 \u003e\"x\""}}"#,
    ));
    assert!(
        wired["statusLine"]["command"]
            .as_str()
            .unwrap()
            .contains(r#"--then '/bin/echo é😀 \u0041 >"x"'"#)
    );
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn a_symlink_and_the_files_mode_are_kept() {
        let sandbox = Sandbox::new();
        let target = sandbox.write("../dotfiles/claude.json", "{\"a\": 1}");
        fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
        fs::create_dir(sandbox.project.join(".claude")).unwrap();
        symlink("../../dotfiles/claude.json", sandbox.project.join(SHARED)).unwrap();
        for (verb, wired) in [("install", true), ("uninstall", false)] {
            sandbox.run(&[verb]).ok();
            assert!(sandbox.project.join(SHARED).is_symlink());
            assert_eq!(sandbox.read(&target).contains("retry-breaker"), wired);
            assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        }
    }

    #[test]
    fn a_client_gets_only_the_events_that_it_can_take() {
        let sandbox = Sandbox::new();
        let hooks_for = |version| {
            sandbox.stand_in_client(version);
            sandbox.run(&["install"]).ok();
            parsed(&sandbox.read(SHARED))["hooks"].take()
        };
        let current = hooks_for("2.1.145");
        assert!(current["PostToolUse"][0]["matcher"].as_str().unwrap().contains("Read"));

        let without_batches = hooks_for("2.1.144");
        assert_eq!(without_batches["PostToolUse"], json!([{"hooks": [own_hook()]}]));

        let strict = hooks_for("2.1.100");
        for event in ["PostToolBatch", "Interrupt", "UserPromptExpansion"] {
            assert!(strict.get(event).is_none() && without_batches[event].is_array(), "{event}");
        }
        assert!(strict["StopFailure"].is_array());
        assert!(hooks_for("2.1.77").get("StopFailure").is_none());
        assert_eq!(hooks_for("2.1.358"), current);
    }

    /// Copilot CLI runs a project's hooks too, and denies a tool when one of them fails.
    #[test]
    fn a_projects_wiring_is_silent_and_succeeds_without_the_binary() {
        for (flags, file) in [(&["install"][..], SHARED), (&["install", "--local"], LOCAL)] {
            let mut sandbox = Sandbox::new();
            sandbox.run(flags).ok();
            sandbox.set("PATH", "/usr/bin:/bin");
            let settings = parsed(&sandbox.read(file).replace(BINARY, "/gone/retry-breaker"));
            let hook = &settings["hooks"]["PreToolUse"][0]["hooks"][0];
            assert!(hook.get("args").is_none());
            for shell in ["sh", "bash"] {
                let line = hook["command"].as_str().unwrap();
                let ran = Ran::of(sandbox.program(shell).args(["-c", line]), b"{}");
                assert_eq!((ran.code, ran.stdout + &ran.stderr), (0, String::new()));
            }
        }
    }

    #[test]
    fn a_renamed_binary_asks_for_its_name_back() {
        let sandbox = Sandbox::new();
        // Copied by another process: a file that this one had open for writing might be too busy to
        // run.
        Ran::of(sandbox.program("cp").args([BINARY, "../rb"]), b"").ok();
        let ran = Ran::of(sandbox.program(sandbox.root.join("rb")).arg("install"), b"");
        assert!(ran.code == 1 && ran.stderr.contains("rb to retry-breaker"), "{ran:?}");
    }
}
