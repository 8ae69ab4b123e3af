//! Makes up sessions and schedules, as steps, with other names, tools and orders for each seed.

use fastrand::Rng;
use serde_json::{Value, json};

const RUNS: usize = 6;

fn word(rng: &mut Rng) -> String {
    // No letter here is a hexadecimal digit, so no word is taken for an id.
    (0..7).map(|_| rng.char('g'..='z')).collect()
}

/// A project's language, with its test runner.
#[derive(Clone, Copy)]
enum Stack {
    Python,
    Rust,
    Node,
    Go,
}

impl Stack {
    fn any(rng: &mut Rng) -> Self {
        [Self::Python, Self::Rust, Self::Node, Self::Go][rng.usize(..4)]
    }

    fn file(self, rng: &mut Rng) -> String {
        format!("/repo/src/{}.{}", word(rng), ["py", "rs", "ts", "go"][self as usize])
    }

    fn test(self, failing: &[String], passed: usize) -> Value {
        let failed = failing.len();
        let lines = |line: fn(&String) -> String| failing.iter().map(line).collect::<String>();
        let (command, output) = match self {
            Self::Python if failed == 0 => ("pytest -q", format!("{passed} passed in 0.3s")),
            Self::Python => {
                let lines =
                    lines(|name| format!("FAILED tests/test_a.py::{name} - assert 1 == 2\n"));
                ("pytest -q", format!("{lines}{failed} failed, {passed} passed in 0.3s"))
            }
            Self::Rust => {
                let lines = lines(|name| format!("test {name} ... FAILED\n"));
                let result = if failed == 0 { "ok" } else { "FAILED" };
                let counts = format!("{passed} passed; {failed} failed; 0 ignored");
                ("cargo test", format!("{lines}test result: {result}. {counts}"))
            }
            Self::Node if failed == 0 => ("npm test", format!("Tests: {passed} passed")),
            Self::Node => {
                let lines = lines(|name| format!("FAIL a.test.ts > {name}\n"));
                ("npm test", format!("{lines}Tests: {failed} failed, {passed} passed"))
            }
            Self::Go => {
                let lines = lines(|name| format!("--- FAIL: Test{name} (0.00s)\n"));
                let result = if failed == 0 { "ok  " } else { "FAIL" };
                ("go test ./...", format!("{lines}{result}\texample.com/shop\t0.3s"))
            }
        };
        if failed == 0 {
            json!({"bash": command, "ok": output})
        } else {
            json!({"bash": command, "fail": format!("Exit code 1\n{output}")})
        }
    }
}

fn edit(file: &str, rng: &mut Rng) -> Value {
    let (old, new) = (word(rng), word(rng));
    match rng.usize(..4) {
        0 => {
            json!({"tool": "Write", "input": {"file_path": file, "content": new}, "ok": "Written."})
        }
        1 => json!({"bash": format!("sed -i 's/{old}/{new}/' {file}"), "ok": ""}),
        _ => json!({"edit": [file, old, new]}),
    }
}

fn look(file: &str, rng: &mut Rng) -> Value {
    let text = format!("{} {}\n{} = {}", word(rng), word(rng), word(rng), word(rng));
    match rng.usize(..4) {
        0 => json!({"bash": format!("cat {file}"), "ok": text}),
        1 => json!({"tool": "Grep", "input": {"pattern": word(rng), "path": file}, "ok": text}),
        2 => json!({"tool": "mcp__docs__search", "input": {"query": word(rng)}, "ok": text}),
        _ => json!({"tool": "Read", "input": {"file_path": file}, "ok": text}),
    }
}

fn commit(rng: &mut Rng) -> Value {
    let (subject, id) = (word(rng), rng.u32(0x100_0000..0xfff_ffff));
    json!({"bash": format!("git commit -am {subject}"), "ok": format!("[topic {id:x}] {subject}")})
}

fn broken_service(rng: &mut Rng) -> Value {
    let errors = [
        "Error: 401 Unauthorized: token expired",
        "Error: connect ECONNREFUSED 127.0.0.1:5432",
        "TypeError: rows is undefined",
    ];
    let error = errors[rng.usize(..errors.len())];
    json!({"bash": format!("./{}.sh", word(rng)), "fail": format!("Exit code 1\n{error}")})
}

