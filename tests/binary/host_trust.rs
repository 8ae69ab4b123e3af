//! `doctor` and `run` know when another host would skip its hooks. `tests/client/hosts/trust.rs`
//! holds the same beliefs against the real clients.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::state::assert_mentions;

fn wired(host: &str, flags: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&["init"]);
    sandbox.git(&["commit", "--allow-empty", "--message", "First"]);
    sandbox.run(&[&["install", "--host", host], flags].concat()).ok();
    sandbox
}

/// The faults that `doctor` finds in the hooks.
fn faults(sandbox: &Sandbox) -> String {
    let said = sandbox.run(&["doctor"]).stdout;
    said.lines().filter(|line| line.starts_with("FAIL  hooks")).collect()
}

fn move_to(sandbox: &mut Sandbox, folder: &str) {
    sandbox.project = sandbox.root.join(folder);
    std::fs::create_dir_all(&sandbox.project).unwrap();
}

/// Wires a fixed command, and trusts it by the hashes that Codex gives it.
fn trusted_by_codex(sandbox: &Sandbox, file: &std::path::Path) {
    let mut settings: Value = sandbox.read(file).parse().unwrap();
    for groups in settings["hooks"].as_object_mut().unwrap().values_mut() {
        groups[0]["hooks"][0]["command"] = "retry-breaker hook --host codex".into();
    }
    sandbox.write(file, settings.to_string());
    let mut config = format!("projects.{}.trust_level = 'trusted'\n", json!(sandbox.project));
    for (event, hash) in [
        ("pre_tool_use", "b1beba054c1a2d2a07b45ebaad99f61c59c6a1ad5e8c398314d8e9fd4b1c3161"),
        ("post_tool_use", "6a675384e528c409b879526100678d26f9cd9181999be85313a8bacbcec59853"),
    ] {
        let key = json!(format!("{}:{event}:0:0", file.display()));
        config += &format!("hooks.state.{key}.trusted_hash = 'sha256:{hash}'\n");
    }
    sandbox.write(sandbox.home.join(".codex/config.toml"), config);
}

#[test]
fn codex_trusts_a_command_and_not_its_place() {
    let mut sandbox = wired("codex", &["--user"]);
    trusted_by_codex(&sandbox, &sandbox.home.join(".codex/hooks.json"));
    symlink(".codex", sandbox.home.join("link")).unwrap();
    sandbox.set("CODEX_HOME", sandbox.home.join("link"));
    assert_eq!(faults(&sandbox), "");
    sandbox.run(&["install", "--host", "codex", "--user"]).ok();
    assert_mentions(&faults(&sandbox), &["does not trust the hooks"]);
}

#[test]
fn codex_is_wired_and_judged_in_the_main_checkout() {
    let mut sandbox = wired("codex", &[]);
    let file = sandbox.project.join(".codex/hooks.json");
    trusted_by_codex(&sandbox, &file);
    sandbox.git(&["worktree", "add", "../linked"]);
    move_to(&mut sandbox, "linked");
    assert_mentions(&faults(&sandbox), &["a .codex folder"]);
    std::fs::create_dir(sandbox.project.join(".codex")).unwrap();
    assert_eq!(faults(&sandbox), "");

    std::fs::remove_dir(sandbox.project.join(".codex")).unwrap();
    std::fs::remove_file(&file).unwrap();
    sandbox.run(&["install", "--host", "codex"]).ok();
    assert!(file.exists() && sandbox.project.join(".codex").is_dir());
    sandbox.run(&["uninstall", "--host", "codex"]).ok();
    assert!(!file.exists() && !sandbox.project.join(".codex").exists());
}

#[test]
fn run_follows_codexs_flags() {
    let mut sandbox = wired("codex", &[]);
    trusted_by_codex(&sandbox, &sandbox.project.join(".codex/hooks.json"));
    sandbox.script("codex", "echo started");
    move_to(&mut sandbox, "elsewhere");
    for (flags, starts) in [
        ("", false),
        ("-C ../project", true),
        ("--cd=../project", true),
        ("-C ../project --disable hooks", false),
        ("-C ../project -c features.hooks=false", false),
        ("-C ../project --ignore-user-config", false),
    ] {
        let line = format!("run -- codex exec {flags} go");
        let ran = sandbox.run(&line.split_whitespace().collect::<Vec<_>>());
        assert_eq!(ran.stdout.contains("started"), starts, "{flags}: {ran:?}");
    }
}

#[test]
fn gemini_needs_trust_and_the_folder_that_has_the_settings() {
    let mut sandbox = wired("gemini", &[]);
    let [root, project] = [&sandbox.root, &sandbox.project].map(|it| it.display().to_string());
    for (rules, is_trusted) in [
        (json!({}), false),
        (json!({&root: "TRUST_FOLDER", &project: "DO_NOT_TRUST"}), false),
        (json!({format!("{root}/other"): "TRUST_PARENT"}), true),
        (json!({&project: "TRUST_FOLDER"}), true),
    ] {
        sandbox.write(sandbox.home.join(".gemini/trustedFolders.json"), rules.to_string());
        assert_eq!(faults(&sandbox).is_empty(), is_trusted, "{rules}");
    }
    move_to(&mut sandbox, "project/web");
    assert_mentions(&faults(&sandbox), &["this subfolder"]);
    sandbox.run(&["install", "--host", "gemini", "--user"]).ok();
    assert_eq!(faults(&sandbox), "");
}

#[test]
fn in_actions_geminis_entries_must_pass_the_variables_on() {
    let mut sandbox = wired("gemini", &["--user"]);
    sandbox.set("GITHUB_SHA", "abc");
    let file = sandbox.home.join(".gemini/settings.json");
    let mut settings: Value = sandbox.read(&file).parse().unwrap();
    settings["hooks"]["BeforeTool"][0]["hooks"][0]["env"] = json!({"MINE": "kept"});
    sandbox.write(&file, settings.to_string());
    assert_mentions(&faults(&sandbox), &["GitHub Actions"]);
    sandbox.run(&["install", "--host", "gemini", "--user"]).ok();
    assert_eq!(faults(&sandbox), "");
    assert_mentions(&sandbox.read(&file), &["kept"]);
}

#[test]
fn copilot_needs_a_trusted_folder() {
    let mut sandbox = wired("copilot", &[]);
    assert_mentions(&faults(&sandbox), &["does not trust this folder"]);
    let config = format!("// Managed.\n{}", json!({"trustedFolders": [sandbox.project]}));
    sandbox.write(sandbox.home.join(".copilot/config.json"), config);
    move_to(&mut sandbox, "project/web");
    assert_eq!(faults(&sandbox), "");
    sandbox.write("../.github/copilot/settings.json", r#"{"disableAllHooks": true}"#);
    assert_mentions(&faults(&sandbox), &["disableAllHooks is set in"]);
}

#[test]
fn opencodes_switches_are_named() {
    for (variable, flags, is_skipped) in [
        ("OPENCODE_PURE", &["--user"][..], true),
        ("OPENCODE_DISABLE_PROJECT_CONFIG", &[], true),
        ("OPENCODE_DISABLE_PROJECT_CONFIG", &["--user"], false),
    ] {
        let mut sandbox = wired("opencode", flags);
        sandbox.set(variable, "1");
        assert_eq!(faults(&sandbox).contains(variable), is_skipped, "{variable} {flags:?}");
        sandbox.set(variable, "0");
        assert_eq!(faults(&sandbox), "");
    }
}
