//! What each command prints, whole. After a change that is meant, run these tests with
//! `INSTA_UPDATE=always`, and read the difference in `snapshots/`.

use std::fmt::Write;

use serde_json::json;

use crate::support::past::{DAY, HOUR, MINUTE, PastSession};
use crate::support::state::failure;
use crate::support::steps::{Call, batch_event, merged, unroll};
use crate::support::{Ran, SESSION, Sandbox};

/// 2026-03-02 09:00 UTC.
const MORNING: i64 = 1_772_442_000;

/// A repository with one commit, whose id is always the same.
fn project() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.set("TZ", "UTC");
    sandbox.set("COLUMNS", "100");
    for variable in ["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"] {
        sandbox.set(variable, format!("{MORNING} +0000"));
    }
    sandbox.set_clock(MORNING);
    sandbox.stand_in_client("2.1.358");
    sandbox.write("cart.py", "total = 0\n");
    sandbox.git(&["init", "--quiet", "--initial-branch", "main"]);
    sandbox.git(&["add", "."]);
    sandbox.git(&["commit", "--quiet", "--message", "Start"]);
    sandbox
}

/// One session has failed twice. A later one keeps editing a file while its test stays red.
fn stuck() -> Sandbox {
    let sandbox = project();
    sandbox.times(2, &merged(failure(), &json!({"session": "session-0"})));
    let failed =
        "Exit code 1\nFAILED test_cart.py::test_total - assert 10 == 25\n1 failed, 4 passed";
    let steps = json!([{"prompt": "Make the cart add tax."}, {"repeat": 3, "steps": [
        {"edit": ["cart.py", "total = {n}", "total = {n} + tax"], "id": "edit_{n}"},
        {"bash": "pytest", "fail": failed, "id": "test_{n}"},
    ]}]);
    sandbox.write_transcript(&steps);
    for step in unroll(&steps) {
        sandbox.let_pass(20);
        sandbox.step(step);
    }
    sandbox.write("cart.py", "total = 3 + tax\n");
    sandbox.let_pass(MINUTE);
    sandbox
}

/// Three nightly runs that each mistake a command, and of which the last loops.
fn past() -> Sandbox {
    let sandbox = project();
    let missing = "Exit code 127\nbash: python: command not found";
    for (night, failures) in [(1, 0), (2, 1), (3, 5)] {
        let migrate = merged(failure(), &json!({"id": format!("migrate_{night}_{{n}}")}));
        let steps = json!([
            {"prompt": "Run the nightly export."},
            {"bash": "python export.py", "fail": missing},
            {"bash": "python3 export.py", "ok": format!("{night}00 rows")},
            {"repeat": failures, "steps": [migrate]},
            {"answer": "Done."},
        ]);
        let ago = 6 * HOUR + (3 - night) * DAY;
        let session = PastSession::new(&sandbox, &format!("night-{night}"), ago);
        session.scripted().play(steps).write(&sandbox);
    }
    sandbox
}

/// The lines as a terminal would show them, with what each prints and its exit code. `rb` is
/// short for the binary.
fn typed(sandbox: &Sandbox, lines: &[&str]) -> String {
    let mut shown = String::new();
    for line in lines {
        let line = line.replace("rb ", "retry-breaker ");
        let ran = Ran::of(sandbox.program("sh").args(["-c", &line]), b"");
        writeln!(shown, "$ {line}").unwrap();
        match serde_json::from_str::<serde_json::Value>(&ran.stdout) {
            Ok(object) if object.is_object() => writeln!(shown, "{object:#}").unwrap(),
            _ => shown.push_str(&ran.stdout),
        }
        ran.stderr.lines().for_each(|line| writeln!(shown, "[stderr] {line}").unwrap());
        if ran.code != 0 {
            writeln!(shown, "[exit {}]", ran.code).unwrap();
        }
        shown.push('\n');
    }
    let root = sandbox.root.to_str().unwrap();
    shown
        .replace(sandbox.binary.parent().unwrap().to_str().unwrap(), "/bin")
        .replace(root, "/sandbox")
        .replace(&root.replace(|c: char| !c.is_ascii_alphanumeric(), "-"), "-sandbox")
        .replace(env!("CARGO_PKG_VERSION"), "VERSION")
}

