//! What a view is shown of each recorded event.

use std::path::Path;

use super::effort::Effort;
use crate::engine::Session;
use crate::engine::call::{Call, Hash};
use crate::engine::event::Event;

/// An event that has just been applied.
pub struct Applied<'a> {
    pub session: &'a Session,
    pub event: &'a Event,
    /// The calls whose outcomes it brought.
    pub calls: &'a [Call],
    pub effort: Effort,
    /// The same in a fork that copied it.
    pub identity: Hash,
    /// Seconds since 1970, or 0 where the recording has no times.
    pub at: u64,
    pub task: &'a str,
    /// The recording shows each time that the agent ends its turn.
    pub shows_answers: bool,
    pub file: &'a Path,
}
