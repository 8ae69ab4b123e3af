//! What only Windows does differently: its paths, inherited handles, and files that are in use.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::state::{assert_mentions, failure};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// A sandbox in which each loop starts this batch file.
fn notifying(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let file = sandbox.write(r"tools\notify.cmd", script.replace('\n', "\r\n"));
    sandbox.run(&["config", "notify", file.to_str().unwrap()]).ok();
    sandbox
}

#[track_caller]
fn wait_for(sandbox: &Sandbox, file: &str) {
    let started = std::time::Instant::now();
    while !sandbox.project.join(file).exists() {
        assert!(started.elapsed() < PATIENCE, "no {file}: {}", sandbox.status()["hook_errors"]);
        thread::sleep(Duration::from_millis(50));
    }
}

#[test]
fn the_notify_command_keeps_its_backslashes_and_does_not_hold_the_hooks_output_open() {
    // It cannot end before `release` exists, which is after the hook's output has ended.
    let sandbox = notifying(":wait\nif not exist release goto wait\necho.> notified\n");
    let returned = thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        let sandbox = &sandbox;
        scope.spawn(move || sender.send(sandbox.times(3, &failure()).len()));
        let returned = receiver.recv_timeout(PATIENCE);
        sandbox.write("release", "");
        returned
    });
    assert_eq!(returned, Ok(3));
    wait_for(&sandbox, "notified");
}

#[test]
fn no_update_is_lost_while_others_read_the_state() {
    const AGENTS: usize = 4;
    const FAILURES: usize = 8;
    let (sandbox, finished) = (Sandbox::new(), AtomicBool::new(false));
    thread::scope(|scope| {
        // Windows can refuse to replace an open file, and every status line opens this one.
        scope.spawn(|| {
            while !finished.load(Ordering::Relaxed) {
                let open = std::fs::File::open(sandbox.state_file(crate::support::SESSION));
                thread::sleep(Duration::from_millis(2));
                drop(open);
                thread::sleep(Duration::from_millis(10));
            }
        });
        let sandbox = &sandbox;
        let agents: Vec<_> = (0..AGENTS)
            .map(|agent| {
                let mut step = failure();
                step["agent"] = json!(format!("a{agent}"));
                scope.spawn(move || sandbox.times(FAILURES, &step))
            })
            .collect();
        let ended: Vec<_> = agents.into_iter().map(|agent| agent.join()).collect();
        finished.store(true, Ordering::Relaxed);
        assert!(ended.iter().all(Result::is_ok));
    });
    let given_up = sandbox.take_lock_timeouts();
    let counts = sandbox.counts();
    assert!(counts.iter().all(|count| *count <= FAILURES as u64), "{counts:?}");
    assert!(counts.iter().sum::<u64>() + given_up >= (FAILURES * AGENTS) as u64, "{counts:?}");
}

fn edit(path: &str) -> Value {
    json!({"edit": [path, "old", "new"]})
}

fn powershell(command: &str) -> Value {
    json!({"tool": "PowerShell", "input": {"command": command}, "ok": ""})
}

/// The ways in which an agent changes one file of the project.
fn changes(sandbox: &Sandbox, file: &str) -> Vec<Value> {
    let native = sandbox.project.join(file).to_str().unwrap().to_owned();
    let (drive, rest) = native.split_once(':').unwrap();
    let drive = drive.to_lowercase();
    let git_bash = format!("/{drive}{}", rest.replace('\\', "/"));
    vec![
        edit(&native),
        edit(&native.replace('\\', "/")),
        edit(&native.to_uppercase()),
        edit(&format!("{drive}:{rest}")),
        edit(&git_bash),
        json!({"bash": format!("echo x > '{git_bash}'"), "ok": ""}),
        powershell(&format!("Set-Content {file} x")),
    ]
}

#[test]
fn a_scope_knows_every_spelling_of_a_path() {
    let sandbox = Sandbox::with(&["scope src", "mode block"]);
    for step in changes(&sandbox, r"src\a.txt") {
        assert_eq!(sandbox.step(step.clone()).denied, None, "{step}");
    }
    for (session, mut step) in changes(&sandbox, r"lib\a.txt").into_iter().enumerate() {
        // A session that is denied again and again would be parked.
        step["session"] = json!(format!("s{session}"));
        let denied = sandbox.step(step.clone()).denied;
        assert_mentions(&denied.unwrap_or_else(|| panic!("{step}")), &["scope"]);
    }
}

#[test]
fn a_protected_file_is_protected_in_every_spelling() {
    let sandbox = Sandbox::with(&["protect config/Secrets.json", "mode block"]);
    for (session, mut step) in changes(&sandbox, r"Config\secrets.json").into_iter().enumerate() {
        step["session"] = json!(format!("s{session}"));
        let denied = sandbox.step(step.clone()).denied;
        assert_mentions(&denied.unwrap_or_else(|| panic!("{step}")), &["protected"]);
    }
    assert_eq!(sandbox.step(powershell(r"Set-Content config\other.json x")).denied, None);
}
