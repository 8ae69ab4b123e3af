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

    /// As Ctrl-C would. Windows has no such signal for one process.
    pub fn interrupt(&self) {
        #[cfg(unix)]
        if let Some(pid) = self.pid.try_into().ok().and_then(rustix::process::Pid::from_raw) {
            // It may have ended by itself.
            let _ = rustix::process::kill_process(pid, rustix::process::Signal::INT);
        }
    }
}

#[cfg(target_os = "linux")]
fn read() -> Option<Parent> {
    let pid = std::os::unix::process::parent_id();
    let bytes = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let words = String::from_utf8_lossy(&bytes);
    Some(Parent { pid, command_line: words.split_terminator('\0').map(str::to_owned).collect() })
}

/// `ps` would not show where a prompt among the arguments ends.
#[cfg(target_os = "macos")]
fn read() -> Option<Parent> {
    /// The system's limit on arguments and environment together.
    const ARG_MAX: usize = 1 << 20;
    let pid = std::os::unix::process::parent_id();
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid.try_into().ok()?];
    let (mut bytes, mut size) = (vec![0_u8; ARG_MAX], ARG_MAX);
    // SAFETY: `name` has three members, `size` is the buffer's length, and nothing is set.
    let status = unsafe {
        libc::sysctl(
            name.as_mut_ptr(),
            3,
            bytes.as_mut_ptr().cast(),
            &mut size,
            std::ptr::null_mut(),
            0,
        )
    };
    // The count of arguments, the program's path, padding, the arguments and the environment.
    let (count, rest) = bytes.get(..size).filter(|_| status == 0)?.split_first_chunk()?;
    let words = String::from_utf8_lossy(rest);
    let arguments = words.split('\0').skip(1).skip_while(|word| word.is_empty());
    let count = i32::from_ne_bytes(*count).try_into().ok()?;
    Some(Parent { pid, command_line: arguments.take(count).map(str::to_owned).collect() })
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn read() -> Option<Parent> {
    None
}
