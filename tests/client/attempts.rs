//! `run --attempts`, and the manual's recipes, around the real client.

use serde_json::json;

use crate::model::{Turn, bash};
use crate::stage::{Stage, failures, successes};
use crate::support::state::assert_mentions;
use crate::support::{Ran, code_blocks, page};

const PIPED: &str = "The ticket says that widgets must be blue.";

fn attempt_twice(stage: &Stage, mode: &str, script: Vec<Turn>) -> Ran {
    stage.model.play(script);
    let options = ["run", "--mode", mode, "--attempts", "2", "--escalate=--model opus", "--"];
    let client = [&stage.client, "--model", "haiku", "-p", "Do the task."];
    Ran::of(&mut stage.sandbox.command(&[&options[..], &client].concat()), PIPED.as_bytes())
}

#[test]
#[ignore = "needs the real client"]
fn a_second_attempt_on_another_model_is_told_of_the_first_and_succeeds() {
    let stage = Stage::in_mode("observe");
    let ran = attempt_twice(&stage, "pause", [failures(3), successes(1)].concat());
    assert_eq!((ran.code, stage.check(), stage.runs()), (0, 0, 4), "{ran:?}");
    let models = stage.model.models();
    assert!(models[2].contains("haiku") && models[3].contains("opus"), "{models:?}");
    let requests = stage.model.requests();
    assert!(requests[0].contains(PIPED));
    assert_mentions(&requests[3], &[PIPED, "Attempt 1 got stuck", "sh build.sh", "git show refs/"]);
    assert!(!requests[3].contains("the widget is broken"));
}

#[test]
#[ignore = "needs the real client"]
fn two_attempts_that_both_loop_exit_4() {
    let stage = Stage::in_mode("observe");
    let ran = attempt_twice(&stage, "block", failures(100));
    assert_eq!((ran.code, stage.check(), stage.runs()), (4, 4, 6), "{ran:?}");
}

/// A project whose `npm test` passes once `fixed.txt` exists, with a client that is allowed nothing
/// but what its command line allows.
fn shop() -> Stage {
    let mut stage = Stage::unwired();
    stage.put_client_on_path();
    let sandbox = &mut stage.sandbox;
    sandbox.write(sandbox.home.join(".claude/settings.json"), "{}");
    sandbox.script(
        "npm",
        "echo ran >> ../runs; [ -e fixed.txt ] || { echo 'error: no fix'; exit 1; }",
    );
    std::os::unix::fs::symlink(&sandbox.project, sandbox.home.join("shop")).unwrap();
    sandbox.set("GITHUB_STEP_SUMMARY", sandbox.root.join("summary"));
    stage
}

/// A first attempt that gives up inside a loop, and a second that edits and tests.
fn loop_then_fix(stage: &Stage) -> Vec<Turn> {
    let file = stage.sandbox.project.join("fixed.txt");
    let fix = Turn::Call("Write", json!({"file_path": file, "content": "yes"}));
    [vec![bash("npm test"); 3], vec![Turn::Finish, fix, bash("npm test")]].concat()
}

fn in_shell(stage: &Stage, script: &str) -> Ran {
    Ran::of(stage.sandbox.program("sh").args(["-ec", script]), b"")
}

#[test]
#[ignore = "needs the real client"]
fn the_cron_recipe_works_as_typed() {
    let stage = shop();
    let manual = page("docs/unattended.md");
    in_shell(&stage, &code_blocks(&manual, "sh")[0]).ok();
    stage.model.play(loop_then_fix(&stage));
    let table = &code_blocks(&manual, "cron")[0];
    let commands = table.lines().filter_map(|line| line.split_once(" * * * "));
    let printed: Vec<String> =
        commands.map(|(_, command)| in_shell(&stage, command).ok()).collect();
    assert_eq!((printed.len(), stage.runs(), &*stage.sandbox.read("fixed.txt")), (2, 4, "yes"));
    assert_mentions(&printed[1], &["Fix the failing tests"]);
}

#[test]
#[ignore = "needs the real client"]
fn the_actions_recipe_is_green_on_a_fix_and_red_with_a_card_on_a_loop() {
    let workflow = code_blocks(&page("docs/unattended.md"), "yaml").remove(0);
    let scripts = workflow.split("run: |\n").skip(1).map(|rest| {
        rest.lines()
            .take_while(|line| !line.trim().starts_with("- "))
            .collect::<Vec<_>>()
            .join("\n")
    });
    let [_installation, work, on_failure] = &scripts.collect::<Vec<_>>()[..] else { panic!() };

    let fixed = shop();
    fixed.model.play(loop_then_fix(&fixed));
    in_shell(&fixed, work).ok();
    assert_eq!((fixed.runs(), &*fixed.sandbox.read("fixed.txt")), (4, "yes"));

    let stuck = shop();
    stuck.model.play([&loop_then_fix(&stuck)[..4]; 2].concat());
    assert_eq!(in_shell(&stuck, work).code, 3);
    in_shell(&stuck, on_failure).ok();
    assert_mentions(&stuck.sandbox.read("../summary"), &["# Recovery card", "error: no fix"]);
}
