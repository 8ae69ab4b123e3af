//! The process that started this one.

/// Its id and its command line.
#[cfg(unix)]
pub fn parent() -> Option<(u32, Vec<String>)> {
    let pid = std::os::unix::process::parent_id();
    Some((pid, command_line(pid)?))
}

#[cfg(not(unix))]
pub fn parent() -> Option<(u32, Vec<String>)> {
    None
}

#[cfg(target_os = "linux")]
fn command_line(pid: u32) -> Option<Vec<String>> {
    let bytes = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    Some(String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect())
}

#[cfg(all(unix, not(target_os = "linux")))]
fn command_line(pid: u32) -> Option<Vec<String>> {
    let mut ps = std::process::Command::new("ps");
    let listed = ps.args(["-o", "args=", "-p", &pid.to_string()]).output().ok()?;
    Some(String::from_utf8_lossy(&listed.stdout).split_whitespace().map(str::to_owned).collect())
}

/// Interrupts the parent as Ctrl-C would, if its command line is that of `is_meant`.
#[cfg(unix)]
pub fn interrupt_if(is_meant: impl FnOnce(&[String]) -> bool) {
    if let Some((pid, words)) = parent()
        && is_meant(&words)
        && let Some(pid) = pid.try_into().ok().and_then(rustix::process::Pid::from_raw)
    {
        // It may have ended by itself.
        let _ = rustix::process::kill_process(pid, rustix::process::Signal::INT);
    }
}

/// Windows has no such signal for one process.
#[cfg(not(unix))]
pub fn interrupt_if(_is_meant: impl FnOnce(&[String]) -> bool) {}
