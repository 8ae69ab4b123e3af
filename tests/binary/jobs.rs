//! Each job of a project is judged by its own runs.

use serde_json::{Value, json};

use crate::stuck_runs::{scheduled, session};
use crate::support::Sandbox;
use crate::support::past::MINUTE;
use crate::support::state::{assert_mentions, everything_under};
use crate::wide::{assert_silent, rules};

fn broken(script: &str) -> Value {
    let error = format!("Exit code 1\nError: 401 Unauthorized: the token for {script} expired");
    json!({"bash": format!("./{script}.sh"), "fail": error})
}

fn red() -> Value {
    let output = "FAILED tests/test_old.py::test_old - assert 2 == 3\n1 failed, 12 passed in 0.05s";
    json!({"bash": "pytest -q 2>&1 | tail -5", "ok": output})
}

fn edit(file: &str, n: usize) -> Value {
    json!({"edit": [file, format!("v{n}"), format!("w{n}")]})
}

fn is_refused(sandbox: &Sandbox, id: &str, prompt: &str, work: &[Value]) -> bool {
    session(sandbox, id, prompt, work)[0].stopped.is_some()
}

/// A run of a named job, whose prompt is never the same.
fn named(sandbox: &mut Sandbox, name: &str, n: usize, work: Value) -> bool {
    sandbox.set("RETRY_BREAKER_JOB", name);
    let refused = is_refused(sandbox, &format!("{name}-{n}"), &format!("Day {n}."), &[work]);
    sandbox.unset("RETRY_BREAKER_JOB");
    refused
}

#[test]
fn a_stuck_job_and_a_healthy_one_that_commits_are_judged_apart() {
    let sandbox = scheduled(&["mode block"]);
    sandbox.git(&["init", "--quiet"]);
    sandbox.git(&["commit", "--quiet", "--allow-empty", "--message", "Start"]);
    let mut refused = Vec::new();
    for n in 0..5 {
        refused.push(is_refused(&sandbox, &format!("sync-{n}"), "Sync.", &[broken("sync")]));
        let own = format!("digest-{n}");
        let done = format!("[main ab12cd{n}] Digest");
        let mut said = sandbox.play(json!([{"prompt": "Write the digest.", "session": own}]));
        sandbox.git(&["commit", "--quiet", "--allow-empty", "--message", "Digest"]);
        said.extend(sandbox.play(json!([
            {"bash": "git commit -am Digest", "ok": done, "session": own},
            {"hook_event_name": "SessionEnd", "session": own},
        ])));
        assert!(said.iter().all(|said| said.replies.is_empty()), "{said:?}");
    }
    assert_eq!(refused, [false, false, false, true, true]);
}

#[test]
fn another_jobs_commit_releases_nothing_while_that_run_goes_on_or_after_it_is_killed() {
    let sandbox = scheduled(&["mode block"]);
    let commit = |subject| sandbox.git(&["commit", "--quiet", "--allow-empty", "-m", subject]);
    let sync = |n: usize| is_refused(&sandbox, &format!("sync-{n}"), "Sync.", &[broken("sync")]);
    sandbox.git(&["init", "--quiet"]);
    commit("Start");
    assert_eq!([1, 2, 3].map(sync), [false; 3]);
    for (n, agent) in [(4, Value::Null), (5, json!("helper"))] {
        let own = format!("digest-{n}");
        sandbox.step(json!({"prompt": "Write the digest.", "session": own}));
        commit("Digest");
        let done = format!("[main ab12cd{n}] Digest");
        sandbox.step(
            json!({"bash": "git commit -am Digest", "ok": done, "session": own, "agent": agent}),
        );
        assert_eq!((sandbox.run(&["check"]).code, sync(n)), (3, true), "{agent}");
    }
    commit("Fix");
    assert!(!sync(6));
}

#[test]
fn check_resume_and_the_card_go_by_a_jobs_name() {
    let mut sandbox = scheduled(&["mode block"]);
    for n in 1..=4 {
        assert_eq!(named(&mut sandbox, "sync", n, broken("sync")), n == 4);
        assert_eq!(named(&mut sandbox, "backup", n, broken("backup")), n == 4);
        assert!(!named(&mut sandbox, "smoke", n, json!({"bash": "pytest -q", "ok": "1 passed"})));
    }
    let codes = |sandbox: &Sandbox| {
        ["sync", "backup", "smoke"].map(|name| sandbox.run(&["check", "--name", name]).code)
    };
    assert_eq!((codes(&sandbox), sandbox.run(&["check"]).code), ([3, 3, 0], 3));
    assert_mentions(&sandbox.run(&["status"]).ok(), &["job sync", "job backup"]);
    let card = sandbox.run(&["card", "sync-3"]).ok();
    assert!(card.contains("./sync.sh") && !card.contains("./backup.sh"), "{card}");

    assert_mentions(&sandbox.run(&["resume", "--name", "sync"]).ok(), &["sync may go on"]);
    assert_eq!(codes(&sandbox), [0, 3, 0]);
    for command in ["check", "resume"] {
        let ran = sandbox.run(&[command, "--name", "synk"]);
        assert_eq!(ran.code, 1);
        assert_mentions(&ran.stderr, &["no job named `synk`", "sync, backup, smoke"]);
    }
}

