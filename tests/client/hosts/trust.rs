//! What `doctor` and `run` believe of the other hosts' settings, held against what the clients do.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::clients::{Client, Host};
use super::{failures, guarded};
use crate::stage::WARNING;
use crate::support::Ran;

/// Checks that the client, started with these flags, runs the hook just when `run` expects it to.
#[track_caller]
fn assert_guarded(client: &Client, flags: &[&str], expected: bool) {
    let sandbox = &client.stage.sandbox;
    let line = [client.host.command_line(), flags].concat();
    client.stage.model.play(vec![client.shell("echo one")]);
    // A hook that runs leaves a session in the store.
    let _ = std::fs::remove_dir_all(sandbox.store.join("sessions"));
    let ran = Ran::of(sandbox.program(line[0]).args(&line[1..]), b"");
    assert_eq!(client.stage.model.requests().len(), 2, "the client did not run: {ran:?}");
    assert_eq!(sandbox.store.join("sessions").exists(), expected, "the client, with {flags:?}");

    // With a stand-in for the client, only the check before the start is paid for.
    let stand_in = sandbox.root.join("stand-in").join(line[0]);
    if !stand_in.exists() {
        std::fs::create_dir_all(stand_in.parent().unwrap()).unwrap();
        symlink(which::which("true").unwrap(), &stand_in).unwrap();
    }
    let ran = sandbox.run(&[&["run", "--", stand_in.to_str().unwrap()], &line[1..]].concat());
    assert_eq!(!ran.stderr.contains("would not guard"), expected, "{ran:?}");
    if flags.is_empty() {
        let said = sandbox.run(&["doctor"]).stdout;
        assert_eq!(!said.contains("FAIL  hooks"), expected, "{said}");
    }
}

fn move_to(client: &mut Client, folder: &str) {
    let sandbox = &mut client.stage.sandbox;
    sandbox.project = sandbox.root.join(folder);
    std::fs::create_dir_all(&sandbox.project).unwrap();
}

fn install(client: &Client, flags: &[&str]) {
    client.stage.sandbox.run(&[&["install", "--host", client.host.id()], flags].concat()).ok();
}

#[test]
#[ignore = "needs the real client"]
fn codex_trusts_only_the_definition_that_it_was_shown() {
    let client = Client::unwired(Host::Codex);
    let sandbox = &client.stage.sandbox;
    install(&client, &[]);
    assert_guarded(&client, &[], false);
    let mut settings: Value = sandbox.read(".codex/hooks.json").parse().unwrap();
    let group = &mut settings["hooks"]["PreToolUse"][0];
    group["matcher"] = ".*".into();
    group["hooks"][0]["timeout"] = 30.into();
    group["hooks"][0]["statusMessage"] = "Looking für loops".into();
    sandbox.write(".codex/hooks.json", settings.to_string());
    client.trust_hooks();
    assert_guarded(&client, &[], true);
    assert_guarded(&client, &["--disable", "hooks"], false);
    sandbox.write(".codex/hooks.json", settings.to_string().replace("exit 0", "exit 0 "));
    assert_guarded(&client, &[], false);
}

#[test]
#[ignore = "needs the real client"]
fn codex_is_guarded_in_a_worktree_and_from_another_folder() {
    let mut client = Client::unwired(Host::Codex);
    client.stage.sandbox.git(&["commit", "--allow-empty", "--message", "First"]);
    client.stage.sandbox.git(&["worktree", "add", "../linked"]);
    move_to(&mut client, "linked");
    install(&client, &[]);
    client.trust_hooks();
    assert_guarded(&client, &[], true);
    std::fs::remove_dir(client.stage.sandbox.project.join(".codex")).unwrap();
    assert_guarded(&client, &[], false);
    move_to(&mut client, "elsewhere");
    assert_guarded(&client, &["-C", "../project"], true);
    move_to(&mut client, "project");
    assert_guarded(&client, &["--worktree"], false);
}

#[test]
#[ignore = "needs the real client"]
fn codex_is_guarded_behind_a_linked_home() {
    let mut client = Client::unwired(Host::Codex);
    let link = client.stage.sandbox.home.join("link");
    symlink(".codex", &link).unwrap();
    client.stage.sandbox.set("CODEX_HOME", link);
    install(&client, &["--user"]);
    client.trust_hooks();
    assert_guarded(&client, &[], true);
}

