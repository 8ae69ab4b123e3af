//! What is and is not a loop, through the real binary.

use crate::support::steps::{Said, first_warning};
use crate::support::{Sandbox, repository};
use serde_json::{Value, json};

/// A case's `warn_at` is the step of the first warning, a range of steps, or null for silence. A
/// case that fires names its `rule`. Its `stop_at` is the step of the first denial or parking in
/// `block` mode, in the same forms. It may leave either out.
fn run_cases(file: &str) {
    let text = std::fs::read(repository().join("fixtures/cases").join(file)).unwrap();
    let cases: Vec<Value> = serde_json::from_slice(&text).unwrap();
    assert!(!cases.is_empty());
    let wrong = cases.iter().flat_map(|case| [wrong_warning(case), wrong_stop(case)]).flatten();
    assert_eq!(wrong.collect::<Vec<_>>(), Vec::<String>::new());
}

fn play(case: &Value, mode: &str) -> (Sandbox, Vec<Said>) {
    let mut sandbox = Sandbox::new();
    sandbox.set("RETRY_BREAKER_MODE", mode);
    sandbox.play(json!([{"prompt": "start"}, {"bash": "pwd", "ok": "/repo"}]));
    let said = sandbox.play(case["steps"].clone());
    (sandbox, said)
}

fn is_at(expected: &Value, step: Option<usize>) -> bool {
    let step = step.map(|step| step as u64);
    match expected {
        Value::Array(range) => (range[0].as_u64()..=range[1].as_u64()).contains(&step),
        _ => expected.as_u64() == step,
    }
}

fn wrong_warning(case: &Value) -> Option<String> {
    let expected = case.get("warn_at")?;
    let (sandbox, said) = play(case, "observe");
    let got = first_warning(&said);
    let rule = sandbox.log().pop().unwrap_or_default()["rule"].take();
    let speaks = said.iter().any(|said| !said.replies.is_empty());
    if is_at(expected, got) && case["rule"] == rule && speaks != expected.is_null() {
        return None;
    }
    Some(format!("{}: {rule} at {got:?}", case["name"]))
}

fn wrong_stop(case: &Value) -> Option<String> {
    let expected = case.get("stop_at")?;
    let (_, said) = play(case, "block");
    let stop = said.iter().position(|said| said.denied.is_some() || said.stopped.is_some());
    let got = stop.map(|at| at + 1);
    if is_at(expected, got) {
        return None;
    }
    Some(format!("{}: stopped at {got:?}", case["name"]))
}

#[test]
fn healthy_cases() {
    run_cases("healthy.json");
}

#[test]
fn deliberate_repetition_cases() {
    run_cases("deliberate.json");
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

#[test]
fn stuck_cases() {
    run_cases("stuck.json");
}

#[test]
fn novelty_cases() {
    run_cases("novelty.json");
}

#[test]
fn progress_cases() {
    run_cases("progress.json");
}

#[test]
fn variant_cases() {
    run_cases("variants.json");
}

#[test]
fn wide_cases() {
    run_cases("wide.json");
}
