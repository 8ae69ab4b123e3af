//! `retry-breaker run` around the real client.

use serde_json::json;

use crate::model::{TOKENS_PER_TURN, Turn, bash};
use crate::stage::{Stage, assert_requests, failures, successes};
use crate::support::Ran;

fn guard(stage: &Stage, stall: &str, script: Vec<Turn>) -> Ran {
    stage.model.play(script);
    stage.sandbox.run(&["run", "--stall", stall, "--", &stage.client, "-p", "Do the task."])
}

#[test]
#[ignore = "needs the real client"]
fn a_loop_exits_4_and_the_next_healthy_run_0() {
    let stage = Stage::in_mode("observe");
    let looped = guard(&stage, "15m", failures(100));
    assert_eq!((looped.code, stage.runs()), (4, 3), "{looped:?}");
    assert!(
        looped.stderr.contains("the widget is broken")
            && looped.stderr.contains("retry-breaker card")
    );

    let healthy = guard(&stage, "15m", successes(3));
    assert_eq!(
        (healthy.code, healthy.stdout.as_str(), healthy.stderr.as_str()),
        (0, "Finished.\n", "")
    );
}

#[test]
#[ignore = "needs the real client"]
fn a_hanging_model_exits_5_and_leaves_no_process() {
    let stage = Stage::in_mode("observe");
    let leave_a_sleeper = bash("nohup sleep 600 >/dev/null 2>&1 & echo $! $PPID > ../pids");
    let ran = guard(&stage, "8s", vec![leave_a_sleeper, Turn::Hang]);
    assert_eq!((ran.code, stage.model.requests().len(), stage.check()), (5, 2, 5), "{ran:?}");
    let pids = stage.sandbox.read("../pids");
    assert_eq!(pids.split_whitespace().count(), 2);
    for pid in pids.split_whitespace() {
        // One that has ended is listed as a zombie until it is waited for.
        let state =
            Ran::of(stage.sandbox.program("ps").args(["-o", "stat=", "-p", pid]), b"").stdout;
        assert!(state.is_empty() || state.starts_with('Z'), "{pid} lives: {state}");
    }
}

#[test]
#[ignore = "needs the real client"]
fn a_busy_command_may_outlast_the_stall_limit() {
    let stage = Stage::in_mode("observe");
    stage.sandbox.write("spin.sh", "while [ $SECONDS -lt 16 ]; do :; done\necho ran >> ../runs\n");
    let ran = guard(&stage, "8s", vec![bash("bash spin.sh")]);
    assert_eq!((ran.code, stage.runs()), (0, 1), "{ran:?}");
}

#[test]
#[ignore = "needs the real client"]
fn a_token_budget_parks_within_two_requests_of_being_passed() {
    let stage = Stage::in_mode("observe");
    let passed_by_the_10th_request = 10 * TOKENS_PER_TURN - 1;
    stage.sandbox.run(&["config", "budget.tokens", &passed_by_the_10th_request.to_string()]).ok();
    let ran = guard(&stage, "15m", successes(50));
    assert!(ran.code == 4 && ran.stderr.contains("budget"), "{ran:?}");
    assert!(stage.model.requests().len() >= 10);
    assert_requests("a token budget passed by the 10th request", &stage.model.requests(), 12);
}

#[test]
#[ignore = "needs the real client"]
fn a_run_in_which_no_hook_ran_exits_1() {
    let stage = Stage::in_mode("observe");
    stage.model.play(successes(1));
    let flags = ["-p", "Do the task.", "--settings", r#"{"disableAllHooks": true}"#];
    let ran = stage.sandbox.run(&[&["run", "--", &stage.client], &flags[..]].concat());
    assert!(ran.code == 1 && ran.stderr.contains("no hook event came"), "{ran:?}");
    assert_eq!(stage.runs(), 1);
}

#[test]
#[ignore = "needs the real client"]
fn a_loop_beside_a_background_job_ends_the_job_and_exits_4() {
    let stage = Stage::in_mode("observe");
    let job = json!({"command": "echo $$ > ../pid; exec sleep 600", "run_in_background": true});
    let ran = guard(&stage, "2m", [vec![Turn::Call("Bash", job)], failures(100)].concat());
    assert!(ran.code == 4 && ran.stderr.contains("the widget is broken"), "{ran:?}");
    let is_alive = Ran::of(stage.sandbox.program("sh").args(["-c", "kill -0 $(cat ../pid)"]), b"");
    assert_ne!(is_alive.code, 0);
}

#[test]
#[ignore = "needs the real client"]
fn a_run_past_its_time_exits_4_with_its_session_parked() {
    let stage = Stage::in_mode("observe");
    stage.model.play((0..600).map(|step| bash(&format!("sleep 1; echo {step}"))).collect());
    let command = ["run", "--max-time", "15s", "--", &stage.client, "-p", "Do the task."];
    let ran = stage.sandbox.run(&command);
    assert_eq!((ran.code, stage.check()), (4, 4), "{ran:?}");
    assert_requests("a run with a time limit of 15 seconds", &stage.model.requests(), 20);
}
