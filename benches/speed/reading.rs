//! `report` beside `replay` and ccusage, and its time and memory as the sessions multiply.

use std::env;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::past::{HOUR, PastSession};
use crate::timing::{peak_memory, race, time};
use crate::{Bench, new_sandbox};

const SESSIONS: usize = 400;
const ROUNDS: usize = 15;
/// Ten times the sessions add only a name and a time for each.
const MEMORY_GROWTH_LIMIT: f64 = 2.0;
/// Ten times the sessions may take ten times as long. The margin is for noise.
const TIME_GROWTH_LIMIT: f64 = 12.0;
/// Names ccusage's program.
const CCUSAGE: &str = "RETRY_BREAKER_BENCH_CCUSAGE";
/// Names a folder to compare on in place of the generated sessions. It has a `projects` folder.
const SESSIONS_FOLDER: &str = "RETRY_BREAKER_BENCH_SESSIONS";

/// Forty calls in four turns, of which a fifth fail. One session in twenty also loops.
fn steps(number: usize) -> Value {
    let source = "total = price * quantity + shipping(order)\n".repeat(40);
    let wrong_flag = "Exit code 1\nunknown flag: --stat";
    let turn = json!([
        {"prompt": format!("Review pull request {number}, part {{n}}, and fix what it breaks")},
        {"bash": "gh pr diff {n} --stat", "fail": wrong_flag},
        {"bash": "gh pr diff {n} --name-only", "ok": "src/cart_{n}.py"},
        {"tool": "Read", "input": {"file_path": "src/cart_{n}.py"}, "ok": source},
        {"tool": "Read", "input": {"file_path": "tests/test_cart_{n}.py"}, "ok": source},
        {"tool": "Grep", "input": {"pattern": "shipping_{n}"}, "ok": source},
        {"bash": "pytest -q", "fail": "Exit code 1\nFAILED t.py::a{n} - KeyError: 0\n1 failed"},
        {"edit": ["src/cart_{n}.py", "price", "net_price"]},
        {"bash": "pytest -q", "ok": "9 passed in 1s"},
        {"bash": "git diff", "ok": source},
        {"bash": "git commit -am 'Fix {n}'", "ok": "[main 1a2b3c{n}] Fix {n}"},
        {"answer": "Done."},
    ]);
    let retry = json!({"bash": "make", "fail": "Exit code 2\nerror: no rule"});
    let retries = if number.is_multiple_of(20) { 5 } else { 0 };
    json!([{"repeat": 4, "steps": turn}, {"repeat": retries, "steps": [retry]}])
}

fn with_sessions(count: usize) -> Sandbox {
    let sandbox = new_sandbox();
    for number in 0..count {
        let session =
            PastSession::new(&sandbox, &format!("s{number}"), number as i64 * HOUR + HOUR);
        session.play(steps(number)).write(&sandbox);
    }
    sandbox
}

impl Bench {
    pub fn reading(&mut self) {
        let few = with_sessions(SESSIONS);
        let many = with_sessions(10 * SESSIONS);
        for (name, args) in [
            ("report, to replay", &["report"][..]),
            ("report --since --html, to replay", &["report", "--since", "30d", "--html", "a.html"]),
        ] {
            let mut report = few.command(args);
            let mut replay = few.command(&["replay"]);
            let times =
                race(ROUNDS, [&mut |_| time(&mut report, b""), &mut |_| time(&mut replay, b"")]);
            self.timed_row(name, times);
        }
        let name = "report's memory, ten times the sessions";
        let peak = |sandbox: &Sandbox| {
            peak_memory(&sandbox.command(&["report"]), sandbox.write("empty", ""))
        };
        self.memory_row(name, peak(&many).zip(peak(&few)), Some(MEMORY_GROWTH_LIMIT));
        let mut large = many.command(&["report"]);
        let mut small = few.command(&["report"]);
        let times = race(5, [&mut |_| time(&mut large, b""), &mut |_| time(&mut small, b"")]);
        self.row("report's time, ten times the sessions", times, "ms", Some(TIME_GROWTH_LIMIT));
        self.beside_ccusage(many);
    }

    fn beside_ccusage(&mut self, mut sandbox: Sandbox) {
        let name = "report --all, to ccusage claude daily";
        let Some(program) = env::var_os(CCUSAGE) else {
            println!("{name:44} not measured: set {CCUSAGE}");
            return;
        };
        if let Some(folder) = env::var_os(SESSIONS_FOLDER) {
            sandbox.set("CLAUDE_CONFIG_DIR", PathBuf::from(folder).canonicalize().unwrap());
        }
        let mut report = sandbox.command(&["report", "--all", "--json"]);
        let mut ccusage = sandbox.program(PathBuf::from(program).canonicalize().unwrap());
        ccusage.args(["claude", "daily", "--offline", "--json"]);
        let times =
            race(ROUNDS, [&mut |_| time(&mut report, b""), &mut |_| time(&mut ccusage, b"")]);
        self.timed_row(name, times);
        let peak = |command| peak_memory(command, sandbox.write("empty", ""));
        self.memory_row("its memory, to ccusage's", peak(&report).zip(peak(&ccusage)), None);
    }
}
