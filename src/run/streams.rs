//! The command's streams: its output on the way to ours, and our input, kept for each attempt.

use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::system;

pub const MAX_INPUT_MEGABYTES: usize = 10;
const POLL: Duration = Duration::from_millis(5);
const CHUNK_BYTES: usize = 64 << 10;
/// No pipe holds more, so what comes after this much is from a process that the command left.
const MAX_PIPE_BYTES: u64 = 1 << 20;

pub struct OutputRelay {
    streams: Vec<(Arc<StreamCounts>, JoinHandle<()>)>,
    /// The bytes read at the last look.
    seen: u64,
}

#[derive(Default)]
struct StreamCounts {
    read: AtomicU64,
    /// Lags behind while a slow reader holds a write up.
    passed_on: AtomicU64,
    first_error: OnceLock<io::Error>,
}

impl StreamCounts {
    fn read(&self) -> u64 {
        self.read.load(Ordering::Relaxed)
    }

    fn is_held_up(&self) -> bool {
        self.passed_on.load(Ordering::Relaxed) < self.read()
    }
}

impl OutputRelay {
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
            thread::sleep(POLL);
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

fn pump(
    mut from: PipeReader,
    mut to: impl Write + Send + 'static,
) -> (Arc<StreamCounts>, JoinHandle<()>) {
    let stream = Arc::new(StreamCounts::default());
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

/// A parent such as Node may have left our streams non-blocking.
fn is_temporary(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

fn write_patiently(to: &mut impl Write, mut bytes: &[u8]) -> io::Result<()> {
    loop {
        let step = if bytes.is_empty() { to.flush().map(|()| 0) } else { to.write(bytes) };
        match step {
            Ok(0) if bytes.is_empty() => return Ok(()),
            Ok(0) => return Err(ErrorKind::WriteZero.into()),
            Ok(written) => bytes = &bytes[written..],
            Err(error) if is_temporary(&error) => thread::sleep(POLL),
            Err(error) => return Err(error),
        }
    }
}

/// Our stdin. It is read only as fast as an attempt takes it, so a pipe that stays open holds
/// nothing up.
#[derive(Clone, Default)]
pub struct KeptInput(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    bytes: Vec<u8>,
    /// More came than is kept. The attempt under way got it all the same.
    is_cut: bool,
}

impl KeptInput {
    pub fn give_to(&self, command: &mut Command) -> io::Result<()> {
        let (reader, mut writer) = io::pipe()?;
        command.stdin(reader);
        let input = self.clone();
        thread::spawn(move || {
            let mut given = 0;
            while let Some(chunk) = input.after(given)
                && writer.write_all(&chunk).is_ok()
            {
                given += chunk.len();
            }
        });
        Ok(())
    }

    pub fn is_cut(&self) -> bool {
        self.kept().is_cut
    }

    /// What follows the first `given` bytes, or `None` at the end of the input.
    fn after(&self, given: usize) -> Option<Vec<u8>> {
        let known = || Some(self.kept().bytes.get(given..)?.chunks(CHUNK_BYTES).next()?.to_vec());
        known().or_else(|| {
            // An earlier attempt's thread may be waiting here too, and keep more before we get in.
            let mut stdin = io::stdin().lock();
            known().or_else(|| self.read_more(&mut stdin))
        })
    }

    fn read_more(&self, stdin: &mut impl Read) -> Option<Vec<u8>> {
        let mut chunk = vec![0; CHUNK_BYTES];
        loop {
            match stdin.read(&mut chunk) {
                Ok(read @ 1..) => break chunk.truncate(read),
                Err(error) if is_temporary(&error) => thread::sleep(POLL),
                Ok(0) | Err(_) => return None,
            }
        }
        let mut kept = self.kept();
        kept.is_cut |= kept.bytes.len() + chunk.len() > MAX_INPUT_MEGABYTES << 20;
        if !kept.is_cut {
            kept.bytes.extend(&chunk);
        }
        Some(chunk)
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
