//! What the wiring adds to a read in the real client. See `docs/performance.md`.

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
    reads::compare()
}

#[cfg(not(unix))]
fn main() {
    eprintln!("The real client is driven only on Unix.");
}

#[cfg(unix)]
mod reads {
    use std::fs;
    use std::process::ExitCode;

    use serde_json::json;

    use crate::model::Turn;
    use crate::stage::Stage;
    use crate::support::BINARY;

    const ROUNDS: usize = 9;
    const READS: usize = 60;
    /// The client is slower until its code has been compiled.
    const WARM_UP: usize = 10;
    const LIMIT: f64 = 1.1;

    pub fn compare() -> ExitCode {
        let stages = [Stage::unwired(), with_idle_hooks(), wired()];
        let rounds: Vec<[f64; 3]> =
            (0..ROUNDS).map(|_| stages.each_ref().map(milliseconds_per_read)).collect();
        let column = |pick: fn(&[f64; 3]) -> f64| median(rounds.iter().map(pick).collect());
        let ratio = column(|[_, idle, wired]| wired / idle);
        println!("no hooks                      {:6.1} ms", column(|round| round[0]));
        println!("three hooks that do nothing   {:6.1} ms", column(|round| round[1]));
        println!("retry-breaker                 {:6.1} ms", column(|round| round[2]));
        println!("ratio of the last two         {ratio:6.2} (limit {LIMIT})");
        if ratio <= LIMIT { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }

    fn with_idle_hooks() -> Stage {
        let stage = Stage::unwired();
        let groups = json!([{"hooks": [{"type": "command", "command": "true"}]}]);
        let hooks = json!({"PreToolUse": groups, "PostToolUse": groups, "PostToolBatch": groups});
        stage.sandbox.write(".claude/settings.json", json!({"hooks": hooks}).to_string());
        stage
    }

    /// The hooks run a copy of this build, or of the binary that the first argument names.
    fn wired() -> Stage {
        let stage = Stage::in_mode("observe");
        let named = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
        let folder = stage.sandbox.root.join("bin");
        fs::create_dir_all(&folder).unwrap();
        fs::copy(named.as_deref().unwrap_or(BINARY), folder.join("retry-breaker")).unwrap();
        stage
    }

    /// From one request of the client's to the next, with a read of a new file between them.
    fn milliseconds_per_read(stage: &Stage) -> f64 {
        let read = |number| {
            let file = stage.sandbox.write(format!("{number}.txt"), format!("file {number}\n"));
            Turn::Call("Read", json!({"file_path": file}))
        };
        stage.play((0..READS).map(read).collect());
        let arrivals = stage.model.arrivals();
        assert_eq!(arrivals.len(), READS + 1);
        let gaps = arrivals[WARM_UP..].windows(2).map(|pair| pair[1] - pair[0]);
        median(gaps.map(|gap| gap.as_secs_f64() * 1000.0).collect())
    }

    fn median(mut values: Vec<f64>) -> f64 {
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    }
}
