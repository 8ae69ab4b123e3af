//! Loops across runs, timers and forced turns, and a day's budget, on the real client.

use serde_json::json;

use crate::model::{TOKENS_PER_TURN, Turn, bash};
use crate::screen::Screen;
use crate::stage::{Stage, assert_requests, failures, successes};
use crate::support::Ran;

const TASK: &str = "Do the task.";

/// The exit code, and how many requests reached the model.
fn guarded(stage: &Stage, script: Vec<Turn>) -> (i32, usize) {
    stage.model.play(script);
    let ran = stage.sandbox.run(&["run", "--", &stage.client, "-p", TASK]);
    println!("{ran:?}");
    (ran.code, stage.model.requests().len())
}

fn bare(stage: &Stage, script: Vec<Turn>) -> (Ran, usize) {
    stage.model.play(script);
    (stage.claude(&["-p", TASK]), stage.model.requests().len())
}

#[test]
#[ignore = "needs the real client"]
fn six_runs_that_fail_alike_reach_the_model_three_times_and_go_on_after_resume() {
    let stage = Stage::in_mode("observe");
    let runs = [(); 6].map(|()| guarded(&stage, failures(1)));
    assert_eq!(runs, [(0, 2), (0, 2), (0, 2), (4, 0), (4, 0), (4, 0)]);
    assert_eq!(stage.check(), 3);

    // Without `run` the mode is observe, in which the model is told instead.
    assert_eq!(bare(&stage, failures(1)).1, 2);
    assert_eq!(stage.first_request_with("3 runs in a row ended on the same failure"), Some(1));

    stage.sandbox.run(&["mode", "block"]).ok();
    let (refused, requests) = bare(&stage, failures(1));
    assert!(requests == 0 && refused.stdout.contains("retry-breaker card"), "{refused:?}");

    stage.sandbox.run(&["resume"]).ok();
    assert_eq!(guarded(&stage, failures(1)), (0, 2));
}

#[test]
#[ignore = "needs the real client"]
fn two_schedules_in_one_project_are_judged_apart() {
    let stage = Stage::in_mode("observe");
    let run = |name: &[&str], prompt: &str, script| {
        stage.model.play(script);
        let command = [&["run"], name, &["--", &stage.client, "-p", prompt]].concat();
        (stage.sandbox.run(&command).code, stage.model.requests().len())
    };
    for day in 1..=4 {
        let stuck = run(&["--name", "build"], &format!("Build on day {day}."), failures(1));
        assert_eq!(stuck, if day < 4 { (0, 2) } else { (4, 0) });
        assert_eq!(run(&[], "Write the digest.", successes(1)), (0, 2));
    }
    assert_eq!(stage.sandbox.run(&["check", "--name", "build"]).code, 3);
    stage.sandbox.run(&["resume", "--name", "build"]).ok();
    assert_eq!(run(&["--name", "build"], "Build again.", failures(1)), (0, 2));
}

#[test]
#[ignore = "needs the real client"]
fn a_stop_hook_that_never_lets_go_ends_within_10_requests() {
    let with_a_call_each = (0..20).flat_map(|_| [bash("cat notes.txt"), Turn::Finish]).collect();
    for script in [Vec::new(), with_a_call_each] {
        let stage = Stage::in_mode("observe");
        let hook = json!({"type": "command", "command": "echo 'Keep going.' >&2; exit 2"});
        let settings = json!({"hooks": {"Stop": [{"hooks": [hook]}]}});
        stage.sandbox.write(".claude/settings.local.json", settings.to_string());
        stage.sandbox.run(&["config", "rules.repeat", "off"]).ok();
        assert_eq!(guarded(&stage, script).0, 4);
        assert_requests("a Stop hook that never lets go", &stage.model.requests(), 10);
        assert_eq!(stage.sandbox.log()[0]["rule"], "idle-turns");
        assert!(stage.sandbox.run(&["replay"]).ok().contains("3 forced turns in a row"));
    }
}

#[test]
#[ignore = "needs the real client"]
fn a_daily_budget_stops_the_run_that_passes_it_and_the_next() {
    let stage = Stage::in_mode("block");
    stage.sandbox.run(&["config", "budget.daily-tokens", &(6 * TOKENS_PER_TURN).to_string()]).ok();
    assert_eq!(guarded(&stage, successes(2)), (0, 3));
    let (code, requests) = guarded(&stage, successes(30));
    assert!(code == 4 && (3..=5).contains(&requests), "{code} after {requests} requests");
    assert_eq!(guarded(&stage, successes(2)), (4, 0));
    assert_eq!(bare(&stage, successes(2)).1, 0);
}

#[test]
#[ignore = "needs the real client"]
fn a_timer_that_repeats_a_failing_command_is_reported() {
    let stage = Stage::in_mode("observe");
    let screen = Screen::open(&stage, 200, &["--allowedTools", "CronCreate"]);
    // A timer fires once a minute at most, so three of them stand for three rounds of one.
    let timer =
        Turn::Call("CronCreate", json!({"cron": "* * * * *", "prompt": "Check the build."}));
    let rounds = (0..3).flat_map(|_| [bash("sh build.sh"), Turn::Finish]);
    stage.model.play([vec![timer; 3], vec![Turn::Finish], rounds.collect()].concat());
    screen.send("Watch the build.");
    screen.wait_for("Finished.");
    screen.wait_until("the first round", || stage.runs() > 0);
    screen.wait_for("3 runs in a row ended on the same failure");
    assert_eq!((stage.runs(), stage.check()), (3, 3));
}
