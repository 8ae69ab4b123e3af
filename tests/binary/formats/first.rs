//! `fixtures/format-1` is a store as the first release wrote it.

use crate::support::state::{assert_mentions, failure};
use crate::support::{SESSION, Sandbox};
use serde_json::{Value, json};

/// The store, as if it had been written a moment ago.
fn opened() -> Sandbox {
    let sandbox = Sandbox::new();
    super::copy("format-1", &sandbox.store, &[]);
    sandbox.set_clock(1_798_198_818);
    sandbox
}

#[test]
fn every_setting_is_read() {
    let ran = opened().run(&["config"]);
    assert_eq!(ran.stderr, "");
    let rows = ran.ok();
    let set = rows.lines().filter(|row| row.ends_with("config.json)"));
    let without_source = |row: &str| {
        row.rsplit_once(" (").unwrap().0.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let mut set: Vec<String> = set.map(without_source).collect();
    set.sort();
    assert_eq!(
        set,
        [
            "budget.calls 2000", "budget.tokens 2000000", "cooldown 1m30s", "enabled true",
            r#"ignore ["make flash"]"#, "mode block", r#"notify ["true","--quietly"]"#,
            r#"protect ["tests/**"]"#, "rules.futile-fix true", "rules.no-progress true",
            "rules.oscillation true", "rules.repeat false", "rules.retry true",
            "rules.same-error true", r#"scope ["src/**"]"#, "threshold 4", "tripwires false",
        ]
    );
}

#[test]
fn a_streak_goes_on_with_its_waiting_outcome_and_notice() {
    let said = opened().step(failure());
    assert_mentions(
        &said.person,
        &["Explore: `npm run migrate` failed 3 times", "Claude: `npm run migrate` failed 4 times"],
    );
}

#[test]
fn the_log_the_ledger_and_the_parked_session_are_there() {
    let sandbox = opened();
    let log: Vec<Value> = sandbox
        .log()
        .iter()
        .map(|entry| json!([entry["session_id"], entry["rule"], entry["ended"]]))
        .collect();
    assert_eq!(
        json!(log),
        json!([
            ["parked", "retry", "parked"],
            [SESSION, "retry", "open"],
            ["swinging", "oscillation", "open"]
        ])
    );
    assert_mentions(
        &sandbox.run(&["card", "swinging"]).ok(),
        &[
            "**regressed** after edits to `src/price.py`",
            "A pair: `t.py::test_cart` and `t.py::test_shipping`",
        ],
    );
    assert_eq!(sandbox.run(&["check", "--session", "parked"]).code, 4);
    assert_mentions(&sandbox.run(&["resume", "parked"]).ok(), &["fresh counts"]);
    assert_eq!(sandbox.status()["hook_errors"], json!([]));
}

/// `fixtures/format-1-ledger.jsonl` is a ledger that had grown, and was summed up in one line.
#[test]
fn a_folded_ledger_opens_also_with_its_titles_in_markdown() {
    let fixture = crate::support::repository().join("fixtures/format-1-ledger.jsonl");
    let folded = std::fs::read_to_string(fixture).unwrap();
    let in_markdown = folded
        .replace(r#"{"name":"make","error":"Error: no y"}"#, r#""`make` (Error: no y)""#)
        .replace(r#"{"name":"t.py::test_cart"}"#, r#""`t.py::test_cart`""#);
    assert_ne!(folded, in_markdown);
    for ledger in [folded, in_markdown] {
        let sandbox = opened();
        sandbox.write(sandbox.state_file("swinging").with_file_name("ledger.jsonl"), ledger);
        assert_mentions(
            &sandbox.run(&["card", "swinging"]).ok(),
            &[
                "Commits made: `[main 1a2b3c4] Build`",
                "Checks that pass: `ruff check`, `make` (before the last edit)",
                "`t.py::test_cart` in `pytest`: **regressed** after edits to `src/price.py`",
                "A pair: `t.py::test_cart` and `t.py::test_shipping`",
                "3. Edited `Makefile`; fixed `make` (`Error: no y`).",
                "5. Edited `src/price.py`; fixed `t.py::test_cart`; broke `t.py::test_shipping`.",
            ],
        );
    }
}
