//! `stuck-runs`: the circuit breaker for a project's schedule, and the history behind it.

use std::path::PathBuf;

use crate::support::Sandbox;
use crate::support::past::{MINUTE, PastSession};
use crate::support::state::{assert_mentions, everything_under};
use crate::support::steps::{Call, Said, merged};
use crate::wide::{assert_silent, rules, stop};
use crate::worktrees::{from, in_a_worktree};
use serde_json::{Value, json};

const PROMPT: &str = "Take the next open story.";
const SUMMARY: &str = "runs in a row ended on the same failure of `npm test`";

fn failing(passed: usize) -> Value {
    let output = "Exit code 1\nFAIL sync.test.js > merges\nExpected: 3\nReceived: 2";
    json!({"bash": "npm test", "fail": format!("{output}\nTests: 1 failed, {passed} passed")})
}

fn passing() -> Value {
    json!({"bash": "npm test", "ok": "Tests: 10 passed"})
}

/// In which the client says that nobody is there, as `claude -p` does.
pub fn scheduled(settings: &[&str]) -> Sandbox {
    let mut sandbox = Sandbox::with(settings);
    sandbox.set("CLAUDE_CODE_SESSION_ATTENDED", "0");
    sandbox
}

/// Plays a whole session, unless its prompt is stopped. Returns what was said to the prompt first.
pub fn session(sandbox: &Sandbox, id: &str, prompt: &str, work: &[Value]) -> Vec<Said> {
    let step = |step: &Value| sandbox.step(merged(step.clone(), &json!({"session": id})));
    step(&json!({"hook_event_name": "SessionStart", "source": "startup"}));
    let mut said = vec![step(&json!({"prompt": prompt}))];
    if said[0].stopped.is_none() {
        said.extend(work.iter().chain([&stop(false)]).map(step));
    }
    said.push(step(&json!({"hook_event_name": "SessionEnd"})));
    said
}

fn stuck_run(sandbox: &Sandbox, n: usize) -> Vec<Said> {
    let edit = json!({"edit": ["sync.js", "old", format!("try {n}")]});
    session(sandbox, &format!("run-{n}"), PROMPT, &[failing(9), edit, failing(9)])
}

fn is_refused(sandbox: &Sandbox, n: usize) -> bool {
    stuck_run(sandbox, n)[0].stopped.is_some()
}

fn trip(sandbox: &Sandbox) {
    assert_eq!([1, 2, 3, 4].map(|n| is_refused(sandbox, n)), [false, false, false, true]);
}

fn history_file(sandbox: &Sandbox) -> PathBuf {
    let files = everything_under(&sandbox.store.join("projects"));
    files.into_iter().find(|file| file.ends_with("history.json")).unwrap()
}

#[test]
fn in_observe_everyone_is_told_and_nothing_is_refused() {
    let sandbox = scheduled(&[]);
    assert_silent(
        &sandbox,
        &[stuck_run(&sandbox, 1), stuck_run(&sandbox, 2)].into_iter().flatten().collect::<Vec<_>>(),
    );
    assert_mentions(&stuck_run(&sandbox, 3)[4].person, &[SUMMARY, "Last error"]);
    let next = stuck_run(&sandbox, 4).remove(0);
    assert_mentions(&next.model, &[SUMMARY, "Find the cause"]);
    assert!(next.stopped.is_none() && !next.model.contains("merges"));
    for command in ["status", "log", "card"] {
        assert_mentions(&sandbox.run(&[command]).ok(), &["stuck-runs", &format!("4 {SUMMARY}")]);
    }
    assert_eq!((rules(&sandbox).len(), &sandbox.log()[0]["ended"]), (1, &json!("open")));
    assert_eq!(sandbox.run(&["check"]).code, 3);
}

