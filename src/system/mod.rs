//! The operating system: the clock, other processes and signals.

pub mod json_file;
pub mod parent;
pub mod processes;
pub mod signals;
pub mod user_file;
#[cfg(windows)]
pub mod windows;

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};

/// Output beyond this is read and dropped, from the middle.
const MAX_CAPTURED_BYTES: usize = 1 << 20;
const POLL: Duration = Duration::from_millis(5);
/// Marks what [`spawn_detached`] starts.
const DETACHED_VARIABLE: &str = "RETRY_BREAKER_DETACHED";
/// How long output may still arrive after a program has ended. A process that it left behind could
/// hold the pipe for ever.
pub const DRAIN: Duration = Duration::from_millis(500);

/// The value of an environment variable, unless it is empty.
pub fn env_path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn home_dir() -> Option<PathBuf> {
    env_path(if cfg!(windows) { "USERPROFILE" } else { "HOME" })
}

/// Seconds since 1970. Tests set the clock with `RETRY_BREAKER_TEST_CLOCK`.
pub fn now() -> u64 {
    let set = std::env::var("RETRY_BREAKER_TEST_CLOCK").ok().and_then(|time| time.parse().ok());
    set.unwrap_or_else(|| seconds(SystemTime::now()))
}

pub fn seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_secs())
}

/// A line for bash, or else for the system's own shell. `bash` is the one that the client names.
pub fn shell(line: &str, bash: Option<PathBuf>) -> Command {
    let (program, flags) = match bash.or_else(find_bash) {
        Some(bash) => (bash, &["-c"][..]),
        None if cfg!(unix) => ("/bin/sh".into(), &["-c"][..]),
        None => ("powershell".into(), &["-NoProfile", "-NonInteractive", "-Command"][..]),
    };
    let mut command = Command::new(program);
    command.args(flags).arg(line);
    command
}

/// On Windows it comes with Git. The one on PATH may be WSL's, which sees other files.
fn find_bash() -> Option<PathBuf> {
    if cfg!(unix) {
        return which::which("bash").ok();
    }
    let git = which::which("git").ok()?;
    let folders = git.ancestors().skip(2).take(2);
    folders.map(|folder| folder.join("bin").join("bash.exe")).find(|bash| bash.is_file())
}

/// Starts a program with a short input, and does not wait for it.
pub fn spawn_detached(program: &str, args: &[String], input: &[u8]) -> io::Result<Child> {
    let mut command = Command::new(program);
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    command.env(DETACHED_VARIABLE, "1");
    // In a group of its own, it outlives the client's clean-up of the hook.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    windows::detach(&mut command);
    let mut child = command.spawn()?;
    // The input is far smaller than a pipe's buffer, so this cannot block. The program need not
    // read it.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input));
    Ok(child)
}

pub struct Captured {
    /// `None` when it was stopped for taking too long.
    pub status: Option<ExitStatus>,
    /// Its stdout and stderr together.
    pub output: String,
}

/// Runs a program to its end, or until the timeout stops it and all its descendants.
pub fn capture(mut command: Command, input: &[u8], timeout: Duration) -> io::Result<Captured> {
    let (mut reader, writer) = io::pipe()?;
    let mut child =
        command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    drop(command);
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input));
    let (sender, receiver) = mpsc::sync_channel(16);
    std::thread::spawn(move || {
        let mut chunk = [0; 8192];
        while reader
            .read(&mut chunk)
            .is_ok_and(|read| read > 0 && sender.send(chunk[..read].to_vec()).is_ok())
        {}
    });
    let (started, mut output, mut ended) = (Instant::now(), Vec::new(), None);
    let status = loop {
        let received = receiver.recv_timeout(POLL);
        let closed = received == Err(mpsc::RecvTimeoutError::Disconnected);
        output.extend(received.unwrap_or_default());
        if output.len() > MAX_CAPTURED_BYTES {
            output.drain(MAX_CAPTURED_BYTES / 4..MAX_CAPTURED_BYTES * 3 / 4);
        }
        match child.try_wait()? {
            Some(status) if closed || ended.get_or_insert_with(Instant::now).elapsed() > DRAIN => {
                break Some(status);
            }
            None if started.elapsed() > timeout => {
                processes::end_tree(child.id());
                let _ = child.kill().and_then(|()| child.wait());
                break None;
            }
            _ if closed => std::thread::sleep(POLL),
            _ => {}
        }
    };
    Ok(Captured { status, output: String::from_utf8_lossy(&output).into_owned() })
}

/// Whether stdin has something to read, or has ended, within the time given.
pub fn stdin_is_ready(patience: Duration) -> bool {
    #[cfg(unix)]
    {
        use rustix::event::{PollFd, PollFlags, poll};
        let stdin = io::stdin();
        let timeout = patience.try_into().ok();
        poll(&mut [PollFd::new(&stdin, PollFlags::IN)], timeout.as_ref())
            .is_ok_and(|ready| ready > 0)
    }
    #[cfg(not(unix))]
    {
        let _ = patience;
        true
    }
}

/// Whether both lead to one file, pipe or terminal, as after `2>&1`.
pub fn stdout_is_stderr() -> bool {
    #[cfg(unix)]
    if let (Ok(out), Ok(err)) = (rustix::fs::fstat(io::stdout()), rustix::fs::fstat(io::stderr())) {
        return (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino);
    }
    false
}
