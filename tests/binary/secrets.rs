//! Neither secrets nor escape sequences reach any output or the store.

use crate::support::state::{assert_mentions, everything_under};
use crate::support::steps::merged;
use crate::support::{SESSION, Sandbox};
use serde_json::{Value, json};

/// The secret part of every shape. Shapes are put together here so that scanners do not flag this
/// file.
const CORE: &str = "Zq7Xw2Kv9Jm4Pb";

fn tokens() -> Vec<String> {
    let leads = [
        ("gh", "p_"),
        ("gh", "s_"),
        ("github", "_pat_"),
        ("gl", "pat-"),
        ("xo", "xb-12345-"),
        ("AK", "IA"),
        ("AI", "za"),
        ("sk-", "ant-api03-"),
        ("sk", "-"),
        ("sk_", "live_"),
        ("wh", "sec_"),
        ("np", "m_"),
        ("h", "f_"),
        ("S", "G."),
        ("ey", "JhbGciOiJIUzI1NiJ9.e30."),
        ("dop", "_v1_"),
        ("py", "pi-Ag"),
        ("ya", "29."),
    ];
    leads.iter().map(|(first, second)| format!("{first}{second}{CORE}{CORE}")).collect()
}

fn phrases() -> Vec<String> {
    let around = [
        ("postgres://app:", "@db/shop"),
        ("https://hooks.slack.com/", ""),
        ("https://example.com/v1?api_key=", "&page=2"),
        ("https://example.com/blob?sv=1&sig=", ""),
        ("-H 'Authorization: Basic ", "'"),
        ("-H 'X-Api-Key: ", "'"),
        ("-H 'Cookie: id=", "'"),
        ("Bearer ", ""),
        ("--password ", ""),
        ("--client-secret=", ""),
        ("PGPASSWORD=", ""),
        ("AWS_SECRET_ACCESS_KEY='", "'"),
        ("STRIPE_KEY=", ""),
        (r#"'{"password": ""#, r#""}'"#),
        ("'AccountName=a;AccountKey=", "==;'"),
        ("curl -u admin:", ""),
        ("mysql -p", ""),
        ("curl -sSu admin:", ""),
        ("db_password_prod=", ""),
        ("'Server=db;Pwd=", ";'"),
        ("['deploy', '--password', '", "']"),
        ("app:", "@tcp(db:3306)/shop"),
        ("//registry.example.com/:_authToken=", ""),
    ];
    let services = |lead: &str| if lead.contains("slack") { "services/T0/B0/" } else { "" };
    let mut phrases: Vec<String> =
        around.iter().map(|(lead, end)| format!("{lead}{}{CORE}{end}", services(lead))).collect();
    phrases.push(format!(
        "'-----BEGIN {0}-----\n{CORE}\n-----END {0}-----'",
        ["RSA", "PRIVATE", "KEY"].join(" ")
    ));
    phrases.push(format!("'one\\n{0}' a%20{0}", tokens()[0]));
    phrases
}

/// Plants a text everywhere, and returns all that was printed and all that was stored.
fn plant(text: &str, file: &str) -> (String, String) {
    let sandbox = Sandbox::with(&["mode block", "protect locked"]);
    let test = json!({"bash": format!("pytest {text}"), "fail": format!("Exit code 1\nValueError: bad {text}")});
    let named = format!("Exit code 1\nFAILED {file}::test_a - bad\n=== 1 failed in 1s ===");
    let mcp = json!({"tool": "mcp__db__query", "input": {"sql": text}, "fail": format!("Error: {text}"), "agent": "a1"});
    let steps = json!([
        {"prompt": format!("Log in with {text}")},
        {"tool": "TodoWrite", "input": {"todos": [{"content": text, "status": "pending"}]}, "ok": "noted"},
        {"tool": "Agent", "input": {"description": text, "prompt": text}, "response": {"agentId": "a1"}},
        {"edit": [file, text, "x"]},
        {"edit": [format!("locked/{file}"), "a", "b"]},
        {"bash": format!("cd {file} && make test"), "fail": named},
        {"repeat": 3, "steps": [mcp]},
        {"repeat": 3, "steps": [test]},
    ]);
    let transcript = sandbox.write_transcript(&steps);
    sandbox.git(&["init"]);
    sandbox.git(&["commit", "--allow-empty", "--message", text]);
    if cfg!(unix) {
        sandbox.write(file, "");
    }
    let mut said = sandbox.play(steps);
    sandbox.hook(&merged(
        crate::support::steps::Call::of(&mcp).post_event().unwrap(),
        &json!({"agent_id": "a2", "agent_type": text}),
    ));
    sandbox.hook(&json!({"hook_event_name": "StopFailure", "error": text}));
    said.extend(sandbox.times(3, &test));
    sandbox.write("PAUSED", text);
    said.extend(sandbox.times(1, &test));

    let mut printed = String::new();
    for said in said {
        // The notification's own frame is the one escape sequence that belongs in a reply.
        let notices = said.replies.iter().filter_map(|reply| reply["terminalSequence"].as_str());
        printed.extend(notices.map(|sequence| &sequence[1..sequence.len() - 1]));
        printed.extend(
            [Some(said.model), Some(said.person), said.denied, said.stopped].into_iter().flatten(),
        );
    }
    assert_mentions(&printed, &["parked", "protected file"]);
    for command in [
        "status", "status --json", "log", "log --json", "check", "card", "card --json",
        "card --prompt", "verify",
    ] {
        printed += &shown(&sandbox, &command.split(' ').collect::<Vec<_>>());
    }
    for args in [
        &["card", "--transcript", &transcript][..],
        &["replay", &transcript],
        &["pause", "--global", "--", text],
        &["resume", SESSION],
    ] {
        printed += &shown(&sandbox, args);
    }
    (printed, stored(&sandbox))
}

/// The same for one failed call, which is enough to show that a shape is recognised.
fn plant_once(text: &str) -> (String, String) {
    let sandbox = Sandbox::new();
    let error = format!("Exit code 1\nValueError: bad {text}");
    sandbox.times(2, &json!({"bash": format!("pytest {text}"), "fail": error}));
    let printed = shown(&sandbox, &["status", "--json"]);
    assert_mentions(&printed, &["pytest", "ValueError"]);
    (printed, stored(&sandbox))
}

fn stored(sandbox: &Sandbox) -> String {
    let named = |path: &std::path::PathBuf| {
        let bytes = std::fs::read(path).unwrap_or_default();
        format!("{}\n{}", path.display(), String::from_utf8_lossy(&bytes))
    };
    everything_under(&sandbox.store).iter().map(named).collect()
}

/// With colour forced, since output to a pipe has its escape sequences stripped anyway.
fn shown(sandbox: &Sandbox, args: &[&str]) -> String {
    let mut command = sandbox.command(args);
    let ran = crate::support::Ran::of(command.env("CLICOLOR_FORCE", "1"), b"");
    let decoded =
        |line: &str| serde_json::from_str(line).map_or(line.to_owned(), |value| strings_in(&value));
    ran.stdout.lines().chain(ran.stderr.lines()).map(|line| decoded(line) + "\n").collect()
}

/// As `jq -r` would print them.
fn strings_in(value: &Value) -> String {
    match value {
        Value::Array(items) => items.iter().map(strings_in).collect(),
        Value::Object(fields) => fields.values().map(strings_in).collect(),
        _ => format!("{}\n", value.as_str().unwrap_or_default()),
    }
}

#[track_caller]
fn assert_absent(needle: &str, (printed, stored): &(String, String)) {
    for text in [printed, stored] {
        let lead_up =
            |(before, _): (&str, &str)| before.rsplit(['\n', ',']).next().map(str::to_owned);
        assert_eq!(text.split_once(needle).and_then(lead_up), None, "is followed by {needle:?}");
    }
}

#[test]
fn every_shape_is_recognised() {
    for text in tokens().iter().chain(&phrases()) {
        assert_absent(&CORE[..6], &plant_once(text));
    }
}

#[test]
fn a_token_appears_nowhere() {
    let token = &tokens()[0];
    assert_absent(&CORE[..6], &plant(token, &format!("key_{token}.py")));
}

/// Quotes and line breaks are what a place may change before it redacts.
#[test]
fn values_known_by_their_context_appear_nowhere() {
    let is_fragile = |phrase: &&String| phrase.contains(['\n', '"', '\\', '[']);
    for phrase in phrases().iter().filter(is_fragile) {
        assert_absent(&CORE[..6], &plant(phrase, &format!("token={CORE}")));
    }
}

#[test]
fn a_token_in_the_place_of_a_user_appears_nowhere() {
    for account in ["Zq7xK2mPw9Lr", "Zq7xK2mPw9Lr:", "Zq7xK2mPw9Lr:x-oauth-basic"] {
        let address = format!("https://{account}@example.com/a/b");
        assert_absent("Zq7xK2mPw9Lr", &plant(&address, "notes.txt"));
    }
}

#[test]
fn commit_hashes_and_ordinary_paths_survive() {
    let (hash, path) =
        ("9fceb02d0ae598e95dc970b74767f19372d61af8", "task-management-service_token.py");
    assert_mentions(
        &plant(hash, path).0,
        &[&format!("`pytest {hash}` failed"), &format!("Files changed: `{path}`")],
    );
}

#[test]
fn escape_sequences_reach_no_terminal() {
    let hostile = "a\x1b]0;title\x07b\x1b[2Jc\u{9b}2Jd\u{202e}e\x08f";
    let seen = plant(hostile, hostile);
    for needle in ["\x1b]", "\x1b[2J", "\x07", "\u{9b}", "\u{202e}", "\x08"] {
        assert_absent(needle, &seen);
    }
}
