//! `run`, around shell scripts that stand in for the client.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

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

/// A script that tries one failing call this many times, as a client would.
fn failing(sandbox: &Sandbox, times: usize) -> String {
    let calls = (0..times)
        .map(|_| Call::of(&json!({"bash": "make", "fail": "Exit code 2\nerror: no rule"})));
    let events = calls.flat_map(|call| [call.pre_event(), call.post_event().unwrap()]);
    let lines: String = events.map(|event| format!("{}\n", sandbox.complete(&event))).collect();
    sandbox.write("../events", lines);
    "while read -r start && read -r end; do \
     [[ $(retry-breaker hook <<<\"$start\") == *deny* ]] || retry-breaker hook <<<\"$end\" >/dev/null; \
     done <../events"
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

/// A script that reports one harmless event to the hook.
fn stirring(sandbox: &Sandbox) -> &'static str {
    sandbox.write("../event", sandbox.complete(&json!({"hook_event_name": "Stop"})).to_string());
    "retry-breaker hook <../event"
}

fn in_shell(sandbox: &Sandbox, line: &str) -> Ran {
    Ran::of(sandbox.program("bash").args(["-c", line]), b"")
}

#[test]
fn a_client_that_no_hook_event_came_from_is_no_success() {
    let sandbox = wired();
    sandbox.script("claude", "exit $1");
    for (command, code) in [(&["claude", "0"][..], 1), (&["timeout", "1h", "claude", "7"], 7)] {
        let ran = sandbox.run(&[&["run", "--"], command].concat());
        assert!(ran.code == code && ran.stderr.contains("no hook event came"), "{ran:?}");
    }
    sandbox.script("claude", stirring(&sandbox));
    let ran = sandbox.run(&["run", "--", "claude"]);
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
}

