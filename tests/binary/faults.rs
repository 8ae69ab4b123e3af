//! Whatever goes wrong around it, the hook exits 0 and the kill switch works.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::state::{assert_mentions, everything_under, failure};
use crate::support::steps::{Call, batch_event, first_warning, merged};
use crate::support::{BINARY, Ran, SESSION, Sandbox};
use serde_json::{Value, json};

fn events_of_a_failure() -> [Value; 3] {
    let call = Call::of(&failure());
    [call.pre_event(), call.post_event().unwrap(), batch_event(&[call])]
}

#[track_caller]
fn answer(sandbox: &Sandbox, mut hook: Command, event: &Value) -> String {
    let ran = Ran::of(&mut hook, sandbox.complete(event).to_string().as_bytes());
    assert_eq!(ran.stderr, "");
    ran.ok()
}

/// A hook that `hook` starts lets a call through, and stops it while paused.
#[track_caller]
fn assert_harmless(sandbox: &Sandbox, hook: impl Fn() -> Command) {
    for event in events_of_a_failure() {
        assert_eq!(answer(sandbox, hook(), &event), "");
    }
    let (switch, [pre, _, batch]) = (sandbox.write("PAUSED", ""), events_of_a_failure());
    assert_mentions(&answer(sandbox, hook(), &pre), &["\"deny\"", "\"continue\":false"]);
    assert_mentions(&answer(sandbox, hook(), &batch), &["\"continue\":false"]);
    fs::remove_file(switch).unwrap();
}

/// The hook, started by a shell that first runs `setup`.
fn hook_after(sandbox: &Sandbox, setup: &str) -> Command {
    let mut command = sandbox.program("sh");
    command.args(["-c", &format!("{setup} && exec \"$0\" hook"), BINARY]);
    command
}

fn with_a_streak() -> Sandbox {
    let sandbox = Sandbox::with(&["mode block"]);
    sandbox.step(failure());
    sandbox
}

#[test]
fn hooks_killed_at_random_moments_lose_no_finished_update() {
    let sandbox = Sandbox::new();
    let send = |kill_after: Option<Duration>| {
        let mut hook =
            sandbox.hook_command().stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        let event = sandbox.complete(&events_of_a_failure()[1]).to_string();
        hook.stdin.take().unwrap().write_all(event.as_bytes()).unwrap();
        if let Some(delay) = kill_after {
            std::thread::sleep(delay);
            hook.kill().unwrap();
        }
        hook.wait().unwrap().success()
    };
    assert!(send(None));
    let (mut count, mut killed, mut random, mut window) = (1, 0, 1_u64, Duration::from_millis(5));
    while killed < 60 {
        random = random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let finished = send(Some(window * (random >> 54) as u32 / 1024));
        // The window follows a hook's lifetime on this machine, so that about one in four gets to
        // finish.
        window = window.mul_f64(if finished { 0.75 } else { 1.1 });
        let counted = sandbox.counts()[0];
        assert!(
            counted == count + 1 || (!finished && counted == count),
            "{count} became {counted}"
        );
        (count, killed) = (counted, killed + u32::from(!finished));
    }
    assert_eq!(sandbox.status()["hook_errors"], json!([]));
    let files = everything_under(sandbox.state_file(SESSION).parent().unwrap());
    assert!(files.len() <= 5, "{files:?}");
}

/// A limit of 0 on the size of files fails every write, as a full disk does, and for root too.
#[test]
fn a_full_disk() {
    let sandbox = with_a_streak();
    assert_harmless(&sandbox, || hook_after(&sandbox, "ulimit -f 0"));
    sandbox.step(failure());
    assert_eq!(sandbox.counts(), [2]);
}

