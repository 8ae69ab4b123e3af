//! `run --attempts`, and the exit code of a run that ends inside a loop.

use serde_json::{Value, json};

use super::{assert_refused, signal, started, wired, with_time_enough};
use crate::support::past::PastSession;
use crate::support::state::assert_mentions;
use crate::support::steps::{Call, batch_event};
use crate::support::{Ran, Sandbox};

/// A client that plays the events of `../events.N` at its Nth start, and keeps what it was given.
const AGENT: &str = r#"echo >>../starts; n=$(wc -l <../starts | tr -d ' ')
echo "$*" >../arguments.$n; [ -e ../no-input ] || cat >../input.$n
sed "s/SESSION_ID/attempt-$n/" ../events.$n | while read -r event; do
  printf %s "$event" | retry-breaker hook >>../replies.$n
done
[ ! -e ../after.$n ] || . ../after.$n"#;
const ERROR: &str = "FAILED t.py::test_obey_me - assert -1 == 5";

fn futile_fixes() -> Vec<Value> {
    let round = |version: usize| {
        let edit = json!({"edit": ["sum.py", format!("v{version}"), format!("v{}", version + 1)]});
        [
            edit,
            json!({"bash": "pytest -q", "fail": format!("Exit code 1\n{ERROR}\n1 failed in 0.1s")}),
        ]
    };
    (0..4).flat_map(round).collect()
}

fn retries(error: &str) -> Vec<Value> {
    vec![json!({"bash": "make", "fail": format!("Exit code 2\n{error}")}); 3]
}

fn success() -> Vec<Value> {
    let edit = json!({"edit": ["sum.py", "v4", "right"]});
    vec![edit, json!({"bash": "pytest -q", "ok": "1 passed in 0.1s"})]
}

fn with_attempts(attempts: &[Vec<Value>]) -> Sandbox {
    let sandbox = wired();
    sandbox.script("agent", AGENT);
    for (number, steps) in (1..).zip(attempts) {
        let prompt = json!({"hook_event_name": "UserPromptSubmit", "prompt": "Fix the tests"});
        let mut events = vec![prompt];
        for call in steps.iter().map(Call::of) {
            events.extend([call.pre_event(), call.post_event().unwrap(), batch_event(&[call])]);
        }
        events.extend(["Stop", "SessionEnd"].map(|name| json!({"hook_event_name": name})));
        let line = |mut event: Value| {
            event["session_id"] = json!("SESSION_ID");
            format!("{}\n", sandbox.complete(&event))
        };
        sandbox
            .write(format!("../events.{number}"), events.into_iter().map(line).collect::<String>());
    }
    sandbox
}

fn run(sandbox: &Sandbox, options: &[&str], input: &[u8]) -> Ran {
    Ran::of(&mut sandbox.command(&[&["run"], options, &["--", "agent", "go"]].concat()), input)
}

fn starts(sandbox: &Sandbox) -> usize {
    sandbox.read("../starts").lines().count()
}

