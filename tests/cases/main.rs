//! What is and is not a loop: each case in `fixtures/cases` is a test named `FILE::NAME`.
//!
//! A case's `warn_at` is the step of the first warning, a range of steps, or null for silence. A
//! case that warns names its `rule`. Its `stop_at` is the step of the first denial or parking in
//! `block` mode, in the same forms. It may leave either out, but a silent case is never stopped
//! unless it says so. Every case is also replayed as a transcript, which must show the incidents
//! that the hook logged.

mod generate;
mod in_process;
mod promises;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use in_process::InProcess;
use libtest_mimic::{Arguments, Failed, Trial};
use serde_json::{Value, json};
use support::past::PastSession;
use support::state::everything_under;
use support::steps::{first_warning, unroll};
use support::{SESSION, repository};

/// What the hook's log and `replay` must agree on.
const INCIDENT_FIELDS: [&str; 7] =
    ["session_id", "agent_id", "tool_use_id", "rule", "class", "count", "summary"];

fn main() -> ExitCode {
    let files = everything_under(&repository().join("fixtures/cases"));
    let trials = files.iter().flat_map(|file| trials_in(file)).chain(promises::trials()).collect();
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    libtest_mimic::run(&arguments, trials).exit_code()
}

fn trials_in(file: &Path) -> Vec<Trial> {
    let group = file.file_stem().unwrap().to_str().unwrap();
    let cases: Vec<Value> = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let trial = |case: Value| {
        let name = format!("{group}::{}", case["name"].as_str().unwrap());
        Trial::test(name, move || check(&case))
    };
    cases.into_iter().map(trial).collect()
}

fn check(case: &Value) -> Result<(), Failed> {
    let steps = numbered(unroll(&case["steps"]));
    let logged = check_warning(case, &steps)?;
    let is_silent = case.get("warn_at").is_some_and(Value::is_null);
    if case.get("stop_at").is_some() || is_silent {
        check_stop(&case["stop_at"], &steps)?;
    }
    check_recording(&logged, &steps)
}

/// Gives each call an id that tells its step, the same in every playing.
fn numbered(mut steps: Vec<Value>) -> Vec<Value> {
    for (step, number) in steps.iter_mut().zip(1..) {
        step["id"] = json!(format!("step_{number}"));
        let parallel = step.get_mut("parallel").and_then(Value::as_array_mut);
        for (call, part) in parallel.into_iter().flatten().zip(1..) {
            call["id"] = json!(format!("step_{number}_{part}"));
        }
    }
    steps
}

/// Every case starts in a session that is under way.
fn opening() -> [Value; 2] {
    [json!({"prompt": "start"}), json!({"bash": "pwd", "ok": "/repo"})]
}

/// Returns the logged incidents, the newest first.
fn check_warning(case: &Value, steps: &[Value]) -> Result<Vec<Value>, Failed> {
    let live = InProcess::new("observe");
    live.play(&opening());
    let said = live.play(steps);
    let logged = live.json_lines(&["log"]);
    if let Some(expected) = case.get("warn_at") {
        let step = first_warning(&said);
        let rule = logged.last().map_or(&Value::Null, |incident| &incident["rule"]);
        let replies: Vec<_> = said.iter().flat_map(|said| &said.replies).take(1).collect();
        if !is_at(expected, step) || case["rule"] != *rule || replies.is_empty() != step.is_none() {
            let wanted = format!("{} at {expected}", case["rule"]);
            let got = format!("{rule} at {}: {}", json!(step), json!(replies));
            return Err(format!("expected {wanted}, got {got}").into());
        }
    }
    Ok(logged)
}

fn check_stop(expected: &Value, steps: &[Value]) -> Result<(), Failed> {
    let live = InProcess::new("block");
    live.play(&opening());
    let said = live.play(steps);
    let stop = said.iter().zip(1..).find_map(|(said, step)| {
        let reason = said.denied.as_ref().or(said.stopped.as_ref())?;
        Some((step, reason))
    });
    if !is_at(expected, stop.map(|(step, _)| step)) {
        return Err(format!("expected a stop at {expected}, got {}", json!(stop)).into());
    }
    Ok(())
}

fn check_recording(logged: &[Value], steps: &[Value]) -> Result<(), Failed> {
    let steps = [&opening(), steps].concat();
    let session_of = |step: &Value| step["session"].as_str().unwrap_or(SESSION).to_owned();
    let recorded = InProcess::new("observe");
    let mut sessions: Vec<String> = steps.iter().map(session_of).collect();
    sessions.sort();
    sessions.dedup();
    for session in sessions {
        // A transcript has no row for a bare event.
        let is_own = |step: &&Value| session_of(step) == session && step.get("event").is_none();
        let own = steps.iter().filter(is_own).cloned().collect();
        PastSession::new(&recorded.sandbox, &session, 3600).play(own).write(&recorded.sandbox);
    }
    let replayed = essentials(&recorded.json_lines(&["replay", "--tripwires"]));
    let logged = essentials(logged);
    if replayed != logged {
        return Err(format!("the hook logged {logged:#?}\nbut replay found {replayed:#?}").into());
    }
    Ok(())
}

fn essentials(incidents: &[Value]) -> Vec<String> {
    let line = |incident: &Value| json!(INCIDENT_FIELDS.map(|name| &incident[name])).to_string();
    let mut lines: Vec<String> = incidents.iter().map(line).collect();
    lines.sort();
    lines
}

fn is_at(expected: &Value, step: Option<usize>) -> bool {
    let step = step.map(|step| step as u64);
    match expected {
        Value::Array(range) => (range[0].as_u64()..=range[1].as_u64()).contains(&step),
        _ => expected.as_u64() == step,
    }
}
