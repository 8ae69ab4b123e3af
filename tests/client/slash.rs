//! `/retry-breaker …` is answered by the hook, never by the model.

use crate::stage::{Stage, failures, successes};

#[test]
#[ignore = "needs the real client"]
fn a_new_threshold_takes_effect_with_no_model_request() {
    let stage = Stage::in_mode("observe");
    stage.ask("/retry-breaker threshold 4", &[], Vec::new());
    assert_eq!(
        (stage.model.requests().len(), &stage.sandbox.status()["threshold"]),
        (0, &4.into())
    );
    stage.play(failures(5));
    assert_eq!(stage.first_request_with("times in a row"), Some(5));
}

#[test]
#[ignore = "needs the real client"]
fn it_works_while_paused() {
    let stage = Stage::in_mode("observe");
    stage.ask("/retry-breaker pause back after lunch", &[], Vec::new());
    assert_eq!(stage.sandbox.read("PAUSED"), "back after lunch\n");
    assert!(stage.ask("/retry-breaker", &[], Vec::new()).contains("back after lunch"));
    stage.ask("/retry-breaker resume", &[], Vec::new());
    assert_eq!((stage.model.requests().len(), stage.check()), (0, 0));
}

#[test]
#[ignore = "needs the real client"]
fn it_releases_its_own_parked_session() {
    let stage = Stage::in_mode("pause");
    stage.play(failures(10));
    stage.ask("/retry-breaker resume", &["--continue"], Vec::new());
    assert_eq!(stage.model.requests().len(), 0);
    stage.ask("Go on.", &["--continue"], successes(1));
    assert_eq!((stage.runs(), stage.check()), (4, 0));
}

#[test]
#[ignore = "needs the real client"]
fn where_the_module_does_not_run_the_hook_answers_the_bands_command() {
    let stage = Stage::unwired();
    stage.sandbox.run(&["install", "--user", "--band"]).ok();
    let hooks = stage.sandbox.home.join(".claude/skills/retry-breaker/hooks/hooks.json");
    stage.sandbox.write(hooks, r#"{"hooks": {}}"#);
    stage.play(failures(3));
    let shown = stage.ask("/retry-breaker card", &["--continue"], Vec::new());
    assert!(shown.contains("blocked by hook") && shown.contains("Original goal"), "{shown}");
    assert!(stage.model.requests().is_empty());
}
