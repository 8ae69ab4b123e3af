//! A file named `PAUSED` stops every tool call, and `pause` and `resume` manage it.

use std::fs;
use std::path::Path;

use crate::support::state::{assert_mentions, failure};
use crate::support::steps::{Call, merged};
use crate::support::{Ran, Sandbox};
use serde_json::json;

/// Whether a call is stopped in a client launched in `launch` that has moved to `cwd`.
fn is_stopped(sandbox: &Sandbox, launch: &Path, cwd: &Path) -> bool {
    let event = sandbox.complete(&merged(Call::of(&failure()).pre_event(), &json!({"cwd": cwd})));
    let ran = Ran::of(
        sandbox.hook_command().env("CLAUDE_PROJECT_DIR", launch),
        event.to_string().as_bytes(),
    );
    ran.json_lines().pop().is_some_and(|reply| {
        reply["continue"] == false && reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    })
}

fn stops(sandbox: &Sandbox, file: &str, launch: &str, cwd: &str) -> bool {
    let [launch, cwd] = [launch, cwd].map(|folder| sandbox.root.join(folder));
    [&launch, &cwd].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
    let file = sandbox.write(sandbox.root.join(file), "");
    let stopped = is_stopped(sandbox, &launch, &cwd);
    fs::remove_file(file).unwrap();
    stopped
}

#[test]
fn it_is_found_from_the_working_and_launch_folders_up_to_the_root() {
    let sandbox = Sandbox::new();
    for folder in ["project", "project/app", "project/app/web", "project/lib", "project/lib/src"] {
        for place in ["PAUSED", ".claude/PAUSED", ".loops/PAUSED"] {
            let file = format!("{folder}/{place}");
            assert!(stops(&sandbox, &file, "project/app/web", "project/lib/src"), "{file}");
        }
    }
    assert!(stops(&sandbox, "project/PAUSED", "project", "elsewhere"));
    for file in ["PAUSED", "project/docs/PAUSED", "project/paused", "project/PAUSED.md"] {
        assert!(!stops(&sandbox, file, "project/app/web", "project/lib/src"), "{file}");
    }
}

#[test]
fn a_worktree_or_submodule_obeys_the_checkout_around_it_and_a_nested_repository_does_not() {
    let sandbox = Sandbox::new();
    let (worktree, nested) = ("project/.claude/worktrees/w", "project/nested");
    sandbox.write(".claude/worktrees/w/.git", "gitdir: ../../../.git/worktrees/w");
    sandbox.write("nested/.git/HEAD", "");
    assert!(stops(&sandbox, "project/PAUSED", worktree, worktree));
    assert!(!stops(&sandbox, "PAUSED", worktree, worktree));
    assert!(!stops(&sandbox, "project/PAUSED", nested, nested));
}

#[test]
fn outside_a_repository_it_looks_no_higher_than_the_launch_folder() {
    let sandbox = Sandbox::new();
    assert!(stops(&sandbox, "plain/notes/PAUSED", "plain/notes", "plain/notes/a/b"));
    assert!(stops(&sandbox, "plain/notes/a/PAUSED", "plain/notes", "plain/notes/a/b"));
    assert!(!stops(&sandbox, "plain/PAUSED", "plain/notes", "plain/notes/a/b"));
}

#[test]
fn in_a_config_folder_it_stops_every_project() {
    let sandbox = Sandbox::new();
    assert!(stops(&sandbox, "home/.claude/PAUSED", "anywhere", "anywhere"));
    assert!(stops(&sandbox, "home/retry-breaker/PAUSED", "anywhere", "anywhere"));
}

#[test]
fn a_folder_of_that_name_is_no_switch_and_does_not_keep_pause_from_working() {
    let sandbox = Sandbox::new();
    sandbox.write("PAUSED/notes.md", "mine");
    assert!(!is_stopped(&sandbox, &sandbox.project, &sandbox.project));
    sandbox.run(&["pause"]).ok();
    assert!(is_stopped(&sandbox, &sandbox.project, &sandbox.project));
    sandbox.run(&["resume"]).ok();
    assert_eq!(sandbox.read("PAUSED/notes.md"), "mine");
}

#[cfg(unix)]
#[test]
fn pause_never_writes_through_a_link() {
    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink("notes.md", sandbox.project.join("PAUSED")).unwrap();
    sandbox.run(&["pause", "lunch"]).ok();
    assert!(
        is_stopped(&sandbox, &sandbox.project, &sandbox.project)
            && !sandbox.project.join("notes.md").exists()
    );
    sandbox.write("notes.md", "mine");
    sandbox.run(&["pause", "dinner"]).ok();
    assert_eq!(sandbox.read("notes.md"), "mine");
}

#[test]
fn the_message_names_the_file_the_reason_and_the_way_on() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("PAUSED", "\u{feff}release freeze\r\nsecond line");
    let said = sandbox.step(failure());
    assert_mentions(
        &said.person,
        &[file.to_str().unwrap(), "release freeze", "retry-breaker resume"],
    );
    assert!(!said.person.contains("second line"));
    assert_mentions(&said.denied.unwrap(), &[file.to_str().unwrap()]);
    assert_eq!(sandbox.status()["paused"][0]["reason"], "release freeze");
    assert!(sandbox.counts().is_empty());
}