#[test]
#[ignore = "needs the real client"]
fn codex_reads_no_hooks_from_a_folder_that_it_distrusts() {
    let client = Client::in_mode(Host::Codex, "observe");
    let sandbox = &client.stage.sandbox;
    let config = sandbox.home.join(".codex/config.toml");
    sandbox.write(&config, sandbox.read(&config).replace("\"trusted\"", "\"untrusted\""));
    assert_guarded(&client, &[], false);
    let text = sandbox.read(&config);
    let without_trust: Vec<&str> = text.lines().filter(|it| !it.contains("trust_level")).collect();
    sandbox.write(&config, without_trust.join("\n"));
    assert_guarded(&client, &["--dangerously-bypass-hook-trust"], false);
}

#[test]
#[ignore = "needs the real client"]
fn gemini_skips_a_projects_hooks_in_a_subfolder_and_without_trust() {
    let mut client = Client::in_mode(Host::Gemini, "observe");
    move_to(&mut client, "project/web");
    assert_guarded(&client, &[], false);
    move_to(&mut client, "project");
    client.stage.sandbox.write("../home/.gemini/trustedFolders.json", "{}");
    assert_guarded(&client, &["--skip-trust"], false);
    client.stage.sandbox.set("GEMINI_CLI_TRUST_WORKSPACE", "true");
    assert_guarded(&client, &[], true);
}

#[test]
#[ignore = "needs the real client"]
fn gemini_is_guarded_in_github_actions() {
    let mut client = Client::in_mode(Host::Gemini, "observe");
    client.stage.sandbox.set("GITHUB_SHA", "abc");
    guarded(&client, vec![client.shell("echo one")]).ok();
    assert_eq!(guarded(&client, failures(&client, 10)).code, 4);
    assert_eq!(client.stage.runs(), 3);
}

#[test]
#[ignore = "needs the real client"]
fn copilot_skips_a_projects_hooks_without_trust() {
    let mut client = Client::in_mode(Host::Copilot, "observe");
    move_to(&mut client, "project/web");
    assert_guarded(&client, &[], true);
    client
        .stage
        .sandbox
        .write(client.stage.sandbox.home.join(".copilot/config.json"), json!({}).to_string());
    assert_guarded(&client, &[], false);
    assert_guarded(&client, &["--allow-all"], false);
    client.stage.sandbox.set("COPILOT_ALLOW_ALL", "true");
    assert_guarded(&client, &[], true);
}

#[test]
#[ignore = "needs the real client"]
fn a_projects_settings_switch_copilots_hooks_off() {
    for flags in [&[][..], &["--user"]] {
        let client = Client::unwired(Host::Copilot);
        install(&client, flags);
        for (file, is_off) in [("settings.json", true), ("settings.local.json", false)] {
            let settings = json!({"disableAllHooks": is_off}).to_string();
            client.stage.sandbox.write(format!(".github/copilot/{file}"), settings);
            assert_guarded(&client, &[], !is_off);
        }
    }
}

#[test]
#[ignore = "needs the real client"]
fn opencodes_switches_skip_the_plugin() {
    let mut client = Client::in_mode(Host::OpenCode, "observe");
    for variable in ["OPENCODE_PURE", "OPENCODE_DISABLE_PROJECT_CONFIG"] {
        client.stage.sandbox.set(variable, "1");
        assert_guarded(&client, &[], false);
        client.stage.sandbox.unset(variable);
    }
}

#[test]
#[ignore = "needs the real client"]
fn opencodes_plugin_starts_npms_command() {
    let mut client = Client::unwired(Host::OpenCode);
    client.stage.sandbox.install_as_npm_does();
    install(&client, &[]);
    client.play(failures(&client, 3)).ok();
    assert_eq!(client.stage.first_request_with(WARNING), Some(4));
}

#[test]
#[ignore = "needs the real client"]
fn a_stuck_copilot_job_without_a_name_is_refused_however_a_script_starts_it() {
    for script in ["copilot --yolo -p 'Do it.'", "echo 'Do it.' | copilot --yolo"] {
        let client = Client::in_mode(Host::Copilot, "block");
        let stage = &client.stage;
        stage.sandbox.write("job.sh", script);
        let codes = [(); 4].map(|()| {
            stage.model.play(failures(&client, 1));
            stage.sandbox.run(&["run", "--", "sh", "job.sh"]).code
        });
        assert_eq!(
            (codes, stage.runs(), stage.model.requests().len()),
            ([0, 0, 0, 4], 3, 0),
            "{script}"
        );
    }
}
