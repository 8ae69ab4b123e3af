//! The band, in the real terminal UI.

use std::os::unix::fs::PermissionsExt;

use crate::model::{Turn, delegate};
use crate::screen::Screen;
use crate::stage::{Stage, failures, successes};

const GOAL: &str = "Repair the widget.";
const ROW: &str = "[LOOP] Claude: sh build.sh failed 3× (last error: error: the";
const PARKED: &str = "[PAUSED] session parked";
const NOT_SENT: &str = "your prompt was not sent";
const FINISHED: &str = "Finished.";

fn with_plugin(stage: &Stage, columns: u16) -> Screen<'_> {
    Screen::open(stage, columns, &["--plugin-dir", &stage.copy_of_plugin()])
}

/// Three failures, and a turn that then never ends.
fn endless_loop() -> Vec<Turn> {
    [failures(3), vec![Turn::Hang]].concat()
}

#[test]
#[ignore = "needs the real client"]
fn a_loop_gets_a_row_and_a_toast_and_dismiss_removes_the_row() {
    let stage = Stage::unwired();
    let screen = with_plugin(&stage, 80);
    assert_eq!(screen.count("ctrl+x tab"), 0);
    stage.model.play(failures(3));
    screen.send(GOAL);
    screen.wait_for(ROW);
    screen.wait_for("│ Claude: `sh build.sh` failed 3 times");
    let text = screen.text();
    let row = text.lines().find(|line| line.starts_with(ROW)).unwrap();
    assert!(row.contains("… [ Dismiss ]"), "a long row gives way to its button:\n{text}");

    screen.press("d");
    screen.wait_until_gone("[LOOP]");
    assert_eq!(stage.sandbox.log()[0]["ended"], "dismissed");
}

#[test]
#[ignore = "needs the real client"]
fn a_subagents_loop_is_announced_and_dismissed_on_its_own() {
    let stage = Stage::unwired();
    let screen = with_plugin(&stage, 200);
    stage.model.play([vec![delegate("Migrate")], endless_loop()].concat());
    stage.model.play_as_subagent(endless_loop());
    screen.send(GOAL);
    screen.wait_for("│ Migrate: `sh build.sh` failed 3 times");
    screen.wait_until("two rows", || screen.count("is broken) [ Dismiss ]") == 2);
    let text = screen.text();
    let second = text.lines().rfind(|line| line.starts_with("[LOOP]")).unwrap();

    screen.press("d");
    screen.wait_until("one row", || screen.count("[LOOP]") == 1);
    assert_eq!(screen.count(second.split(" [ ").next().unwrap()), 1);
}

#[test]
#[ignore = "needs the real client"]
fn a_parked_session_hands_a_prompt_back_until_resume_releases_it() {
    let stage = Stage::unwired();
    stage.sandbox.run(&["mode", "pause"]).ok();
    let screen = with_plugin(&stage, 80);
    stage.model.play(failures(10));
    screen.send(GOAL);
    screen.wait_for(PARKED);
    screen.wait_until_gone("esc to interrupt");

    stage.model.play(successes(1));
    screen.send("Try the other widget.");
    screen.wait_for(NOT_SENT);
    screen.wait_until("the prompt", || screen.prompt_box() == "Try the other widget.");
    assert_eq!((screen.count(NOT_SENT), stage.model.requests().len()), (1, 0));

    screen.press("r");
    screen.wait_until_gone(PARKED);
    screen.key("Enter");
    screen.wait_for(FINISHED);
    assert_eq!(stage.first_request_with("Try the other widget."), Some(1));
    assert_eq!((stage.runs(), stage.check()), (4, 0));
}

#[test]
#[ignore = "needs the real client"]
fn start_afresh_ends_the_turn_and_leaves_a_snapshot_and_a_new_session_with_the_goal() {
    let stage = Stage::unwired();
    let screen = with_plugin(&stage, 200);
    stage.model.play(endless_loop());
    screen.send(GOAL);
    screen.wait_for(ROW);
    screen.wait_until("the last request", || stage.model.requests().len() == 4);

    stage.model.play(Vec::new());
    screen.press("s");
    screen.wait_until("the goal", || screen.prompt_box().contains(GOAL));
    screen.wait_until_gone("[LOOP]");
    let snapshot =
        stage.sandbox.git(&["for-each-ref", "--format=%(refname)", "refs/retry-breaker"]);
    assert!(screen.prompt_box().contains(&format!("git show {}", snapshot.trim())));
    assert!(stage.sandbox.git(&["show", snapshot.trim()]).contains("+some notes"));
    assert!(stage.model.requests().is_empty(), "sending it is up to the person");

    screen.key("Enter");
    screen.wait_for(FINISHED);
    let request = &stage.model.requests()[0];
    assert!(request.contains(GOAL) && !request.contains("tool_use_id"), "{request}");
}

#[test]
#[ignore = "needs the real client"]
fn start_afresh_stops_a_looping_subagent_without_waking_the_model() {
    let stage = Stage::unwired();
    let screen = with_plugin(&stage, 200);
    stage.model.play(vec![delegate("Migrate")]);
    stage.model.play_as_subagent(endless_loop());
    screen.send(GOAL);
    screen.wait_for("[LOOP] Migrate");
    screen.wait_for(FINISHED);

    screen.press("s");
    screen.wait_until("the goal", || screen.prompt_box().contains(GOAL));
    screen.wait_for("Migrate stopped");
    assert_eq!(stage.model.requests().len(), 2);
}

