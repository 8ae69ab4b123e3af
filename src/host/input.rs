//! An event as a hook receives it, whichever host sent it.

use std::path::PathBuf;

use crate::engine::call::Call;
use crate::engine::event::Event;

/// Events that name no session share this one.
pub const UNKNOWN_SESSION: &str = "unknown";

/// Whether decoding an event also reads its tool calls. The hook first decodes without them and
/// looks for a pause, so that no fault in reading a call can get that call past the kill switch.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Calls {
    Read,
    /// Each call is left blank.
    #[default]
    Skip,
}

impl Calls {
    pub(super) fn read(self, read: impl FnOnce() -> Call) -> Call {
        match self {
            Self::Read => read(),
            Self::Skip => Call::default(),
        }
    }
}

#[derive(Default)]
pub struct Input {
    pub event: Event,
    pub session_id: String,
    pub cwd: Option<String>,
    pub transcript: Option<String>,
    /// The launch folder, where the input names it.
    pub launch_dir: Option<PathBuf>,
    pub reach: Reach,
    /// It comes from another client, which runs this host's hooks.
    pub(super) borrowed: bool,
    /// The host's own name for the event, which only it reads.
    pub(super) name: String,
}

/// What a reply to an event can do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// At most it is shown to the person.
    #[default]
    Person,
    /// It can also hold the agent.
    Hold,
    /// It can also tell the model something.
    Model,
}
