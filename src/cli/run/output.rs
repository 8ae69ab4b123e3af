//! The command's output on its way to ours.

use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use super::TICK;
use crate::system;

const CHUNK_BYTES: usize = 64 << 10;
/// No pipe holds more, so what comes after this much is from a process that the command left.
const MAX_PIPE_BYTES: u64 = 1 << 20;

pub struct Output {
    streams: Vec<(Arc<Flow>, JoinHandle<()>)>,
    /// The bytes read at the last look.
    seen: u64,
}

#[derive(Default)]
struct Flow {
    read: AtomicU64,
    /// Lags behind while a slow reader holds a write up.
    passed_on: AtomicU64,
    first_error: OnceLock<io::Error>,
}

impl Flow {
    fn read(&self) -> u64 {
        self.read.load(Ordering::Relaxed)
    }

    fn is_held_up(&self) -> bool {
        self.passed_on.load(Ordering::Relaxed) < self.read()
    }
}

impl Output {
    /// The streams end only once `command` is dropped.
    pub fn of(command: &mut Command) -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let mut streams = vec![pump(reader, io::stdout())];
        // Only one pipe keeps the order in which the two were written.
        if system::stdout_is_stderr() {
            command.stderr(writer.try_clone()?);
        } else {
            let (reader, writer) = io::pipe()?;
            streams.push(pump(reader, io::stderr()));
            command.stderr(writer);
        }
        command.stdout(writer);
        Ok(Self { streams, seen: 0 })
    }

    /// Whether the command has written since the last call, or waits for our reader.
    pub fn is_flowing(&mut self) -> bool {
        let read = self.streams.iter().map(|(stream, _)| stream.read()).sum();
        std::mem::replace(&mut self.seen, read) != read
            || self.streams.iter().any(|(stream, _)| stream.is_held_up())
    }

    /// Waits for what the command wrote, but not for a process that it left holding the pipe.
    pub fn drain(&self) {
        let limits: Vec<u64> =
            self.streams.iter().map(|(stream, _)| stream.read() + MAX_PIPE_BYTES).collect();
        let mut deadline = Instant::now() + system::DRAIN;
        while !self.streams.iter().all(|(_, pump)| pump.is_finished()) && Instant::now() < deadline
        {
            thread::sleep(TICK / 4);
            let mut streams = self.streams.iter().zip(&limits);
            if streams.any(|((stream, _), limit)| stream.is_held_up() && stream.read() <= *limit) {
                deadline = Instant::now() + system::DRAIN;
            }
        }
    }

    /// Why some of it was lost, if any was.
    pub fn loss(&self) -> Option<&io::Error> {
        self.streams.iter().find_map(|(stream, _)| stream.first_error.get())
    }
}

fn pump(mut from: PipeReader, mut to: impl Write + Send + 'static) -> (Arc<Flow>, JoinHandle<()>) {
    let stream = Arc::new(Flow::default());
    let shared = Arc::clone(&stream);
    let pump = thread::spawn(move || {
        let mut chunk = vec![0; CHUNK_BYTES];
        while let Ok(read @ 1..) = from.read(&mut chunk) {
            shared.read.fetch_add(read as u64, Ordering::Relaxed);
            let written = write_patiently(&mut to, &chunk[..read]);
            shared.passed_on.fetch_add(read as u64, Ordering::Relaxed);
            match written {
                Ok(()) => {}
                // The reader has left, and the command should learn that as it would without us.
                Err(error) if error.kind() == ErrorKind::BrokenPipe => return,
                // A full disk is no reason to end the night's work.
                Err(error) => drop(shared.first_error.set(error)),
            }
        }
    });
    (stream, pump)
}

/// A parent such as Node may have left our output non-blocking.
fn write_patiently(to: &mut impl Write, mut bytes: &[u8]) -> io::Result<()> {
    loop {
        let step = if bytes.is_empty() { to.flush().map(|()| 0) } else { to.write(bytes) };
        match step {
            Ok(0) if bytes.is_empty() => return Ok(()),
            Ok(0) => return Err(ErrorKind::WriteZero.into()),
            Ok(written) => bytes = &bytes[written..],
            Err(error)
                if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) =>
            {
                thread::sleep(TICK / 4);
            }
            Err(error) => return Err(error),
        }
    }
}
