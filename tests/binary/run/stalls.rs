//! What is a stall, and what is not.

use super::*;

#[test]
fn a_stall_ends_the_whole_tree_even_if_it_ignores_termination() {
    with_time_enough(|seconds| {
        let limit = &format!("{seconds}s");
        let sandbox = wired();
        let tree = "set -m; trap '' TERM; sleep 600 & echo $$ $! >../pids; wait";
        let ran =
            guard(&sandbox, &["--stall", limit], &format!("{}; {tree}", failing(&sandbox, 1)));
        assert!(
            ran.code == 5 && ran.stderr.contains(&format!("no sign of life for {limit}")),
            "{ran:?}"
        );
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
    });
}

#[test]
fn a_stall_before_any_hook_spoke_still_has_a_card() {
    let sandbox = wired();
    let ran = guard(&sandbox, &["--stall", "1s"], "sleep 600");
    assert_eq!(ran.code, 5);
    let command: Vec<&str> = ran.stderr.split('`').nth(1).unwrap().split(' ').skip(1).collect();
    assert!(sandbox.run(&command).ok().contains("stalled"));
}

/// A script that does something five times a second, for well over `seconds`.
fn repeating(action: &str, seconds: u64) -> String {
    format!("while ((SECONDS <= 2 * {seconds})); do {action}; sleep 0.2; done")
}

#[test]
fn output_hook_events_transcript_growth_and_work_are_each_a_sign_of_life() {
    for sign in [
        "echo .", "retry-breaker hook <../event", "echo >>../home/transcript.jsonl",
        "for _ in {1..50000}; do :; done",
    ] {
        with_time_enough(|seconds| {
            let sandbox = wired();
            let script = format!("{}; {}", one_event(&sandbox), repeating(sign, seconds));
            let ran = guard(&sandbox, &["--stall", &format!("{seconds}s")], &script);
            assert_eq!(ran.code, 0, "{sign}");
        });
    }
}

#[test]
fn an_orphan_that_has_ended_does_not_seem_alive() {
    let script = "pid=$(sleep 0.1 >/dev/null & echo $!); for _ in $(seq 3000); do kill -0 $pid || exit 0; sleep 0.1; done; exit 1";
    assert_eq!(guard(&wired(), &[], script).code, 0);
}

#[test]
fn a_nested_runs_events_reach_the_outer_one() {
    with_time_enough(|seconds| {
        let limit = &format!("{seconds}s");
        let sandbox = wired();
        let script = repeating(one_event(&sandbox), seconds);
        sandbox
            .run(&["run", "--stall", limit, "--", BINARY, "run", "--", "bash", "-c", &script])
            .ok();
        sandbox.script("claude", &format!("retry-breaker run -- sh -c '{}'", one_event(&sandbox)));
        sandbox.run(&["run", "--", "claude"]).ok();
    });
}

#[test]
fn time_spent_suspended_is_no_stall() {
    with_time_enough(|seconds| {
        let limit = &format!("{seconds}s");
        let sandbox = wired();
        let script = "echo ready; read -r _";
        let mut command = sandbox.command(&["run", "--stall", limit, "--", "sh", "-c", script]);
        let (mut run, _output) = started(command.process_group(0));
        let group = format!("-{}", run.id());
        assert!(signal(&sandbox, "STOP", &group));
        sleep(Duration::from_secs(2 * seconds));
        assert!(signal(&sandbox, "CONT", &group));
        // Long enough for a look at the signs of life, and well short of the limit.
        sleep(Duration::from_secs(seconds) / 3);
        run.stdin.take().unwrap().write_all(b"\n").unwrap();
        assert_eq!(run.wait().unwrap().code(), Some(0));
    });
}

#[test]
fn waiting_for_a_slow_reader_is_no_stall() {
    with_time_enough(|seconds| {
        let limit = &format!("{seconds}s");
        let line = &format!(
            "retry-breaker run --stall {limit} -- head -c 1000000 /dev/zero | (sleep {}; wc -c)",
            2 * seconds
        );
        assert_eq!(in_shell(&wired(), line).ok().trim(), "1000000");
    });
}
