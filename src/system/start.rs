//! The two steps of the standard library's start-up that the binary needs.
//!
//! The others find the stack's guard page, by reading `/proc/self/maps`, only to word the message for a
//! stack overflow. That takes about as long as all that the hook does for a PreToolUse event.

pub fn prepare() {
    for descriptor in 0..3 {
        // SAFETY: `fcntl` takes no pointer here, and the path is a C string.
        unsafe {
            // A closed stdout would be the next file opened, and a reply would be written into that.
            if libc::fcntl(descriptor, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
            }
        }
    }
    // SAFETY: ignoring a signal installs no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
}
