//! `verify`: what it runs, where, and what it leaves alone.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::state::assert_mentions;
use crate::support::steps::{Call, batch_event, merged};
use crate::support::{SESSION, Sandbox};

/// A session in which each of these commands failed, with `test.sh` as given.
fn after_failing(commands: &[&str], script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("test.sh", script);
    for (n, command) in commands.iter().enumerate() {
        sandbox.step(json!({"bash": command, "fail": format!("Exit code 1\nKeyError: 'key_{n}'")}));
    }
    sandbox
}

#[test]
fn it_asks_first() {
    let sandbox = after_failing(&["sh test.sh"], "touch ran");
    let ran = sandbox.run(&["verify"]);
    assert_eq!((ran.code, ran.stdout.as_str()), (2, "would run  sh test.sh\n"));
    assert_mentions(&ran.stderr, &["--yes"]);
    assert_eq!(sandbox.run_on_terminal(&["verify"], "\n").code, 2);
    assert!(!sandbox.project.join("ran").exists());
    assert_mentions(&sandbox.run_on_terminal(&["verify"], "y\n").ok(), &["Run them?", "pass"]);
    assert!(sandbox.project.join("ran").exists());
}

#[test]
fn it_runs_nothing_but_plain_checks() {
    for command in [
        "sh deploy.sh", "sh test.sh && git push", "rm -rf keep; sh test.sh",
        "sh test.sh $(touch ran)", "API_TOKEN=abc123 sh test.sh",
    ] {
        let sandbox = after_failing(&[command], "touch ran");
        sandbox.write("deploy.sh", "touch ran");
        let ran = sandbox.run(&["verify", "--yes"]);
        assert_eq!(ran.code, 1, "{command}: {ran:?}");
        assert!(
            ran.stdout.starts_with("skipped") && !sandbox.project.join("ran").exists(),
            "{command}"
        );
    }
}

#[test]
fn it_runs_in_the_checks_folder_without_the_filter_that_hid_its_status() {
    let sandbox = after_failing(&["cd web && sh test.sh 2>&1 | tail -3 || true"], "exit 0");
    sandbox.write("web/test.sh", "exit 3");
    let ran = sandbox.run(&["verify", "--yes"]);
    assert_eq!(
        (ran.code, ran.stdout.as_str()),
        (1, "fail  0/1  sh test.sh  (in web)  Exit code 3 (no output)\n")
    );
}

#[test]
fn it_stops_a_check_that_hangs() {
    let ran =
        after_failing(&["sh test.sh"], "sleep 600").run(&["verify", "--yes", "--timeout", "1s"]);
    assert_eq!(ran.code, 1);
    assert_mentions(&ran.stdout, &["timed out after 1s"]);
}

#[test]
fn repeating_tells_flaky_from_broken() {
    let sandbox =
        after_failing(&["sh test.sh", "sh check.sh"], "rm flip || { touch flip; exit 1; }");
    sandbox.write("check.sh", "exit 1");
    let ran = sandbox.run(&["verify", "--yes", "--repeat", "4"]);
    assert_eq!(ran.code, 1);
    assert_mentions(&ran.stdout, &["flaky  2/4  sh test.sh", "fail   0/4  sh check.sh"]);
}

#[test]
fn an_incident_without_a_check_does_not_hide_another_sessions_failure() {
    let sandbox = after_failing(&["sh test.sh"], "exit 1");
    sandbox.times(
        3,
        &json!({"bash": "cat gone", "fail": "cat: gone: No such file", "session": "other"}),
    );
    assert_eq!(sandbox.run(&["verify", "--yes"]).code, 1);
    assert_mentions(&sandbox.run(&["verify", "--yes", "other"]).ok(), &["nothing to verify"]);
}

/// Puts programs on the path that only leave a file named `ran`.
fn stub(sandbox: &Sandbox, programs: &[&str]) {
    for program in programs {
        let file = sandbox.write(sandbox.root.join("bin").join(program), "#!/bin/sh\ntouch ran\n");
        std::fs::set_permissions(file, PermissionsExt::from_mode(0o755)).unwrap();
    }
}

