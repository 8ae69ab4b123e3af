//! Which sessions are read, and what is said of the rest.

use std::fs;
use std::path::Path;

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::rows::{Rollout, claude_file, claude_request, lines, time, totals};
use crate::support::Sandbox;
use crate::support::past::{HOUR, PastSession};
use crate::support::state::assert_mentions;

/// One request of `tokens` tokens, by which a total shows which sessions were read.
fn session_in(sandbox: &Sandbox, file: &str, cwd: &Path, tokens: u64) {
    let mut row =
        claude_request(sandbox, file, "claude-sonnet-4-6", json!({"input_tokens": tokens}));
    row["cwd"] = json!(cwd);
    sandbox.write(claude_file(sandbox, file), lines(&[row]));
}

#[test]
fn a_session_belongs_to_the_repository_that_it_recorded_wherever_it_is_filed() {
    let mut sandbox = Sandbox::new();
    let main = sandbox.project.clone();
    let feature = main.with_file_name("feature");
    sandbox.git(&["init", "--quiet"]);
    sandbox.git(&["commit", "--quiet", "--allow-empty", "-m", "Start"]);
    sandbox.git(&["worktree", "add", "--quiet", feature.to_str().unwrap()]);
    sandbox.git(&["init", "--quiet", "vendor/other"]);
    let slug = main.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    session_in(&sandbox, "work/a.jsonl", &main, 1);
    session_in(&sandbox, "work/b.jsonl", &feature.join("src"), 2);
    session_in(&sandbox, "work/c.jsonl", &main.join(".claude/worktrees/gone"), 4);
    session_in(&sandbox, &format!("{slug}/d.jsonl"), &main.with_file_name("博客"), 8);
    session_in(&sandbox, "work/e.jsonl", &main.join("vendor/other"), 16);
    for folder in [main, feature] {
        sandbox.project = folder;
        assert_eq!(totals(&sandbox, &[])["tokens"], 7);
    }
    assert_eq!(totals(&sandbox, &["--all"])["tokens"], 31);
}

#[test]
fn codexs_archived_and_compressed_sessions_are_read() {
    let sandbox = Sandbox::new();
    let rollout = |id| Rollout::new(&sandbox, id, 60, json!({})).turn(1);
    rollout("archived").write(&sandbox, "archived_sessions");
    let plain = rollout("packed").write(&sandbox, "sessions/2026/01/01");
    let packed = compress_to_vec(&*fs::read(&plain).unwrap(), CompressionLevel::Fastest);
    sandbox.write(plain.with_extension("jsonl.zst"), packed);
    fs::remove_file(&plain).unwrap();
    sandbox.write(plain.with_file_name("rollout-damaged.jsonl.zst"), "not zstd");
    assert_eq!(totals(&sandbox, &[])["tokens"], 202_000);
    assert_mentions(
        &sandbox.run(&["report"]).stderr,
        &["rollout-damaged.jsonl.zst: not compressed"],
    );
}

#[test]
fn an_older_gemini_chat_is_read_and_counts_once_beside_its_converted_copy() {
    let sandbox = Sandbox::new();
    let digest = Sha256::digest(sandbox.project.to_str().unwrap());
    let hash: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    let at = time(&sandbox, 60);
    let head = json!({"sessionId": "s1", "projectHash": hash, "startTime": at});
    let message = json!({"id": "m1", "timestamp": at, "type": "gemini", "tokens": {"input": 700}});
    let mut whole = head.clone();
    whole["messages"] = json!([message]);
    let chats = sandbox.home.join(format!(".gemini/tmp/{hash}/chats"));
    for text in [format!("{whole:#}"), whole.to_string()] {
        sandbox.write(chats.join("session-s1.json"), text);
        assert_eq!(totals(&sandbox, &[])["tokens"], 700);
    }
    sandbox.write(chats.join("session-s1.jsonl"), lines(&[head, message]));
    let both = totals(&sandbox, &[]);
    assert_eq!((&both["sessions"], &both["tokens"]), (&json!(1), &json!(700)));
}

