//! `run`, around shell scripts that stand in for the client.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};

use crate::support::steps::Call;
use crate::support::{BINARY, Ran, SESSION, Sandbox};
use serde_json::json;

fn wired() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&["install"]).ok();
    sandbox
}

fn guard(sandbox: &Sandbox, options: &[&str], script: &str) -> Ran {
    sandbox.run(&[&["run"], options, &["--", "bash", "-c", script]].concat())
}

/// A script that reports this many failures of one call to the hook.
fn failing(sandbox: &Sandbox, times: usize) -> String {
    let calls = (0..times)
        .map(|_| Call::of(&json!({"bash": "make", "fail": "Exit code 2\nerror: no rule"})));
    let events = calls.flat_map(|call| [call.pre_event(), call.post_event().unwrap()]);
    let lines: String = events.map(|event| format!("{}\n", sandbox.complete(&event))).collect();
    sandbox.write("../events", lines);
    "while read -r event; do retry-breaker hook <<<\"$event\" >/dev/null; done <../events"
        .to_owned()
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, args: &[&str], code: i32, cause: &str) {
    let ran = sandbox.run(&[&["run"], args].concat());
    assert!(ran.code == code && ran.stderr.contains(cause) && ran.stdout.is_empty(), "{ran:?}");
}

fn signal(sandbox: &Sandbox, name: &str, pid: impl ToString) -> bool {
    Ran::of(sandbox.program("sh").args(["-c", "kill -$0 $1", name, &pid.to_string()]), b"").code
        == 0
}

/// Starts a command and waits for its first line.
fn started(command: &mut Command) -> (Child, impl Read + use<>) {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    output.read_line(&mut String::new()).unwrap();
    (child, output)
}

#[test]
fn it_does_not_start_what_it_cannot_run() {
    let sandbox = wired();
    assert_refused(&sandbox, &["--", "no-such-client"], 1, "`no-such-client` is not on this PATH");
    assert_refused(
        &sandbox,
        &["--", "./no-such-client"],
        1,
        "does not exist, or is not executable",
    );
    assert_refused(
        &sandbox,
        &["--require", "sh", "--require", "no-such-tool", "--", "echo"],
        1,
        "`no-such-tool`",
    );
    assert_refused(&sandbox, &["--stall", "soon", "--", "echo"], 2, "like 90s");
    assert_refused(&sandbox, &["--mode", "strict", "--", "echo"], 2, "observe");
    sandbox.run(&["pause", "lunch"]).ok();
    assert_refused(&sandbox, &["--", "echo"], 4, "lunch");
}

#[test]
fn it_does_not_start_what_nothing_would_guard() {
    let mut sandbox = Sandbox::new();
    assert_refused(&sandbox, &["--", "echo"], 1, "run `retry-breaker install`");
    sandbox.run(&["run", "--", "echo", "--settings=elsewhere.json"]).ok();
    sandbox.write(".claude/settings.json", "{,}");
    assert_refused(&sandbox, &["--", "echo"], 1, "line 1 column 2");

    sandbox = wired();
    assert_refused(&sandbox, &["--", "echo", "--bare"], 1, "skip all hooks");
    sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    assert_refused(&sandbox, &["--", "echo"], 1, "disableAllHooks");

    sandbox = wired();
    sandbox.set("PATH", "/usr/bin:/bin");
    assert_refused(&sandbox, &["--", "echo"], 1, "a retry-breaker that is not on this PATH");

    sandbox = wired();
    sandbox.project = sandbox.write("web/file", "").parent().unwrap().to_owned();
    assert_refused(&sandbox, &["--", "echo"], 1, "change to that folder");
    sandbox.run(&["install", "--local"]).ok();
    sandbox.run(&["run", "--", "echo"]).ok();
}

#[test]
fn input_output_and_the_exit_code_pass_through() {
    let sandbox = wired();
    let script = "cat; seq 100000; printf '\\033[1m%s' \"$RETRY_BREAKER_MODE\" >&2; exit 7";
    let ran = Ran::of(&mut sandbox.command(&["run", "--", "sh", "-c", script]), b"typed\n");
    assert_eq!((ran.code, ran.stderr.as_str()), (7, "\x1b[1mblock"));
    assert!(ran.stdout.starts_with("typed\n1\n") && ran.stdout.ends_with("\n100000\n"));
    assert_eq!(guard(&sandbox, &[], "kill -TERM $$").code, 128 + 15);
    assert_eq!(std::fs::read_dir(sandbox.store.join("runs")).unwrap().count(), 0);
}

#[test]
fn signals_pass_through() {
    let sandbox = wired();
    let script = "trap 'exit 9' TERM; echo ready; while :; do sleep 0.1; done";
    let (mut run, _output) = started(&mut sandbox.command(&["run", "--", "sh", "-c", script]));
    assert!(signal(&sandbox, "TERM", run.id()));
    assert_eq!(run.wait().unwrap().code(), Some(9));
}

#[test]
fn under_nohup_a_hangup_stays_ignored() {
    let sandbox = wired();
    let script = "echo ready; kill -HUP $PPID $$; sleep 0.2; exit 9";
    assert_eq!(
        Ran::of(sandbox.program("nohup").args([BINARY, "run", "--", "sh", "-c", script]), b"").code,
        9
    );
}

#[test]
fn a_parked_run_exits_4_and_does_not_hold_up_the_next() {
    let sandbox = wired();
    assert_eq!(guard(&sandbox, &["--mode", "observe"], &failing(&sandbox, 7)).code, 0);
    let ran = guard(&sandbox, &[], &failing(&sandbox, 7));
    assert!(ran.code == 4 && ran.stderr.contains("error: no rule"), "{ran:?}");
    assert!(ran.stderr.contains(&format!("`retry-breaker card {SESSION}`")));
    assert_eq!(guard(&sandbox, &[], "true").code, 0);
}

#[test]
fn a_run_that_the_kill_switch_stops_exits_4() {
    let sandbox = wired();
    let ran =
        guard(&sandbox, &[], &format!("echo freeze >PAUSED; {}; rm PAUSED", failing(&sandbox, 1)));
    assert!(ran.code == 4 && ran.stderr.contains("freeze"), "{ran:?}");
}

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
fn a_process_left_holding_the_output_does_not_hold_up_the_exit() {
    let sandbox = wired();
    let pid = guard(&sandbox, &[], "sleep 600 & echo $!").ok();
    assert!(signal(&sandbox, "TERM", pid.trim()), "it was left running");
}