#[test]
fn what_may_write_is_skipped_with_its_reason() {
    let skipped = [
        ("bash deploy.sh test", "script is not named as a test"),
        ("make wipe-all", "task is not named as a check"),
        ("make test ENV=production", "sets a variable"),
        ("npm test -- -u", "has an argument"),
        ("tsc", "not known to be a check"),
    ];
    let sandbox = after_failing(&skipped.map(|(command, _)| command), "");
    sandbox.write("deploy.sh", "touch ran");
    stub(&sandbox, &["make", "npm", "tsc"]);
    for args in [&["verify"][..], &["verify", "--yes"]] {
        let rows = sandbox.run(args).stdout;
        for (command, reason) in skipped {
            assert_mentions(
                rows.lines().find(|row| row.contains(command)).unwrap(),
                &["skip", reason],
            );
        }
    }
    assert!(!sandbox.project.join("ran").exists());
}

#[test]
fn a_stored_command_is_judged_anew() {
    let sandbox = after_failing(&["make test"], "");
    stub(&sandbox, &["make"]);
    let state = sandbox.state_file(SESSION);
    let stored = sandbox.read(&state);
    sandbox.write(&state, stored.replace("make test", "make wipe-all"));
    assert!(sandbox.run(&["verify", "--yes"]).stdout.starts_with("skipped"));
    assert!(!sandbox.project.join("ran").exists());

    sandbox.write(&state, stored);
    sandbox.run(&["verify", "--yes"]).ok();
    assert!(sandbox.project.join("ran").exists());
}

#[test]
fn a_folder_under_home_is_found() {
    let sandbox = after_failing(&["cd ~/lab && sh test.sh"], "exit 1");
    sandbox.write(sandbox.home.join("lab/test.sh"), "true");
    assert_mentions(&sandbox.run(&["verify", "--yes"]).ok(), &["pass", "(in ~/lab)"]);
}

#[test]
fn nothing_is_run_above_the_project() {
    let sandbox = after_failing(&["cd .. && sh test.sh"], "");
    sandbox.write(sandbox.root.join("test.sh"), "touch ran");
    assert_mentions(&sandbox.run(&["verify", "--yes"]).stdout, &["skipped", "above this project"]);
    assert!(!sandbox.root.join("ran").exists());
}

/// Plays a command that exits 0, after which the client reports the folder that it moved to.
fn moving(sandbox: &Sandbox, step: &Value, start: &Path, end: &Path) -> Value {
    let call = Call::of(step);
    sandbox.hook(&merged(call.pre_event(), &json!({"cwd": start})));
    let said = sandbox.hook(&merged(call.post_event().unwrap(), &json!({"cwd": end})));
    json!([said, sandbox.hook(&merged(batch_event(&[call]), &json!({"cwd": end})))])
}

#[test]
fn a_cd_that_the_client_has_followed_is_not_applied_again() {
    for (path, start, end) in [("web", "", "web"), ("..", "web", ""), ("../api", "web", "api")] {
        let sandbox = Sandbox::new();
        let end = sandbox.write(Path::new(end).join("test.sh"), "touch ran").with_file_name("");
        let step =
            json!({"bash": format!("cd {path} && sh test.sh | tail"), "ok": "1 failed in 1s"});
        moving(&sandbox, &step, &sandbox.project.join(start), &end);
        sandbox.run(&["verify", "--yes"]).ok();
        assert!(end.join("ran").exists(), "{path}");
    }

    let sandbox = Sandbox::with(&["scope web/*.js"]);
    let step = json!({"bash": "cd web && sed -i s/a/b/ app.js", "ok": ""});
    let said = moving(&sandbox, &step, &sandbox.project, &sandbox.project.join("web"));
    assert_eq!(said, json!([null, null]));
}
