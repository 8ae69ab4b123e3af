//! Counts a live session's tokens, reading only what its transcripts have gained.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Transcripts;
use crate::call::Hash;
use crate::detect::latest;
use crate::event::Usage;
use crate::host::intake::repair;

/// The rows of one message lie close together, even where side chains interleave.
const RECENT_MESSAGES: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct TokenMeter(BTreeMap<String, Cursor>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Cursor {
    offset: u64,
    tokens: u64,
    /// The latest messages, with what each has added so far.
    recent: Vec<(Hash, u64)>,
}

impl TokenMeter {
    /// The total for the session and its subagents.
    pub fn advance(&mut self, format: &dyn Transcripts, main: &Path) -> u64 {
        for file in format.subagent_files(main).iter().map(AsRef::as_ref).chain([main]) {
            let name = Hash::of(Path::as_os_str(file).as_encoded_bytes()).to_string();
            // A transcript that cannot be read now is tried again after the next message.
            let _ = self.0.entry(name).or_default().advance(format, file);
        }
        self.0.values().map(|cursor| cursor.tokens).fold(0, u64::saturating_add)
    }
}

impl Cursor {
    fn advance(&mut self, format: &dyn Transcripts, path: &Path) -> std::io::Result<()> {
        let size = path.metadata()?.len();
        if size < self.offset {
            *self = Self::default();
        }
        if size == self.offset {
            return Ok(());
        }
        let (mut input, mut line) = (BufReader::new(File::open(path)?), Vec::new());
        input.seek(SeekFrom::Start(self.offset))?;
        // A line without its newline is still being written.
        while input.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            self.offset += line.len() as u64;
            if let Some(usage) = format.usage(&repair(&line)) {
                self.count(&usage);
            }
            line.clear();
        }
        Ok(())
    }

    fn count(&mut self, usage: &Usage) {
        let id = usage.message;
        let tokens = usage.tokens.total();
        let (_, counted) =
            latest(&mut self.recent, RECENT_MESSAGES, |(known, _)| *known == id, || (id, 0));
        self.tokens = self.tokens.saturating_add(tokens.saturating_sub(*counted));
        *counted = tokens.max(*counted);
    }
}
