//! `report`: its loops, its runs, its totals and its screen, and `--since` on its neighbours.

use serde_json::{Value, json};

use crate::stuck_runs::{scheduled, session};
use crate::support::past::{DAY, HOUR, MESSAGE_TOKENS, PastSession};
use crate::support::state::{assert_mentions, everything_under};
use crate::support::{Sandbox, code_blocks, page, repository};

const TASK: &str = "Make the release build work again";

fn failing_make() -> Value {
    json!({"bash": "make", "fail": "Exit code 2\nerror: no rule"})
}

fn looping(times: u32) -> Value {
    json!([{"prompt": TASK}, {"prompt": "go on"}, {"bash": "ls", "ok": "a"},
        {"repeat": times, "steps": [failing_make()]}])
}

fn column(rows: &Value, name: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

#[test]
fn the_manuals_sample_is_real_and_nothing_is_written() {
    let mut sandbox = Sandbox::new();
    sandbox.set("TZ", "UTC");
    let mut command = sandbox.command(&["report", "fixtures/shop"]);
    let printed = crate::support::Ran::of(command.current_dir(repository()), b"").ok();
    if cfg!(unix) {
        assert_eq!(printed.trim_end(), code_blocks(&page("docs/report.md"), "text")[0]);
    }
    assert_mentions(&printed, &["gh pr diff … --name-only"]);
    assert_eq!(std::fs::read_dir(&sandbox.home).unwrap().count(), 0);
}

#[test]
fn a_narrow_screen_cuts_all_but_what_is_there_to_be_copied() {
    let mut sandbox = Sandbox::new();
    sandbox.set("COLUMNS", "50");
    let shop = repository().join("fixtures/shop");
    let printed = sandbox.run(&["report", shop.to_str().unwrap()]).ok();
    let long = printed.lines().filter(|line| line.chars().count() > 50);
    let starts: Vec<_> = long.filter_map(|line| line.split_whitespace().next()).collect();
    assert_eq!(starts, ["-", "-", "retry-breaker", "retry-breaker", "Dollars"], "{printed}");
}

#[test]
fn a_loop_has_its_task_its_cost_and_a_card_that_works() {
    let sandbox = Sandbox::new();
    sandbox.past_sessions(&[looping(5)]);
    let report = sandbox.report(&[]);
    let fields = ["task", "strip", "ended", "calls", "tokens", "card"];
    assert_eq!(
        json!(fields.map(|name| &report["loops"][0][name])),
        json!([TASK, ".xx[x]xx", "lapsed", 5, 5 * MESSAGE_TOKENS, "retry-breaker card past-0"])
    );
    assert_eq!(report["totals"]["in_loops"]["calls"], 5);
    assert_mentions(&sandbox.run(&["card", "past-0"]).ok(), &[TASK, "`make` failed 5 times"]);
}

#[cfg(unix)]
#[test]
fn each_loops_command_prints_its_own_card_whatever_the_files_name() {
    let sandbox = Sandbox::new();
    let flash = json!({"bash": "flash", "fail": "Exit code 1\nerror: no device"});
    let steps = json!([{"repeat": 3, "steps": [failing_make()]}, {"prompt": TASK}, {"repeat": 3, "steps": [flash]}]);
    let lines = PastSession::new(&sandbox, "two", HOUR).play(steps).lines();
    for name in ["it's.jsonl", "a\tb\u{1b}[1m.jsonl"] {
        sandbox.write(name, &lines);
        let report = sandbox.report(&[name]);
        assert_eq!(column(&report["loops"], "call"), json!(["flash", "make"]));
        for past in report["loops"].as_array().unwrap() {
            let words =
                past["card"].as_str().unwrap().replacen("retry-breaker", "printf '%s\\0'", 1);
            let split = std::process::Command::new("sh").args(["-c", &words]).output().unwrap();
            let split = String::from_utf8(split.stdout).unwrap();
            let args: Vec<&str> = split.split_terminator('\0').chain(["--json"]).collect();
            assert_eq!(sandbox.run(&args).json_lines()[0]["incident"]["call"], past["call"]);
        }
    }
    assert_eq!(sandbox.run(&["card", "--incident", "1", "--transcript", "it's.jsonl"]).code, 1);
}

#[test]
fn card_finds_a_session_that_was_never_hooked() {
    let sandbox = Sandbox::new();
    sandbox.past_sessions(&[looping(3), json!([{"bash": "ls", "ok": ""}])]);
    let elsewhere = PastSession::new(&sandbox, "other-1", DAY).with(json!({"cwd": "/other"}));
    elsewhere.play(looping(4)).write(&sandbox);
    assert_mentions(&sandbox.run(&["card", "oth"]).ok(), &["failed 4 times"]);
    assert_eq!(sandbox.run(&["card", "past-1"]).ok(), "There is no incident in this session.\n");
    for (id, complaint) in [("past", "2 sessions start with"), ("nobody", "there is no session")] {
        let ran = sandbox.run(&["card", id]);
        assert_eq!(ran.code, 1);
        assert_mentions(&ran.stderr, &[complaint]);
    }
}

#[test]
fn the_log_says_how_a_loop_ended_and_adds_those_without_a_transcript() {
    let sandbox = Sandbox::new();
    sandbox.run(&["mode", "pause"]).ok();
    for session in ["hooked", "unrecorded"] {
        let step = crate::support::steps::merged(failing_make(), &json!({"session": session}));
        sandbox.play(json!([{"repeat": 3, "steps": [step]}]));
    }
    let file = PastSession::new(&sandbox, "hooked", 15).play(looping(3)).write(&sandbox);
    let before = everything_under(&sandbox.home);
    let report = sandbox.report(&["--since", "1h"]);
    let mut sessions = column(&report["loops"], "session_id").as_array().unwrap().clone();
    sessions.sort_by_key(Value::to_string);
    assert_eq!(sessions, ["hooked", "unrecorded"]);
    assert_eq!(column(&report["loops"], "ended"), json!(["parked", "parked"]));
    assert_eq!(column(&report["runs"], "outcome"), json!(["parked", "parked"]));
    assert_mentions(&sandbox.run(&["report", "--since", "1h"]).ok(), &["\n   session unrecord"]);
    let by_path = sandbox.report(&[file.to_str().unwrap()]);
    assert_eq!(column(&by_path["loops"], "ended"), json!(["parked"]));
    assert_eq!(everything_under(&sandbox.home), before);
}

#[test]
fn a_logged_loop_is_joined_to_the_nearest_of_its_like_however_far_the_clocks_differ() {
    let sandbox = Sandbox::new();
    sandbox.run(&["mode", "pause"]).ok();
    let step = crate::support::steps::merged(failing_make(), &json!({"session": "both"}));
    sandbox.play(json!([{"repeat": 3, "steps": [step]}]));
    let twice = PastSession::new(&sandbox, "both", HOUR).play(looping(4)).play(looping(5));
    twice.write(&sandbox);
    let loops = &sandbox.report(&[])["loops"];
    assert_eq!(column(loops, "ended"), json!(["parked", "lapsed"]));
    assert_eq!(column(loops, "calls"), json!([5, 4]));
}

#[test]
fn each_run_of_the_night_has_its_outcome() {
    let sandbox = Sandbox::new();
    let edit = json!({"edit": ["a.py", "1", "2"]});
    let commit = json!({"bash": "git commit -am x", "ok": "[main 1a2b3c4] Fix the total"});
    let red = json!({"bash": "pytest", "fail": "Exit code 1\nFAILED t.py::a - KeyError: 0"});
    let lint = json!({"bash": "ruff check", "ok": "All checks passed!"});
    let misspelt =
        json!({"bash": "npm run test:all", "fail": "Exit code 1\nnpm error Missing script"});
    let answer = json!({"answer": "Done."});
    let runs = [
        (2 * DAY, json!([edit, answer]), ""),
        (9 * HOUR, json!([red, edit, commit, answer]), "committed"),
        (8 * HOUR, json!([edit, answer]), "uncommitted"),
        (7 * HOUR, json!([edit, red, lint, answer]), "failing"),
        (6 * HOUR, json!([misspelt, lint, answer]), "no-change"),
        (5 * HOUR, json!([{"repeat": 4, "steps": [failing_make()]}, answer]), "looped"),
        (4 * HOUR, json!([edit]), "cut-off"),
        (60, json!([lint]), "running"),
    ];
    for (number, (ago, steps, _)) in runs.iter().enumerate() {
        let session = PastSession::new(&sandbox, &format!("run-{number}"), *ago).scripted();
        session.play(json!([{"prompt": TASK}])).play(steps.clone()).write(&sandbox);
    }
    let report = sandbox.report(&["--since", "12h"]);
    let outcomes: Vec<&str> = runs[1..].iter().map(|(.., outcome)| *outcome).collect();
    assert_eq!(column(&report["runs"], "outcome"), json!(outcomes));
    let first = ["task", "commits", "calls", "tokens"].map(|name| &report["runs"][0][name]);
    assert_eq!(
        json!(first),
        json!([TASK, ["[main 1a2b3c4] Fix the total"], 3, 4 * MESSAGE_TOKENS])
    );
    assert_eq!(report["totals"]["sessions"], 7);
    assert_eq!(sandbox.report(&[])["runs"], json!([]));
}

#[test]
fn a_run_has_the_persons_own_request_and_lasts_as_long_as_its_transcript() {
    let sandbox = Sandbox::new();
    let preamble = format!("<system_instruction>{}</system_instruction>", "Be brief. ".repeat(40));
    let reads = json!({"repeat": 600, "steps": [{"bash": "cat {n}.md", "ok": "text {n}"}]});
    let main = PastSession::new(&sandbox, "main", HOUR).scripted();
    let file =
        main.play(json!([{"prompt": format!("{preamble}\n\n{TASK}")}, reads])).write(&sandbox);
    let helper = PastSession::new(&sandbox, "main", HOUR - 60);
    let rows = helper.play(json!([{"bash": "ls", "ok": "a", "agent": "x"}])).lines();
    sandbox.write(file.with_extension("").join("subagents/agent-x.jsonl"), rows);
    let run = &sandbox.report(&["--since", "12h"])["runs"][0];
    let second = |name| run[name].as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_second();
    assert_eq!((&run["task"], &run["calls"]), (&json!(TASK), &json!(601)));
    assert_eq!(second("ended") - second("started"), 1200);
}

#[test]
fn the_screen_fits_its_terminal_and_starts_with_the_runs_that_need_the_person() {
    let mut sandbox = Sandbox::new();
    for (number, name) in ('a'..='t').enumerate() {
        let step = if name == 'q' { failing_make() } else { json!({"bash": "ls", "ok": "a"}) };
        let run = PastSession::new(&sandbox, &format!("run-{name}"), HOUR - 60 * number as i64);
        let steps = json!([{"prompt": format!("Task {name}")}, step, {"answer": "Done."}]);
        run.scripted().play(steps).write(&sandbox);
    }
    sandbox.set("LINES", "24");
    let screen = sandbox.run(&["report", "--since", "2h"]).ok();
    let lines: Vec<&str> = screen.lines().collect();
    assert!(lines.len() < 24 && lines[1].ends_with("failing  Task q"), "{screen}");
    assert!(lines[0].starts_with("20 runs in the last 2h, 1 needs you"), "{screen}");
}

#[test]
fn runs_that_ended_alike_are_one_row_and_their_loop_has_a_card() {
    let sandbox = Sandbox::new();
    for hour in 1..=6 {
        let steps = json!([{"prompt": format!("Triage the issues of hour {hour}")},
            {"bash": "gh issue list", "fail": "Exit code 1\nHTTP 401: Bad credentials"},
            {"answer": "I cannot log in."}]);
        let session = PastSession::new(&sandbox, &format!("run-{hour}"), (7 - hour) * HOUR);
        session.scripted().play(steps).write(&sandbox);
    }
    let printed = sandbox.run(&["report", "--since", "12h"]).ok();
    let expected =
        ["6 runs in the last 12h", "failing 6×", "6 runs, 6 calls, 120.0k tokens, $0.36"];
    assert_mentions(&printed, &expected);
    assert_mentions(&printed, &["6 different jobs ended on", "retry-breaker card run-3"]);
    assert_mentions(&sandbox.run(&["card", "run-3"]).ok(), &["6 different jobs ended on"]);
}

#[test]
fn stuck_runs_are_one_loop_in_the_log_and_the_transcripts() {
    let sandbox = scheduled(&[]);
    for number in 1..=4 {
        let id = format!("run-{number}");
        session(&sandbox, &id, TASK, &[failing_make()]);
        let steps = json!([{"prompt": TASK}, failing_make(), {"answer": "It fails."}]);
        PastSession::new(&sandbox, &id, 30 - 5 * number).scripted().play(steps).write(&sandbox);
    }
    assert_eq!(sandbox.log().len(), 1);
    assert_eq!(column(&sandbox.report(&[])["loops"], "rule"), json!(["stuck-runs"]));
}

#[test]
fn a_loop_from_before_the_night_shows_while_it_goes_on() {
    let sandbox = Sandbox::new();
    for day in 0..5 {
        let steps = json!([{"prompt": TASK}, failing_make(), {"answer": "It fails."}]);
        let run = PastSession::new(&sandbox, &format!("run-{day}"), HOUR + day * DAY);
        run.scripted().play(steps).write(&sandbox);
    }
    let loops = &sandbox.report(&["--since", "12h"])["loops"];
    assert_eq!((column(loops, "count"), column(loops, "ended")), (json!([5]), json!(["open"])));
    assert_eq!(sandbox.report(&["--since", "10m"])["loops"], json!([]));
}

#[test]
fn runs_that_continue_one_transcript_are_told_apart() {
    let sandbox = Sandbox::new();
    let run = |task| json!([{"prompt": task}, {"bash": "ls", "ok": task}, {"answer": "Done."}]);
    let session = PastSession::new(&sandbox, "continued", HOUR).scripted();
    session.play(run("lint")).play(run("triage")).write(&sandbox);
    assert_eq!(
        column(&sandbox.report(&["--since", "2h"])["runs"], "task"),
        json!(["lint", "triage"])
    );
}

#[test]
fn replay_heads_an_incident_with_its_date_and_task_and_takes_since() {
    let sandbox = Sandbox::new();
    sandbox.past_sessions(&[looping(4), looping(3)]);
    let printed = sandbox.run(&["replay"]).ok();
    let (time, task) = printed.lines().next().unwrap().split_once("  ").unwrap();
    assert!(jiff::civil::DateTime::strptime("%Y-%m-%d %H:%M", time).is_ok(), "{printed}");
    assert_eq!(task, TASK);
    assert!(printed.lines().last().unwrap().starts_with("`retry-breaker report` shows"));
    let recent = sandbox.run(&["replay", "--since", "12h"]).ok();
    assert_mentions(&recent, &["1 incident in 4 calls (1 session in the last 12h)"]);
    assert_eq!(sandbox.run(&["replay", "--json"]).json_lines()[0]["task"], TASK);
}

#[test]
fn log_takes_since() {
    let sandbox = Sandbox::new();
    sandbox.play(json!([{"repeat": 3, "steps": [failing_make()]}]));
    let log = sandbox.store.join("incidents.jsonl");
    let recent = sandbox.read(&log);
    let mut old: Value = serde_json::from_str(recent.trim().lines().next().unwrap()).unwrap();
    (old["id"], old["at"]) = (json!(1), json!(old["at"].as_i64().unwrap() - DAY));
    sandbox.write(&log, format!("{old}\n{recent}"));
    let listed = |since| sandbox.run(&["log", "--json", "--since", since]).json_lines().len();
    assert_eq!((listed("12h"), listed("2d")), (1, 2));
}

#[test]
fn a_fork_and_a_stuck_schedule_are_followed_across_batches() {
    let mut sandbox = Sandbox::new();
    sandbox.set("RAYON_NUM_THREADS", "1");
    for number in 0..120 {
        let steps = json!([{"prompt": "Build it"}, failing_make(), {"answer": "It fails."}]);
        let run = PastSession::new(&sandbox, &format!("run-{number}"), (200 - number) * HOUR);
        let run = run.scripted().play(steps);
        run.write(&sandbox);
        // With an odd one in front, a batch ends between a run and its fork.
        if number > 0 {
            run.fork(&format!("run-{number}-fork")).write(&sandbox);
        }
    }
    let report = sandbox.report(&[]);
    assert_eq!(report["totals"]["calls"], 120);
    assert_eq!(column(&report["loops"], "count"), json!([120]));
}

#[test]
fn recorded_hook_events_and_other_hosts_are_read_too() {
    let sandbox = Sandbox::new();
    let events = repository().join("fixtures/retry-loop.jsonl");
    let report = sandbox.report(&[events.to_str().unwrap()]);
    assert_eq!((&report["totals"]["loops"], &report["days"]), (&json!(1), &json!([])));
    let undated = sandbox.run(&["report", "--since", "1h", events.to_str().unwrap()]);
    assert_mentions(&undated.stderr, &["its events have no times"]);

    let hosts = repository().join("fixtures/hosts");
    let calls = &sandbox.report(&[hosts.to_str().unwrap()])["totals"]["calls"];
    assert_ne!(calls, 0);
    let replayed = sandbox.run(&["replay", hosts.to_str().unwrap()]).ok();
    assert_mentions(&replayed, &[&format!(" in {calls} calls")]);
}

#[test]
fn nothing_to_read_and_bad_input_are_said_plainly() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run(&["report", "--since", "12h"]).ok(), "No sessions in the last 12h.\n");
    assert_eq!(sandbox.report(&[])["recurring"], json!([]));
    sandbox.write("run.jsonl", "precious");
    for (args, code, complaint) in [
        (["--since", "yesterday"], 2, "write it like 90s"),
        (["--json", "gone.jsonl"], 1, "cannot read gone.jsonl"),
        (["--html", "run.jsonl"], 1, "was left as it is"),
        (["--html", "."], 1, "is a folder"),
        (["--html", "gone/report.html"], 1, "cannot write gone/report.html"),
    ] {
        let ran = sandbox.run(&[&["report"], &args[..]].concat());
        assert_eq!(ran.code, code, "{ran:?}");
        assert_mentions(&ran.stderr, &[complaint]);
    }
    assert_eq!(sandbox.read("run.jsonl"), "precious");
}