#[test]
fn a_refusal_lasts_until_resume_and_the_card_has_every_run() {
    let sandbox = scheduled(&["mode block"]);
    trip(&sandbox);
    assert_mentions(&stuck_run(&sandbox, 5)[0].person, &[SUMMARY, "retry-breaker card"]);
    assert_eq!((sandbox.run(&["check"]).code, &sandbox.status()["paused"]), (3, &json!([])));
    assert_mentions(&sandbox.run(&["resume"]).ok(), &["may go on"]);
    let card = sandbox.run(&["card"]).ok();
    assert_mentions(&card, &["blocked", "sync.js", "run-1", "run-2", "run-3"]);
    assert_eq!(sandbox.run(&["check"]).code, 0);
    assert_eq!([6, 7, 8, 9].map(|n| is_refused(&sandbox, n)), [false, false, false, true]);
}

#[cfg(unix)]
#[test]
fn run_does_not_start_the_command() {
    let sandbox = scheduled(&[]);
    sandbox.run(&["install"]).ok();
    (1..=3).for_each(|n| drop(stuck_run(&sandbox, n)));
    let ran = sandbox.run(&["run", "--", "touch", "started", PROMPT]);
    assert_eq!((ran.code, sandbox.project.join("started").exists()), (4, false));
    assert_mentions(&ran.stderr, &[SUMMARY, "retry-breaker card", "retry-breaker resume"]);
    sandbox.run(&["run", "--mode", "observe", "--", "touch", "started", PROMPT]).ok();
}

#[test]
fn one_trial_passes_after_a_cool_down_that_doubles() {
    let sandbox = scheduled(&["mode block", "cooldown 10m"]);
    trip(&sandbox);
    let mut runs = 5..;
    let mut refused_after = |minutes| {
        sandbox.let_pass(minutes * MINUTE);
        is_refused(&sandbox, runs.next().unwrap())
    };
    let outcomes = [5, 6, 0, 15, 6, 35, 6].map(&mut refused_after);
    assert_eq!(outcomes, [true, false, true, true, false, true, false]);

    sandbox.let_pass(81 * MINUTE);
    let trial = session(&sandbox, "trial", PROMPT, &[failing(9), passing()]);
    assert_mentions(&trial[0].model, &[SUMMARY]);
    assert!(!is_refused(&sandbox, 20) && sandbox.run(&["check"]).code == 0);
}

#[test]
fn a_commit_by_anyone_closes_it_however_git_keeps_its_references() {
    for packed in [false, true] {
        let sandbox = scheduled(&["mode block"]);
        sandbox.git(&["init", "--quiet"]);
        sandbox.git(&["commit", "--quiet", "--allow-empty", "--message", "Start"]);
        trip(&sandbox);
        sandbox.git(&["pack-refs", "--all"]);
        assert!(is_refused(&sandbox, 5));
        sandbox.git(&["commit", "--quiet", "--allow-empty", "--message", "Fix"]);
        if packed {
            sandbox.git(&["pack-refs", "--all"]);
        }
        assert_eq!(sandbox.run(&["check"]).code, 0);
        assert!(!is_refused(&sandbox, 6));
    }
}

#[test]
fn a_person_is_told_is_never_refused_and_closes_it_by_getting_past() {
    let mut sandbox = scheduled(&["mode block"]);
    trip(&sandbox);
    sandbox.set("CLAUDE_CODE_SESSION_ATTENDED", "1");
    let said = session(&sandbox, "own", PROMPT, &[json!({"bash": "ls", "ok": "a"})]).remove(0);
    assert!(said.stopped.is_none() && said.model.is_empty() && said.person.contains(SUMMARY));
    assert_eq!(sandbox.run(&["check"]).code, 3);
    session(&sandbox, "own", "Fix it.", &[passing()]);
    assert_eq!(sandbox.run(&["check"]).code, 0);

    (10..15).for_each(|n| drop(stuck_run(&sandbox, n)));
    assert_eq!(rules(&sandbox).len(), 1);
}

#[test]
fn where_the_client_does_not_say_who_is_there_only_the_same_prompt_is_refused() {
    let sandbox = Sandbox::with(&["mode block"]);
    trip(&sandbox);
    assert!(session(&sandbox, "own", "Why does this fail?", &[])[0].stopped.is_none());
    assert!(is_refused(&sandbox, 5));
}

