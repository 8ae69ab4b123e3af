//! Settings: how they are changed, layered and read, and what they switch.

use crate::support::Sandbox;
use crate::support::state::{assert_mentions, failure};
use crate::support::steps::first_warning;
use serde_json::json;

const PROJECT_CONFIG: &str = ".claude/retry-breaker.json";

fn value(sandbox: &Sandbox, key: &str) -> String {
    sandbox.run(&["config", key]).ok().trim_end().to_owned()
}

#[test]
fn the_threshold_takes_effect() {
    let sandbox = Sandbox::new();
    sandbox.run(&["threshold", "5"]).ok();
    assert_eq!(sandbox.run(&["threshold"]).ok(), "5\n");
    assert_eq!(first_warning(&sandbox.times(5, &failure())), Some(5));
}

#[test]
fn a_bad_key_or_value_lists_the_valid_ones_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let thresholds = ["1", "51", "0", "-3", "2.5", "many", ""]
        .map(|count| (vec!["threshold", count], "2 to 50"));
    for (args, hint) in thresholds.into_iter().chain([
        (vec!["mode", "loud"], "observe, block or pause"),
        (vec!["config", "treshold", "4"], "threshold, cooldown, rules."),
        (vec!["config", "rules.retry", "maybe"], "true or false"),
        (vec!["config", "cooldown", "5"], "90s"),
        (vec!["config", "budget.tokens", "lots"], "500k"),
        (vec!["config", "scope", ""], "empty"),
        (vec!["config", "scope", "[]"], "empty"),
        (vec!["config", "scope", "src", "**"], "matches everything"),
        (vec!["config", "scope", "**/*"], "matches everything"),
        (vec!["config", "scope", "/**"], "matches everything"),
        (vec!["config", "scope", "."], "matches everything"),
        (vec!["config", "protect", "tests/{a,b"], "not a valid pattern"),
        (vec!["config", "notify", "true", "--project"], "without --project"),
    ]) {
        let ran = sandbox.run(&args);
        assert_eq!(ran.code, 2, "{args:?}");
        assert_mentions(&ran.stderr, &[hint]);
    }
    assert!(
        !sandbox.store.join("config.json").exists()
            && !sandbox.project.join(PROJECT_CONFIG).exists()
    );
}

