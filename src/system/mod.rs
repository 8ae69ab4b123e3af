//! The operating system: the clock, other processes and signals.

mod child;
pub mod json_file;
pub mod parent;
pub mod processes;
pub mod signals;
pub mod user_file;
#[cfg(windows)]
pub mod windows;

#[cfg(unix)]
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub use child::{DRAIN, capture, shell, spawn_detached};

/// The value of an environment variable, unless it is empty.
pub fn env_path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn home_dir() -> Option<PathBuf> {
    env_path(if cfg!(windows) { "USERPROFILE" } else { "HOME" })
}

/// The path with its links resolved, or as it is if it does not exist.
pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Seconds since 1970. Tests set the clock with `RETRY_BREAKER_TEST_CLOCK`.
pub fn now() -> u64 {
    let set = std::env::var("RETRY_BREAKER_TEST_CLOCK").ok().and_then(|time| time.parse().ok());
    set.unwrap_or_else(|| seconds(SystemTime::now()))
}

pub fn seconds(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_secs())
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

/// Whether stdout and stderr lead to one file, pipe or terminal, as after `2>&1`.
pub fn stdout_is_stderr() -> bool {
    #[cfg(unix)]
    if let (Ok(out), Ok(err)) = (rustix::fs::fstat(io::stdout()), rustix::fs::fstat(io::stderr())) {
        return (out.st_dev, out.st_ino) == (err.st_dev, err.st_ino);
    }
    false
}