#[test]
fn what_the_client_keeps_beside_its_transcripts_is_no_session_and_draws_no_note() {
    let sandbox = Sandbox::new();
    session_in(&sandbox, "p/s1.jsonl", &sandbox.project, 1);
    session_in(&sandbox, "p/s1/subagents/workflows/w/agent-a1.jsonl", &sandbox.project, 2);
    let journal = json!({"type": "result", "agentId": "a1", "sessionId": "s1"});
    sandbox.write(
        claude_file(&sandbox, "p/s1/subagents/workflows/w/journal.jsonl"),
        lines(&[journal]),
    );
    sandbox.write(claude_file(&sandbox, "p/s1/tool-results/out.txt"), "saved");
    for arguments in [&[][..], &["--all"], &[claude_file(&sandbox, "p").to_str().unwrap()]] {
        let found = totals(&sandbox, arguments);
        assert_eq!((&found["sessions"], &found["tokens"]), (&json!(1), &json!(3)));
        assert_eq!(sandbox.run(&[&["report"], arguments].concat()).stderr, "");
    }
}

#[test]
fn a_transcript_is_a_session_whatever_the_person_calls_it_and_its_folder() {
    let sandbox = Sandbox::new();
    let session = PastSession::new(&sandbox, "s", HOUR).with(json!({"isSidechain": false}));
    let steps = json!([{"prompt": "Add tax."}, {"bash": "ls", "ok": "a"}]);
    let written = session.play(steps).write(&sandbox);
    for file in ["subagents/night/one.jsonl", "logs/agent-1.jsonl"] {
        let folder = sandbox.write(file, sandbox.read(&written)).parent().unwrap().to_owned();
        let report = sandbox.report(&["--since", "2h", folder.to_str().unwrap()]);
        assert_eq!(report["runs"][0]["task"], "Add tax.", "{file}");
    }
}

#[cfg(unix)]
#[test]
fn a_folder_that_cannot_be_read_hides_no_other_and_links_are_followed_once() {
    use std::os::unix::fs::symlink;
    let sandbox = Sandbox::new();
    session_in(&sandbox, "p/a.jsonl", &sandbox.project, 1);
    session_in(&sandbox, "../moved/b.jsonl", &sandbox.project, 2);
    symlink("../moved", claude_file(&sandbox, "linked")).unwrap();
    symlink("..", claude_file(&sandbox, "p/circle")).unwrap();
    symlink("/no/such/disk", claude_file(&sandbox, "a-unmounted")).unwrap();
    assert_eq!(totals(&sandbox, &["--all"])["tokens"], 3);
    assert_mentions(&sandbox.run(&["report", "--all"]).stderr, &["left out", "a-unmounted"]);
}

#[test]
fn a_line_beyond_the_limit_is_skipped_with_a_note() {
    let sandbox = Sandbox::new();
    let row = |id| claude_request(&sandbox, id, "claude-sonnet-4-6", json!({"input_tokens": 1}));
    let text = format!("{}\n{}\n{}\n", row("before"), "\0".repeat(33 << 20), row("after"));
    let file = sandbox.write("s1.jsonl", text);
    let ran = sandbox.run(&["report", "--json", "s1.jsonl"]);
    assert_eq!(ran.json_lines()[0]["totals"]["tokens"], 2);
    assert_mentions(&ran.stderr, &["skipped 1 line of more than 32 MB in s1.jsonl"]);
    assert_eq!(super::rows::budgeted(&sandbox, "claude", "s1", &file).0, 2);
}

#[test]
fn what_is_not_understood_is_counted_and_reading_nothing_is_an_error() {
    let sandbox = Sandbox::new();
    let foreign: Value = json!({"type": "step", "timestamp": time(&sandbox, 1), "session_id": "x"});
    for number in 0..5 {
        sandbox.write(format!("logs/{number}.log"), format!("{foreign}\nplain text\n"));
    }
    for command in ["report", "replay"] {
        let ran = sandbox.run(&[command, "logs"]);
        assert_eq!((ran.code, &*ran.stdout), (1, ""));
        assert_mentions(&ran.stderr, &["2.log and 2 more: neither", "no session could be read"]);
    }
    let row = claude_request(&sandbox, "m1", "claude-sonnet-4-6", json!({"input_tokens": 1}));
    sandbox.write("logs/night.out", lines(&[row]));
    assert_eq!(totals(&sandbox, &["logs/0.log", "logs/night.out"])["tokens"], 1);
    assert_eq!(totals(&sandbox, &["logs"])["tokens"], 1);
}
