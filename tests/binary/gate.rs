//! A call is denied only when running it again can show nothing new.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::steps::{Call, Said, batch_event, merged};

fn test_run() -> Value {
    json!({"bash": "npm test", "fail": "Exit code 1\nTypeError: rows is undefined"})
}

fn blocking() -> Sandbox {
    let sandbox = Sandbox::with(&["mode block"]);
    sandbox.times(3, &test_run());
    sandbox
}

fn is_stopped(said: &Said) -> bool {
    said.denied.is_some() || said.stopped.is_some()
}

#[test]
fn anything_but_a_look_lifts_a_denial_for_one_run() {
    let lifting = [
        "make", "cargo build", "npm run lint", "curl -sO localhost/data.csv", "./prepare.sh",
        "docker compose up -d", "sleep 20", "tail -f server.log",
    ];
    let looks = [
        "find . -exec grep -i rows {} +", "git branch --contains HEAD", "tar -tf data.tar", "df -h",
    ];
    for command in lifting.iter().chain(&looks) {
        let between = json!({"bash": command, "ok": "fine"});
        let apart = json!([between, test_run()]);
        let together = json!([{"parallel": [between, test_run()]}]);
        for steps in [apart, together] {
            let sandbox = blocking();
            let denied = sandbox.play(steps.clone()).iter().any(is_stopped);
            assert_eq!(denied, looks.contains(command), "{steps}");
        }
    }
    let sandbox = blocking();
    let said = sandbox.play(json!([{"bash": "npm run lint", "ok": ""}, test_run(), test_run()]));
    assert!(!is_stopped(&said[1]) && said[2].denied.is_some());
}

#[test]
fn a_call_that_failed_lifts_nothing() {
    let sandbox = blocking();
    sandbox.step(json!({"bash": "make", "fail": "Exit code 2\nTypeError: rows is undefined"}));
    assert!(sandbox.step(test_run()).denied.is_some());
}

#[test]
fn other_options_are_tried_once() {
    for input in [
        json!({"command": "npm test", "dangerouslyDisableSandbox": true}),
        json!({"command": "npm test", "timeout": 600_000}),
        json!({"command": "npm test", "run_in_background": true}),
        json!({"command": "npm test 2>&1 | head -80"}),
    ] {
        let said = blocking().times(2, &merged(test_run(), &json!({"input": input})));
        assert!(!is_stopped(&said[0]) && said[1].denied.is_some(), "{input}");
    }
    let reworded =
        json!({"command": "npm test", "description": "Again", "run_in_background": false});
    assert!(blocking().step(merged(test_run(), &json!({"input": reworded}))).denied.is_some());
}

#[test]
fn an_agent_that_backs_off_after_each_denial_is_not_parked() {
    let round = [test_run(), test_run(), test_run(), json!({"bash": "sleep 30", "ok": ""})];
    let said = blocking().play(json!([round[0], round[3], {"repeat": 4, "steps": round}]));
    assert!(said.iter().filter(|said| said.denied.is_some()).count() > 3);
    assert!(said.iter().all(|said| said.stopped.is_none()));
}

#[test]
fn one_command_in_two_folders_is_two_checks() {
    let sandbox = Sandbox::with(&["mode block"]);
    let is_denied_in = |folder: &str, step: &Value| {
        let cwd = json!({"cwd": sandbox.project.join(folder)});
        let call = Call::of(step);
        if !sandbox.hook(&merged(call.pre_event(), &cwd)).is_null() {
            return true;
        }
        sandbox.hook(&merged(call.post_event().unwrap(), &cwd));
        sandbox.hook(&merged(batch_event(&[call]), &cwd));
        false
    };
    for _ in 0..3 {
        assert!(!is_denied_in("api", &test_run()));
    }
    assert!(is_denied_in("api", &test_run()));
    assert!(!is_denied_in("web", &json!({"bash": "npm test", "ok": "Tests: 2 passed, 2 total"})));
    assert_eq!(sandbox.counts(), [3]);
}
