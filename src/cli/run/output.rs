//! The command's output on its way to ours.

use std::io::{self, Read, Write};
use std::process::Child;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use super::TICK;
use crate::system;

pub struct Output {
    /// Rises before and after each write, so it is odd while a slow reader holds one up.
    counters: [Arc<AtomicU64>; 2],
    pumps: Vec<JoinHandle<()>>,
}

impl Output {
    pub fn pass_through(child: &mut Child) -> Self {
        let counters = [Arc::default(), Arc::default()];
        let stdout =
            child.stdout.take().map(|from| pump(from, io::stdout(), Arc::clone(&counters[0])));
        let stderr =
            child.stderr.take().map(|from| pump(from, io::stderr(), Arc::clone(&counters[1])));
        Self { counters, pumps: stdout.into_iter().chain(stderr).collect() }
    }

    pub fn progress(&self) -> u64 {
        self.counters.iter().map(|counter| counter.load(Ordering::Relaxed)).sum()
    }

    /// Waits for what the child wrote, but not for a process that it left holding the pipe.
    pub fn drain(&self) {
        let mut deadline = Instant::now() + system::DRAIN;
        while !self.pumps.iter().all(JoinHandle::is_finished) && Instant::now() < deadline {
            thread::sleep(TICK / 4);
            if self.counters.iter().any(|counter| counter.load(Ordering::Relaxed) % 2 == 1) {
                deadline = Instant::now() + system::DRAIN;
            }
        }
    }
}

fn pump(
    mut from: impl Read + Send + 'static,
    mut to: impl Write + Send + 'static,
    counter: Arc<AtomicU64>,
) -> JoinHandle<()> {
    thread::spawn(move || {
        let mut chunk = vec![0; 64 << 10];
        while let Ok(read @ 1..) = from.read(&mut chunk) {
            counter.fetch_add(1, Ordering::Relaxed);
            let written = to.write_all(&chunk[..read]).and_then(|()| to.flush());
            counter.fetch_add(1, Ordering::Relaxed);
            if written.is_err() {
                return;
            }
        }
    })
}