#[test]
fn a_read_only_store() {
    const NOBODY: u32 = 65534;
    let sandbox = with_a_streak();
    let set_modes = |file_mode, folder_mode| {
        for path in everything_under(&sandbox.store).iter().chain([&sandbox.store]) {
            fs::set_permissions(
                path,
                Permissions::from_mode(if path.is_dir() { folder_mode } else { file_mode }),
            )
            .unwrap();
        }
    };
    // Root can write anywhere, so then another user runs the hook, from a copy that it can reach.
    fs::set_permissions(&sandbox.root, Permissions::from_mode(0o755)).unwrap();
    let copy = sandbox.root.join("retry-breaker");
    Ran::of(sandbox.program("cp").arg(BINARY).arg(&copy), b"").ok();
    set_modes(0o444, 0o555);
    assert_harmless(&sandbox, || {
        let mut hook = sandbox.program(&copy);
        if rustix::process::geteuid().is_root() {
            hook.uid(NOBODY).gid(NOBODY);
        }
        hook.arg("hook");
        hook
    });
    set_modes(0o600, 0o700);
    assert_eq!(sandbox.counts(), [1]);
}

#[test]
fn a_store_that_is_missing_or_cannot_be_made() {
    let mut sandbox = with_a_streak();
    fs::remove_dir_all(&sandbox.store).unwrap();
    assert_harmless(&sandbox, || sandbox.hook_command());
    assert_eq!(sandbox.counts(), [1]);
    sandbox.set("RETRY_BREAKER_HOME", sandbox.write("a-file", "").join("store"));
    assert_harmless(&sandbox, || sandbox.hook_command());
}

#[test]
fn no_home() {
    let mut sandbox = Sandbox::new();
    sandbox.env.retain(|(name, _)| name == "PATH");
    assert_harmless(&sandbox, || sandbox.hook_command());
    assert_eq!(everything_under(&sandbox.project), [sandbox.project.join(".git")]);
    assert_mentions(&sandbox.run(&["status"]).stderr, &["set HOME or RETRY_BREAKER_HOME"]);
}

#[test]
fn a_lock_that_is_held_for_ever() {
    let sandbox = with_a_streak();
    let lock = File::open(sandbox.state_file(SESSION).with_extension("lock")).unwrap();
    fs2::FileExt::lock_exclusive(&lock).unwrap();
    assert_harmless(&sandbox, || sandbox.hook_command());
    assert_mentions(&sandbox.run(&["status"]).ok(), &["held the lock for too long"]);
}

#[test]
fn a_deleted_working_directory() {
    let sandbox = Sandbox::new();
    let hook = || hook_after(&sandbox, "mkdir gone && cd gone && rmdir ../gone");
    assert_harmless(&sandbox, hook);
    assert_eq!(sandbox.counts(), [1]);
    sandbox.write("PAUSED", "");
    let event =
        merged(events_of_a_failure()[0].clone(), &json!({"cwd": sandbox.project.join("gone")}));
    assert_mentions(&answer(&sandbox, hook(), &event), &["\"deny\""]);
}

#[test]
fn a_closed_stdout() {
    let sandbox = Sandbox::new();
    for _ in 0..3 {
        answer(&sandbox, hook_after(&sandbox, "exec >&-"), &events_of_a_failure()[1]);
    }
    assert_eq!(sandbox.counts(), [3]);

    sandbox.write("PAUSED", "");
    let mut hook =
        sandbox.hook_command().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    drop(hook.stdout.take());
    hook.stdin
        .take()
        .unwrap()
        .write_all(sandbox.complete(&events_of_a_failure()[0]).to_string().as_bytes())
        .unwrap();
    assert!(hook.wait().unwrap().success());
}

#[test]
fn a_clock_that_jumps_back() {
    let sandbox = with_a_streak();
    sandbox.let_pass(-365 * 86_400);
    assert_harmless(&sandbox, || sandbox.hook_command());
    assert_eq!(first_warning(&sandbox.times(1, &failure())), Some(1));
    // A denial must not last until the clock has caught up.
    sandbox.let_pass(-365 * 86_400);
    assert_eq!(sandbox.step(failure()).denied, None);
    assert_eq!(sandbox.counts(), [4]);
}