/// A test and a snapshot for each command: where it runs, and what is typed.
macro_rules! snapshots {
    ($($command:ident in $scene:ident: $lines:expr;)*) => {
        const COVERED: &[&str] = &[$(stringify!($command)),*];
        $(
            #[test]
            fn $command() {
                insta::with_settings!({omit_expression => true, prepend_module_to_snapshot => false}, {
                    insta::assert_snapshot!(typed(&$scene(), &$lines));
                });
            }
        )*
    };
}

/// With a status line's input, and the events of one more failure, in files beside the project.
fn stuck_with_events() -> Sandbox {
    let sandbox = stuck();
    let call = Call::of(&failure());
    let own = json!({"session_id": "session-0"});
    let events = [
        ("before", merged(call.pre_event(), &own)),
        ("failed", merged(call.post_event().unwrap(), &own)),
        ("batch", merged(batch_event(&[call]), &own)),
        ("line", json!({"session_id": SESSION})),
    ];
    for (name, event) in events {
        sandbox.write(format!("../{name}"), sandbox.complete(&event).to_string());
    }
    sandbox.script("pytest", "echo '5 passed in 0.1s'");
    sandbox
}

snapshots! {
    card in stuck: ["rb card", "rb card --prompt", "rb card --json"];
    check in stuck: [
        "rb check", "rb check --json", "rb check --session session-0",
        "rb check --expect-every 10s",
    ];
    completions in project: ["rb completions fish | grep 'subcommand pause'"];
    config in project: [
        "rb config budget.tokens 2M", "rb config cooldown 90s --project",
        "rb config", "rb config cooldown --unset --project",
        "rb config treshold 4",
    ];
    dismiss in stuck: ["rb dismiss", "rb status"];
    doctor in project: ["rb doctor", "rb install >/dev/null", "rb doctor"];
    help in project: ["rb --help", "rb --version", "rb staus"];
    hook in stuck_with_events: [
        "rb hook <../failed", "rb hook <../batch",
        "RETRY_BREAKER_MODE=block rb hook <../before", "touch PAUSED",
        "rb hook <../before",
    ];
    install in project: [
        "rb install --statusline", "rb install",
        "rb install --host codex",
    ];
    log in stuck: ["rb log", "rb log --json", "rb log --since 10s"];
    man in project: ["rb man | grep '^\\.S[HS]'"];
    mode in project: ["rb mode", "rb mode block", "rb mode loud"];
    off in stuck: ["rb off", "rb status"];
    on in project: ["rb off --project", "rb on", "rb on --project"];
    pause in project: ["rb pause 'the database is down'", "rb status"];
    replay in past: ["rb replay", "rb replay --json"];
    report in past: ["rb report", "rb report --json"];
    reset in stuck: ["rb reset", "rb status"];
    resume in project: ["rb resume", "touch PAUSED", "rb resume"];
    run in stuck_with_events: [
        "rb run -- claude", "rb install >/dev/null",
        "rb run -- sh -c 'rb hook <../failed; rb hook <../batch' >/dev/null",
        "touch PAUSED", "rb run -- claude",
    ];
    snapshot in stuck: ["rb snapshot"];
    status in stuck: ["rb status", "rb status --json"];
    statusline in stuck_with_events: [
        "NO_COLOR=1 rb statusline <../line", "rb statusline --json <../line",
    ];
    threshold in project: ["rb threshold", "rb threshold 5", "rb threshold 1"];
    uninstall in project: ["rb install >/dev/null", "rb uninstall", "rb uninstall"];
    usage in past: ["rb usage", "rb usage --json"];
    verify in stuck_with_events: ["rb verify", "rb verify --yes"];
    watch in stuck: ["rb watch --once"];
}

#[test]
fn every_command_has_a_snapshot() {
    let help = Sandbox::new().run(&["--help"]).ok();
    let listing = help.split("Options:").next().unwrap();
    let rows = listing.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let mut commands: Vec<&str> = rows.chain(["help"]).collect();
    commands.sort_unstable();
    assert_eq!(commands, COVERED);
}