#[test]
fn it_does_not_start_a_client_that_would_leave_the_wiring_out() {
    let mut sandbox = wired();
    sandbox.git(&["init", "--quiet"]);
    assert_refused(&sandbox, &["--", "echo", "--setting-sources", "user"], 1, "leaves out");
    sandbox.run(&["run", "--", "echo", "--setting-sources=user,project"]).ok();
    assert_refused(&sandbox, &["--", "echo", "--worktree"], 1, "not committed");
    sandbox.git(&["add", "--all"]);
    sandbox.git(&["commit", "--quiet", "-m", "wire"]);
    sandbox.run(&["run", "--", "echo", "--worktree"]).ok();
    sandbox.set("CLAUDE_CODE_SAFE_MODE", "1");
    assert_refused(&sandbox, &["--", "echo"], 1, "CLAUDE_CODE_SAFE_MODE");
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_store_without_locks_is_refused_and_its_error_log_stays_bounded() {
    let mut sandbox = wired();
    let stub = "#include <errno.h>\nint flock(int file, int how) { errno = ENOLCK; return -1; }\n";
    sandbox.write("../stub.c", stub);
    in_shell(&sandbox, "cc -shared -fPIC -o ../stub.so ../stub.c").ok();
    sandbox.set("LD_PRELOAD", sandbox.root.join("stub.so"));
    assert_refused(&sandbox, &["--", "echo"], 1, "cannot lock");
    assert!(sandbox.run(&["doctor"]).stdout.contains("cannot lock"));

    let log = sandbox.write(sandbox.store.join("errors.jsonl"), "\n".repeat(64 << 10));
    sandbox.hook(&json!({"hook_event_name": "Stop"}));
    assert!(!log.exists() && log.with_extension("1.jsonl").exists());
}

#[test]
fn errors_that_the_hook_met_are_told() {
    let ran = guard(&wired(), &[], "echo '{\"cut short' | retry-breaker hook");
    assert!(ran.code == 0 && ran.stderr.contains("hooks met 1 error"), "{ran:?}");
}

#[test]
fn what_a_projects_config_loosens_is_told() {
    let sandbox = wired();
    sandbox.run(&["config", "budget.calls", "5"]).ok();
    sandbox.run(&["config", "protect", ".env"]).ok();
    let told = |config: serde_json::Value| {
        sandbox.write(".claude/retry-breaker.json", config.to_string());
        guard(&sandbox, &[], "true").stderr
    };
    for (config, change) in [
        (json!({"budget": {"calls": "off"}}), r#"budget.calls is "off" instead of 5"#),
        (json!({"budget": {"calls": 6}}), "budget.calls is 6 instead of 5"),
        (json!({"ignore": ["*"]}), r#"ignore is ["*"]"#),
        (json!({"rules": {"retry": false}}), "rules.retry is false"),
        (json!({"threshold": 50}), "threshold is 50"),
        (json!({"protect": ["other"]}), "protect is"),
    ] {
        let said = told(config);
        assert!(said.contains("retry-breaker.json loosens") && said.contains(change), "{said}");
        assert!(sandbox.run(&["doctor"]).stdout.contains(change));
    }
    let stricter =
        json!({"threshold": 2, "budget": {"calls": 4, "tokens": "1M"}, "scope": ["src"]});
    assert_eq!(told(stricter), "");
}

#[test]
fn after_parking_a_background_job_is_ended_and_the_loop_reported() {
    for (options, end) in [(&[][..], "wait"), (&["--stall", "2s"], "wait"), (&[], "exit")] {
        let sandbox = wired();
        let script = format!("sleep 600 & echo $! >../pid; {}; {end}", failing(&sandbox, 7));
        let ran = guard(&sandbox, options, &script);
        assert!(ran.code == 4 && ran.stderr.contains("error: no rule"), "{ran:?}");
        assert!(!signal(&sandbox, "0", sandbox.read("../pid").trim()));
    }
}

#[test]
fn a_script_goes_on_when_its_parked_client_has_been_ended() {
    let sandbox = wired();
    sandbox
        .write("../client", format!("export CLAUDE_PID=$$; {}; sleep 600", failing(&sandbox, 7)));
    let ran = guard(&sandbox, &[], "bash ../client; sleep 1; echo tidied up");
    assert_eq!((ran.code, ran.stdout.as_str()), (4, "tidied up\n"));
}

#[test]
fn a_notification_outlasts_the_run_that_it_is_about() {
    let sandbox = wired();
    sandbox.script("notifier", "echo $$ >>../notifiers; exec sleep 600");
    sandbox.run(&["config", "notify", "notifier"]).ok();
    let script = format!("{}; until [ -s ../notifiers ]; do sleep 0.1; done", failing(&sandbox, 7));
    assert_eq!(guard(&sandbox, &[], &script).code, 4);
    for pid in sandbox.read("../notifiers").lines() {
        assert!(signal(&sandbox, "TERM", pid));
    }
}

#[test]
fn a_run_past_its_time_is_parked_like_a_spent_budget() {
    let sandbox = wired();
    let script =
        format!("{}; echo $$ >../pid; while :; do echo .; sleep 0.2; done", stirring(&sandbox));
    let ran = guard(&sandbox, &["--max-time", "3s"], &script);
    assert!(ran.code == 4 && ran.stderr.contains("budget of 3s"), "{ran:?}");
    assert!(!signal(&sandbox, "0", sandbox.read("../pid").trim()));
    let incident = &sandbox.log()[0];
    assert_eq!([&incident["rule"], &incident["ended"]], ["budget", "parked"]);
    assert_eq!((sandbox.run(&["check"]).code, &incident["session_id"]), (4, &json!(SESSION)));
    sandbox.run(&["resume"]).ok();
    assert_eq!(guard(&sandbox, &["--max-time", "1h"], "exit 7").code, 7);
    assert_refused(&sandbox, &["--max-time", "soon", "--", "echo"], 2, "like 90s");
}

#[test]
fn a_nested_runs_events_reach_the_outer_one() {
    let sandbox = wired();
    let script = format!("while ((SECONDS < 6)); do {}; sleep 0.5; done", stirring(&sandbox));
    sandbox.run(&["run", "--stall", "3s", "--", BINARY, "run", "--", "bash", "-c", &script]).ok();
    sandbox.script("claude", &format!("retry-breaker run -- sh -c '{}'", stirring(&sandbox)));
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

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_an_error_but_does_not_end_the_work() {
    let sandbox = wired();
    let line = "retry-breaker run -- sh -c 'seq 100000 && touch ../done' >/dev/full";
    let ran = in_shell(&sandbox, line);
    assert!(ran.code == 1 && ran.stderr.contains("output was lost"), "{ran:?}");
    assert!(sandbox.root.join("done").exists());
    assert_eq!(in_shell(&sandbox, "retry-breaker run -- yes | head -n 1").stderr, "");
}

#[test]
fn joined_streams_keep_their_order() {
    let script = "for n in $(seq 500); do echo $n; echo $n >&2; done";
    let joined = in_shell(&wired(), &format!("retry-breaker run -- sh -c '{script}' 2>&1")).ok();
    assert_eq!(joined, (1..=500).map(|n| format!("{n}\n{n}\n")).collect::<String>());
}

#[test]
fn a_signal_arrives_once_whether_sent_to_the_run_or_to_its_group() {
    let sandbox = wired();
    let script = "trap 'echo usr1' USR1; trap 'echo term' TERM; trap exit USR2; echo ready; \
        while :; do read -rt 0.01; done";
    let mut command = sandbox.command(&["run", "--", "bash", "-c", script]);
    let (mut run, output) = started(command.process_group(0));
    let mut lines = BufReader::new(output).lines().map(Result::unwrap);
    let group = format!("-{}", run.id());
    for (name, target) in [("TERM", &group), ("USR1", &run.id().to_string()), ("TERM", &group)] {
        assert!(signal(&sandbox, name, target));
        assert_eq!(lines.next().unwrap(), name.to_lowercase());
        sleep(Duration::from_secs(1));
    }
    assert!(signal(&sandbox, "USR2", run.id()));
    assert_eq!(lines.next(), None);
    run.wait().unwrap();
}

#[test]
fn the_exit_code_is_known_under_a_parent_that_ignores_its_children() {
    let line = "trap '' CHLD; exec retry-breaker run -- sh -c 'exit 7'";
    assert_eq!(in_shell(&wired(), line).code, 7);
}
