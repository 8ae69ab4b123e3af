//! What each fuzz target feeds to a parser, and what must hold afterwards.

use retry_breaker::engine::call::{self, Action, Call, Hash, Request, Response};
use retry_breaker::engine::event::Kind;
use retry_breaker::engine::step::{self, Origin, Recorded};
use retry_breaker::engine::text::redact::redact;
use retry_breaker::engine::{Context, Session, Settings};
use retry_breaker::host::transcript::{SessionFiles, Stream};
use retry_breaker::host::{self, intake};

/// What is stored and shown holds no control character, and survives the store.
fn check(call: &Call) {
    let error = call.failure().map_or("", |failure| &failure.error);
    assert!(!call.label.text().contains(char::is_control) && !error.contains(char::is_control));
    assert_eq!(&serde_json::from_str::<Call>(&serde_json::to_string(call).unwrap()).unwrap(), call);
}

fn command(line: &str, response: &Response) -> Call {
    let request = Request {
        id: None,
        tool: "Bash",
        action: Action::Shell(line),
        input: Hash::default(),
        summary: "",
        place: Hash::default(),
cwd: "/repo",
        agents: host::AGENTS,
    };
    let call = Call::new(&request, response);
    check(&call);
    call
}

/// A line for each event, all judged in one session.
pub fn event(bytes: &[u8]) {
    let (mut session, settings) = (Session::default(), Settings::default());
    let context = Context {
        job: None,
        now: 0,
        settings: &settings,
        root: "/repo",
        on_default_branch: &|| true,
        presence: Default::default(),
        agents: host::AGENTS,
    };
    for line in bytes.split(|&b| b == b'\n') {
        let received = intake::read(line).unwrap();
        let json = intake::repair(&received.bytes);
        intake::opening_fields(&json);
        for host in host::ALL {
            let Some(input) = host.decode(&json, host::Calls::Read) else { continue };
            let mut recorded = Recorded(Origin { session_id: "fuzz", client: host.client() });
            let decision = step::event(&mut session, &input.event, &context, &mut recorded);
            decision.judged.iter().for_each(check);
            host.encode(&input, &decision.reply);
        }
    }
}

/// Read as each host's.
pub fn transcript(bytes: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    for &host in host::ALL {
        let files = SessionFiles::of(host, file.path());
        let mut stream = Stream::new(&files);
        while let Some((record, _)) = stream.next_record().unwrap() {
            if let Kind::MessageEnded { calls, .. } = record.event.kind {
                calls.iter().for_each(check);
            }
        }
    }
}

/// What `verify` would run must itself read as nothing but checks and their setup.
pub fn shell(bytes: &[u8]) {
    let call = command(&String::from_utf8_lossy(bytes), &Response::NotRun);
    if let Some(rerun) = call.check.and_then(|check| check.rerun) {
        let rerun = rerun.unapproved();
        let again = command(rerun, &Response::NotRun);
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
        !redact(&format!("{text} ghp_{body} {text}")).contains(&format!("ghp_{body}"))
            || text.contains(&body)
    );
}
