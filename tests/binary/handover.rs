//! What `card --prompt` hands to a fresh session.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::past::{HOUR, PastSession};
use crate::support::state::assert_mentions;

const FIRST_TASK: &str = "Add tax to the cart total, test first.";
const TASK: &str =
    "Totals must round half up. Keep the signature of total(). What are the options?";

fn ask(text: &str) -> Value {
    json!({"prompt": text})
}

fn answer() -> Value {
    json!({"answer": "Done."})
}

fn edit(version: usize) -> Value {
    json!({"edit": ["cart.py", format!("v{version}"), format!("v{}", version + 1)]})
}

fn commit() -> Value {
    json!({"bash": "git commit -am tax", "ok": "[main c36d0be] tax"})
}

fn pytest(failing: &[&str]) -> Value {
    let line = |test| format!("FAILED tests/test_cart.py::{test} - assert 1.0 == 1.01\n");
    let lines: String = failing.iter().map(line).collect();
    match failing.len() {
        0 => json!({"bash": "pytest -q", "ok": "3 passed in 0.02s"}),
        count => {
            json!({"bash": "pytest -q", "fail": format!("Exit code 1\n{lines}{count} failed in 0.02s")})
        }
    }
}

/// Runs `card` on a session that took these steps and then failed to fix these tests four times.
fn card_after(steps: Vec<Value>, failing: &[&str], flags: &[&str]) -> String {
    let sandbox = Sandbox::new();
    let stuck = (1..5).flat_map(|version| [edit(version), pytest(failing)]);
    let steps = steps.into_iter().chain(stuck).collect();
    let file = PastSession::new(&sandbox, "stuck", HOUR).play(steps).write(&sandbox);
    sandbox.run(&[&["card", "--transcript", file.to_str().unwrap()], flags].concat()).ok()
}

fn prompt_after(steps: Vec<Value>) -> String {
    card_after(steps, &["test_round"], &["--prompt"])
}

fn requests_after(steps: Vec<Value>) -> Value {
    card_after(steps, &["test_round"], &["--json"]).parse::<Value>().unwrap()["requests"].take()
}

#[test]
fn the_prompt_has_the_requests_since_the_last_commit_and_what_was_tried() {
    let prompt = prompt_after(vec![
        ask(FIRST_TASK),
        edit(0),
        commit(),
        answer(),
        ask("thanks"),
        answer(),
        ask(TASK),
        answer(),
        ask("ok go with B"),
        edit(9),
        pytest(&["test_round"]),
        answer(),
        ask("still wrong, try again"),
    ]);
    let requests =
        format!("Goal:\n{TASK}\n\nThen:\nok go with B\n\nThen:\nstill wrong, try again\n");
    assert!(prompt.starts_with(&requests) && !prompt.contains("tax"), "{prompt}");
    assert_mentions(&prompt, &["tried: Edited `cart.py`; still failing: ", "Verify with: "]);
}

#[test]
fn a_request_that_leans_on_finished_work_keeps_that_work_as_the_goal() {
    for follow_up in [
        "that is not what I asked for at all", "The total is still off.", "why?",
        "This doesn't work for an empty cart.", "Please carry on with the next step.",
        "Now it rounds down.", "Sure, go with option B then", "ok now do the same for orders",
    ] {
        let steps = vec![ask(TASK), edit(0), pytest(&[]), commit(), answer(), ask(follow_up)];
        assert_eq!(requests_after(steps), json!([TASK, follow_up]));
    }
}

#[test]
fn a_task_of_its_own_may_follow_an_assent() {
    let next = "Ok, now make the totals round half up.";
    assert_eq!(
        requests_after(vec![ask(FIRST_TASK), edit(0), commit(), answer(), ask(next)]),
        json!([next])
    );
}

#[test]
fn work_is_not_finished_by_a_commit_on_the_way() {
    let more = "Also cover negative totals in the tests.";
    for on_the_way in [vec![commit(), edit(8), answer()], vec![commit()], vec![answer()]] {
        let steps = [vec![ask(TASK), edit(0)], on_the_way, vec![ask(more)]].concat();
        assert_eq!(requests_after(steps), json!([TASK, more]));
    }
}

#[test]
fn work_that_passed_but_was_not_committed_is_named_and_is_not_the_goal() {
    let prompt = prompt_after(vec![ask(FIRST_TASK), edit(0), pytest(&[]), answer(), ask(TASK)]);
    let expected =
        format!("Goal:\n{TASK}\n\nAlready done before that, and not committed:\n{FIRST_TASK}");
    assert!(prompt.starts_with(&expected), "{prompt}");
}

#[test]
fn of_many_requests_the_first_the_latest_and_those_that_say_most_are_kept() {
    let constraint = "Whatever you do, add no dependency to the project.";
    let nags = (0..40).flat_map(|number| [ask(&format!("no, try {number}")), answer()]);
    let steps = [ask(TASK), answer(), ask(constraint), answer()].into_iter().chain(nags).collect();
    let prompt = prompt_after(steps);
    assert_mentions(&prompt, &[TASK, constraint, "try 39", "Left out here: 30 other requests."]);

    let essay = |number| [ask(&format!("{number} {}", "word ".repeat(5000))), answer()];
    assert!(prompt_after((0..30).flat_map(essay).collect()).len() < 16_000);
}

#[test]
fn the_plan_is_the_one_that_was_agreed_to_for_this_work() {
    let plan = |text: &str, outcome: &str| json!({"tool": "ExitPlanMode", "input": {"plan": text}, outcome: "The person has answered."});
    let first =
        vec![ask(FIRST_TASK), plan("Add a rate.", "ok"), edit(0), commit(), answer(), ask(TASK)];
    assert!(!prompt_after(first.clone()).contains("plan"));
    let plans = vec![plan("Use Decimal.", "ok"), plan("Use floats.", "denied")];
    let prompt = prompt_after([first, plans].concat());
    assert!(prompt.contains("agreed:\nUse Decimal.") && !prompt.contains("floats"), "{prompt}");
}

#[test]
fn a_test_that_was_red_before_verifies_only_work_that_asked_for_it() {
    let verify = |request: &str, later: &[&str]| {
        let card = card_after(vec![ask(request), pytest(&["test_legacy"])], later, &["--json"]);
        card.parse::<Value>().unwrap()["resolution"]["verify"].take()
    };
    let only = |test| json!(format!("pytest tests/test_cart.py::{test}"));
    let both = ["test_round", "test_legacy"];
    assert_eq!(verify("Rename total to amount.", &["test_legacy"]), Value::Null);
    assert_eq!(verify("Fix the total and add a test.", &["test_legacy"]), Value::Null);
    assert_eq!(verify(TASK, &both), only("test_round"));
    assert_eq!(verify("Fix the failing tests. Ignore test_legacy.", &both), only("test_round"));
    assert_eq!(verify("Fix the failing tests.", &["test_legacy"]), only("test_legacy"));
    assert_eq!(verify("Run the tests and make them pass", &["test_legacy"]), only("test_legacy"));
    assert_eq!(verify("Legacy carts come out wrong.", &["test_legacy"]), only("test_legacy"));
}

#[test]
fn the_card_has_no_empty_section_and_no_name_of_a_class() {
    let card = card_after(vec![ask(TASK)], &["test_round"], &[]);
    for absent in ["none recorded", "dead-end", "What waits behind it", "Commits made"] {
        assert!(!card.contains(absent), "{absent} in {card}");
    }
}
