//! `verify`: what it runs, where, and what it leaves alone.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::state::{assert_mentions, everything_under};
use crate::support::steps::{Call, batch_event, merged};
use crate::support::{Ran, SESSION, Sandbox};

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
fn a_folder_of_the_project_may_be_named_from_home() {
    let mut sandbox = after_failing(&["cd ~/project/lab && sh test.sh"], "exit 1");
    sandbox.set("HOME", sandbox.root.clone());
    sandbox.write("lab/test.sh", "true");
    assert_mentions(&sandbox.run(&["verify", "--yes"]).ok(), &["pass", "(in ~/project/lab)"]);
}

/// What `verify` would do with each line, in a project that has a link to its parent. `ROOT` stands
/// for that parent.
fn planned(lines: &[&str]) -> Vec<String> {
    let plan = |line: &&str| {
        let sandbox = Sandbox::new();
        std::os::unix::fs::symlink("..", sandbox.project.join("up")).unwrap();
        sandbox.write("web/test.sh", "");
        let line = line.replace("ROOT", sandbox.root.to_str().unwrap());
        sandbox.step(json!({"bash": line, "fail": "Exit code 1\nError: boom"}));
        sandbox.run(&["verify"]).stdout
    };
    lines.iter().map(plan).collect()
}

#[test]
fn no_path_may_leave_the_project() {
    for plan in planned(&[
        "cd .. && sh test.sh",
        "make -C .. test",
        "make test; cd ..; make test",
        "npm --prefix .. test",
        "cargo test --manifest-path ../Cargo.toml",
        "sh ../test.sh",
        "cargo test --manifest-path=web/../../Cargo.toml",
        "make -C up test",
        "cd up && make test",
        "cd ../other && make test",
        "cd ~/lab && make test",
        "pytest ROOT/other/test_a.py::test_b",
        "pytest ~/tests",
        "pytest ~root",
        "pytest {web,..}",
        "pytest /",
        "go test ../...",
        "PYTHONPATH=src:.. pytest",
        "uv run --project .. pytest",
        "uv run --project ../Scripts pytest",
        "PYTHONPATH=../other/bin pytest",
        "../gradlew test",
        "ROOT/bin/test_all.sh",
        "source ../activate && pytest",
    ]) {
        assert_mentions(&plan, &["would skip", "outside or above this project"]);
    }
}

#[test]
fn paths_inside_the_project_and_installed_tools_are_fine() {
    for plan in planned(&[
        "make -C web test",
        "cd web && pytest ../tests",
        "cd web; make test; cd ..; make test",
        "sh ROOT/project/web/test.sh",
        "go test ./...",
        "pytest tests/test_a.py::test_b -k 'a or b'",
        "npx jest -t '/api/users returns 200'",
        "/usr/bin/python3 -m pytest",
        "source ~/env/bin/activate && pytest",
        "~/.cargo/bin/cargo test",
        "PATH=/usr/local/bin:/usr/bin PYTHONPATH=. pytest",
        "JAVA_HOME=/usr/lib/jvm/21 ./gradlew test",
    ]) {
        assert!(plan.starts_with("would run"), "{plan}");
    }
}

/// A project whose `npm run lint` is this script, and whose `sh test.sh` failed after that.
fn with_lint_task(script: &str, in_git: bool) -> Sandbox {
    let sandbox = after_failing(&["npm run lint", "sh test.sh"], "touch ran");
    sandbox.script("npm", script);
    for file in ["src/a.js", "src/b.js", "notes\x1b[2J", ".env", "node_modules/cache"] {
        sandbox.write(file, "mine\n");
    }
    sandbox.write(".gitignore", ".env\n");
    if in_git {
        sandbox.git(&["init"]);
        sandbox.git(&["add", "src/a.js"]);
    }
    sandbox
}

#[test]
fn a_check_that_changes_files_is_the_last_and_can_be_undone() {
    let script = "cp -p src/a.js ../old; echo lint > src/a.js; touch -r ../old src/a.js
        rm src/b.js notes*; echo > .env; chmod +x test.sh; echo ran >> ../runs";
    for in_git in [true, false] {
        let sandbox = with_lint_task(script, in_git);
        let ran = sandbox.run(&["verify", "--yes", "--repeat", "2"]);
        assert_eq!((ran.code, &*sandbox.read("../runs")), (1, "ran\n"));
        assert_mentions(
            &ran.stdout,
            &["stopped", "  .env\n  notes\n  src/a.js\n  src/b.js\n  test.sh\n"],
        );
        assert!(!sandbox.project.join("ran").exists());

        let restore = ran.stdout.lines().last().unwrap();
        Ran::of(sandbox.program("sh").args(["-c", restore]).current_dir(&sandbox.home), b"").ok();
        for file in ["src/a.js", "src/b.js", "notes\x1b[2J", ".env"] {
            assert_eq!(sandbox.read(file), "mine\n");
        }
        let mode = sandbox.project.join("test.sh").metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o111, 0);
    }
}

#[test]
fn a_change_to_what_may_be_generated_stops_nothing_and_can_be_undone() {
    for (file, in_git) in
        [("db.sqlite3", true), ("data/.env", true), ("src/build/a.js", true), ("build/a.js", false)]
    {
        let sandbox = with_lint_task(&format!("rm -f {file}; echo new > target/app"), in_git);
        sandbox.write(".gitignore", "*.sqlite3\ndata/\ntarget/\n");
        sandbox.write(file, "mine\n");
        sandbox.write("target/app", "old\n");
        let ran = sandbox.run(&["verify", "--yes", "--repeat", "2"]);
        assert_eq!((ran.code, ran.stderr.contains("target/app")), (0, !in_git), "{ran:?}");
        let restore = ran.stderr.lines().find(|line| line.contains("tar -C")).unwrap();
        Ran::of(sandbox.program("sh").args(["-c", restore]), b"").ok();
        assert_eq!(sandbox.read(file), "mine\n");
    }
}

#[test]
fn an_interruption_ends_the_check_and_leaves_only_the_copies_of_what_that_changed() {
    for (first, copies) in [("true", 0), ("echo lint > src/a.js", 1)] {
        let sandbox = with_lint_task(&format!("{first}; kill -TERM $PPID; exec sleep 600"), true);
        let ran = sandbox.run(&["verify", "--yes"]);
        assert!(ran.code == 143 && ran.stdout.starts_with("stopped"), "{ran:?}");
        assert!(!sandbox.project.join("ran").exists());
        let mut kept = everything_under(&sandbox.store.join("backups"));
        kept.retain(|path| path.is_file() && !path.ends_with("changed"));
        assert_eq!(kept.len(), copies, "{kept:?}");
    }
}

#[test]
fn caches_new_files_and_unchanged_bytes_stop_nothing_and_no_copy_is_left() {
    let script = "echo new > node_modules/cache; echo mine > src/a.js; touch report.xml
        echo more >> build/test.log; echo theirs > build/worktree/a.js";
    for in_git in [true, false] {
        let sandbox = with_lint_task(script, in_git);
        for file in ["build/test.log", "build/worktree/.git", "build/worktree/a.js"] {
            sandbox.write(file, "old\n");
        }
        sandbox.write(".gitignore", "worktree/\n");
        let ran = sandbox.run(&["verify", "--yes"]);
        assert_mentions(&ran.stderr, &["new file, report.xml"]);
        assert_eq!(ran.ok().matches("pass").count(), 2);
        assert_eq!(std::fs::read_dir(sandbox.store.join("backups")).unwrap().count(), 0);
    }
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
