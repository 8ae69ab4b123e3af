//! The process that started this one.

use std::sync::LazyLock;

pub struct Parent {
    pub pid: u32,
    pub command_line: Vec<String>,
}

/// `None` where the system does not tell.
pub fn parent() -> Option<&'static Parent> {
    static PARENT: LazyLock<Option<Parent>> = LazyLock::new(read);
    PARENT.as_ref()
}

impl Parent {
    /// Whether its stdin is a pipe or a file. Only Linux tells.
    pub fn has_redirected_input(&self) -> bool {
        let input = std::fs::read_link(format!("/proc/{}/fd/0", self.pid));
        input.is_ok_and(|input| !input.starts_with("/dev/pts") && !input.starts_with("/dev/tty"))
    }

    /// Interrupts it as Ctrl-C would. Windows has no such signal for one process.
    pub fn interrupt(&self) {
        #[cfg(unix)]
        super::signals::send(self.pid, rustix::process::Signal::INT);
    }
}

#[cfg(target_os = "linux")]
fn read() -> Option<Parent> {
    let pid = std::os::unix::process::parent_id();
    let bytes = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let words = String::from_utf8_lossy(&bytes);
    Some(Parent { pid, command_line: words.split_terminator('\0').map(str::to_owned).collect() })
}

#[cfg(target_os = "macos")]
fn read() -> Option<Parent> {
    use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    let pid = Pid::from_u32(std::os::unix::process::parent_id());
    let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
    let words = system.process(pid)?.cmd().iter();
    let command_line = words.map(|word| word.to_string_lossy().into_owned()).collect();
    Some(Parent { pid: pid.as_u32(), command_line })
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn read() -> Option<Parent> {
    None
}
