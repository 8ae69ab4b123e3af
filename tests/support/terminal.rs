//! Runs a command on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::ptr::null_mut;

use super::{Ran, Sandbox};

impl Sandbox {
    /// `typed` is what the person types. All that the terminal shows is in the result's stdout.
    pub fn run_on_terminal(&self, args: &[&str], typed: &str) -> Ran {
        let (mut near, mut far) = (0, 0);
        assert_eq!(
            // SAFETY: the first two pointers are to live integers, and the others may be null.
            unsafe {
                libc::openpty(&raw mut near, &raw mut far, null_mut(), null_mut(), null_mut())
            },
            0
        );
        // SAFETY: `openpty` has just opened both, and nothing else owns them.
        let (mut near, far) = unsafe { (File::from_raw_fd(near), OwnedFd::from_raw_fd(far)) };
        let end = || far.try_clone().unwrap();
        let mut child =
            self.command(args).stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
        drop(far);
        near.write_all(typed.as_bytes()).unwrap();
        let mut shown = Vec::new();
        // On Linux the end of a terminal's output is an error.
        let _ = near.read_to_end(&mut shown);
        let code = child.wait().unwrap().code().unwrap_or(-1);
        Ran { code, stdout: String::from_utf8_lossy(&shown).into_owned(), stderr: String::new() }
    }
}