#[test]
fn runs_that_make_the_very_same_change_are_warned_of_and_never_refused() {
    let sandbox = scheduled(&["mode pause"]);
    let work = [json!({"edit": ["config.js", "debug: true", "debug: false"]}), passing()];
    let said =
        [1, 2, 3, 4].map(|n| session(&sandbox, &format!("run-{n}"), PROMPT, &work).remove(0));
    assert!(said.iter().all(|said| said.stopped.is_none()));
    assert_mentions(&said[3].model, &["3 runs in a row made the very same change"]);
}

#[test]
fn a_job_that_passes_or_only_looks_is_healthy_however_often_it_runs() {
    for work in [passing(), json!({"bash": "cat plan.md", "ok": "Every story is done."})] {
        let sandbox = scheduled(&["mode pause"]);
        for n in 1..=5 {
            let said = session(&sandbox, &format!("run-{n}"), PROMPT, std::slice::from_ref(&work));
            assert_silent(&sandbox, &said);
        }
        assert_eq!(sandbox.run(&["check"]).code, 0);
    }
}

#[test]
fn a_nightly_job_with_nothing_to_do_is_never_held_up() {
    let idle = json!({"bash": "git commit -am update", "fail": "Exit code 1\nOn branch main\nnothing to commit, working tree clean"});
    let sandbox = scheduled(&["mode block", "cooldown 1h"]);
    for night in 0..10 {
        let said = session(&sandbox, &format!("run-{night}"), PROMPT, std::slice::from_ref(&idle));
        assert!(said[0].stopped.is_none(), "night {night}");
        sandbox.let_pass(24 * 60 * MINUTE);
    }
}

#[test]
fn a_schedule_that_gets_somewhere_is_left_alone() {
    let commit =
        |n| json!({"bash": "git commit -am story", "ok": format!("[main ab12cd{n}] story")});
    let missing =
        json!({"bash": "cat NOTES.md", "fail": "Exit code 1\ncat: NOTES.md: No such file"});
    let schedules: [&dyn Fn(usize) -> Vec<Value>; 4] = [
        &|n| vec![commit(n), failing(9)],
        &|n| vec![failing(n)],
        &|n| vec![failing(9), json!({"edit": [format!("s{n}.js"), "a", "b"]}), passing()],
        &|n| vec![missing.clone(), json!({"bash": "gh issue list", "ok": format!("issue {n}")})],
    ];
    for work in schedules {
        let sandbox = scheduled(&["mode pause"]);
        for n in 1..=4 {
            assert_silent(&sandbox, &session(&sandbox, &format!("run-{n}"), PROMPT, &work(n)));
        }
    }
}

/// A person's session in which a timer starts each of these turns.
fn ticks(sandbox: &mut Sandbox, count: usize, work: &Value) -> Vec<Said> {
    sandbox.set("CLAUDE_CODE_SESSION_ATTENDED", "1");
    let timer = json!({"id": "c1", "schedule": "* * * * *", "prompt": "Check the deploy."});
    let end = merged(stop(false), &json!({"session_crons": [timer]}));
    sandbox.play(json!([{"prompt": "Watch the deploy."}, end]));
    sandbox.play(json!([{"repeat": count, "steps": [{"prompt": timer["prompt"]}, work, end]}]))
}

#[test]
fn a_failing_timer_is_refused_and_the_person_beside_it_is_not() {
    let mut sandbox = Sandbox::with(&["mode block", "rules.retry off", "rules.same-error off"]);
    let missing = json!({"bash": "deployctl status", "fail": "Exit code 127\nbash: deployctl: command not found"});
    let said = ticks(&mut sandbox, 3, &missing);
    assert_mentions(&said[8].person, &["3 runs in a row", "deployctl status"]);
    let tick = || sandbox.step(json!({"prompt": "Check the deploy."}));
    assert!(tick().stopped.is_some());
    assert!(sandbox.step(json!({"prompt": "What is wrong?"})).stopped.is_none());
    assert!(tick().stopped.is_some());
}

