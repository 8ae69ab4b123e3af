//! The budget, `usage` and `report` count the same tokens.

use crate::model::delegate;
use crate::stage::{Stage, successes};

#[test]
#[ignore = "needs the real client"]
fn a_subagents_tokens_are_counted_alike_everywhere() {
    let stage = Stage::in_mode("observe");
    stage.sandbox.run(&["config", "budget.tokens", "1M"]).ok();
    stage.model.play_as_subagent(successes(2));
    stage.play([successes(1), vec![delegate("a chore")]].concat());
    stage.assert_every_request_is_counted_once();
}