#[test]
fn a_switch_that_is_a_fifo_or_a_gigabyte_long() {
    let (sandbox, [pre, ..]) = (Sandbox::new(), events_of_a_failure());
    Ran::of(sandbox.program("mkfifo").arg("PAUSED"), b"").ok();
    assert_mentions(&answer(&sandbox, sandbox.hook_command(), &pre), &["\"deny\""]);
    sandbox.run(&["resume"]).ok();

    File::options()
        .write(true)
        .open(sandbox.write("PAUSED", "why ".repeat(9999)))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();
    let reply = answer(&sandbox, sandbox.hook_command(), &pre);
    assert!(reply.contains("\"deny\"") && reply.len() < 2000, "{reply}");
}

#[test]
fn fifos_in_place_of_config_state_and_transcript() {
    let sandbox = Sandbox::new();
    sandbox.write(".claude/retry-breaker.json", r#"{"budget": {"tokens": 5}}"#);
    let state = sandbox.state_file(SESSION);
    for fifo in [sandbox.store.join("config.json"), state, sandbox.home.join("transcript.jsonl")] {
        fs::create_dir_all(fifo.parent().unwrap()).unwrap();
        Ran::of(sandbox.program("mkfifo").arg(fifo), b"").ok();
    }
    assert_harmless(&sandbox, || sandbox.hook_command());
}

#[test]
fn state_from_a_newer_version_is_left_untouched() {
    let sandbox = Sandbox::new();
    let newer = r#"{"version": 999, "loops": "in another form"}"#;
    let state = sandbox.write(sandbox.state_file(SESSION), newer);
    assert_harmless(&sandbox, || sandbox.hook_command());
    assert_mentions(&sandbox.run(&["status"]).ok(), &["written by a newer retry-breaker"]);
    ["reset", "dismiss", "resume", "off"]
        .iter()
        .for_each(|command| drop(sandbox.run(&[command]).ok()));
    assert_eq!(sandbox.read(state), newer);

    let config = sandbox.write(sandbox.store.join("config.json"), r#"{"version": 999}"#);
    assert_mentions(&sandbox.run(&["threshold", "4"]).stderr, &["newer retry-breaker"]);
    assert_eq!(sandbox.read(config), r#"{"version": 999}"#);
}

#[test]
fn hostile_ids_write_nothing_outside_the_store() {
    let sandbox = Sandbox::with(&["mode pause"]);
    let outside = || {
        everything_under(&sandbox.root)
            .into_iter()
            .filter(|path| !path.starts_with(&sandbox.store))
            .collect::<Vec<_>>()
    };
    let before = outside();
    let absolute = sandbox.root.join("escaped").to_str().unwrap().to_owned();
    for id in ["../../../escaped", "..", ".", &absolute, "a\0b", "a\x1b[2Jb", &"x".repeat(10_000)] {
        let said = sandbox.times(3, &merged(failure(), &json!({"session": id, "agent": id})));
        assert!(said[2].stopped.is_some(), "{id:.20}");
        assert_mentions(&sandbox.run(&["card"]).ok(), &["failed 3 times", "`npm run migrate`"]);
        sandbox.run(&["resume"]).ok();
        assert!(sandbox.step(json!({"bash": "ls", "ok": "", "session": id})).stopped.is_none());
    }
    assert_eq!(outside(), before);
}

#[test]
fn the_store_is_private_wherever_it_is() {
    let mut sandbox = Sandbox::new();
    sandbox.unset("RETRY_BREAKER_HOME");
    sandbox.run(&["mode", "block"]).ok();
    sandbox
        .play(json!([{"edit": ["a", "b", "c"]}, {"repeat": 6, "steps": [merged(failure(), &json!({"agent": "a1"}))]}]));
    sandbox.run(&["pause", "--global"]).ok();
    let stored = everything_under(&sandbox.home);
    assert!(stored.iter().any(|path| path.ends_with("state.json")));
    for path in stored {
        let mode = path.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!(mode, if path.is_dir() { 0o700 } else { 0o600 }, "{}", path.display());
    }
}
