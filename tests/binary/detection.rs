//! What is and is not a loop, through the real binary.

use crate::support::steps::first_warning;
use crate::support::{Sandbox, repository};
use serde_json::{Value, json};

/// A case's `warn_at` is the step of the first warning, a range of steps, or null for silence. A
/// case that fires names its `rule`.
fn run_cases(file: &str) {
    let cases: Vec<Value> = serde_json::from_slice(
        &std::fs::read(repository().join("fixtures/cases").join(file)).unwrap(),
    )
    .unwrap();
    assert!(!cases.is_empty());
    let wrong = cases.iter().filter_map(|case| {
        let sandbox = Sandbox::new();
        sandbox.play(json!([{"prompt": "start"}, {"bash": "pwd", "ok": "/repo"}]));
        let said = sandbox.play(case["steps"].clone());
        let got = first_warning(&said).map(|step| step as u64);
        let right = match &case["warn_at"] {
            Value::Array(range) => (range[0].as_u64()..=range[1].as_u64()).contains(&got),
            Value::Null => said.iter().all(|said| said.replies.is_empty()),
            step => step.as_u64() == got,
        };
        let rule = sandbox.log().pop().unwrap_or_default()["rule"].take();
        (!right || case["rule"] != rule).then(|| format!("{}: {rule} at {got:?}", case["name"]))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), Vec::<String>::new());
}

#[test]
fn streak_cases() {
    run_cases("streaks.json");
}

#[test]
fn loop_cases() {
    run_cases("loops.json");
}

#[test]
fn rule_cases() {
    run_cases("rules.json");
}