#[test]
fn values_are_understood_as_typed_and_can_be_unset() {
    let sandbox = Sandbox::new();
    for (key, typed, shown) in [
        ("budget.tokens", "2M", "2000000"),
        ("budget.calls", "1_000", "1000"),
        ("cooldown", "90s", "1m30s"),
        ("rules.no-progress", "off", "false"),
        ("ignore", "make flash", r#"["make flash"]"#),
        ("notify", "say 'it loops'", r#"["say","it loops"]"#),
    ] {
        let default = value(&sandbox, key);
        sandbox.run(&["config", key, typed]).ok();
        assert_eq!(value(&sandbox, key), shown);
        sandbox.run(&["config", key, "--unset"]).ok();
        assert_eq!(value(&sandbox, key), default);
    }
}

#[test]
fn the_project_overrides_the_user_and_the_environment_both() {
    let mut sandbox = Sandbox::with(&["threshold 4", "mode block"]);
    sandbox.run(&["threshold", "5", "--project"]).ok();
    assert_eq!(
        (value(&sandbox, "threshold"), value(&sandbox, "mode")),
        ("5".into(), "block".into())
    );
    assert_mentions(
        &sandbox.run(&["threshold", "6"]).ok(),
        &["Here, though, threshold is 5", "retry-breaker.json"],
    );
    sandbox.set("RETRY_BREAKER_THRESHOLD", "2");
    assert_mentions(&sandbox.run(&["config"]).ok(), &["(RETRY_BREAKER_THRESHOLD)"]);
    assert_eq!(first_warning(&sandbox.times(2, &failure())), Some(2));
}

#[test]
fn a_projects_file_cannot_name_a_program() {
    let sandbox = Sandbox::new();
    sandbox.write(PROJECT_CONFIG, r#"{"notify": ["touch", "ran"], "threshold": 2}"#);
    assert_eq!(
        (value(&sandbox, "notify"), value(&sandbox, "threshold")),
        ("[]".into(), "2".into())
    );
    assert_mentions(&sandbox.run(&["config"]).stderr, &["notify is ignored"]);
}

#[test]
fn a_broken_file_means_defaults_for_the_hook_and_an_error_for_commands() {
    for (broken, cause) in
        [("{\"threshold\": 2,,}", "line 1"), ("{\"threshold\": 99}", "2 to 50"), ("[]", "object")]
    {
        let sandbox = Sandbox::new();
        let file = sandbox.write(sandbox.store.join("config.json"), broken);
        assert_eq!(first_warning(&sandbox.times(3, &failure())), Some(3));
        for args in [&["status"][..], &["config"], &["threshold", "4"], &["off"]] {
            let ran = sandbox.run(args);
            assert_eq!(ran.code, 1, "{args:?}");
            assert_mentions(&ran.stderr, &[file.to_str().unwrap(), cause]);
        }
        assert_eq!(sandbox.read(file), broken);
    }
}

#[test]
fn a_misspelt_key_is_named_by_status() {
    let sandbox = Sandbox::new();
    sandbox.write(PROJECT_CONFIG, r#"{"treshold": 5}"#);
    assert_mentions(&sandbox.run(&["status"]).stderr, &["there is no setting `treshold`"]);
}

#[test]
fn files_are_read_and_changed_as_people_and_windows_save_them() {
    let plain = "{\n\t\"threshold\": 7,\n\t\"budget\": {\"calls\": \"2k\"}\n}\n";
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(unit).collect::<Vec<u8>>()
    };
    for saved in [
        format!("\u{feff}{plain}").into_bytes(),
        plain.replace('\n', "\r\n").into_bytes(),
        format!("\n\n// mine\n{}\n\n", plain.replace("}\n}", "}, /* more */\n}")).into_bytes(),
        utf16(&format!("\u{feff}{plain}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{plain}"), u16::to_be_bytes),
        br#"{"threshold": "7", "budget.calls": 2000}"#.to_vec(),
        br#"{"threshold": 7.0, "budget": {"calls": 2e3}, "scope": null}"#.to_vec(),
        br#"{"threshold": 5, "threshold": 7, "budget.calls": 2000}"#.to_vec(),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(PROJECT_CONFIG, &saved);
        assert_eq!(value(&sandbox, "threshold"), "7");
        sandbox.run(&["threshold", "8", "--project"]).ok();
        assert_eq!(
            (value(&sandbox, "threshold"), value(&sandbox, "budget.calls")),
            ("8".into(), "2000".into())
        );
    }
}

#[test]
fn a_change_keeps_the_rest_of_the_file() {
    let sandbox = Sandbox::new();
    let text = "{\r\n\t// ours\r\n\t\"threshold\": 7,\r\n\t\"future\": 1\r\n}\r\n";
    sandbox.write(PROJECT_CONFIG, text);
    sandbox.run(&["threshold", "8", "--project"]).ok();
    assert_eq!(sandbox.read(PROJECT_CONFIG), text.replace('7', "8"));
}

#[test]
fn each_rule_can_be_switched_off() {
    let rounds = |times, steps| json!([{"repeat": times, "steps": steps}]);
    let edit = json!({"edit": ["a.py", "v{n}", "w{n}"]});
    for (rule, steps) in [
        ("retry", rounds(3, json!([failure()]))),
        (
            "futile-fix",
            rounds(
                3,
                json!([edit, {"bash": "pytest", "fail": "KeyError: 'a'"}, {"bash": "cat x{n}", "fail": "cat: x{n}: no"}]),
            ),
        ),
        (
            "same-error",
            rounds(
                4,
                json!([{"bash": "./tool --way {n}", "fail": "Error: licence server is gone"}]),
            ),
        ),
        ("repeat", rounds(4, json!([{"bash": "cat a", "ok": "a"}]))),
        (
            "oscillation",
            rounds(2, json!([{"edit": ["a.py", "x", "y"]}, {"edit": ["a.py", "y", "x"]}])),
        ),
        (
            "no-progress",
            rounds(12, json!([edit, {"bash": "pytest", "fail": "KeyError: 'key_{n}'"}])),
        ),
        ("nothing-new", rounds(5, json!([{"bash": "echo step {n}", "ok": "step {n}"}]))),
    ] {
        let (on, off) = (Sandbox::new(), Sandbox::with(&[&format!("rules.{rule} off")]));
        on.play(steps.clone());
        assert_eq!(on.log()[0]["rule"], rule);
        assert_eq!(first_warning(&off.play(steps)), None, "{rule}");
    }
}

#[test]
fn ignored_calls_are_exempt_and_others_are_not() {
    let sandbox = Sandbox::with(&["mode block"]);
    sandbox.run(&["config", "ignore", "make\u{a0} flash ", "mcp__browser__*"]).ok();
    for step in [
        json!({"bash": "make flash PORT=1", "fail": "no device"}),
        json!({"tool": "mcp__browser__click", "input": {"at": 1}, "fail": "no such element"}),
    ] {
        assert!(sandbox.times(4, &step).iter().all(|said| said.replies.is_empty()), "{step}");
    }
    assert_eq!(
        first_warning(&sandbox.times(3, &json!({"bash": "make flashy", "fail": "no device"}))),
        Some(3)
    );
}

#[test]
fn each_class_has_its_own_advice_and_a_terminal_failure_warns_at_the_first_retry() {
    for (error, class, at, to_model, to_person) in [
        ("HTTP 503 Service Unavailable", "transient", 3, "Back off", "temporary"),
        ("bash: psql: command not found", "environment", 3, "retrying cannot help", "environment"),
        ("HTTP 401: Bad credentials", "terminal", 2, "Do not retry", "needs you"),
        ("error: no such column: price", "mismatch", 3, "change the plan", "plan must change"),
        ("unknown flag: --foo", "mismatch", 3, "Check the help", "check the help"),
        ("error: unrecognized subcommand 'mrege'", "mismatch", 3, "Check the help", "the help"),
        ("KeyError: 'a'", "dead-end", 3, "different approach", "different approach"),
    ] {
        let sandbox = Sandbox::new();
        let said = sandbox
            .times(3, &json!({"bash": "gh pr merge", "fail": format!("Exit code 1\n{error}")}));
        assert_eq!((first_warning(&said), &sandbox.log()[0]["class"]), (Some(at), &json!(class)));
        assert_mentions(&said[at - 1].model, &[to_model]);
        assert_mentions(&said[at - 1].person, &[to_person]);
    }
}

#[test]
fn a_notify_program_keeps_the_spaces_and_separators_of_its_path() {
    let sandbox = Sandbox::new();
    let spaced = sandbox.write("my tools/notify", "");
    let absent = sandbox.project.join("tools").join("notify");
    for (typed, words) in [
        (spaced.display().to_string(), serde_json::json!([spaced])),
        (format!("'{}' --loud", absent.display()), serde_json::json!([absent, "--loud"])),
        (
            format!("tools{}notify", std::path::MAIN_SEPARATOR),
            serde_json::json!([std::path::Path::new("tools").join("notify")]),
        ),
    ] {
        sandbox.run(&["config", "notify", &typed]).ok();
        assert_eq!(value(&sandbox, "notify"), words.to_string());
    }
}
