//! `run`, around shell scripts that stand in for the client.

mod attempts;
mod guarding;
mod stalls;

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use crate::support::steps::Call;
use crate::support::{BINARY, Ran, SESSION, Sandbox, code_blocks, page};
use serde_json::json;

fn wired() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(&["install"]).ok();
    sandbox
}

fn guard(sandbox: &Sandbox, options: &[&str], script: &str) -> Ran {
    sandbox.run(&[&["run"], options, &["--", "bash", "-c", script]].concat())
}

/// `--stall` and `--max-time` go by the real clock, so on a slow machine a script may not get as far
/// as a test needs within the limit. The test, which takes that limit in seconds, is then tried
/// with a longer one. A fault shows at every limit.
fn with_time_enough(test: impl Fn(u64) + std::panic::RefUnwindSafe) {
    let passes = |seconds| std::panic::catch_unwind(|| test(seconds)).is_ok();
    if ![1, 4, 16].into_iter().any(passes) {
        test(64);
    }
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

/// A script that reports one harmless event to the hook.
fn one_event(sandbox: &Sandbox) -> &'static str {
    sandbox.write("../event", sandbox.complete(&json!({"hook_event_name": "Stop"})).to_string());
    "retry-breaker hook <../event"
}

fn in_shell(sandbox: &Sandbox, line: &str) -> Ran {
    Ran::of(sandbox.program("bash").args(["-c", line]), b"")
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
    assert_eq!(guard(&sandbox, &["--mode", "observe"], &failing(&sandbox, 7)).code, 3);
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
fn a_process_left_holding_the_output_does_not_hold_up_the_exit() {
    let sandbox = wired();
    let pid = guard(&sandbox, &[], "sleep 600 & echo $!").ok();
    assert!(signal(&sandbox, "TERM", pid.trim()), "it was left running");
}

#[test]
fn after_parking_a_background_job_is_ended_and_the_loop_reported() {
    let ends = |options: &[&str], end: &str| {
        let sandbox = wired();
        let script = format!("sleep 600 & echo $! >../pid; {}; {end}", failing(&sandbox, 7));
        let ran = guard(&sandbox, options, &script);
        assert!(ran.code == 4 && ran.stderr.contains("error: no rule"), "{ran:?}");
        assert!(!signal(&sandbox, "0", sandbox.read("../pid").trim()));
    };
    ends(&[], "wait");
    ends(&[], "exit");
    with_time_enough(|seconds| ends(&["--stall", &format!("{seconds}s")], "wait"));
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
    with_time_enough(|seconds| {
        let limit = &format!("{seconds}s");
        let sandbox = wired();
        let script = format!(
            "{}; echo $$ >../pid; while :; do echo .; sleep 0.2; done",
            one_event(&sandbox)
        );
        let ran = guard(&sandbox, &["--max-time", limit], &script);
        assert!(ran.code == 4 && ran.stderr.contains(&format!("budget of {limit}")), "{ran:?}");
        assert!(!signal(&sandbox, "0", sandbox.read("../pid").trim()));
        let incident = &sandbox.log()[0];
        assert_eq!([&incident["rule"], &incident["ended"]], ["budget", "parked"]);
        assert_eq!((sandbox.run(&["check"]).code, &incident["session_id"]), (4, &json!(SESSION)));
        sandbox.run(&["resume"]).ok();
        assert_eq!(guard(&sandbox, &["--max-time", "1h"], "exit 7").code, 7);
        assert_refused(&sandbox, &["--max-time", "soon", "--", "echo"], 2, "like 90s");
    });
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
    with_time_enough(|seconds| {
        let sandbox = wired();
        let script = "trap 'echo usr1' USR1; trap 'echo term' TERM; trap exit USR2; echo ready; \
        while :; do read -rt 0.01; done";
        let mut command = sandbox.command(&["run", "--", "bash", "-c", script]);
        let (mut run, output) = started(command.process_group(0));
        let mut lines = BufReader::new(output).lines().map(Result::unwrap);
        let mut heard = Vec::new();
        let group = format!("-{}", run.id());
        for (name, target) in [("TERM", &group), ("USR1", &run.id().to_string()), ("TERM", &group)]
        {
            assert!(signal(&sandbox, name, target));
            heard.push(lines.next().unwrap());
            // Signals that come close together count as one.
            sleep(Duration::from_secs(seconds) / 2);
        }
        assert!(signal(&sandbox, "USR2", run.id()));
        heard.extend(lines);
        run.wait().unwrap();
        assert_eq!(heard, ["term", "usr1", "term"]);
    });
}

#[test]
fn the_exit_code_is_known_under_a_parent_that_ignores_its_children() {
    let line = "trap '' CHLD; exec retry-breaker run -- sh -c 'exit 7'";
    assert_eq!(in_shell(&wired(), line).code, 7);
}

#[test]
fn the_manuals_notify_command_posts_an_incident_to_a_webhook() {
    let sandbox = wired();
    let webhook = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let examples = code_blocks(&page("docs/unattended.md"), "sh");
    let example = examples.iter().find(|example| example.contains("notify")).unwrap();
    let address = format!("http://{}", webhook.server_addr());
    assert!(example.contains("https://hooks.example.com"));
    in_shell(&sandbox, &example.replace("https://hooks.example.com", &address)).ok();
    guard(&sandbox, &[], &failing(&sandbox, 3));
    let mut request = webhook.recv_timeout(Duration::from_secs(60)).unwrap().unwrap();
    assert_eq!((request.method().as_str(), request.url()), ("POST", "/night"));
    let incident: serde_json::Value = serde_json::from_reader(request.as_reader()).unwrap();
    assert_eq!([&incident["call"], &incident["last_error"]], ["make", "error: no rule"]);
}
