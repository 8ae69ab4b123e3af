//! `budget.quota` on the real client, which takes its readings from the scripted model's headers.

use crate::model::Turn;
use crate::stage::{Stage, successes};
use crate::support::Ran;

fn subscribed() -> Stage {
    let mut stage = Stage::in_mode("observe");
    stage.sandbox.set("ANTHROPIC_API_KEY", "");
    stage.sandbox.set("CLAUDE_CODE_OAUTH_TOKEN", "not-a-token");
    stage.sandbox.run(&["config", "budget.quota", "80%"]).ok();
    stage
}

/// The week's share starts at `first` percent, and rises by one with each request.
fn run(stage: &Stage, first: u32, script: Vec<Turn>) -> Ran {
    stage.model.play(script);
    stage.model.report_quota_from(first);
    stage.sandbox.run(&["run", "--", &stage.client, "-p", "Do the task."])
}

#[test]
#[ignore = "needs the real client"]
fn a_quota_with_room_does_nothing_and_one_that_is_passed_ends_the_run_and_refuses_the_next() {
    let stage = subscribed();
    let roomy = run(&stage, 30, successes(3));
    assert_eq!((roomy.code, &*roomy.stdout, &*roomy.stderr), (0, "Finished.\n", ""));

    let ended = run(&stage, 77, successes(50));
    assert!(ended.code == 4 && ended.stderr.contains("80% of its weekly quota"), "{ended:?}");
    assert_eq!(stage.model.requests().len(), 4);

    let refused = run(&stage, 81, successes(50));
    assert!(refused.code == 4 && refused.stderr.contains("resets in"), "{refused:?}");
    assert_eq!(stage.model.requests().len(), 0);
}

#[test]
#[ignore = "needs the real client"]
fn a_run_to_which_no_reading_comes_says_so() {
    let stage = subscribed();
    stage.model.play(successes(1));
    let ran = stage.sandbox.run(&["run", "--", &stage.client, "-p", "Do the task."]);
    assert!(ran.code == 0 && ran.stderr.contains("budget.quota cannot be kept"), "{ran:?}");
}

#[test]
#[ignore = "needs the real client"]
fn the_band_hands_the_quota_on_too() {
    let stage = subscribed();
    stage.model.report_quota_from(77);
    stage.ask("Do the task.", &["--plugin-dir", &stage.copy_of_plugin()], successes(50));
    assert!((4..=5).contains(&stage.model.requests().len()), "{:?}", stage.sandbox.status());
}
