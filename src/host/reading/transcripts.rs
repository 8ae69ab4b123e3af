//! What each host says about its transcripts.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;

use super::recorder::{Reader, Recorder};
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

    /// The description of a live session's subagent, where the client notes it outside its events.
    fn describe_agent(&self, _main: &Path, _agent_id: &str) -> Option<String> {
        None
    }

    fn subagent_files(&self, _main: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The main file that a file belongs to, if it is a subagent's.
    fn main_of(&self, _file: &Path) -> Option<PathBuf> {
        None
    }

    /// The files of the sessions started in or below a folder, where they can be found without opening all.
    fn files_of(&self, _project: &Path) -> Option<Listing> {
        None
    }

    /// One session, from a host that keeps no file for it.
    fn export(&self, _session_id: &str) -> Option<Listing> {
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

pub struct Listing {
    pub files: Vec<PathBuf>,
    /// Holds the files, where the host had to export them. It goes with its last owner.
    pub temporary: Option<Arc<TempDir>>,
}
