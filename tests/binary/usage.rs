//! `usage`, over made-up transcripts.

use crate::support::Sandbox;
use serde_json::{Value, json};

/// An assistant row, sent at this hour of one day.
fn message(id: &str, hour: u32, fresh: u64, cached: u64) -> String {
    let usage =
        json!({"input_tokens": fresh - 10, "output_tokens": 10, "cache_read_input_tokens": cached});
    let row = json!({"type": "assistant", "timestamp": format!("2026-03-01T{hour:02}:00:00Z"),
        "message": {"id": id, "model": "claude-sonnet-4-5-20250929", "content": [{"type": "text", "text": "…"}], "usage": usage}});
    format!("{row}\n")
}

fn record(sandbox: &Sandbox, file: &str, rows: &[String]) {
    let slug = sandbox.project.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    sandbox.write(sandbox.home.join(".claude/projects").join(slug).join(file), rows.concat());
}

fn usage(sandbox: &Sandbox, options: &[&str]) -> Value {
    serde_json::from_str(&sandbox.run(&[&["usage", "--json"], options].concat()).ok()).unwrap()
}

#[test]
fn without_sessions_it_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write(
        sandbox.home.join(".claude/projects/-another-project/a.jsonl"),
        message("a", 1, 100, 0),
    );
    assert!(sandbox.run(&["usage"]).ok().contains("no past sessions"));
    assert_eq!(usage(&sandbox, &[])["runs"], 0);
}

#[test]
fn each_message_counts_once_with_subagents_and_without_a_forks_copies() {
    let sandbox = Sandbox::new();
    let first = message("a1", 1, 1000, 3000);
    record(&sandbox, "a.jsonl", &[first.clone(), first.clone(), "{\"cut short\n".to_owned()]);
    record(&sandbox, "b.jsonl", &[message("b1", 2, 1000, 3000)]);
    record(&sandbox, "b/subagents/agent-x.jsonl", &[message("b2", 3, 500, 1500)]);
    record(&sandbox, "fork.jsonl", &[first, message("f1", 4, 500, 1500)]);
    let expected = json!({"runs": 3, "median": 4000, "largest": 6000, "latest": 2000, "runs_per_day": 24.0,
        "projected_daily": 96_000, "cache_share": 0.75, "warnings": [],
        "dollars": {"median": 0.00402, "largest": 0.00609, "latest": 0.00207, "total": 0.01218,
            "projected_daily": 0.09648, "prices_of": "2026-12-25", "unknown_models": [],
            "unpriced_tokens": 0}});
    assert_eq!(usage(&sandbox, &["--runs-per-day", "24"]), expected);
    let table = "\
Sessions    3
Median      4000 tokens, $0.0040
Largest     6000 tokens, $0.0061
Latest      2000 tokens, $0.0021
Per day     12.0k tokens, $0.01 (the median × 3)
In all      $0.01 (an estimate, at the list prices of 2026-12-25)
From cache  75%
";
    assert_eq!(sandbox.run(&["usage"]).ok(), table);
}

#[test]
fn it_flags_a_cache_never_hit_and_a_run_far_above_the_usual() {
    let sandbox = Sandbox::new();
    for (name, hour, tokens) in [("a", 1, 1000), ("runaway", 2, 50_000), ("c", 3, 1000)] {
        record(&sandbox, &format!("{name}.jsonl"), &[message(name, hour, tokens, 0)]);
    }
    let said = sandbox.run(&["usage"]).ok();
    assert!(said.contains("cache is never hit") && said.contains("Session runaway"), "{said}");
    assert!(said.contains("50 times the median"), "{said}");
}

#[test]
fn an_unknown_model_is_named_and_unpriced_until_it_has_a_price() {
    let sandbox = Sandbox::new();
    let row = message("a", 1, 1_000_010, 0).replace("claude-sonnet-4-5-20250929", "llama");
    record(&sandbox, "a.jsonl", &[row]);
    assert_eq!(usage(&sandbox, &[])["dollars"]["total"], 0.0);
    assert!(sandbox.run(&["usage"]).ok().contains("unpriced tokens, of llama"));
    sandbox.run(&["config", "prices", r#"{"llama": {"input": 2, "output": 0}}"#]).ok();
    let priced = usage(&sandbox, &[]);
    assert_eq!((&priced["dollars"]["total"], &priced["warnings"]), (&json!(2.0), &json!([])));
    for typed in ["3", r#"{"a": {"input": 1}}"#, r#"{"a": {"input": -1, "output": 1}}"#] {
        let ran = sandbox.run(&["config", "prices", typed]);
        assert!(ran.code == 2 && ran.stderr.contains("my-model"), "{ran:?}");
    }
}

#[test]
fn a_bad_rate_gets_an_example() {
    for rate in ["-1", "0", "often"] {
        let ran = Sandbox::new().run(&["usage", "--runs-per-day", rate]);
        assert!(ran.code == 2 && ran.stderr.contains("write it like"), "{ran:?}");
    }
}