#[test]
#[ignore = "needs the real client"]
fn the_command_is_answered_in_mid_turn_and_for_the_person_alone() {
    let stage = Stage::unwired();
    let screen = with_plugin(&stage, 120);
    stage.model.play(endless_loop());
    screen.send(GOAL);
    screen.wait_for(ROW);
    screen.send("/retry-breaker card");
    screen.wait_for("Original goal");
    screen.send("/retry-breaker threshold 5 --project");
    screen.wait_for("threshold is now 5 for this project");

    screen.press("c");
    screen.wait_until_gone("threshold is now");
    screen.leave_band();
    screen.key("Escape");
    screen.wait_until_gone("esc to interrupt");
    screen.send("/retry-breaker:status");
    screen.wait_for("mode observe, threshold 5");
    assert_eq!(screen.count("blocked by hook"), 0);
    screen.send("Go on.");
    screen.wait_for(FINISHED);
    assert_eq!(stage.model.requests().len(), 5);
    for answer in ["Original goal", "mode observe"] {
        assert_eq!(stage.first_request_with(answer), None, "{answer}");
    }
}

#[test]
#[ignore = "needs the real client"]
fn a_binary_that_never_gives_its_rows_holds_nothing_up() {
    let stage = Stage::unwired();
    let script = "#!/bin/sh\n[ \"$1\" = hook ] || { touch ../asked; exec sleep 30; }\n";
    let slow = stage.sandbox.write("../bin/retry-breaker", script);
    std::fs::set_permissions(slow, PermissionsExt::from_mode(0o755)).unwrap();
    let screen = with_plugin(&stage, 120);
    stage.model.play(failures(4));
    screen.send(GOAL);
    screen.wait_for(FINISHED);
    assert!(stage.sandbox.root.join("asked").exists());
    assert_eq!((stage.runs(), screen.count("retry-breaker")), (4, 0), "{}", screen.text());
}

#[test]
#[ignore = "needs the real client"]
fn what_another_mod_draws_is_kept() {
    let stage = Stage::unwired();
    let sandbox = &stage.sandbox;
    sandbox.write("../other/.claude-plugin/plugin.json", r#"{"name": "other"}"#);
    sandbox.write("../other/hooks/hooks.json", r#"{"modules": ["./row.tsx"]}"#);
    sandbox.write(
        "../other/hooks/row.tsx",
        r#"export const register = (on) => on("ui.render", { component: "AbovePrompt" }, ($, e) => {
            const { Text } = $.ui.resolve(e);
            return <Text>the other row</Text>;
        });"#,
    );
    let flags = ["--plugin-dir", &stage.copy_of_plugin(), "--plugin-dir", "../other"];
    let screen = Screen::open(&stage, 120, &flags);
    screen.wait_for("the other row");
    stage.model.play(failures(3));
    screen.send(GOAL);
    screen.wait_for(ROW);
    assert_eq!(screen.count("the other row"), 1);
}

#[test]
#[ignore = "needs the real client"]
fn installed_without_the_plugin_it_draws_answers_in_mid_turn_and_is_removed_whole() {
    let mut stage = Stage::unwired();
    stage.sandbox.set("PATH", "/usr/bin:/bin");
    stage.sandbox.run(&["install", "--band"]).ok();
    let screen = Screen::open(&stage, 120, &[]);
    stage.model.play(endless_loop());
    screen.send(GOAL);
    screen.wait_for(ROW);
    screen.send("/retry-breaker status");
    screen.wait_for("mode observe, threshold 3");
    drop(screen);
    stage.sandbox.run(&["uninstall"]).ok();
    assert!(!stage.sandbox.project.join(".claude").exists());
}

#[test]
#[ignore = "needs the real client"]
fn a_missing_binary_is_named_once_with_the_fix() {
    let mut stage = Stage::unwired();
    stage.sandbox.set("PATH", "/usr/bin:/bin");
    let screen = with_plugin(&stage, 200);
    stage.model.play(failures(4));
    screen.send(GOAL);
    screen.wait_for(FINISHED);
    let counts =
        ["not on PATH", "cargo install", "hook error", "[LOOP]"].map(|words| screen.count(words));
    assert_eq!((stage.runs(), counts), (4, [1, 1, 0, 0]), "{}", screen.text());
}

#[test]
#[ignore = "needs the real client"]
fn without_the_band_a_parked_session_hands_a_prompt_back_too() {
    let stage = Stage::in_mode("pause");
    let screen = Screen::open(&stage, 200, &[]);
    stage.model.play(failures(10));
    screen.send(GOAL);
    screen.wait_for("session parked");
    screen.wait_until_gone("esc to interrupt");

    stage.model.play(Vec::new());
    screen.send("Try the other widget.");
    screen.wait_for("prompt was not sent");
    screen.wait_until("the prompt", || screen.prompt_box() == "Try the other widget.");
    assert_eq!((screen.count("session parked"), stage.model.requests().len()), (2, 0));

    stage.sandbox.run(&["resume"]).ok();
    screen.key("Enter");
    screen.wait_for(FINISHED);
    assert_eq!(stage.first_request_with("Try the other widget."), Some(1));
    assert_eq!(stage.first_request_with("was not sent"), None);
}