#[test]
fn subagents_invalid_calls_and_finished_tasks_are_stopped_but_the_person_may_speak() {
    let sandbox = Sandbox::new();
    sandbox.write("PAUSED", "");
    for step in [
        merged(failure(), &json!({"agent": "a1"})),
        json!({"edit": ["a", "b", "c"], "rejected": "String to replace not found"}),
        json!({"prompt": "<task-notification>done</task-notification>"}),
    ] {
        assert!(sandbox.step(step.clone()).stopped.is_some(), "{step}");
    }
    let said = sandbox.step(json!({"prompt": "what happened?"}));
    assert!(said.stopped.is_none() && said.person.contains("PAUSED"));
}

#[test]
fn it_works_while_tracking_is_off_or_the_config_is_broken() {
    let sandbox = Sandbox::with(&["enabled off"]);
    assert!(stops(&sandbox, "project/PAUSED", "project", "project"));
    sandbox.write(sandbox.store.join("config.json"), "{{");
    assert!(stops(&sandbox, "project/PAUSED", "project", "project"));
}

#[test]
fn an_event_over_64_mb_is_not_counted_but_still_stopped() {
    let sandbox = Sandbox::new();
    let call = Call::of(
        &json!({"tool": "Write", "input": {"file_path": "a", "content": "HUGE"}, "fail": "no"}),
    );
    let huge = |event| sandbox.complete(&event).to_string().replace("HUGE", &"x".repeat(65 << 20));
    assert_eq!(
        Ran::of(&mut sandbox.hook_command(), huge(call.post_event().unwrap()).as_bytes()).ok(),
        ""
    );
    assert!(sandbox.counts().is_empty());
    sandbox.write("PAUSED", "");
    assert_mentions(
        &Ran::of(&mut sandbox.hook_command(), huge(call.pre_event()).as_bytes()).ok(),
        &["\"deny\""],
    );
}

#[test]
fn resume_says_what_it_removed_and_what_still_pauses() {
    let sandbox = Sandbox::new();
    sandbox.run(&["pause", "back", "at", "two"]).ok();
    sandbox.run(&["pause", "--global"]).ok();
    assert_eq!(sandbox.read("PAUSED"), "back at two\n");
    let (own, global) = (sandbox.project.join("PAUSED"), sandbox.store.join("PAUSED"));
    let (removed, still) =
        (format!("Removed {}", own.display()), format!("Still paused by {}", global.display()));
    assert_mentions(&sandbox.run(&["resume"]).ok(), &[&removed, &still, "resume --global"]);
    assert_eq!(
        sandbox.run(&["resume", "--global"]).ok(),
        format!("Removed {}\n", global.display())
    );
    assert_eq!(sandbox.run(&["resume"]).ok(), "Nothing was paused.\n");
}

#[test]
fn a_switch_that_git_tracks_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("PAUSED", "frozen");
    sandbox.git(&["init"]);
    sandbox.git(&["add", "PAUSED"]);
    assert_mentions(&sandbox.run(&["pause", "other"]).ok(), &["Already paused"]);
    assert_mentions(&sandbox.run(&["resume"]).ok(), &["git rm"]);
    assert_eq!(sandbox.read("PAUSED"), "frozen");
}

#[test]
fn pause_check_and_resume_need_no_store() {
    let mut sandbox = Sandbox::new();
    ["HOME", "USERPROFILE", "RETRY_BREAKER_HOME", "CLAUDE_CONFIG_DIR"]
        .iter()
        .for_each(|name| sandbox.unset(name));
    sandbox.run(&["pause"]).ok();
    assert!(is_stopped(&sandbox, &sandbox.project, &sandbox.project));
    assert_eq!(sandbox.run(&["check"]).code, 4);
    assert_mentions(&sandbox.run(&["resume"]).ok(), &["Removed"]);
}

#[cfg(target_os = "linux")]
#[test]
fn with_its_input_redirected_copilot_is_interrupted_and_no_program_that_is_named_like_it() {
    let sandbox = Sandbox::new();
    sandbox.write("PAUSED", "");
    let event = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {}});
    sandbox.write("event", sandbox.complete(&event).to_string());
    for (line, is_interrupted) in [
        ("copilot", true),
        ("copilot -i go", false),
        ("copilot --headless", false),
        ("copilot_report", false),
    ] {
        let words: Vec<&str> = line.split(' ').collect();
        sandbox.script(words[0], "trap 'exit 9' INT; retry-breaker hook --host copilot <event");
        // Tests that were started in the background inherit an ignored interrupt.
        let ran = Ran::of(sandbox.program("env").arg("--default-signal=INT").args(&words), b"");
        assert_eq!(ran.code == 9, is_interrupted, "{line}: {ran:?}");
    }
}
