//! Where a client shows how much of its subscription's quota is used. No credential is read for
//! that, and no request made.

use std::ffi::OsString;
use std::path::Path;

use crate::engine::quota::Window;

/// When a reading was taken, in seconds since 1970, and its windows.
pub type Reported = (u64, Vec<Window>);

pub struct QuotaSource {
    /// Gives a hook, which knows the transcript, the latest reading.
    pub read: fn(transcript: &str) -> Option<Reported>,
    /// With one of these variables set, the client does not use its subscription.
    pub billing_variables: &'static [&'static str],
    pub helper: Option<Helper>,
}

/// A folder of files that the client must load for the hook to get a reading.
pub struct Helper {
    /// The variable that lists such folders.
    pub variable: &'static str,
    pub files: &'static [(&'static str, &'static str)],
}

impl Helper {
    /// The variable's value with `folder` among those that it lists.
    pub fn listing(&self, folder: &Path) -> Option<OsString> {
        let listed = std::env::var_os(self.variable).unwrap_or_default();
        let is_another =
            |other: &std::path::PathBuf| !other.as_os_str().is_empty() && other != folder;
        let others = std::env::split_paths(&listed).filter(is_another);
        std::env::join_paths(others.chain([folder.to_owned()])).ok()
    }
}
