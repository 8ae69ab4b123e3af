//! Times programs in turn, so that whatever else the machine is doing weighs on all of them alike.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// One run, from before the process is started until it has been waited for, with its input through a pipe.
pub fn time(command: &mut Command, input: &[u8]) -> Duration {
    let started = Instant::now();
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().expect("the program starts");
    // The empty program reads nothing.
    let _ = child.stdin.take().expect("a pipe").write_all(input);
    assert!(child.wait().expect("the program ends").success());
    started.elapsed()
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort_unstable();
    times[times.len() / 2]
}

/// The median time of each contestant over `rounds` turns. Each is told the number of the round.
pub fn race<const N: usize>(rounds: usize, contestants: [&mut dyn FnMut(usize) -> Duration; N]) -> [Duration; N] {
    let mut times = [const { Vec::new() }; N];
    for round in 0..rounds {
        // The order rotates, so that none always runs in another's wake.
        for turn in 0..N {
            let at = (round + turn) % N;
            times[at].push(contestants[at](round));
        }
    }
    times.map(median)
}

/// Peak resident memory in bytes, from GNU time, whose own small size is all that the child inherits.
pub fn peak_memory(command: &Command, input: PathBuf) -> Option<u64> {
    let mut timed = Command::new("/usr/bin/time");
    timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args()).env_clear();
    timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let output = timed.current_dir(command.get_current_dir()?).stdin(File::open(input).ok()?).output().ok()?;
    Some(String::from_utf8_lossy(&output.stderr).trim().parse::<u64>().ok()? * 1024)
}
