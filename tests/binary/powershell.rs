//! The wiring under PowerShell, which runs hooks on a Windows without Git Bash.
//!
//! These need `RETRY_BREAKER_TEST_PWSH` to name `pwsh`: see `.ci/run powershell`.

use std::env;

use serde_json::{Value, json};

use crate::support::state::{assert_mentions, failure};
use crate::support::steps::Call;
use crate::support::{Ran, Sandbox, page};

/// Its output, having checked that it ended well and without complaint.
#[track_caller]
fn pwsh(sandbox: &Sandbox, line: &Value, event: &Value) -> String {
    let program = env::var_os("RETRY_BREAKER_TEST_PWSH").expect("set RETRY_BREAKER_TEST_PWSH");
    let mut command = sandbox.program(program);
    command
        .args(["-NoProfile", "-NonInteractive", "-Command", line.as_str().unwrap()])
        .envs(env::vars_os().filter(|(name, _)| name == "DOTNET_ROOT"))
        .envs([("POWERSHELL_TELEMETRY_OPTOUT", "1"), ("POWERSHELL_UPDATECHECK", "Off")])
        .env("NO_COLOR", "1");
    let ran = Ran::of(&mut command, sandbox.complete(event).to_string().as_bytes());
    assert_eq!(ran.stderr, "", "{line}");
    ran.ok()
}

/// A sandbox that had these settings before `install --statusline`, and the settings after it.
fn installed(settings: &Value) -> (Sandbox, Value) {
    let sandbox = Sandbox::new();
    let file = sandbox.write(".claude/settings.json", settings.to_string());
    sandbox.run(&["install", "--statusline"]).ok();
    let mut settings: Value = serde_json::from_str(&sandbox.read(file)).unwrap();
    if settings["statusLine"].is_null() {
        let local: Value = sandbox.read(".claude/settings.local.json").parse().unwrap();
        settings["statusLine"] = local["statusLine"].clone();
    }
    (sandbox, settings)
}

fn hook_line(settings: &Value) -> &Value {
    &settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
}

#[test]
#[ignore = "needs PowerShell"]
fn the_hook_warns_and_the_status_line_shows_the_loop() {
    let (sandbox, settings) = installed(&json!({}));
    let step = json!({"bash": "make größe", "fail": "Exit code 2\nerror: no rule"});
    let send = || pwsh(&sandbox, hook_line(&settings), &Call::of(&step).post_event().unwrap());
    assert_eq!([send(), send()], ["", ""]);
    let reply: Value = serde_json::from_str(&send()).unwrap();
    assert_mentions(reply["systemMessage"].as_str().unwrap(), &["`make größe` failed 3 times"]);
    let shown = pwsh(&sandbox, &settings["statusLine"]["command"], &json!({}));
    assert_mentions(&shown, &["[LOOP]", "make größe failed 3×"]);
}

#[test]
#[ignore = "needs PowerShell"]
fn the_plugins_hook_obeys_the_kill_switch() {
    let sandbox = Sandbox::new();
    let plugin: Value = serde_json::from_str(&page("plugin/hooks/hooks.json")).unwrap();
    sandbox.write("PAUSED", "");
    let reply = pwsh(&sandbox, hook_line(&plugin), &Call::of(&failure()).pre_event());
    let reply: Value = serde_json::from_str(&reply).unwrap();
    assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[test]
#[ignore = "needs PowerShell"]
fn without_the_binary_the_wiring_is_silent_and_an_earlier_status_line_still_shows() {
    let earlier = json!({"type": "command", "command": "Write-Output 'it''s mine'"});
    for (before, shown) in [(json!({}), ""), (json!({"statusLine": earlier}), "it's mine")] {
        let (mut sandbox, settings) = installed(&before);
        sandbox.set("PATH", "/usr/bin:/bin");
        assert_eq!(pwsh(&sandbox, hook_line(&settings), &Call::of(&failure()).pre_event()), "");
        assert_eq!(pwsh(&sandbox, &settings["statusLine"]["command"], &json!({})).trim(), shown);
    }
}

#[test]
#[ignore = "needs PowerShell"]
fn the_plugin_names_a_missing_binary() {
    let mut sandbox = Sandbox::new();
    let plugin: Value = serde_json::from_str(&page("plugin/hooks/missing.json")).unwrap();
    let line = &plugin["hooks"]["SessionStart"][0]["hooks"][0]["command"];
    assert_eq!(pwsh(&sandbox, line, &json!({})), "");
    sandbox.set("PATH", sandbox.root.join("bin"));
    let reply: Value = serde_json::from_str(&pwsh(&sandbox, line, &json!({}))).unwrap();
    assert_mentions(reply["systemMessage"].as_str().unwrap(), &["not on PATH", "cargo install"]);
}