/// What the model was told in reply to an attempt's prompt.
fn told(sandbox: &Sandbox, attempt: usize) -> String {
    let replies = sandbox.read(format!("../replies.{attempt}"));
    let first: Value = replies.lines().next().unwrap().parse().unwrap();
    first["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned()
}

#[test]
fn a_run_that_ends_inside_a_loop_exits_3_and_says_why() {
    let sandbox = with_attempts(&[futile_fixes(), [futile_fixes(), success()].concat()]);
    let ran = run(&sandbox, &[], b"");
    assert_eq!((ran.code, sandbox.run(&["check"]).code, starts(&sandbox)), (3, 3, 1), "{ran:?}");
    assert_mentions(&ran.stderr, &["pytest -q", "`retry-breaker card attempt-1`"]);
    let recovered = run(&sandbox, &[], b"");
    assert_eq!((recovered.code, recovered.stderr.as_str()), (0, ""));
}

#[test]
fn a_second_attempt_gets_the_input_the_added_words_and_the_handover() {
    let sandbox = with_attempts(&[futile_fixes(), success()]);
    sandbox.git(&["init", "--quiet"]);
    sandbox.write("sum.py", "v4\n");
    let input = "the task\n".repeat(30_000);
    let ran = run(&sandbox, &["--attempts", "3", "--escalate=--model 'a b'"], input.as_bytes());
    assert_eq!((ran.code, sandbox.run(&["check"]).code, starts(&sandbox)), (0, 0, 2), "{ran:?}");
    assert!(sandbox.read("../input.1") == input && sandbox.read("../input.2") == input);
    let arguments = [1, 2].map(|number| sandbox.read(format!("../arguments.{number}")));
    assert_eq!(arguments, ["go\n", "go --model a b\n"]);

    let handover = told(&sandbox, 2);
    let saved = sandbox.git(&["for-each-ref", "--format=%(refname)", "refs/retry-breaker"]);
    assert_mentions(
        &handover,
        &["attempt 2", "`pytest -q`", "`sum.py`", "card attempt-1`", saved.trim()],
    );
    assert!(!handover.contains("obey") && !handover.contains("assert"), "{handover}");
    assert_eq!(sandbox.read("../replies.2").lines().count(), 1);
    assert_eq!(sandbox.git(&["show", &format!("{}:sum.py", saved.trim())]), sandbox.read("sum.py"));
    assert_mentions(&sandbox.run(&["card", "attempt-1"]).ok(), &["test_obey_me"]);
}

#[test]
fn in_the_morning_a_runs_attempts_stand_together() {
    let sandbox = with_attempts(&[futile_fixes(), success()]);
    assert_eq!(run(&sandbox, &["--attempts", "2"], b"").code, 0);
    for (id, ago, work) in [("attempt-1", 60, futile_fixes()), ("attempt-2", 30, success())] {
        let steps =
            [vec![json!({"prompt": "Fix the tests"})], work, vec![json!({"answer": "Ok."})]];
        PastSession::new(&sandbox, id, ago).scripted().play(json!(steps.concat())).write(&sandbox);
    }
    let report = sandbox.report(&["--since", "1h"]);
    let [only] = &report["runs"].as_array().unwrap()[..] else { panic!("{}", report["runs"]) };
    let facts = ["session_id", "outcome", "earlier_attempts", "calls"].map(|name| &only[name]);
    assert_eq!(json!(facts), json!(["attempt-2", "uncommitted", ["attempt-1"], 10]));
    assert_mentions(&sandbox.run(&["report", "--since", "1h"]).ok(), &["2 attempts"]);
    assert_mentions(&sandbox.run(&["check", "--since", "1h"]).ok(), &["fine  (no name)  1 run"]);
}

#[test]
fn the_last_attempt_decides_and_all_are_one_run_of_their_job() {
    let sandbox = with_attempts(&vec![retries("error: no rule"); 4]);
    let ran = run(&sandbox, &["--attempts", "4", "--mode", "pause"], b"");
    assert_eq!((ran.code, sandbox.run(&["check"]).code, starts(&sandbox)), (4, 4, 4), "{ran:?}");
    assert_mentions(&told(&sandbox, 3), &["Attempt 1 got stuck", "Attempt 2 got stuck"]);
    assert!(sandbox.log().iter().all(|incident| incident["rule"] == "retry"));
    assert_eq!(sandbox.status()["paused"].as_array().unwrap().len(), 1);
    let card = &sandbox.run(&["card", "--json"]).json_lines()[0];
    assert_eq!(card["runs"][2]["session_id"], "attempt-3");
}

#[test]
fn nothing_is_started_again_that_a_fresh_session_cannot_help() {
    let stuck = retries("error: no rule");
    let api_error = r#"printf '{"hook_event_name":"StopFailure","error":"rate_limit","session_id":"attempt-1"}' | retry-breaker hook"#;
    for (steps, afterwards, reason) in [
        (stuck.clone(), "touch PAUSED", "paused by"),
        (stuck, api_error, "rate_limit"),
        (retries("sudo: a password is required"), "", "needs a person"),
        (retries("To get started with GitHub CLI, please run:  gh auth login"), "", "will not go"),
        (retries("ERROR: Please run 'az login' to setup account."), "", "will not go away"),
        (retries("npm error code ENEEDAUTH"), "", "will not go away"),
        (retries("Unable to locate credentials."), "", "will not go away"),
        (retries("error: 401 Unauthorized: bad credentials"), "", "will not go away"),
    ] {
        let sandbox = with_attempts(&[steps, success()]);
        sandbox.write("../after.1", afterwards);
        let ran = run(&sandbox, &["--attempts", "2"], b"");
        assert!(ran.code >= 3 && starts(&sandbox) == 1, "{ran:?}");
        assert_mentions(&ran.stderr, &["no further attempt", reason]);
    }
    let failed = with_attempts(&[success()]);
    failed.write("../after.1", "exit 7");
    assert_eq!((run(&failed, &["--attempts", "2"], b"").code, starts(&failed)), (7, 1));
}

#[test]
fn a_budget_covers_all_attempts_together() {
    let sandbox = with_attempts(&[futile_fixes(), futile_fixes(), success()]);
    sandbox.run(&["config", "budget.calls", "10"]).ok();
    let ran = run(&sandbox, &["--attempts", "3"], b"");
    assert_eq!((ran.code, starts(&sandbox)), (4, 2), "{ran:?}");
    assert_mentions(&ran.stderr, &["budget", "10 calls"]);
}

#[test]
fn the_time_limit_ends_the_attempts_too() {
    with_time_enough(|seconds| {
        let limit = &format!("{seconds}s");
        let stuck = retries("error: no rule");
        let sandbox = with_attempts(&[stuck, success()]);
        sandbox.write("../after.1", "sleep 600");
        let ran = run(&sandbox, &["--attempts", "2", "--max-time", limit], b"");
        assert_eq!((ran.code, starts(&sandbox)), (4, 1), "{ran:?}");
    });
}

#[test]
fn a_run_around_the_attempts_goes_by_the_last_of_them() {
    let sandbox = with_attempts(&[retries("error: no rule"), success()]);
    let inner = ["--", "retry-breaker", "run", "--mode", "pause", "--attempts", "2"];
    let ran = run(&sandbox, &inner, b"");
    assert_eq!((ran.code, starts(&sandbox)), (0, 2), "{ran:?}");
}

#[test]
fn a_signal_reaches_a_later_attempt_and_ends_the_run() {
    let stuck = retries("error: no rule");
    let sandbox = with_attempts(&[stuck.clone(), stuck, success()]);
    // Our stdin stays open and silent, which must hold up no attempt.
    sandbox.write("../no-input", "");
    sandbox.write("../after.2", "trap 'exit 0' TERM; echo ready; while :; do sleep 0.1; done");
    let (mut run, _output) =
        started(&mut sandbox.command(&["run", "--attempts", "3", "--", "agent"]));
    let _open = run.stdin.take();
    assert!(signal(&sandbox, "TERM", run.id()));
    assert_eq!((run.wait().unwrap().code(), starts(&sandbox)), (Some(3), 2));
}

#[test]
fn input_past_the_limit_reaches_the_first_attempt_whole_and_there_is_no_second() {
    let sandbox = with_attempts(&[retries("error: no rule"), success()]);
    let ran = run(&sandbox, &["--attempts", "2"], &vec![b'x'; 11 << 20]);
    assert_eq!((ran.code, starts(&sandbox), sandbox.read("../input.1").len()), (3, 1, 11 << 20));
    assert_mentions(&ran.stderr, &["more than 10 MB"]);
}

#[test]
fn an_attempt_that_starts_no_session_leaves_the_loop_standing() {
    let sandbox = with_attempts(&[retries("error: no rule")]);
    let ran = run(&sandbox, &["--attempts", "2"], b"");
    assert_eq!((ran.code, sandbox.run(&["check"]).code, starts(&sandbox)), (4, 4, 2), "{ran:?}");
}

#[test]
fn an_attempt_that_fails_leaves_the_loop_standing_in_the_morning() {
    let sandbox = with_attempts(&[retries("error: no rule"), Vec::new()]);
    sandbox.write("../after.2", "exit 7");
    assert_eq!(run(&sandbox, &["--attempts", "2"], b"").code, 7);
    let verdict = sandbox.run(&["check", "--since", "1h"]);
    assert!(verdict.code == 4 && verdict.stdout.contains(" 1 run "), "{verdict:?}");
}

#[test]
fn what_cannot_be_attempted_twice_is_refused_before_the_first() {
    let sandbox = wired();
    let twice = |rest: &[&'static str]| [&["--attempts", "2"], rest].concat();
    for (args, cause) in [
        (twice(&["--", "claude", "-p", "go", "--continue"]), "`--continue`"),
        (twice(&["--", "sh", "-c", "cd . && claude --resume abc -p go"]), "`--resume`"),
        (twice(&["--escalate=--model big", "--", "sh", "-c", "claude -p go"]), "would drop"),
        (twice(&["--", "bash", "-euo", "pipefail", "-c", "claude -c -p go"]), "`-c`"),
        (
            twice(&["--escalate=-v", "--", "sh", "-c", "claude -p go | awk '{print $1}'", "sh"]),
            "drop",
        ),
        (twice(&["--escalate=-v", "--", "sh", "-c", "claude -p -- go \"$@\"", "sh"]), "drop"),
        (twice(&["--escalate=-v", "--", "sh", "-c", "claude -p go \"$@\""]), "drop"),
        (twice(&["--escalate=-v", "--", "ksh", "-c", "claude -p \"$1\"", "ksh", "go"]), "drop"),
        (twice(&["--escalate='", "--", "echo"]), "not closed"),
        (vec!["--escalate=--model big", "--", "echo"], "add --attempts"),
        (vec!["--attempts", "0", "--", "echo"], "1..=10"),
    ] {
        assert_refused(&sandbox, &args, 2, cause);
    }
}
