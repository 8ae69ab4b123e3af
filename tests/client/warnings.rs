//! What the model and the person are told, and when they are told nothing.

use crate::stage::{SIGNATURE, Stage, WARNING, failures, successes};

#[test]
#[ignore = "needs the real client"]
fn three_failures_put_the_warning_in_the_next_request() {
    for flags in [&[][..], &["--local"], &["--user"]] {
        let stage = Stage::unwired();
        stage.sandbox.run(&[&["install"], flags].concat()).ok();
        let shown = stage.play(failures(3));
        assert_eq!(stage.first_request_with(WARNING), Some(4), "install {flags:?}");
        assert!(shown.contains("Last error: error: the widget is broken"), "{shown}");
        assert_eq!(stage.check(), 3);
    }
}

#[test]
#[ignore = "needs the real client"]
fn three_invalid_edits_put_the_warning_in_the_next_request() {
    let stage = Stage::in_mode("observe");
    stage.play(stage.invalid_edits(3));
    assert_eq!(stage.first_request_with(WARNING), Some(4));
}

#[test]
#[ignore = "needs the real client"]
fn a_healthy_run_shows_no_trace() {
    let stage = Stage::in_mode("pause");
    let shown = stage.play(successes(8));
    assert_eq!(
        (stage.runs(), stage.first_request_with("retry-breaker"), stage.check()),
        (8, None, 0)
    );
    assert!(!shown.contains(SIGNATURE), "{shown}");
    assert!(stage.sandbox.log().is_empty());
}

#[test]
#[ignore = "needs the real client"]
fn the_shared_wiring_is_silent_for_a_teammate_without_the_binary() {
    let mut stage = Stage::in_mode("observe");
    stage.sandbox.set("PATH", "/usr/bin:/bin");
    let shown = stage.ask("Do the task.", &["--include-hook-events"], failures(4));
    assert_eq!((stage.runs(), stage.first_request_with("retry-breaker")), (4, None));
    let events = shown.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let answers: Vec<_> = events.filter(|event| event["subtype"] == "hook_response").collect();
    assert!(answers.len() >= 12, "{shown}");
    for answer in answers {
        assert!(answer["exit_code"] == 0 && answer["output"] == "", "{answer}");
    }
}

#[test]
#[ignore = "needs the real client"]
fn the_client_reads_what_install_leaves_in_each_encoding() {
    let text = "\u{feff}{\r\n\t\"cleanupPeriodDays\": 9\r\n}\r\n";
    for bytes in
        [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        let stage = Stage::unwired();
        stage.sandbox.write(".claude/settings.json", bytes);
        stage.sandbox.run(&["install"]).ok();
        stage.play(failures(3));
        assert_eq!(stage.first_request_with(WARNING), Some(4));
    }
}
