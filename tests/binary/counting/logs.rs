//! The logs that the real clients print in unattended runs. In each, a build fails three times, one
//! edit works, another fails, and a subagent runs.

use serde_json::{Value, json};

use super::rows::totals;
use crate::support::{Sandbox, page};

fn log(host: &str) -> String {
    page(format!("fixtures/hosts/{host}/log.jsonl"))
}

#[test]
fn each_hosts_log_gives_its_calls_its_tokens_and_its_loop() {
    for (host, calls, failed, tokens) in [
        ("codex", 7, 3, 10_397),
        ("gemini", 7, 4, 13_878),
        ("opencode", 7, 4, 9406),
        ("copilot", 8, 4, 0),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("logs/night.log", log(host));
        let found = totals(&sandbox, &["logs"]);
        let figures = json!([found["calls"], found["failed"], found["tokens"]]);
        assert_eq!(figures, json!([calls, failed, tokens]), "{host}");
        let ran = sandbox.run(&["replay", "--json", "logs"]);
        let loops: Vec<_> =
            ran.json_lines().iter().map(|it| json!([it["host"], it["count"]])).collect();
        assert_eq!((loops, &*ran.stderr), (vec![json!([host, 3])], ""));
    }
}

#[test]
fn a_loop_scripts_log_holds_several_runs_among_its_own_output() {
    for host in ["codex", "gemini", "opencode"] {
        let sandbox = Sandbox::new();
        let first = log(host);
        // Another thread, an hour later, and later times in milliseconds and in the calls' ids.
        let opening: Value = first.lines().next().unwrap().parse().unwrap();
        let names = ["thread_id", "session_id", "sessionID"];
        let id = names.iter().find_map(|name| opening[name].as_str()).unwrap();
        let changes = [(id, "later"), ("T14:", "T15:"), ("1798555", "1798559")];
        let later = changes.iter().fold(first.clone(), |log, (old, new)| log.replace(old, new));
        sandbox.write("one.log", &first);
        sandbox.write("two.log", format!("=== run 1 ===\n{first}=== run 2 ===\n{later}"));
        sandbox.write("copy.log", &first);
        let one = totals(&sandbox, &["one.log", "copy.log"]);
        sandbox.write("later.log", &later);
        for files in [&["two.log"][..], &["one.log", "later.log", "two.log"]] {
            let two = totals(&sandbox, files);
            for figure in ["sessions", "calls", "tokens"] {
                assert_eq!(two[figure], 2 * one[figure].as_u64().unwrap(), "{host} {figure}");
            }
        }
        assert!(sandbox.run(&["replay", "two.log"]).ok().contains("2 sessions"), "{host}");
        let report = sandbox.report(&["two.log"]);
        assert_eq!(report["loops"].as_array().unwrap().len(), 2, "{host}");
        for past in report["loops"].as_array().unwrap() {
            let mut words: Vec<_> = past["card"].as_str().unwrap().split(' ').skip(1).collect();
            words.push("--json");
            let card: Value = sandbox.run(&words).ok().parse().unwrap();
            assert_eq!(card["incident"]["session_id"], past["session_id"], "{host}");
        }
    }
}

#[test]
fn a_second_clients_part_of_a_log_is_noted() {
    let sandbox = Sandbox::new();
    sandbox.write("night.log", log("codex") + &log("opencode"));
    assert!(sandbox.run(&["report", "night.log"]).stderr.contains("lines of another client"));
}

#[test]
fn a_resumed_codex_thread_adds_only_what_is_new_to_its_total() {
    let sandbox = Sandbox::new();
    let first = log("codex");
    let ended = json!({"type": "turn.completed",
        "usage": {"input_tokens": 11_059, "cached_input_tokens": 10_000, "output_tokens": 500}});
    sandbox.write("a.log", format!("{first}{}\n{ended}\n", first.lines().next().unwrap()));
    assert_eq!(totals(&sandbox, &["a.log"])["tokens"], 11_559);
}