#[test]
fn a_job_that_has_stopped_running_is_missed_beside_one_that_goes_on() {
    let mut sandbox = scheduled(&[]);
    let look = json!({"bash": "ls", "ok": "a"});
    named(&mut sandbox, "gone", 1, look.clone());
    sandbox.let_pass(180 * MINUTE);
    named(&mut sandbox, "alive", 1, look);
    let code = |name| sandbox.run(&["check", "--name", name, "--expect-every", "1h"]).code;
    assert_eq!(["gone", "alive", "never"].map(code), [5, 0, 5]);
}

#[cfg(unix)]
#[test]
fn run_refuses_its_own_job_alone_and_hands_the_name_on() {
    let mut sandbox = scheduled(&[]);
    sandbox.run(&["install"]).ok();
    (1..=3).for_each(|n| assert!(!named(&mut sandbox, "sync", n, broken("sync"))));
    let run = |name| sandbox.run(&["run", "--name", name, "--", "printenv", "RETRY_BREAKER_JOB"]);
    let refused = run("sync");
    assert_eq!((refused.code, &*refused.stdout), (4, ""));
    assert_mentions(&refused.stderr, &["resume --name sync", "card sync-3"]);
    assert_eq!(run("other").ok(), "other\n");
    assert_eq!(run("two words").code, 2);
    sandbox.run(&["run", "--", "true"]).ok();
}

#[test]
fn different_jobs_that_end_on_one_failure_draw_one_warning_and_no_refusal() {
    let sandbox = scheduled(&["mode pause"]);
    for n in 1..=5 {
        let work =
            [json!({"bash": format!("git diff main...pr{n}"), "ok": format!("+x{n}")}), red()];
        assert!(!is_refused(&sandbox, &format!("r{n}"), &format!("Review pr{n}."), &work));
    }
    assert_eq!(rules(&sandbox), ["stuck-runs"]);
    assert_mentions(
        &sandbox.run(&["status"]).ok(),
        &["5 different jobs ended on the same failure"],
    );
}

#[test]
fn one_job_that_reviews_another_branch_each_time_is_not_refused_for_a_red_test() {
    let sandbox = scheduled(&["mode block"]);
    for n in 1..=6 {
        let diff = json!({"bash": format!("git diff main...pr{n}"), "ok": format!("+x{n}")});
        let work = [json!({"bash": "cat REVIEWING.md", "ok": "Be kind."}), diff, red()];
        assert!(!is_refused(&sandbox, &format!("r{n}"), "Review the next branch.", &work));
    }
}

#[test]
fn runs_beside_a_red_test_go_on_until_they_keep_to_the_same_files() {
    let sandbox = scheduled(&["mode block"]);
    let run = |n: usize, module: usize| {
        let work = [edit(&format!("m{module}.py"), n), red(), edit("PLAN.md", n)];
        session(&sandbox, &format!("r{n}"), "Take the next item in PLAN.md.", &work)
    };
    (0..24).for_each(|n| assert_silent(&sandbox, &run(n, n % 12)));
    assert_eq!(sandbox.run(&["check"]).code, 0);
    assert_eq!([24, 25, 26].map(|n| run(n, 11)[0].stopped.is_some()), [false, false, true]);
}

#[test]
fn no_flood_of_prompts_grows_the_history_or_makes_it_forget_a_stuck_job() {
    let sandbox = scheduled(&["mode block"]);
    let sync = |n: usize| is_refused(&sandbox, &format!("sync-{n}"), "Sync.", &[broken("sync")]);
    assert_eq!([1, 2].map(sync), [false, false]);
    for n in 0..70 {
        sandbox.step(json!({"prompt": format!("Answer ticket {n}."), "session": format!("t{n}")}));
    }
    assert_eq!([3, 4].map(sync), [false, true]);
    let files = everything_under(&sandbox.store.join("projects"));
    let file = files.iter().find(|file| file.ends_with("history.json")).unwrap();
    assert!(file.metadata().unwrap().len() < 16_000);
}
