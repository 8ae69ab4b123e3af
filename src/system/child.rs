//! Starts other programs: through a shell, detached, or with their output captured.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::processes::{self, DETACHED_VARIABLE};
use super::signals;

/// Output beyond this is read and dropped, from the middle.
const MAX_CAPTURED_BYTES: usize = 1 << 20;
const POLL: Duration = Duration::from_millis(5);
/// How long output may still arrive after a program has ended. A process that it left behind could
/// hold the pipe for ever.
pub const DRAIN: Duration = Duration::from_millis(500);

/// A command that runs `line` in bash, or without bash in the system's own shell. `bash` is the
/// path to use, if the client names one.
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

/// On Windows, bash comes with Git. The one on PATH may be WSL's, which sees other files.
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
    super::windows::detach(&mut command);
    let mut child = command.spawn()?;
    send_input(&mut child, input);
    Ok(child)
}

/// The input is far smaller than a pipe's buffer, so this cannot block. The program need not read
/// it.
fn send_input(child: &mut Child, input: &[u8]) {
    if let Some(mut stdin) = child.stdin.take() {
        let _ = stdin.write_all(input);
    }
}

pub struct Captured {
    /// `None` when it was stopped for taking too long, or because we were interrupted.
    pub status: Option<ExitStatus>,
    /// Its stdout and stderr together.
    pub output: String,
}

/// Runs a program to its end, or until the timeout stops it and all its descendants.
pub fn capture(mut command: Command, input: &[u8], timeout: Duration) -> io::Result<Captured> {
    let (mut reader, writer) = io::pipe()?;
    let mut child =
        command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
    // The command holds the writing end of the pipe, which must close for the output to end.
    drop(command);
    send_input(&mut child, input);
    let (sender, receiver) = mpsc::sync_channel(16);
    std::thread::spawn(move || {
        let mut chunk = [0; 8192];
        while let Ok(read @ 1..) = reader.read(&mut chunk) {
            if sender.send(chunk[..read].to_vec()).is_err() {
                break;
            }
        }
    });
    let started = Instant::now();
    let mut output = Vec::new();
    let mut ended = None;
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
            None if started.elapsed() > timeout || signals::interruption().is_some() => {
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
