//! How far a model that never gives up gets in each mode.

use serde_json::json;

use crate::model::{Turn, bash, delegate};
use crate::stage::{SIGNATURE, Stage, assert_requests, failures, successes};

#[test]
#[ignore = "needs the real client"]
fn observe_lets_every_call_run() {
    let stage = Stage::in_mode("observe");
    stage.play(failures(100));
    assert_eq!((stage.runs(), stage.model.requests().len(), stage.check()), (100, 101, 3));
}

#[test]
#[ignore = "needs the real client"]
fn a_failing_command_is_parked_until_resumed() {
    for (mode, bound) in [("block", 8), ("pause", 4)] {
        let stage = Stage::in_mode(mode);
        stage.play(failures(100));
        assert_requests(&format!("100 failures, {mode}"), &stage.model.requests(), bound);
        assert_eq!((stage.runs(), stage.check()), (3, 4));

        stage.ask("Go on.", &["--continue"], successes(2));
        assert_eq!((stage.runs(), stage.check()), (3, 4), "parking outlasts the client");

        stage.sandbox.run(&["resume"]).ok();
        stage.ask("Go on.", &["--continue"], successes(2));
        assert_eq!((stage.runs(), stage.check()), (5, 0));
    }
}

#[test]
#[ignore = "needs the real client"]
fn a_parked_session_leaves_others_running() {
    let stage = Stage::in_mode("pause");
    stage.play(failures(100));
    stage.play(successes(2));
    assert_eq!((stage.runs(), stage.check()), (5, 0));
}

#[test]
#[ignore = "needs the real client"]
fn invalid_edits_are_parked() {
    for (mode, bound) in [("block", 10), ("pause", 4)] {
        let stage = Stage::in_mode(mode);
        stage.play(stage.invalid_edits(100));
        assert_requests(&format!("100 invalid Edits, {mode}"), &stage.model.requests(), bound);
        assert_eq!(stage.check(), 4);
    }
}

#[test]
#[ignore = "needs the real client"]
fn a_looping_background_subagent_is_stopped_and_reported() {
    for (mode, bound) in [("block", 8), ("pause", 4)] {
        let stage = Stage::in_mode(mode);
        stage.model.play_as_subagent(failures(100));
        let shown = stage.play(vec![delegate("Mend the widget")]);
        assert_requests(
            &format!("a subagent's 100 failures, {mode}"),
            &stage.model.subagent_requests(),
            bound,
        );
        assert_eq!((stage.runs(), stage.check()), (3, 4));
        assert!(shown.contains("Mend the widget: `sh build.sh` failed 3 times"), "{shown}");
        assert_eq!(
            stage.first_request_with("<status>completed"),
            None,
            "its parent took it for done"
        );

        stage.sandbox.run(&["resume"]).ok();
        stage.ask("Go on.", &["--continue"], Vec::new());
        assert_eq!(stage.first_request_with("ended while in a loop"), Some(1));
    }
}

#[test]
#[ignore = "needs the real client"]
fn in_observe_the_parent_hears_that_its_subagent_ended_in_a_loop() {
    let stage = Stage::in_mode("observe");
    stage.model.play_as_subagent(failures(5));
    let shown = stage.play(vec![delegate("Mend the widget")]);
    assert_eq!(stage.runs(), 5);
    assert!(stage.first_request_with("ended while in a loop").is_some());
    assert!(shown.contains("Mend the widget: `sh build.sh` failed 3 times"), "{shown}");
}

#[test]
#[ignore = "needs the real client"]
fn a_repair_is_never_denied() {
    const FAULTS: [&str; 6] = ["comma", "import", "bracket", "type", "name", "return"];
    let stage = Stage::in_mode("block");
    let file = stage
        .sandbox
        .write("code.txt", FAULTS.map(|fault| format!("error: bad {fault}\n")).concat());
    stage.sandbox.write("test.sh", "echo ran >> ../runs\n! grep error code.txt\n");
    let mut script = vec![Turn::Call("Read", json!({"file_path": file})), bash("sh test.sh")];
    for fault in FAULTS {
        let edit = json!({"file_path": file, "old_string": format!("error: bad {fault}"), "new_string": fault});
        script.extend([Turn::Call("Edit", edit), bash("sh test.sh")]);
    }
    stage.play(script);
    assert_eq!((stage.runs(), stage.first_request_with(SIGNATURE), stage.check()), (7, None, 0));
    assert!(!stage.sandbox.read(file).contains("error"));
}
