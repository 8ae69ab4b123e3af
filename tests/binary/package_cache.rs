//! Run from a package manager's cache, `install` wires a copy of the binary that stays.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::state::{assert_mentions, failure};
use crate::support::steps::first_warning;
use crate::support::{BINARY, Sandbox};

const NPX: &str = "cache/_npx/1f0c/node_modules/retry-breaker/bin";
const UVX: &str = "cache/archive-v0/Xq3/bin";

/// A sandbox whose binary is in this folder, which leads PATH as it does under `npx` and `uvx`.
fn run_from(folder: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    let folder = sandbox.root.join(folder);
    sandbox.write(sandbox.root.join(UVX).with_file_name("pyvenv.cfg"), "");
    sandbox.binary = folder.join(format!("retry-breaker{EXE_SUFFIX}"));
    fs::create_dir_all(&folder).unwrap();
    // A copy made here could still be open in another test's child, and so refuse to start.
    if cfg!(unix) {
        let copied = sandbox.program("cp").arg(BINARY).arg(&folder).status().unwrap();
        assert!(copied.success());
    } else {
        fs::copy(BINARY, &sandbox.binary).unwrap();
    }
    sandbox.set("PATH", folder);
    sandbox
}

fn usual_copy(sandbox: &Sandbox) -> PathBuf {
    sandbox.home.join(".local").join("bin").join(format!("retry-breaker{EXE_SUFFIX}"))
}

fn put_on_path(sandbox: &mut Sandbox, program: &Path) {
    let folders = [&sandbox.binary, program].map(|file| file.parent().unwrap().to_owned());
    sandbox.set("PATH", std::env::join_paths(folders).unwrap());
}

/// The user's settings name the binary with no shell around it.
fn wired_command(sandbox: &Sandbox) -> PathBuf {
    let settings: Value =
        serde_json::from_str(&sandbox.read(sandbox.home.join(".claude/settings.json"))).unwrap();
    settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap().into()
}

#[test]
fn the_wired_hook_outlives_the_cache() {
    for cache in [NPX, UVX] {
        let mut sandbox = run_from(cache);
        let said = sandbox.run(&["install", "--user"]).ok();
        assert_mentions(&said, &["Copied", usual_copy(&sandbox).to_str().unwrap(), "to PATH"]);
        fs::remove_dir_all(sandbox.root.join("cache")).unwrap();
        sandbox.binary = wired_command(&sandbox);
        assert_eq!(sandbox.binary, usual_copy(&sandbox));
        assert_eq!(first_warning(&sandbox.times(3, &failure())), Some(3));
    }
}

#[test]
fn a_copy_on_path_gets_the_shared_wiring_and_replaces_an_older_one() {
    let mut sandbox = run_from(NPX);
    let copy =
        sandbox.write(usual_copy(&sandbox), [fs::read(BINARY).unwrap(), b"older".into()].concat());
    put_on_path(&mut sandbox, &copy);
    assert!(!sandbox.run(&["install"]).ok().contains("PATH"));
    assert!(sandbox.project.join(".claude/settings.json").exists());
    assert!(fs::read(&copy).unwrap() == fs::read(BINARY).unwrap());
    assert_eq!(fs::read_dir(copy.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn a_file_of_the_persons_own_is_never_replaced() {
    for own in ["#!/bin/sh\nRETRY_BREAKER_HOME=~/rb exec npx retry-breaker\n", "\x7fELF\0another"] {
        let mut sandbox = run_from(NPX);
        let file = sandbox.write(usual_copy(&sandbox), own);
        assert_mentions(&sandbox.run(&["install", "--user"]).ok(), &["left as it is", "Copied"]);
        assert_eq!(sandbox.read(file), own);
        fs::remove_dir_all(sandbox.root.join("cache")).unwrap();
        sandbox.binary = wired_command(&sandbox);
        assert_eq!(first_warning(&sandbox.times(3, &failure())), Some(3));
    }
}

#[cfg(unix)]
#[test]
fn npms_command_starts_with_no_shell_and_counts_as_on_path() {
    let mut sandbox = Sandbox::new();
    sandbox.install_as_npm_does();
    assert!(!sandbox.run(&["install", "--host", "opencode"]).ok().contains("Copied"));
    assert_mentions(&sandbox.run(&["doctor"]).ok(), &["warns of a made-up loop"]);
}

#[test]
fn a_dry_run_copies_nothing_but_shows_the_same_wiring() {
    let mut sandbox = run_from(UVX);
    let copy = usual_copy(&sandbox);
    put_on_path(&mut sandbox, &copy);
    assert_mentions(&sandbox.run(&["install", "--dry-run"]).ok(), &["Would copy", "settings.json"]);
    assert!(!sandbox.home.join(".local").exists());
}

#[test]
fn a_binary_anywhere_else_stays_where_it_is() {
    let mut sandbox = run_from("tools");
    sandbox.unset("PATH");
    sandbox.run(&["install", "--user"]).ok();
    assert_eq!(wired_command(&sandbox), sandbox.binary);
    assert!(!usual_copy(&sandbox).exists());
}

#[test]
fn a_copy_that_fails_wires_nothing() {
    let sandbox = run_from(NPX);
    sandbox.write(sandbox.home.join(".local"), "a file");
    let ran = sandbox.run(&["install"]);
    assert_eq!(ran.code, 1);
    assert_mentions(&ran.stderr, &["cannot copy the binary to"]);
    assert!(!sandbox.project.join(".claude").exists());
}

#[cfg(unix)]
#[test]
fn another_installers_link_is_used_unless_it_leads_nowhere() {
    let sandbox = run_from(UVX);
    let (link, target) = (usual_copy(&sandbox), sandbox.write("theirs", "their version"));
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    assert_mentions(&sandbox.run(&["install", "--user"]).ok(), &["another installer"]);
    assert_eq!(wired_command(&sandbox), link);
    assert_eq!(sandbox.read(&link), "their version");

    fs::remove_file(&target).unwrap();
    assert_mentions(&sandbox.run(&["install"]).ok(), &["Copied"]);
    assert!(!link.is_symlink() && !target.exists());
}
