//! What Windows needs done differently: detaching a program, and replacing a file.

use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, HANDLE_FLAG_INHERIT, SetHandleInformation,
};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

/// Long enough for a reader to finish, and well within the second that hooks wait for a lock.
const RENAME_PATIENCE: Duration = Duration::from_millis(250);
const RENAME_PAUSE: Duration = Duration::from_millis(2);

/// Keeps the program away from this process's console and pipes.
///
/// A child gets every inheritable handle, whatever its own streams are. It would so hold the hook's
/// output open, and the client waits for that to end. A child that is meant to share a stream still
/// does, since `Command` hands it a copy.
pub fn detach(command: &mut Command) {
    let streams =
        [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()];
    for handle in streams {
        // SAFETY: this only changes a flag of the handle, and fails for one that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    command.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}

/// Windows can refuse to replace a file while a status line or a virus scanner has it open.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let is_in_use = |error: &io::Error| {
        let code = error.raw_os_error().map(i32::cast_unsigned);
        matches!(code, Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION))
    };
    let started = Instant::now();
    loop {
        match fs::rename(from, to) {
            Err(error) if is_in_use(&error) && started.elapsed() < RENAME_PATIENCE => {
                thread::sleep(RENAME_PAUSE);
            }
            result => return result,
        }
    }
}
