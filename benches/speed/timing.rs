//! Times programs in turn, so that whatever else the machine is doing weighs on all of them alike.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// One run, from before the process is started until it has been waited for, with its input through
/// a pipe.
pub fn time(command: &mut Command, input: &[u8]) -> Duration {
    let started = Instant::now();
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().expect("the program starts");
    // The empty program reads nothing.
    let _ = child.stdin.take().expect("a pipe").write_all(input);
    assert!(child.wait().expect("the program ends").success());
    started.elapsed()
}

/// A figure beside its baseline.
pub struct Comparison {
    pub measured: f64,
    pub baseline: f64,
    pub ratio: f64,
}

/// Median times in milliseconds over `rounds` turns, and the median of each round's own ratio,
/// which a machine that changes speed during the race does not disturb. Each contestant is told the
/// round's number.
pub fn race(rounds: usize, contestants: [&mut dyn FnMut(usize) -> Duration; 2]) -> Comparison {
    let mut times = vec![[0.0; 2]; rounds];
    for (round, pair) in times.iter_mut().enumerate() {
        // The order alternates, so that neither always runs in the other's wake.
        for at in [round % 2, 1 - round % 2] {
            pair[at] = contestants[at](round).as_secs_f64() * 1e3;
        }
    }
    let median = |of: fn(&[f64; 2]) -> f64| {
        let mut values: Vec<f64> = times.iter().map(of).collect();
        values.sort_unstable_by(f64::total_cmp);
        values[rounds / 2]
    };
    Comparison {
        measured: median(|pair| pair[0]),
        baseline: median(|pair| pair[1]),
        ratio: median(|pair| pair[0] / pair[1]),
    }
}

/// Peak resident memory in bytes, from GNU time, whose own small size is all that the child
/// inherits.
pub fn peak_memory(command: &Command, input: PathBuf) -> Option<u64> {
    let mut timed = Command::new("/usr/bin/time");
    timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args()).env_clear();
    timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let output = timed
        .current_dir(command.get_current_dir()?)
        .stdin(File::open(input).ok()?)
        .output()
        .ok()?;
    Some(String::from_utf8_lossy(&output.stderr).trim().parse::<u64>().ok()? * 1024)
}
