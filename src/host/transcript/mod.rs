//! Reads any host's transcripts as one stream of events for each session.

mod files;
mod lines;
mod meter;
mod recorder;
mod stream;

use std::io;
use std::path::{Path, PathBuf};

pub use files::{
    Format, SessionFiles, all_sessions, files_below, files_in_any_form, find, group, sessions_of,
};
pub use lines::Lines;
pub use meter::TokenMeter;
pub use recorder::{Reader, Record, Recorder};
pub use stream::Stream;

use crate::engine::event::{Presence, Usage};

/// Where a host keeps its transcripts, and how they are read.
pub trait Transcripts: Sync {
    /// The folder below which they all lie.
    fn folder(&self) -> Option<PathBuf>;

    /// Whether a file with this first line is worth opening as one of its own.
    fn may_open_with(&self, _first_line: &str) -> bool {
        true
    }

    /// `None` if the file is no transcript of this host's.
    fn opening(&self, path: &Path) -> io::Result<Option<Opening>>;

    /// It first tells `out` what the file's place shows, such as whose rows it holds.
    fn reader(&self, path: &Path, out: &mut Recorder) -> Box<dyn Reader>;

    /// The usage that one line records.
    fn usage(&self, line: &str) -> Option<Usage>;

    /// Whether its reader tells a turn that ended from one that was broken off.
    fn shows_turn_ends(&self) -> bool {
        false
    }

    fn subagent_files(&self, _main: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The main file that a file belongs to, if it is a subagent's.
    fn main_of(&self, _file: &Path) -> Option<PathBuf> {
        None
    }

    /// The sessions started in or below a folder, where they can be found without opening all.
    fn sessions_of(&self, _project: &Path) -> Option<Vec<SessionFiles>> {
        None
    }

    /// One session, from a host that keeps no file for it.
    fn export(&self, _session_id: &str) -> Option<SessionFiles> {
        None
    }
}

/// What a transcript's first lines say about it.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    pub session_id: Option<String>,
    pub cwd: Option<String>,
    /// Milliseconds since 1970.
    pub time: u64,
    pub presence: Presence,
}
