//! What is read from one output, as the model and the card tell it.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::state::assert_mentions;

/// The card after a step that is taken four times.
fn card_after(step: Value) -> String {
    let sandbox = Sandbox::new();
    sandbox.times(4, &step);
    sandbox.run(&["card"]).ok()
}

#[test]
fn a_locked_signing_agent_needs_the_person() {
    let error = "Exit code 128\nerror: gpg failed to sign the data\nfatal: failed to write commit";
    let card = card_after(json!({"bash": "git commit -m total", "fail": error}));
    assert_mentions(&card, &["needs a person", "yourself"]);
}

#[test]
fn an_incident_with_no_error_has_no_class() {
    let card = card_after(json!({"bash": "cat notes", "ok": "milk"}));
    assert_mentions(&card, &["Rule `repeat`"]);
    assert!(!card.contains("class"), "{card}");
}

#[test]
fn a_refusal_inside_a_success_is_a_failure() {
    let body = r#"{"code": 404, "msg": "no such order"}"#;
    for step in [
        json!({"bash": "curl -s https://shop.test/orders/7", "ok": body}),
        json!({"tool": "mcp__shop__order", "input": {"id": 7}, "ok": body}),
    ] {
        assert_mentions(&card_after(step), &["Error 404: no such order"]);
    }
    let saved = card_after(json!({"bash": "cat answer.json", "ok": body}));
    assert!(!saved.contains("Error 404"), "{saved}");
}

#[test]
fn a_permission_classifier_that_is_down_is_a_transient_failure() {
    let error = "model-x is temporarily unavailable, so auto mode cannot determine the safety of \
                 Bash right now.";
    let card = card_after(json!({"bash": "./sync", "denied": error}));
    assert_mentions(&card, &["looks temporary", "temporarily unavailable"]);
}
