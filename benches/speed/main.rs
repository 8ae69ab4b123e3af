//! What the hook costs, as ratios to an empty Rust program timed in the same run. See
//! `docs/performance.md`.
//!
//! It fails only on a cost that grows with use, and on memory that is not bounded. The other rows
//! depend on the machine, and are only printed.

mod hosts;
mod mix;
mod reading;
#[path = "../../tests/support/mod.rs"]
mod support;
mod timing;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use mix::{Events, Mix};
use serde_json::json;
use support::steps::{Call, merged};
use support::{Ran, Sandbox};
use timing::{Comparison, peak_memory, race, time};

const ROUNDS: usize = 1000;
/// Enough calls to fill every list in a loop's history.
const FULL_HISTORY: usize = 200;
const LONG_SESSION: usize = 10_000;
const MANY_SESSIONS: usize = 5000;
/// A call must cost the same however much has been stored. The margin is for noise.
const GROWTH_LIMIT: f64 = 1.1;
/// An event is held once as bytes and once decoded, beside the program itself.
const LARGE_EVENT_MEMORY_LIMIT: f64 = 3.0;
const MEGABYTE: f64 = 1_000_000.0;

struct Bench {
    sandbox: Sandbox,
    mix: Mix,
    empty: PathBuf,
    missed: usize,
}

