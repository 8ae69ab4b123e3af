//! What each fuzz target feeds to a parser, and what must hold afterwards. The product offers no Rust
//! API, so its modules are compiled in by their paths.

#![allow(dead_code, unused_imports)]

#[path = "../../src/breaker/mod.rs"]
mod breaker;
#[path = "../../src/call/mod.rs"]
mod call;
#[path = "../../src/claude/mod.rs"]
mod claude;
#[path = "../../src/detect/mod.rs"]
mod detect;
#[path = "../../src/encoding.rs"]
mod encoding;
#[path = "../../src/json_file.rs"]
mod json_file;

use breaker::{Context, Decision, Session, Settings};
use call::{Action, Call, Depth, Hash, Request, Response};
use claude::event::Event;
use claude::transcript::{SessionFiles, Stream, What};

/// What is stored and shown holds no control character, and survives the store.
fn check(call: &Call) {
    let error = call.failure().map_or("", |failure| &failure.error);
    assert!(!call.label.contains(char::is_control) && !error.contains(char::is_control));
    assert_eq!(&serde_json::from_str::<Call>(&serde_json::to_string(call).unwrap()).unwrap(), call);
}

fn command(line: &str, response: &Response) -> Call {
    let request = Request {
        id: None,
        tool: "Bash",
        action: Action::Shell(line),
        input: Hash::default(),
        summary: "",
        cwd: "/repo",
        depth: Depth::Full,
    };
    let call = Call::new(&request, response);
    check(&call);
    call
}

/// A line for each event, all judged in one session.
pub fn event(bytes: &[u8]) {
    let (mut session, settings) = (Session::default(), Settings::default());
    let context =
        Context { now: 0, settings: &settings, root: "/repo", on_default_branch: &|| true };
    for line in bytes.split(|&b| b == b'\n') {
        let intake = claude::intake::read(line).unwrap();
        let json = claude::intake::repair(&intake.bytes);
        let event = Event::parse(&json).unwrap_or_else(|| Event::salvage(&json));
        claude::observe::observe(&mut session, &event, None, &context, &mut Decision::default())
            .iter()
            .for_each(check);
    }
}

pub fn transcript(bytes: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let files = SessionFiles { main: Some(file.path().to_owned()), agents: Vec::new() };
    let mut stream = Stream::new(&files, Depth::Full);
    while let Some((item, _)) = stream.next().unwrap() {
        if let What::Message { calls, .. } = item.what {
            calls.iter().for_each(check);
        }
    }
}

/// What `verify` would run must itself read as nothing but checks and their setup.
pub fn shell(bytes: &[u8]) {
    let call = command(&String::from_utf8_lossy(bytes), &Response::NotRun);
    if let Some(rerun) = call.check.and_then(|check| check.rerun) {
        let again = command(&rerun, &Response::NotRun);
        assert!(again.effect < call::Effect::Change && again.check.is_some(), "{rerun}");
    }
}

pub fn signature(bytes: &[u8]) {
    let output = &String::from_utf8_lossy(bytes);
    assert!(
        command("pytest", &Response::Failed { output, status: "Exit code 1" }).failure().is_some()
    );
    command("python repro.py", &Response::Succeeded { output, original: None });
}

pub fn redaction(bytes: &[u8]) {
    let body = "Zq7".repeat(12);
    let text = String::from_utf8_lossy(bytes);
    assert!(
        !call::redact::redact(&format!("{text} ghp_{body} {text}"))
            .contains(&format!("ghp_{body}"))
            || text.contains(&body)
    );
}
