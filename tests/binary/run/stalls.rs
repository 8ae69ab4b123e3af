//! What is a stall, and what is not.

use super::*;

#[test]
fn a_stall_ends_the_whole_tree_even_if_it_ignores_termination() {
    let sandbox = wired();
    let tree = "set -m; trap '' TERM; sleep 600 & echo $$ $! >../pids; wait";
    let ran = guard(&sandbox, &["--stall", "2s"], &format!("{}; {tree}", failing(&sandbox, 1)));
    assert!(ran.code == 5 && ran.stderr.contains("no sign of life for 2s"), "{ran:?}");
    assert_eq!(
        sandbox
            .read("../pids")
            .split_whitespace()
            .map(|pid| signal(&sandbox, "0", pid))
            .collect::<Vec<_>>(),
        [false; 2]
    );
    assert_eq!(
        (sandbox.run(&["check"]).code, &sandbox.log()[0]["session_id"]),
        (5, &json!(SESSION))
    );
    sandbox.run(&["resume"]).ok();
    assert_eq!(sandbox.run(&["check"]).code, 0);
}

#[test]
fn a_stall_before_any_hook_spoke_still_has_a_card() {
    let sandbox = wired();
    let ran = guard(&sandbox, &["--stall", "1s"], "sleep 600");
    assert_eq!(ran.code, 5);
    let command: Vec<&str> = ran.stderr.split('`').nth(1).unwrap().split(' ').skip(1).collect();
    assert!(sandbox.run(&command).ok().contains("stalled"));
}

#[test]
fn output_hook_events_transcript_growth_and_work_are_each_a_sign_of_life() {
    let signs = [
        "echo .; sleep 0.5",
        "retry-breaker hook <../event; sleep 0.5",
        "echo >>../home/transcript.jsonl; sleep 0.5",
        "while ((SECONDS < 5)); do :; done",
    ];
    std::thread::scope(|scope| {
        for sign in signs {
            scope.spawn(move || {
                let sandbox = wired();
                sandbox.write(
                    "../event",
                    sandbox.complete(&json!({"hook_event_name": "Stop"})).to_string(),
                );
                let script =
                    format!("retry-breaker hook <../event; while ((SECONDS < 5)); do {sign}; done");
                assert_eq!(guard(&sandbox, &["--stall", "3s"], &script).code, 0, "{sign}");
            });
        }
    });
}

#[test]
fn an_orphan_that_has_ended_does_not_seem_alive() {
    let script = "pid=$(sleep 0.1 >/dev/null & echo $!); for _ in $(seq 100); do kill -0 $pid || exit 0; sleep 0.1; done; exit 1";
    assert_eq!(guard(&wired(), &[], script).code, 0);
}

#[test]
fn a_nested_runs_events_reach_the_outer_one() {
    let sandbox = wired();
    let script = format!("while ((SECONDS < 6)); do {}; sleep 0.5; done", one_event(&sandbox));
    sandbox.run(&["run", "--stall", "3s", "--", BINARY, "run", "--", "bash", "-c", &script]).ok();
    sandbox.script("claude", &format!("retry-breaker run -- sh -c '{}'", one_event(&sandbox)));
    sandbox.run(&["run", "--", "claude"]).ok();
}

#[test]
fn time_spent_suspended_is_no_stall() {
    let sandbox = wired();
    let script = "echo ready; read -r _";
    let mut command = sandbox.command(&["run", "--stall", "3s", "--", "sh", "-c", script]);
    let (mut run, _output) = started(command.process_group(0));
    let group = format!("-{}", run.id());
    sleep(Duration::from_secs(1));
    assert!(signal(&sandbox, "STOP", &group));
    sleep(Duration::from_secs(4));
    assert!(signal(&sandbox, "CONT", &group));
    sleep(Duration::from_millis(200));
    run.stdin.take().unwrap().write_all(b"\n").unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(0));
}

#[test]
fn waiting_for_a_slow_reader_is_no_stall() {
    let line = "retry-breaker run --stall 1s -- head -c 1000000 /dev/zero | (sleep 3; wc -c)";
    assert_eq!(in_shell(&wired(), line).ok().trim(), "1000000");
}
