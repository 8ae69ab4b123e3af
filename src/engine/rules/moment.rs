//! Where a call stands among its agent's calls and the session's changes.

use crate::engine::record::Changes;

/// Where a call stands in its loop. A rule that keeps `after` and compares it with the next
/// `before` never takes a call's own runs for a change.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub step: u32,
    /// The step of the first call in the same model message.
    pub attempt: u32,
    pub before: Changes,
    pub after: Changes,
    pub threshold: u32,
}
