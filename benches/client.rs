//! The time that the wiring adds to a call in the real client. See `docs/performance.md`.
//!
//! Each argument names another binary to measure beside this build.

// The tests' helpers do more than is needed here.
#![allow(dead_code)]

#[cfg(unix)]
#[path = "../tests/client/apis.rs"]
mod apis;
#[cfg(unix)]
#[path = "../tests/client/model.rs"]
mod model;
#[cfg(unix)]
#[path = "../tests/client/stage.rs"]
mod stage;
#[path = "../tests/support/mod.rs"]
mod support;

#[cfg(unix)]
fn main() -> std::process::ExitCode {
    added_time::compare()
}

#[cfg(not(unix))]
fn main() {
    eprintln!("The real client is driven only on Unix.");
}

#[cfg(unix)]
mod added_time {
    use std::fs;
    use std::process::ExitCode;

    use serde_json::json;

    use crate::model::{Turn, bash};
    use crate::stage::Stage;
    use crate::support::BINARY;

    const ROUNDS: usize = 15;
    const CALLS: usize = 60;
    /// The client is slower until its code has been compiled.
    const WARM_UP: usize = 10;
    /// The most that this build may add to a read, as a multiple of what three empty hooks add.
    const READ_LIMIT: f64 = 1.25;

    /// Where each wiring stands in the list that is measured.
    const UNWIRED: usize = 0;
    const EMPTY_HOOKS: usize = 1;
    const THIS_BUILD: usize = 2;

    pub fn compare() -> ExitCode {
        let mut wirings = vec![
            ("no hooks".to_owned(), Stage::unwired()),
            ("three empty hooks".to_owned(), with_empty_hooks()),
            ("this build".to_owned(), wired_by(BINARY)),
        ];
        for binary in std::env::args().skip(1).filter(|argument| !argument.starts_with('-')) {
            let stage = wired_by(&binary);
            wirings.push((binary, stage));
        }
        let read_ratio = measure("a read", &wirings, read)[THIS_BUILD];
        measure("a shell command", &wirings, |_, number| bash(&format!("echo step {number}")));
        if read_ratio > READ_LIMIT {
            println!("MISSED: the ratio for a read is above {READ_LIMIT}");
            return ExitCode::FAILURE;
        }
        ExitCode::SUCCESS
    }

    /// Prints a table, and returns what each wiring adds as a multiple of what empty hooks add.
    fn measure(
        title: &str,
        wirings: &[(String, Stage)],
        call: fn(&Stage, usize) -> Turn,
    ) -> Vec<f64> {
        let mut rounds = vec![vec![0.0; wirings.len()]; ROUNDS];
        for (round, times) in rounds.iter_mut().enumerate() {
            // The order rotates, so that no wiring always runs right after the same one.
            for turn in 0..wirings.len() {
                let index = (round + turn) % wirings.len();
                times[index] = milliseconds_per_call(&wirings[index].1, call);
            }
        }
        let added = |index: usize| median(rounds.iter().map(|times| times[index] - times[UNWIRED]));
        println!("{title:32} {:>9} {:>9} {:>6}", "time", "added", "ratio");
        let mut ratios = Vec::new();
        for (index, (name, _)) in wirings.iter().enumerate() {
            let time = median(rounds.iter().map(|times| times[index]));
            let ratio = added(index) / added(EMPTY_HOOKS);
            println!("  {name:30} {time:6.1} ms {:6.1} ms {ratio:6.2}", added(index));
            ratios.push(ratio);
        }
        ratios
    }

    fn with_empty_hooks() -> Stage {
        let stage = Stage::unwired();
        let groups = json!([{"hooks": [{"type": "command", "command": "true"}]}]);
        let hooks = json!({"PreToolUse": groups, "PostToolUse": groups, "PostToolBatch": groups});
        stage.sandbox.write(".claude/settings.json", json!({"hooks": hooks}).to_string());
        stage
    }

    /// A copy of the binary comes first on PATH, and writes its own wiring.
    fn wired_by(binary: &str) -> Stage {
        let mut stage = Stage::unwired();
        let folder = stage.sandbox.root.join("bin");
        fs::create_dir_all(&folder).unwrap();
        stage.sandbox.binary = folder.join("retry-breaker");
        fs::copy(binary, &stage.sandbox.binary)
            .unwrap_or_else(|error| panic!("cannot copy {binary}: {error}"));
        stage.sandbox.run(&["install"]).ok();
        stage
    }

    fn read(stage: &Stage, number: usize) -> Turn {
        let file = stage.sandbox.write(format!("{number}.txt"), format!("file {number}\n"));
        Turn::Call("Read", json!({"file_path": file}))
    }

    /// From one request of the client's to the next, with one call between them.
    fn milliseconds_per_call(stage: &Stage, call: fn(&Stage, usize) -> Turn) -> f64 {
        stage.play((0..CALLS).map(|number| call(stage, number)).collect());
        let arrivals = stage.model.arrivals();
        assert_eq!(arrivals.len(), CALLS + 1);
        let gaps = arrivals[WARM_UP..].windows(2).map(|pair| pair[1] - pair[0]);
        median(gaps.map(|gap| gap.as_secs_f64() * 1000.0))
    }

    fn median(values: impl Iterator<Item = f64>) -> f64 {
        let mut values: Vec<f64> = values.collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    }
}