#[test]
fn a_timer_may_watch_something_move_and_is_left_alone_if_it_does_not() {
    let mut sandbox = Sandbox::with(&["mode pause"]);
    let said = ticks(&mut sandbox, 8, &json!({"bash": "cat progress", "ok": "{n} of 20 hosts"}));
    assert_silent(&sandbox, &said);

    let mut sandbox = Sandbox::with(&["mode pause", "rules.repeat off"]);
    let said = ticks(&mut sandbox, 5, &json!({"bash": "cat progress", "ok": "7 of 20 hosts"}));
    assert_silent(&sandbox, &said);
}

#[test]
fn a_timer_that_waits_for_something_is_never_stopped() {
    for watch in [
        json!({"bash": "gh pr view 1", "ok": "OPEN"}),
        json!({"bash": "ls out/export.csv", "fail": "Exit code 2\nls: out/export.csv: No such file"}),
    ] {
        let said = ticks(&mut Sandbox::with(&["mode pause"]), 14, &watch);
        assert!(said.iter().all(|said| said.stopped.is_none() && said.denied.is_none()), "{watch}");
    }
}

#[test]
fn a_trial_that_gives_up_early_closes_nothing() {
    let sandbox = scheduled(&["mode block", "cooldown 10m"]);
    trip(&sandbox);
    sandbox.let_pass(11 * MINUTE);
    let trial = session(&sandbox, "trial", PROMPT, &[json!({"bash": "git status", "ok": "clean"})]);
    assert!(trial[0].stopped.is_none());
    sandbox.let_pass(11 * MINUTE);
    assert!(is_refused(&sandbox, 5) && sandbox.run(&["check"]).code == 3);
}

#[test]
fn separate_jobs_beside_one_old_failure_are_reported_but_go_on() {
    let sandbox = scheduled(&["mode block"]);
    for n in 1..=5 {
        let work = [json!({"edit": [format!("m{n}.js"), "old", "new"]}), failing(9)];
        let said = session(&sandbox, &format!("run-{n}"), &format!("Add types to m{n}.js"), &work);
        assert!(said[0].stopped.is_none());
    }
    assert_eq!(rules(&sandbox), ["stuck-runs"]);
}

#[test]
fn worktrees_share_their_repositorys_history_which_outlasts_them() {
    let (mut sandbox, main) = in_a_worktree(&["mode block"]);
    (1..=3).for_each(|n| drop(stuck_run(&sandbox, n)));
    from(&mut sandbox, &main, |main| {
        main.git(&["worktree", "remove", "--force", "../feature"]);
        assert!(is_refused(main, 4));
        assert_mentions(&main.run(&["card"]).ok(), &[SUMMARY]);
        main.run(&["resume"]).ok();
        assert!(!is_refused(main, 5));
    });
}

#[test]
fn replay_and_report_agree_with_the_hook_on_runs_in_a_worktree_each() {
    let mut sandbox = scheduled(&[]);
    sandbox.git(&["init", "--quiet"]);
    sandbox.git(&["commit", "--quiet", "--allow-empty", "--message", "Start"]);
    let folders = [1, 2, 3, 4].map(|n| format!("run-{n}"));
    for id in &folders {
        sandbox.git(&["worktree", "add", "--quiet", &format!("../{id}")]);
        let worktree = sandbox.root.join(id);
        from(&mut sandbox, &worktree, |sandbox| {
            session(sandbox, id, PROMPT, &[failing(9)]);
            let steps = json!([{"prompt": PROMPT}, failing(9), {"answer": "I give up."}]);
            PastSession::new(sandbox, id, 10).scripted().play(steps).write(sandbox);
        });
        sandbox.let_pass(10 * MINUTE);
    }
    let assert_found_once = |sandbox: &Sandbox| {
        let replayed: Value = sandbox.run(&["replay", "--json"]).ok().parse().unwrap();
        assert_eq!(replayed["summary"], format!("4 {SUMMARY}"));
        assert_eq!(replayed["summary"], sandbox.log()[0]["summary"]);
        assert_eq!(sandbox.report(&[])["loops"].as_array().unwrap().len(), 1);
    };
    assert_found_once(&sandbox);
    let worktree = sandbox.root.join("run-2");
    from(&mut sandbox, &worktree, assert_found_once);
    for id in &folders {
        sandbox.git(&["worktree", "remove", &format!("../{id}")]);
    }
    assert_found_once(&sandbox);
}

