//! What each host says about its transcripts, and about the logs that its unattended runs print.

use std::io;
use std::path::{Path, PathBuf};

use super::left_out::LeftOut;
use super::recorder::{Reader, Recorder};
use super::source::Source;
use crate::engine::event::Presence;

pub trait Transcripts: Sync {
    /// The folders below which the client keeps them.
    fn folders(&self) -> Vec<PathBuf>;

    /// Whether a file below those folders is named as a transcript is.
    fn has_own_name(&self, file: &Path) -> bool {
        is_json_lines(file)
    }

    /// Whether a file is something else that the client keeps beside its transcripts.
    fn is_companion(&self, _file: &Path) -> bool {
        false
    }

    /// Whether a line near a file's start marks the file as this host's.
    fn claims(&self, line: &str) -> bool;

    /// `None` if the file is no transcript of this host's.
    fn opening(&self, source: &Source) -> io::Result<Option<Opening>>;

    fn reader(&self, path: &Path, layout: Layout, out: &mut Recorder) -> Box<dyn Reader>;

    /// Whether its reader tells a turn that ended from one that was broken off.
    fn shows_turn_ends(&self) -> bool {
        false
    }

    /// The description of a live session's subagent, where the client notes it outside its events.
    fn describe_agent(&self, _main: &Path, _agent_id: &str) -> Option<String> {
        None
    }

    /// Where the files of a session's subagents may lie.
    fn nearby(&self, _main: &Path) -> Nearby {
        Nearby::default()
    }

    /// For a transcript that records no folder: whether its place says that it ran in this one.
    fn is_filed_under(&self, _file: &Path, _folder: &Path) -> bool {
        false
    }

    /// The sessions of a client that keeps no files for them, with their subagents' sessions.
    fn export(&self, _wanted: &Wanted, _left_out: &mut LeftOut) -> Vec<Source> {
        Vec::new()
    }
}

/// What a transcript's first lines say about it.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    pub session_id: Option<String>,
    /// What other files call this one. For a subagent it is the agent's id.
    pub thread: String,
    /// In a subagent's file, the thread that started it.
    pub parent: Option<String>,
    pub cwd: Option<String>,
    /// In milliseconds since 1970, when its history began. A fork's began with its parent.
    pub time: u64,
    pub presence: Presence,
    pub layout: Layout,
}

impl Opening {
    /// Only a script keeps a log.
    pub fn of_log(session_id: String, time: u64) -> Self {
        Self {
            thread: session_id.clone(),
            session_id: Some(session_id),
            time,
            presence: Presence::Absent,
            layout: Layout::Log,
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// The client's own transcript, a JSON object a line.
    #[default]
    Rows,
    /// One JSON document, which its reader is given whole.
    Document,
    /// What an unattended run printed.
    Log,
}

#[derive(Default)]
pub struct Nearby {
    pub folders: Vec<PathBuf>,
    /// How the name of a subagent's file starts.
    pub prefix: &'static str,
}

pub enum Wanted<'a> {
    Session(&'a str),
    /// Those that a client started in `root` knows of, if `holds` accepts their folder.
    Project {
        root: &'a Path,
        holds: &'a dyn Fn(&str) -> bool,
    },
    /// Those of all projects, for a command that runs in `here`.
    All {
        here: &'a Path,
    },
}

pub fn is_json_lines(file: &Path) -> bool {
    let name = file.as_os_str().as_encoded_bytes();
    name.ends_with(b".jsonl") || name.ends_with(b".jsonl.zst")
}
