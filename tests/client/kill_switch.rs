//! A `PAUSED` file ends a run.

use crate::model::bash;
use crate::stage::{Stage, assert_requests, successes};

#[test]
#[ignore = "needs the real client"]
fn touching_paused_stops_a_run_with_no_further_tool() {
    let stage = Stage::in_mode("observe");
    let mut script = successes(50);
    script[5] = bash("touch PAUSED");
    let shown = stage.play(script);
    assert_requests("PAUSED touched by the 6th of 50 calls", &stage.model.requests(), 6);
    assert_eq!((stage.runs(), stage.check()), (5, 4));
    assert!(shown.contains("retry-breaker resume"), "{shown}");
}

#[test]
#[ignore = "needs the real client"]
fn a_run_that_starts_paused_ends_at_its_first_call_even_an_invalid_one() {
    let stage = Stage::in_mode("observe");
    stage.sandbox.run(&["pause", "release freeze"]).ok();
    for script in [successes(50), stage.invalid_edits(50)] {
        let shown = stage.play(script);
        assert_eq!((stage.runs(), stage.model.requests().len()), (0, 1));
        assert!(shown.contains("release freeze"), "{shown}");
    }
}