fn main() -> ExitCode {
    let sandbox = new_sandbox();
    let mut bench = Bench {
        empty: compile(&sandbox, "empty", "fn main() {}"),
        sandbox,
        mix: Mix::load(),
        missed: 0,
    };
    // `cargo bench -- calls large` runs only those parts.
    let chosen: Vec<String> =
        std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    bench.fill(&bench.sandbox, "full", FULL_HISTORY);
    println!("{:44} {:>9} {:>9} {:>7} {:>6}", "", "measured", "baseline", "ratio", "limit");
    for (name, part) in [
        ("calls", Bench::calls as fn(&mut Bench)),
        ("hosts", Bench::other_hosts),
        ("large", Bench::large_events),
        ("growth", Bench::growth),
        ("reading", Bench::reading),
    ] {
        if chosen.is_empty() || chosen.iter().any(|wanted| wanted == name) {
            part(&mut bench);
        }
    }
    if bench.missed > 0 { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

/// The programs timed are copies, as installed ones are. A file straight from the linker sits in
/// the page cache in small pieces, and takes longer to map.
fn installed(sandbox: &Sandbox, program: &Path) -> PathBuf {
    let copy = sandbox.home.join(format!("installed-{}", program.file_name().unwrap().display()));
    std::fs::write(&copy, std::fs::read(program).unwrap()).unwrap();
    std::fs::set_permissions(&copy, program.metadata().unwrap().permissions()).unwrap();
    copy
}

fn new_sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.binary = installed(&sandbox, &sandbox.binary);
    sandbox
}

/// With the release profile of Cargo.toml.
fn compile(sandbox: &Sandbox, name: &str, source: &str) -> PathBuf {
    let program = sandbox.root.join(name);
    let source = sandbox.write(program.with_extension("rs"), source);
    let mut rustc = Command::new("rustc");
    rustc.args([
        "-Copt-level=3", "-Clto=fat", "-Ccodegen-units=1", "-Cpanic=abort", "-Cstrip=symbols",
    ]);
    Ran::of(
        rustc
            .args(std::env::var("RUSTFLAGS").unwrap_or_default().split_whitespace())
            .arg(source)
            .arg("-o")
            .arg(&program),
        b"",
    )
    .ok();
    installed(sandbox, &program)
}

fn whole_call(command: &mut Command, events: &Events) -> Duration {
    [&events.pre, &events.post, &events.batch].into_iter().map(|event| time(command, event)).sum()
}

impl Bench {
    fn fill(&self, sandbox: &Sandbox, session: &str, calls: usize) {
        for n in 0..calls {
            whole_call(&mut sandbox.hook_command(), &self.mix.call(sandbox, session, n));
        }
    }

    fn row(&mut self, name: &str, figures: Comparison, unit: &str, limit: Option<f64>) {
        let Comparison { measured, baseline, ratio } = figures;
        let missed = limit.is_some_and(|limit| ratio > limit);
        self.missed += usize::from(missed);
        let limit = limit.map(|limit| limit.to_string()).unwrap_or_default();
        println!(
            "{name:44} {measured:6.2} {unit} {baseline:6.2} {unit} {ratio:7.2} {limit:>6}{}",
            if missed { "  MISSED" } else { "" }
        );
    }

    fn timed_row(&mut self, name: &str, times: Comparison) {
        self.row(name, times, "ms", None);
    }

    /// Peak memory in bytes. `None` means that it could not be measured.
    fn memory_row(&mut self, name: &str, peaks: Option<(u64, u64)>, limit: Option<f64>) {
        let Some((measured, baseline)) = peaks else {
            println!("{name:44} not measured: it needs GNU time");
            return;
        };
        let measured = measured as f64 / MEGABYTE;
        let baseline = baseline as f64 / MEGABYTE;
        self.row(name, Comparison { measured, baseline, ratio: measured / baseline }, "MB", limit);
    }

    fn peak_on(&self, command: &Command, event: &[u8]) -> Option<u64> {
        peak_memory(command, self.sandbox.write("event.json", event))
    }

    /// `command` beside the empty program, each given the same input.
    fn beside_empty(
        &self,
        rounds: usize,
        mut command: Command,
        input: impl Fn(usize) -> Vec<u8>,
    ) -> Comparison {
        let mut empty = self.sandbox.program(&self.empty);
        race(rounds, [&mut |n| time(&mut command, &input(n)), &mut |n| time(&mut empty, &input(n))])
    }

    fn calls(&mut self) {
        let call = |bench: &Self, n| bench.mix.call(&bench.sandbox, "full", FULL_HISTORY + n);
        let times = self.beside_empty(ROUNDS, self.sandbox.hook_command(), |n| call(self, n).pre);
        self.timed_row("PreToolUse", times);

        let mut hook = self.sandbox.hook_command();
        let mut empty = self.sandbox.program(&self.empty);
        let times = race(
            ROUNDS,
            [&mut |n| whole_call(&mut hook, &call(self, n)), &mut |n| {
                whole_call(&mut empty, &call(self, n))
            }],
        );
        self.timed_row("a whole tool call", times);

        // A session that sends no batches rewrites its state for every outcome.
        let times = self.beside_empty(ROUNDS, self.sandbox.hook_command(), |n| {
            self.mix.call(&self.sandbox, "unbatched", n).post
        });
        self.timed_row("an event that updates state", times);

        let mut blocking = self.sandbox.hook_command();
        blocking.env("RETRY_BREAKER_MODE", "block");
        let times = self.beside_empty(ROUNDS, blocking, |n| call(self, n).pre);
        self.timed_row("PreToolUse in block mode", times);

        let failure =
            json!({"bash": "make", "fail": "Exit code 2\nerror: no rule", "session": "full"});
        self.sandbox.play(json!([{"repeat": 3, "steps": [failure]}]));
        let captured = serde_json::from_slice(
            &std::fs::read(support::repository().join("fixtures/captures/statusline.json"))
                .unwrap(),
        )
        .unwrap();
        let input = merged(
            captured,
            &json!({"session_id": "full", "cwd": self.sandbox.project, "workspace": {"project_dir": self.sandbox.project}}),
        );
        let times = self.beside_empty(ROUNDS, self.sandbox.command(&["statusline"]), |_| {
            input.to_string().into_bytes()
        });
        self.timed_row("statusline, showing a loop", times);

        if Command::new("/usr/bin/python3").arg("-V").output().is_ok() {
            let mut python = self.sandbox.program("/usr/bin/python3");
            python.args(["-c", "import json, sys; json.load(sys.stdin)"]);
            let times = self.beside_empty(ROUNDS / 10, python, |n| call(self, n).pre);
            self.timed_row("a Python hook that only parses its event", times);
        }
        let batch = call(self, 2 * ROUNDS + 3).batch;
        let peak = self.peak_on(&self.sandbox.hook_command(), &batch);
        let empty_peak = self.peak_on(&self.sandbox.program(&self.empty), &batch);
        self.memory_row("memory, PostToolBatch", peak.zip(empty_peak), None);
    }

    fn other_hosts(&mut self) {
        for host in hosts::OTHERS {
            let sandbox = new_sandbox();
            let ended = |host, n| {
                let event = hosts::test_run_ended(&sandbox, host, n);
                time(&mut sandbox.command(&["hook", "--host", host]), &event)
            };
            let times = race(ROUNDS / 2, [&mut |n| ended(host, n), &mut |n| ended("claude", n)]);
            self.timed_row(&format!("a call's end on {host}, to one on claude"), times);
        }
    }

    fn large_events(&mut self) {
        let reader = compile(
            &self.sandbox,
            "reader",
            "fn main() { std::io::Read::read_to_end(&mut std::io::stdin(), &mut Vec::new()).unwrap(); }",
        );
        for (name, event) in mix::large(&self.sandbox) {
            let mut hook = self.sandbox.hook_command();
            let mut reader = self.sandbox.program(&reader);
            let times =
                race(40, [&mut |_| time(&mut hook, &event), &mut |_| time(&mut reader, &event)]);
            self.timed_row(&format!("10 MB of {name}, to reading it"), times);
            let peaks = self.peak_on(&hook, &event).zip(Some(event.len() as u64));
            self.memory_row("  its memory, to its size", peaks, Some(LARGE_EVENT_MEMORY_LIMIT));
        }
    }

    fn growth(&mut self) {
        let long = new_sandbox();
        let crowded = new_sandbox();
        self.fill(&long, "other", LONG_SESSION);
        self.fill(&crowded, "other", FULL_HISTORY);
        for n in 0..MANY_SESSIONS {
            // One session in ten is left with a failure, which `status` must read.
            let step = if n % 10 == 0 {
                json!({"bash": "make", "fail": "Exit code 2"})
            } else {
                json!({"bash": "make", "ok": ""})
            };
            crowded.hook(&merged(
                Call::of(&step).post_event().unwrap(),
                &json!({"session_id": format!("session-{n}")}),
            ));
        }
        for (name, sandbox) in [
            ("a call after 10,000, to one after 200", &long),
            ("a call among 5,000 sessions, to one alone", &crowded),
        ] {
            // Two copies of one program can differ by a few percent, so both stores get the same
            // one.
            let mut fresh = Sandbox::new();
            fresh.binary.clone_from(&sandbox.binary);
            self.fill(&fresh, "other", FULL_HISTORY);
            let call = |sandbox: &Sandbox, n| {
                whole_call(
                    &mut sandbox.hook_command(),
                    &self.mix.call(sandbox, "other", LONG_SESSION + n),
                )
            };
            let times = race(ROUNDS / 2, [&mut |n| call(sandbox, n), &mut |n| call(&fresh, n)]);
            self.row(name, times, "ms", Some(GROWTH_LIMIT));
        }
        let times = self.beside_empty(50, crowded.command(&["status"]), |_| Vec::new());
        self.timed_row("status with 5,000 sessions", times);
    }
}
