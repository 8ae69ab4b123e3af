//! The morning's verdict on a night: `check --since`, and the runs that never got to work.

use serde_json::{Value, json};

use crate::stuck_runs::{scheduled, session};
use crate::support::Sandbox;
use crate::support::past::{HOUR, PastSession};
use crate::support::state::{assert_mentions, failure};
use crate::support::steps::merged;
use crate::worktrees::from;

fn look() -> Value {
    json!({"bash": "cat notes.md", "ok": "notes"})
}

fn job(sandbox: &mut Sandbox, name: &str, id: &str, work: &[Value]) {
    sandbox.set("RETRY_BREAKER_JOB", name);
    session(sandbox, id, &format!("Do {id}."), work);
    sandbox.let_pass(HOUR);
}

/// The code, and each job's name, state and number of runs.
fn night(sandbox: &Sandbox, since: &str) -> (i32, Value) {
    let ran = sandbox.run(&["check", "--since", since, "--json"]);
    let verdict: Value = ran.stdout.parse().unwrap();
    let jobs = verdict["jobs"].as_array().unwrap().iter();
    (ran.code, jobs.map(|job| json!([job["name"], job["state"], job["runs"]])).collect())
}

fn dies(sandbox: &Sandbox, id: &str, error: &str) {
    let death = json!({"hook_event_name": "StopFailure", "error": error});
    for step in [json!({"prompt": "Review."}), death, json!({"hook_event_name": "SessionEnd"})] {
        sandbox.step(merged(step, &json!({"session": id})));
    }
}

#[test]
fn every_run_of_the_time_counts_in_every_worktree_and_the_highest_code_wins() {
    let mut sandbox = scheduled(&["mode block"]);
    sandbox.git(&["init", "--quiet"]);
    sandbox.git(&["commit", "--quiet", "--allow-empty", "--message", "Start"]);
    sandbox.git(&["worktree", "add", "--quiet", "../feature"]);
    let feature = sandbox.root.join("feature");
    sandbox.set("RETRY_BREAKER_JOB", "migrate");
    from(&mut sandbox, &feature, |there| session(there, "a", "Migrate.", &vec![failure(); 9]));
    sandbox.let_pass(HOUR);
    job(&mut sandbox, "sync", "b", &vec![failure(); 3]);
    job(&mut sandbox, "sync", "c", &[look()]);
    job(&mut sandbox, "notes", "d", &[look()]);

    let all = json!([["migrate", "parked", 1], ["sync", "loop", 2], ["notes", "fine", 1]]);
    assert_eq!(night(&sandbox, "12h"), (4, all));
    assert_eq!(night(&sandbox, "3h30m").0, 3);
    assert_eq!(night(&sandbox, "90m"), (0, json!([["notes", "fine", 1]])));
    assert_eq!(night(&sandbox, "5m"), (0, json!([])));
    assert_eq!(sandbox.run(&["check", "--since", "12h", "--name", "sync"]).code, 3);
    let lines = sandbox.run(&["check", "--since", "12h"]).stdout;
    assert_mentions(&lines, &["parked  migrate", "loop  sync  2 runs", "fine  notes  1 run"]);

    let plain = sandbox.run(&["check"]).ok();
    assert!(plain.contains("1 other session is parked") && !plain.contains("nothing is paused"));
}

#[test]
fn a_job_whose_runs_keep_dying_is_stuck_until_one_gets_an_answer() {
    let sandbox = scheduled(&["mode block"]);
    dies(&sandbox, "a", "rate_limit");
    assert_eq!(sandbox.run(&["check"]).code, 0);
    assert_eq!(night(&sandbox, "1h"), (3, json!([[null, "api-error", 1]])));
    dies(&sandbox, "b", "rate_limit");
    dies(&sandbox, "c", "authentication_failed");
    let ran = sandbox.run(&["check"]);
    assert_eq!(ran.code, 3);
    assert_mentions(&ran.stdout, &["3 runs in a row were ended by", "authentication_failed"]);
    assert_mentions(&sandbox.run(&["card"]).ok(), &["usage limit and its login", "no calls"]);

    assert!(session(&sandbox, "d", "Review.", &[look()])[0].stopped.is_none());
    assert_eq!(sandbox.run(&["check"]).code, 0);
}

#[test]
fn the_report_says_that_the_api_ended_a_run() {
    let sandbox = Sandbox::new();
    let death = json!({"isApiErrorMessage": true, "error": "rate_limit"});
    let started = |id| PastSession::new(&sandbox, id, 60).scripted().play(json!([{"prompt": id}]));
    let dead =
        |id| started(id).with(death.clone()).play(json!([{"answer": "You've hit your limit"}]));
    dead("dead").write(&sandbox);
    let went_on = dead("revived").with(json!({"isApiErrorMessage": false}));
    went_on.play(json!([look(), {"answer": "Done."}])).write(&sandbox);
    let report = sandbox.report(&["--since", "12h"]);
    let runs = report["runs"].as_array().unwrap().iter();
    let runs: Value = runs.map(|run| json!([run["task"], run["outcome"]])).collect();
    assert_eq!(runs, json!([["dead", "api-error"], ["revived", "no-change"]]));
    assert_mentions(report["runs"][0]["reason"].as_str().unwrap(), &["rate_limit"]);
}

#[cfg(unix)]
#[test]
fn runs_that_were_refused_are_in_the_report_and_the_verdict() {
    let sandbox = scheduled(&["mode block"]);
    sandbox.run(&["install"]).ok();
    for n in 0..4 {
        session(&sandbox, &format!("run-{n}"), "Migrate.", &[failure()]);
    }
    assert_eq!(sandbox.run(&["run", "--", "echo", "Migrate."]).code, 4);
    sandbox.run(&["pause", "holiday"]).ok();
    assert_eq!(sandbox.run(&["run", "--name", "notes", "--", "true"]).code, 4);
    sandbox.run(&["resume"]).ok();

    assert_eq!(night(&sandbox, "1h"), (4, json!([[null, "refused", 3], ["notes", "refused", 0]])));
    let report = sandbox.report(&["--since", "1h"]);
    let runs = report["runs"].as_array().unwrap();
    assert_eq!(runs.iter().filter(|run| run["outcome"] == "refused").count(), 3);
    let shown = sandbox.run(&["report", "--since", "1h"]).ok();
    assert_mentions(&shown, &["3 runs in a row ended on the same failure", "job notes", "holiday"]);
}