/// Several pieces of healthy work, in half of the sessions beside a test that is red throughout.
pub fn healthy_session(rng: &mut Rng) -> Vec<Value> {
    let stack = Stack::any(rng);
    let red = if rng.bool() { vec![word(rng)] } else { Vec::new() };
    let mut passed = rng.usize(5..90);
    let mut steps = vec![json!({"prompt": "Work through the plan."}), stack.test(&red, passed)];
    for _ in 0..rng.usize(4..8) {
        let times = rng.usize(3..14);
        match rng.usize(..6) {
            0 => steps.extend((0..2 * times).map(|_| look(&stack.file(rng), rng))),
            1 => {
                // A refactor, of one module after another.
                let keeps_a_plan = rng.bool();
                for _ in 0..times {
                    let file = stack.file(rng);
                    steps.push(look(&file, rng));
                    steps.extend((0..rng.usize(1..3)).map(|_| edit(&file, rng)));
                    if keeps_a_plan {
                        steps.push(edit("/repo/PLAN.md", rng));
                    }
                    steps.push(stack.test(&red, passed));
                }
            }
            2 => {
                // Each feature's test comes first, and the features go into one file.
                let (tests, file) = (stack.file(rng), stack.file(rng));
                for _ in 0..times {
                    let failing = [red.clone(), vec![word(rng)]].concat();
                    steps.extend([edit(&tests, rng), stack.test(&failing, passed)]);
                    passed += 1;
                    steps.extend([edit(&file, rng), stack.test(&red, passed)]);
                }
            }
            3 => {
                // One change breaks many tests, which are then mended one by one.
                let file = stack.file(rng);
                let broken: Vec<String> = (0..times).map(|_| word(rng)).collect();
                for left in (0..=times).rev() {
                    let failing = [&red, &broken[..left]].concat();
                    steps.extend([edit(&file, rng), stack.test(&failing, passed + times - left)]);
                }
                passed += times;
            }
            4 => {
                let view = format!("gh run view {}", rng.u32(100..999));
                for _ in 0..3 * times {
                    steps.push(json!({"bash": "sleep 30", "ok": ""}));
                    steps.push(json!({"bash": view, "ok": "status: in_progress"}));
                }
            }
            _ => {
                for _ in 0..times {
                    steps.extend([edit(&stack.file(rng), rng), commit(rng)]);
                    steps.push(json!({"bash": "git status --short", "ok": ""}));
                }
            }
        }
    }
    steps
}

/// Any calls at all, but for waits.
pub fn round(rng: &mut Rng) -> Vec<Value> {
    let stack = Stack::any(rng);
    let length = [1, 2, 3, 5, 9, 14, 30, 70][rng.usize(..8)];
    let red = [word(rng)];
    let call = |_| match rng.usize(..10) {
        0 | 1 => edit(&stack.file(rng), rng),
        2 => stack.test(&red, 7),
        3 => json!({"bash": format!("make {}", word(rng)), "ok": word(rng)}),
        4 => broken_service(rng),
        5 => commit(rng),
        6 => json!({"tool": "mcp__browser__press_key", "input": {"key": word(rng)}, "ok": "Done"}),
        _ => look(&stack.file(rng), rng),
    };
    (0..length).map(call).collect()
}

pub struct Job {
    pub topic: String,
    pub name: Option<String>,
    pub runs: Vec<Vec<Value>>,
    /// Its work gets done, but every run ends on a failure that a person should hear of.
    pub may_warn: bool,
}

impl Job {
    fn of(rng: &mut Rng, mut run: impl FnMut(&mut Rng) -> Vec<Value>) -> Self {
        let topic = word(rng);
        let name = Some(topic.clone()).filter(|_| rng.bool());
        Self { topic, name, runs: (0..RUNS).map(|_| run(rng)).collect(), may_warn: false }
    }

    /// A job with a name may be asked in other words each time.
    pub fn prompt(&self, number: usize) -> String {
        match self.name {
            Some(_) => format!("See to {}. This is day {number}.", self.topic),
            None => format!("See to {}.", self.topic),
        }
    }
}

pub fn healthy_job(rng: &mut Rng) -> Job {
    let stack = Stack::any(rng);
    let same_look = look(&stack.file(rng), rng);
    let red = [word(rng)];
    let kind = rng.usize(..9);
    let job = Job::of(rng, |rng| match kind {
        0 => vec![json!({"bash": "npm ci", "ok": "added 9 packages"}), stack.test(&[], 12)],
        1 => vec![same_look.clone()],
        2 => vec![
            json!({"bash": "ls inbox/new", "fail": "Exit code 2\nls: inbox/new: No such file"}),
        ],
        3 => vec![edit("/repo/CHANGELOG.md", rng), stack.test(&red, 12), commit(rng)],
        4 => vec![
            edit(&stack.file(rng), rng),
            json!({"bash": "npm run lint", "fail": "Exit code 1\nnpm error Missing script: lint"}),
            stack.test(&[], 12),
        ],
        5 => vec![
            edit(&stack.file(rng), rng),
            stack.test(&[], 12),
            json!({"bash": "mypy .", "fail": "Exit code 127\nbash: mypy: command not found"}),
        ],
        7 => vec![
            json!({"bash": format!("uv lock --upgrade-package {}", word(rng)), "ok": "Updated"}),
            stack.test(&red, 12),
        ],
        6 => vec![
            look(&stack.file(rng), rng),
            json!({"bash": "git diff base", "fail": "Exit code 128\nfatal: bad revision 'base'"}),
        ],
        _ => vec![edit(&stack.file(rng), rng), stack.test(&red, 12), edit("/repo/PLAN.md", rng)],
    });
    Job { may_warn: matches!(kind, 5..=7), ..job }
}

pub fn stuck_job(rng: &mut Rng) -> Job {
    let stack = Stack::any(rng);
    let (file, service, red) = (stack.file(rng), broken_service(rng), stack.test(&[word(rng)], 12));
    let kind = rng.usize(..4);
    Job::of(rng, |rng| match kind {
        2 => vec![json!({"bash": "date", "ok": format!("Dec {}", rng.u8(..))}), red.clone()],
        0 => vec![look(&stack.file(rng), rng), service.clone()],
        1 => vec![red.clone(), edit(&file, rng), red.clone()],
        _ => {
            vec![edit(&file, rng), edit(&format!("/repo/notes/{}.md", word(rng)), rng), red.clone()]
        }
    })
}
