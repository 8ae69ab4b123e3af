//! Runs a command on a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};

use super::{Ran, Sandbox};

impl Sandbox {
    /// `typed` is what the person types. All that the terminal shows is in the result's stdout.
    pub fn run_on_terminal(&self, args: &[&str], typed: &str) -> Ran {
        let near = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        pty::grantpt(&near).and_then(|()| pty::unlockpt(&near)).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let far = rustix::fs::open(pty::ptsname(&near, []).unwrap(), flags, Mode::empty()).unwrap();
        let mut near = File::from(near);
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