#[test]
fn dismiss_reset_off_and_the_rules_setting_each_end_the_refusal() {
    for command in [
        &["dismiss"][..],
        &["reset"],
        &["off"],
        &["off", "--project"],
        &["config", "rules.stuck-runs", "off"],
    ] {
        let sandbox = scheduled(&["mode block"]);
        trip(&sandbox);
        sandbox.run(command).ok();
        sandbox.run(&["on", "--project"]).ok();
        assert_eq!((sandbox.run(&["check"]).code, is_refused(&sandbox, 5)), (0, false));
    }
}

#[test]
fn an_ordinary_call_never_touches_the_history() {
    let sandbox = scheduled(&[]);
    sandbox.write(sandbox.store.join("projects"), "in the way");
    sandbox.play(json!([failing(9), {"edit": ["a.js", "a", "b"]}, passing()]));
    assert_eq!(sandbox.status()["hook_errors"], json!([]));
    assert!(sandbox.step(stop(false)).replies.is_empty());
    assert_mentions(&sandbox.status()["hook_errors"].to_string(), &["history.json"]);
}

#[test]
fn sessions_at_once_lose_no_run_and_the_history_stays_bounded() {
    let sandbox = scheduled(&[]);
    let end = |n: usize| sandbox.step(merged(stop(false), &json!({"session": format!("run-{n}")})));
    let mut sizes = Vec::new();
    for wave in 0..5 {
        let runs = 100 + wave * 16..116 + wave * 16;
        for n in runs.clone() {
            let call = Call::of(&failing(9)).post_event().unwrap();
            sandbox.hook(&merged(call, &json!({"session_id": format!("run-{n}")})));
        }
        std::thread::scope(|scope| runs.for_each(|n| drop(scope.spawn(move || end(n)))));
        sizes.push(history_file(&sandbox).metadata().unwrap().len());
    }
    // On a loaded machine a hook may give up on the lock, which it must then say.
    let status = sandbox.status();
    let streaks = status["streaks"].as_array().unwrap();
    let stuck = streaks.iter().find(|streak| streak["rule"] == "stuck-runs").unwrap();
    let given_up = status["hook_errors"].as_array().unwrap().len() as u64;
    assert_eq!(stuck["count"].as_u64().unwrap() + given_up, 80);
    assert!(sizes[4] < sizes[3] + 1000, "{sizes:?}");
}

#[test]
fn a_hook_killed_at_any_moment_leaves_the_history_whole() {
    use std::io::Write;
    let sandbox = scheduled(&[]);
    (1..=3).for_each(|n| drop(stuck_run(&sandbox, n)));
    for round in 0..40 {
        let own = json!({"session_id": format!("killed-{round}")});
        sandbox.hook(&merged(Call::of(&failing(9)).post_event().unwrap(), &own));
        let mut command = sandbox.hook_command();
        command.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::null());
        let mut hook = command.spawn().unwrap();
        let event = sandbox.complete(&merged(stop(false), &own)).to_string();
        hook.stdin.take().unwrap().write_all(event.as_bytes()).unwrap();
        std::thread::sleep(std::time::Duration::from_micros(round * 250));
        hook.kill().unwrap();
        hook.wait().unwrap();
    }
    sandbox.write(history_file(&sandbox).with_extension("tmp"), "{\"half");
    stuck_run(&sandbox, 4);
    assert_mentions(&sandbox.run(&["status"]).ok(), &[SUMMARY]);
    assert_eq!(sandbox.status()["hook_errors"], json!([]));
}

#[test]
fn a_damaged_history_is_set_aside_and_a_newer_one_left_alone() {
    let sandbox = scheduled(&["mode block"]);
    stuck_run(&sandbox, 0);
    let file = sandbox.write(history_file(&sandbox), "{\"version\": 999, \"circuit\": 7}");
    assert!(!is_refused(&sandbox, 0) && sandbox.read(&file).contains("\"circuit\": 7"));
    sandbox.write(&file, "{\"vers");
    trip(&sandbox);
    assert!(file.with_extension("corrupt").exists());
}
